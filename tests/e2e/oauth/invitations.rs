//! An owner lists invitations, and takes back one whose code has gone astray.

use postern_tests::{App, Assistant};
use serde_json::Value;

use super::status_with;
use crate::erasure::erase;
use crate::shop::Shop;

/// Returns its id and its code.
async fn invite(app: &App, name: &str) -> (String, String) {
    let made = app.json(&format!("contact invite --agent ada --name {name} --tier trusted")).await;
    let text = |field: &str| made[field].as_str().unwrap().to_owned();
    (text("id"), text("code"))
}

/// Each invitation's contact and status, as in `Bo open`.
async fn listed(app: &App) -> Vec<String> {
    let line = |it: &Value| format!("{} {}", it["name"].as_str().unwrap(), it["status"].as_str().unwrap());
    let mut lines: Vec<_> =
        app.json("invitation list --agent ada").await.as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

#[tokio::test]
async fn a_withdrawn_code_fails_and_its_contact_keeps_everything_else() {
    let shop = Shop::open("", None).await;
    let assistant = Assistant::new(&shop).await;
    let [(used, first), (astray, second), (spare, third)] =
        [invite(&shop, "Bo").await, invite(&shop, "Bo").await, invite(&shop, "Bo").await];
    let tokens = assistant.finish(&assistant.enter(&first).await).await;
    assert_eq!(shop.person("eve").delete(&format!("/api/owner/v1/invitation-codes/{astray}")).await.status, 404);
    for _ in 0..2 {
        assert_eq!(shop.json(&format!("invitation withdraw {astray}")).await["status"], "withdrawn");
    }
    assert!(assistant.enter(&second).await.alert().starts_with("400 That code or key does not work here"));
    assert_eq!(listed(&shop).await, ["Bo open", "Bo used", "Bo withdrawn"]);
    assert!(shop.refusal(&format!("invitation withdraw {used}")).await.contains("has been used; end the grant"));
    assert_eq!(status_with(&shop, &tokens).await, 200);
    assert_eq!(assistant.enter(&third).await.status, 303);

    let entries = shop.json("ledger query --agent ada --event invitation_withdrawn").await;
    let withdrawn: Vec<_> = entries.as_array().unwrap().iter().map(|entry| &entry["payload"]["invitation"]).collect();
    assert_eq!(withdrawn, [&astray]);

    shop.clock.advance_days(7);
    assert_eq!(listed(&shop).await, [""; 0]);
    assert!(shop.refusal(&format!("invitation withdraw {spare}")).await.contains("it may have expired"));
}

#[tokio::test]
async fn a_code_that_is_entered_as_it_is_withdrawn_is_one_or_the_other() {
    let shop = Shop::open("", None).await;
    let (assistant, admin) = (Assistant::new(&shop).await, shop.holder_of(&shop.token));
    for _ in 0..8 {
        let ((id, code), page) = (invite(&shop, "Bo").await, assistant.open().await);
        let (fields, path) = ([("way", "enter"), ("secret", &code)], format!("/api/owner/v1/invitation-codes/{id}"));
        let (entered, first, second) = tokio::join!(page.submit(&fields), admin.delete(&path), admin.delete(&path));
        let statuses = [entered.status, first.status, second.status];
        assert!([[303, 409, 409], [400, 200, 200]].contains(&statuses), "{statuses:?}");
    }
}

#[tokio::test]
async fn an_erasure_takes_its_contacts_invitations_off_the_list() {
    let shop = Shop::open("", None).await;
    let ((id, code), _) = (invite(&shop, "Bo").await, invite(&shop, "Cy").await);
    erase(&shop, id.rsplit_once('.').unwrap().0).await;
    assert_eq!(listed(&shop).await, ["Cy open"]);
    assert_eq!(Assistant::new(&shop).await.enter(&code).await.status, 403);
}
