//! What `doctor` and `check` say of upstreams and settings that look right and do not work.

use postern_tests::{App, Script, Upstream};

use crate::auctions::set_peers;
use crate::shop::Shop;

/// Each failed check, with its detail.
async fn faults(app: &App) -> Vec<String> {
    app.run_jobs().await;
    let report: serde_json::Value =
        serde_json::from_str(&app.with_worker(app.run("doctor --json")).await.stdout).unwrap();
    let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["ok"] == false);
    failed.map(|check| format!("{}: {}", check["check"].as_str().unwrap(), check["detail"].as_str().unwrap())).collect()
}

#[tokio::test]
async fn an_expired_token_shows_by_a_probe_or_else_by_recent_calls_until_it_is_renewed() {
    let shop = Shop::open("", None).await;
    assert_eq!(faults(&shop).await, [""; 0]);
    assert_eq!(shop.api.take_lines(), ["GET /sales/report"]);
    shop.api.script(|_| Script::Reply(401, String::new()));
    assert_eq!(faults(&shop).await, ["ada: API orders.yaml: `getSalesReport` answered 401"]);

    shop.apply("ada", &(shop.config("") + "include = ['getOrder', 'searchOrders']")).await;
    shop.trusted().await.say(None, "Get order 7").await;
    shop.clock.advance_seconds(120);
    assert_eq!(faults(&shop).await, ["ada: API orders.yaml: it answered 401, 2 min ago"]);
    shop.set_secret("orders-token", "Bearer renewed").await;
    assert_eq!(faults(&shop).await, [""; 0]);
}

#[tokio::test]
async fn a_backend_or_peer_with_no_card_a_refusing_webhook_and_an_api_with_no_tools_are_faults() {
    let (shop, broken) = (Shop::open("", None).await, Upstream::start().await);
    broken.script(|_| Script::Reply(404, String::new()));
    let more =
        format!("answers.backend = '{0}'\nnotify.webhook = {{ url = '{0}', secret = 'orders-token' }}", broken.url);
    shop.apply("ada", &(shop.config(&more) + "include = ['nothing*']")).await;
    set_peers(&shop, &[("gone", &broken.url, "")]).await;
    shop.caller("N").await.say(None, "Hello").await;
    let found = faults(&shop).await;
    let checks: Vec<_> = found.iter().map(|fault| fault.rsplit_once(": ").unwrap().0).collect();
    assert_eq!(checks, ["ada: API orders.yaml", "ada: backend", "ada: notices", "peer gone"], "{found:?}");
    assert!(found[2].contains("the webhook answered 404"));
}

#[tokio::test]
async fn a_setting_that_can_have_no_effect_gets_a_warning() {
    let shop = Shop::open("", None).await;
    let flow = "[[flows]]\nid = 'look'\ndescription = 'Look'\nsteps = [{ id = 'a', tools = ['getStockReport'], arguments = {} }]";
    let config = |tools: &str| {
        shop.config(&format!(
            "description = '${{WHO:-us}}'\nanswers.knowledge = ['faq.md', 'more.md']\ntiers.trusted.tools = [{tools}]"
        )) + flow
    };
    shop.write("config/agents/more.md", " \r\n");
    shop.write("config/agents/ada.toml", config("'look'"));
    let warnings = shop.run("check config --var WHO=me --var WHOM=me").await.stderr;
    for expected in ["`--var WHOM` has no effect", "no tier may run the flow `look`", "`more.md` gives no passage"] {
        assert!(warnings.contains(expected) && warnings.lines().count() == 3, "{warnings}");
    }
    shop.write("config/agents/more.md", "Open daily.\n");
    shop.write("config/agents/ada.toml", config("'look', 'get*'"));
    assert_eq!(shop.run("check config --var WHO=me").await.stderr, "");
}
