//! Contacts as code, and rules: whose rows a call may touch, and what of them it shows.

use postern_tests::Script;
use serde_json::json;

use crate::partners::{HIDDEN, Partners, RULES};
use crate::shop::{NO_CALLS, Shop, id, result, said};
use crate::standing;

#[tokio::test]
async fn a_bound_argument_is_the_contacts_own_and_on_no_card() {
    let Partners { shop, acme, .. } = Partners::open(RULES).await;
    let listed = acme.call("listOrders", json!({})).await;
    assert_eq!(shop.api.take_lines(), ["GET /orders?customer_id=C-acme"]);
    assert!(listed.to_string().contains("mug") && !listed.to_string().contains(HIDDEN));

    acme.call("listOrders", json!({"customer_id": "C-globex"})).await;
    assert!(!shop.api.take_lines().concat().contains("globex"));
    let card = acme.rpc("GetExtendedAgentCard", json!({})).await.body.to_string();
    assert!(card.contains("listOrders") && !card.contains("customer_id"));

    let undeclared = shop.trusted().await;
    assert_eq!(standing(&undeclared.call("listOrders", json!({})).await), "REJECTED autonomous");
    assert_eq!(shop.api.take_lines(), NO_CALLS);
    shop.json(&format!("contact set {} --attribute customer_id=C-9", undeclared.contact)).await;
    undeclared.call("listOrders", json!({})).await;
    assert_eq!(shop.api.take_lines(), ["GET /orders?customer_id=C-9"]);
}

#[tokio::test]
async fn anothers_row_looks_like_no_row_and_only_the_owner_learns_why() {
    let partners @ Partners { shop, acme, .. } = &Partners::open(RULES).await;
    for (skill, more) in [("getOrder", json!({})), ("refundOrder", json!({"amount": 5}))] {
        let call = async |order: u8| {
            let mut arguments = more.clone();
            arguments["id"] = order.into();
            acme.call(skill, arguments).await
        };
        let (theirs, nobodys) = (call(2).await, call(7).await);
        assert_eq!([standing(&theirs), standing(&nobodys)], ["REJECTED autonomous"; 2]);
        assert_eq!(said(&theirs), said(&nobodys));
        let notes = shop.json(&format!("session {}", id(&theirs))).await["notes"].to_string();
        assert!(notes.contains("`require` is false"), "{notes}");
    }
    assert!(partners.take_writes().is_empty() && shop.inbox().await.is_empty());

    let tried = shop.json(&format!("try {} Get~order~1", acme.contact)).await.to_string();
    assert!(tried.contains("Rule 3: `require` is true") && !tried.contains(HIDDEN), "{tried}");
}

#[tokio::test]
async fn an_argument_that_a_rule_reads_cannot_be_contradicted_in_the_body() {
    let partners @ Partners { acme, .. } = &Partners::open(RULES).await;
    let refund = async |in_body: u8| {
        standing(&acme.call("refundOrder", json!({"id": 1, "body_id": in_body, "amount": 5})).await)
    };
    assert_eq!([refund(2).await, refund(1).await], ["REJECTED autonomous", "COMPLETED standing_approval"]);
    assert_eq!(partners.take_writes(), ["POST /orders/1/refund"]);
}

#[tokio::test]
async fn a_name_that_a_stranger_chose_reaches_no_rule() {
    let rule = "knock = true\ntiers.trusted.mode = 'auto'\nrules = [{ tools = ['searchOrders'], bind = { q = 'contact.name' } }]";
    let shop = Shop::open(rule, None).await;
    let knock = json!({"message": {"role": "user", "parts": [{"text": "Search orders"}]}, "sender_name": "acme"});
    postern_tests::Answer::to(
        postern_tests::http().post(format!("{}/a2a/p/ada/a2a/v1/message:send", shop.url)).json(&knock),
    )
    .await;
    let stranger = shop.json("contact list").await[0]["id"].take();
    let invited = shop.trusted().await;
    shop.json(&format!("contact trust {} trusted", stranger.as_str().unwrap())).await;
    shop.run_jobs().await;
    let tried = shop.json(&format!("try {} Search~orders", stranger.as_str().unwrap())).await.to_string();
    assert!(tried.contains("could not bind `q`"), "{tried}");
    invited.say(None, "Search orders").await;
    assert_eq!(shop.api.take_lines(), ["POST /orders/search?q=Trusted"]);
}

#[tokio::test]
async fn a_write_is_checked_again_when_it_runs() {
    let partners @ Partners { shop, acme, .. } = &Partners::open(RULES).await;
    let task = acme.call("refundOrder", json!({"id": 1, "amount": 80})).await;
    assert_eq!(standing(&task), "INPUT_REQUIRED confirmation");
    shop.api.script(|_| Script::Reply(200, json!({"customer_id": "C-globex"}).to_string()));
    shop.run(&shop.answering(id(&task), "confirm").await).await;
    assert_eq!(standing(&acme.reread(&task).await), "REJECTED autonomous");
    assert_eq!(partners.take_writes(), NO_CALLS);
}

#[tokio::test]
async fn a_reason_for_a_4xx_reaches_the_owner_and_the_caller_only_if_the_config_says_so() {
    let shop = Shop::open("", None).await;
    let caller = shop.trusted().await;
    shop.api.script(|_| Script::Reply(422, json!({"detail": "It is archived"}).to_string()));
    let task = caller.call("getOrder", json!({"id": 7})).await;
    assert!(!task.to_string().contains("archived"));
    assert!(shop.json(&format!("session {}", id(&task))).await["notes"].to_string().contains("It is archived"));
    shop.apply("ada", &format!("{}errors = 'show'", shop.config(""))).await;
    assert!(said(&caller.call("getOrder", json!({"id": 7})).await).contains("It is archived"));
}

#[tokio::test]
async fn check_names_the_line_of_a_rule_that_could_never_work() {
    let shop = Shop::open("", None).await;
    for (rule, named) in [
        ("tools = ['getOrdr']\nhide = ['cost']", "getOrdr"),
        ("bind = { customer = 'contact.id' }\ntools = ['getOrder']", "customer"),
        ("require = 'args.number == 1'\ntools = ['getOrder']", "number"),
        ("require = 'caller.id == 1'\ntools = ['getOrder']", "caller"),
        ("require = 'frob(args.id)'\ntools = ['getOrder']", "frob"),
        ("require = 'args.id =='\ntools = ['getOrder']", "require"),
        ("require = 'result.ok'\ntools = ['refundOrder']", "too late"),
        ("approve = 'true'\ntools = ['refundOrder']", "approve_per_day"),
        ("contacts = ['acme']\ntools = ['getOrder']\nhide = ['cost']", "not declared"),
    ] {
        shop.write("config/agents/ada.toml", shop.config(&format!("[[rules]]\n{rule}")));
        let refusal = shop.refusal("check config").await;
        assert!(refusal.contains("ada.toml:4") && refusal.contains(named), "{rule}: {refusal}");
    }
}

#[tokio::test]
async fn a_declared_contact_has_its_own_tools_and_quota_and_a_block_outlasts_apply() {
    let declared = "contacts.acme = { tier = 'trusted', tools = ['get*'], per_day = 2 }";
    let shop = Shop::open(declared, None).await;
    let acme = shop.caller("acme").await;
    assert_eq!(standing(&acme.call("getOrder", json!({"id": 7})).await), "COMPLETED autonomous");
    assert_eq!(standing(&acme.call("refundOrder", json!({"id": 7, "amount": 5})).await), "REJECTED autonomous");
    let over = acme.message(None, json!({"text": "Get order 7"})).await;
    assert!(over.status == 429 && over.headers.contains_key("retry-after"), "{over:?}");
    shop.clock.advance_days(1);
    assert_eq!(standing(&acme.say(None, "Get order 7").await), "COMPLETED autonomous");

    shop.json(&format!("contact trust {} blocked", acme.contact)).await;
    shop.apply("ada", &shop.config(&declared.replace('2', "9"))).await;
    assert_eq!(acme.message(None, json!({"text": "Get order 7"})).await.status, 403);
}

#[tokio::test]
async fn a_key_stops_working_when_it_expires() {
    let shop = Shop::open("", None).await;
    let caller = shop.caller_with("--agent ada --name T --tier trusted --expires 2099-01-02").await;
    shop.clock.set("2099-01-01T23:59:00Z".parse().unwrap());
    assert_eq!(caller.message(None, json!({"text": "Get order 7"})).await.status, 200);
    shop.clock.advance_days(2);
    assert_eq!(caller.message(None, json!({"text": "Get order 7"})).await.status, 401);
}

#[tokio::test]
async fn a_flow_wraps_a_tool_that_the_tier_lacks_and_keeps_its_result() {
    let flow = r#"tiers.trusted.tools = ["status"]
        [[flows]]
        id = "status"
        description = "Say whether it is known"
        inputs = { id = "integer" }
        wraps = ["getOrder"]
        result = false
        reply = "Looked at {{input.id}}."
        steps = [{ id = "order", tools = ["getOrder"], arguments = { id = "{{input.id}}" }, when = "input.id >= 5" }]"#;
    let shop = Shop::open(flow, None).await;
    let caller = shop.trusted().await;
    let task = caller.call("status", json!({"id": 7})).await;
    assert!(result(&task)["text"] == "Looked at 7." && !task.to_string().contains("served"), "{task}");
    caller.call("status", json!({"id": 4})).await;
    assert_eq!(standing(&caller.call("getOrder", json!({"id": 7})).await), "REJECTED autonomous");
    assert_eq!(shop.api.take_lines(), ["GET /orders/7"]);

    let routed = flow.replace(r#"arguments = { id = "{{input.id}}" }"#, "prompt = 'Get order {{input.id}}'");
    shop.write("config/agents/ada.toml", shop.config(&routed));
    assert!(shop.refusal("check config").await.contains("wrapped tool"));
}

#[tokio::test]
async fn a_plan_says_who_gains_what_and_prints_no_value() {
    let Partners { shop, .. } = Partners::open(RULES).await;
    let next = RULES
        .replace(r#""goodwill"]"#, r#""goodwill", "searchOrders"]"#)
        .replace("C-acme", "C-private")
        .replace("approve = \"args.amount <= contact.refund_limit\"\napprove_per_day = 10", "");
    shop.write("config/agents/ada.toml", shop.config(&next));
    let plan = shop.run("apply config --dry-run").await.stdout;
    for line in [
        "The contact `acme` gains `searchOrders`.",
        "The contact `acme` has other attributes: `customer_id`.",
        "A standing approval on `refundOrder` is removed",
    ] {
        assert!(plan.contains(line), "{line}\n{plan}");
    }
    assert!(!plan.contains("C-private") && !plan.contains("C-acme"));
}
