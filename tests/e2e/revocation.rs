//! What ends when a key, a link or a sign-in is revoked, and what an id gives away.

use aws_sdk_dynamodb::types::AttributeValue;
use postern_domain::base::ids::ContactId;
use postern_tests::{App, Upstream, http};
use serde_json::json;

use crate::shop::{NO_CALLS, Shop, id};
use crate::{ADA, booking};

const PAGE: &str = "/api/a2a/v1/page";

#[tokio::test]
async fn a_revoked_key_gets_no_more_deliveries_and_its_write_needs_a_second_look() {
    let (shop, hook, kept_hook) = (Shop::open("", None).await, Upstream::start().await, Upstream::start().await);
    let (leaked, kept) = (shop.trusted().await, shop.trusted().await);
    let task = leaked.say(None, "Refund order 7, amount 5").await;
    for (caller, hook) in [(&leaked, &hook), (&kept, &kept_hook)] {
        caller.rpc("CreateTaskPushNotificationConfig", json!({"taskId": task["id"], "url": hook.url})).await;
    }
    let mut stream = leaked.stream("SubscribeToTask", json!({"id": task["id"]})).await;
    stream.next().await.unwrap();
    let link = shop.json(&format!("link {} --confirm", id(&task))).await;
    assert!(shop.item_for(id(&task)).await["warning"].is_null());
    shop.json(&format!("key revoke {}", leaked.key_id)).await;

    assert!(shop.item_for(id(&task)).await["warning"].as_str().unwrap().contains("revoked"));
    assert!(shop.refusal(&shop.answering(id(&task), "confirm").await).await.contains("--despite-warning"));
    let visitor = shop.holder_of(link["url"].as_str().unwrap().split_once('#').unwrap().1);
    let action = json!({"name": "confirm", "surfaceId": visitor.get(PAGE).await["surfaceId"], "context": {}});
    assert_eq!(visitor.post_json(PAGE, json!({"action": action})).await.status, 409);
    assert_eq!(shop.api.take_lines(), NO_CALLS);

    shop.answer(id(&task), "confirm --despite-warning").await;
    shop.run_jobs().await;
    let [last] = &stream.rest().await[..] else { panic!("one event") };
    assert_eq!(last["error"]["data"][0]["reason"], "UNAUTHENTICATED");
    assert_eq!((shop.api.take_lines().len(), hook.take_calls().len()), (1, 0));
    assert!(kept_hook.take_calls().last().unwrap().body.contains("TASK_STATE_COMPLETED"));
}

#[tokio::test]
async fn a_link_is_revoked_alone_by_its_id_or_its_url() {
    let app = App::with(ADA).await;
    let task = app.caller("N").await.task(None, booking(3000)).await;
    let mut links = Vec::new();
    for _ in 0..3 {
        links.push(app.json(&format!("link {}", id(&task))).await);
    }
    let text = |link: usize, field: &str| links[link][field].as_str().unwrap();
    app.json(&format!("link --revoke {}", text(0, "id"))).await;
    app.json(&format!("link --revoke {}", text(1, "url"))).await;
    for (link, status) in [401, 401, 200].into_iter().enumerate() {
        assert_eq!(app.holder_of(text(link, "url").split_once('#').unwrap().1).get(PAGE).await.status, status);
    }
    let (_, token) = text(2, "id").split_once('.').unwrap();
    let other_task = app.caller("O").await.task(None, booking(3000)).await;
    assert!(app.refusal(&format!("link --revoke {}.{token}", id(&other_task))).await.contains("no such link"));
    let export = app.export().await;
    assert_eq!(
        (app.verify(&export).await.code, export.iter().filter(|entry| entry["event"] == "key_revoked").count()),
        (0, 2)
    );
}

#[tokio::test]
async fn a_contacts_id_cannot_be_guessed_from_its_name() {
    let app = App::with(ADA).await;
    let (first, again) = tokio::join!(app.caller("Zoë"), app.caller("ZOE"));
    assert_eq!(first.contact, again.contact);
    assert_ne!(first.contact, ContactId::derived_from_name(&"ada".parse().unwrap(), "Zoë").as_str());
    assert_ne!(first.contact, App::with(ADA).await.caller("Zoë").await.contact);
}

#[tokio::test]
async fn signing_out_revokes_the_refresh_token_and_ends_the_issuers_session() {
    let app = App::with(ADA).await;
    let browser = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap();
    let (console, mut cookies) = (format!("{}/dashboard/a2a", app.url), Vec::new());
    let mut next = app.issuer.link("ada").unwrap();
    while next != console {
        let response = browser.get(&next).header("cookie", cookies.join("; ")).send().await.unwrap();
        let set = response
            .headers()
            .get_all("set-cookie")
            .iter()
            .map(|cookie| cookie.to_str().unwrap().split(';').next().unwrap());
        cookies.extend(set.filter(|cookie| !cookie.ends_with('=')).map(str::to_owned));
        next = response.url().join(response.headers()["location"].to_str().unwrap()).unwrap().into();
    }
    let post = async |path: &str| {
        http().post(format!("{console}/{path}")).header("cookie", cookies.join("; ")).send().await.unwrap()
    };
    assert_eq!(post("refresh").await.status(), 204);
    let signed_out = post("sign-out").await;
    assert_eq!(post("refresh").await.status(), 401);
    let ended = browser.get(signed_out.headers()["postern-end-session"].to_str().unwrap()).send().await.unwrap();
    assert!(ended.headers()["set-cookie"].to_str().unwrap().contains("Max-Age=0"));
}

#[tokio::test]
async fn a_contact_from_the_first_release_is_found_by_name_and_its_work_ends_with_its_last_key() {
    let shop = Shop::open("", None).await;
    let (model, old) = (shop.trusted().await.contact, ContactId::derived_from_name(&"ada".parse().unwrap(), "Old"));
    let rewrite = async |partition: &str, edit: &dyn Fn(&str) -> String| {
        for mut row in shop.stored().await.into_iter().filter(|row| row["pk"].as_s().unwrap().starts_with(partition)) {
            for name in ["sk", "json"] {
                row.insert(name.to_owned(), AttributeValue::S(edit(row[name].as_s().unwrap())));
            }
            shop.put_row(&shop.settings.tables.state, row).await;
        }
    };
    rewrite("contacts#", &|text| text.replace(&model, old.as_str())).await;
    let (first, second) = (shop.caller("old").await, shop.caller("OLD").await);
    assert_eq!([first.contact.as_str(), &second.contact], [old.as_str(); 2]);

    let task = first.say(None, "Refund order 7, amount 5").await;
    rewrite("inbox#", &|text| text.replace(&format!(r#","keys":["{}"]"#, first.key_id), "")).await;
    for (caller, is_warned) in [(first, false), (second, true)] {
        shop.json(&format!("key revoke {}", caller.key_id)).await;
        assert_eq!(shop.item_for(id(&task)).await["warning"].is_string(), is_warned);
    }
}
