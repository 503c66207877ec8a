//! `postern pull` brings the console's changes into the files, and `postern apply` does not undo them.

use postern_tests::{App, Cli, http};
use serde_json::{Value, json};

use crate::ada_with;
use crate::edits::{BAR, FLOWS, bar, edit, look_up};
use crate::flows::GOODWILL;
use crate::shop::Shop;

const FLOOR: &str = "/kinds/booking/price/floor";
const FILE: &str = r#"# Ada's own file.
name = "Ada"
enabled = true
editable = ["represent"]

[represent]
archetype = "talent" # Not a business.

[represent.kinds.booking]
currency = "USD"
required = ["fee", "date", "city"]
# Agreed with her manager.
price = { floor = 3700, ask = 5000, margin = 100 } # In dollars.
allow.city = [
  # Home.
  "Lisbon", # No travel.
  "Porto", # By train.
]

[represent.kinds.booking.dates]
except = [2027-03-14] # Her birthday.
"#;

fn file(cli: &Cli) -> String {
    std::fs::read_to_string(cli.folder.path().join("config/agents/ada.toml")).unwrap()
}

async fn save(app: &App, values: &[(&str, Value)]) {
    let admin = app.holder_of(&app.token);
    assert_eq!(admin.post_json(BAR, edit(&bar(&admin).await, values)).await.status, 200);
}

#[tokio::test]
async fn pull_changes_only_the_values_and_then_apply_shows_no_change() {
    for line_end in ["\n", "\r\n"] {
        let app = App::with(&FILE.replace('\n', line_end)).await;
        save(&app, &[(FLOOR, json!(3500)), ("/kinds/booking/allow/city", json!(["Lisbon", "Faro"]))]).await;
        save(&app, &[("/kinds/booking/price/margin", json!(12.125)), ("/kinds/booking/dates/per_day", json!(2))]).await;
        for line in ["apply config", "apply config --dry-run"] {
            let refusal = app.refusal(line).await;
            assert!(refusal.contains("price.floor") && refusal.contains("postern pull") && !refusal.contains("3500"));
        }
        assert_eq!(app.json("pull config --dry-run").await.as_array().unwrap().len(), 4);
        assert_eq!(file(&app), FILE.replace('\n', line_end));

        app.json("pull config").await;
        let expected =
            FILE.replace("3700", "3500").replace("= 100", "= 12.1250").replace("\"Porto\", # By train.", "\"Faro\",")
                + "per_day = 2\n";
        assert_eq!(file(&app), expected.replace('\n', line_end));
        assert_eq!(
            (app.json("apply config").await[0]["change"].take(), app.json("pull config").await),
            (json!("none"), json!([]))
        );
        // The files lead again.
        assert_eq!(app.apply("ada", FILE).await[0]["change"], "update");
    }
}

#[tokio::test]
async fn a_variable_is_named_and_never_replaced() {
    let app = App::start(None).await;
    let text = FILE.replace("3700", r#""${FLOOR:-3700}""#).replace("Porto", "${CITY:-Porto}");
    app.apply("ada", &text).await;
    let values = [
        (FLOOR, json!(3500)),
        ("/kinds/booking/price/ask", json!(5100)),
        ("/kinds/booking/allow/city", json!(["Lisbon", "Faro"])),
    ];
    save(&app, &values).await;
    let run = app.run("pull config --force").await;
    assert!(
        run.code == 1 && run.stdout.contains("FLOOR") && run.stdout.contains("CITY") && !run.stdout.contains("3500")
    );
    assert_eq!(file(&app), text.replace("5000", "5100"));
    assert_eq!(app.json("apply config --var FLOOR=3500 --var CITY=Faro").await[0]["change"], "none");
}

#[tokio::test]
async fn a_setting_that_both_sides_changed_is_for_a_person_to_settle() {
    let app = App::with(FILE).await;
    let (admin, original) = (app.holder_of(&app.token), app.json("history --agent ada").await[0].take());
    save(&app, &[(FLOOR, json!(3500))]).await;
    let own = FILE.replace("3700", "3900").replace("5000", "5200");
    app.write("config/agents/ada.toml", &own);
    let run = app.run("pull config").await;
    assert!(run.code == 1 && run.stdout.contains("conflict") && file(&app) == own, "{run:?}");
    assert!(app.with_worker(app.run("doctor")).await.stdout.contains("changed it in the console"));
    // An older `postern` knows nothing of edits, so the deployment refuses too.
    let put = http().put(format!("{}/api/owner/v1/agents/ada", app.url)).bearer_auth(&app.token);
    assert_eq!(put.json(&json!({"config": original["config"]})).send().await.unwrap().status(), 409);

    app.json("pull config --force").await;
    assert_eq!(file(&app), own.replace("3900", "3500"));
    assert_eq!(app.json("apply config").await[0]["fields"], json!(["represent.kinds.booking.price.ask"]));
    save(&app, &[(FLOOR, json!(3400))]).await;
    app.json("apply config --force").await;
    assert_eq!(bar(&admin).await.pointer(FLOOR).unwrap(), 3500);

    save(&app, &[(FLOOR, json!(3300))]).await;
    app.write("other/agents/bo.toml", "name = 'Bo'");
    assert!(app.refusal("apply other --prune").await.contains("the whole agent"));
    app.json("rollback --agent ada").await;
    assert_eq!(admin.get("/api/owner/v1/agents/ada").await["hasEdits"], false);
}

#[tokio::test]
async fn flows_are_added_reordered_and_removed_in_either_layout() {
    let in_tables = r#"
# The flows.

# Why we have this.
[[flows]]
id = "goodwill"
description = "Grant a goodwill gesture"
[[flows.steps]]
id = "order"
tools = ["getOrder"]
[flows.steps.arguments]
id = "{{input.id}}"
[flows.inputs]
id = "integer"
[[flows.steps]]
id = "why"
ask = "caller"
prompt = "Why?"
choices = ["Late", "Broken"]
# Mind the amount.
[[flows.steps]]
id = "refund"
tools = ["refundOrder"]
arguments = { id = "{{input.id}}", amount = 5 }
when = { why = "broken" }
"#;
    for layout in [in_tables, GOODWILL, ""] {
        let shop = Shop::open(&format!("editable = ['flows']\n{layout}"), None).await;
        let admin = shop.holder_of(&shop.token);
        let change = async |edit: Value| assert_eq!(admin.post_json(FLOWS, edit).await.status, 200);
        let round_trip = async || {
            shop.json("pull config").await;
            assert_eq!(shop.json("apply config").await[0]["change"], "none", "{}", file(&shop));
        };
        let awkward = json!({"id": "ask", "ask": "owner", "prompt": "\"Fine\"?\n\\ é 'x'", "when": {"input.id": 2}});
        let named = |id: &str| edit(&look_up(), &[("/id", json!(id))])["now"].take();
        for flow in [named("zebra"), named("apple")] {
            change(json!({"now": flow})).await;
        }
        if !layout.is_empty() {
            let was = admin.get(FLOWS).await.body["flows"][0].take();
            let mut refund = was["steps"][2].clone();
            (refund["when"], refund["arguments"]["amount"]) = (json!("input.id > 3"), json!(1.125));
            change(edit(&was, &[("/steps", json!([awkward, refund, was["steps"][0]])), ("/reply", json!("Done."))]))
                .await;
        }
        round_trip().await;
        assert_eq!(file(&shop).contains("# Mind the amount.\n[[flows.steps]]\nid = \"refund\""), layout == in_tables);

        change(edit(&named("zebra"), &[("/description", json!("A yak"))])).await;
        change(json!({"was": named("apple"), "now": null})).await;
        round_trip().await;
        assert!(file(&shop).contains("yak") && !file(&shop).contains("apple"));
        change(json!({"was": admin.get(FLOWS).await["flows"][0], "now": null})).await;
        round_trip().await;
        assert!(file(&shop).contains("# The flows.") == (layout == in_tables) && !file(&shop).contains("# Why"));
    }
}

#[tokio::test]
async fn the_local_stack_starts_again_with_the_consoles_changes() {
    let mut cli = Cli::alone();
    cli.write("config/agents/ada.toml", ada_with("editable = ['represent']"));
    let mut dev = cli.dev("--config config").await;
    let admin = cli.holder_of(&cli.token);
    admin.post_json(BAR, edit(&bar(&admin).await, &[(FLOOR, json!(3500))])).await;
    dev.kill().await;
    let dev = cli.dev("--config config").await;
    assert!(dev.logged().contains("postern pull"));
    assert_eq!(bar(&cli.holder_of(&cli.token)).await.pointer(FLOOR).unwrap(), 3500);
}

#[tokio::test]
async fn pull_follows_the_console_there_and_back_before_any_apply() {
    let original =
        FILE.replace("[represent]\n", "[represent]\n# For the model.\nbar = 'Kind people'\n").replace('\n', "\r\n");
    let app = App::with(&original).await;
    for (floor, prose) in [(3000, json!("One\ntwo")), (3200, Value::Null), (3700, Value::Null)] {
        save(&app, &[(FLOOR, json!(floor)), ("/bar", prose)]).await;
        assert!(app.refusal("apply config").await.contains("price.floor"));
        app.json("pull config").await;
    }
    assert_eq!(file(&app), original.replace("bar = 'Kind people'\r\n", ""));
    assert_eq!(app.json("apply config").await[0]["change"], "none");
}
