//! Each skill and each kind of proposal as an MCP tool of its own.

use postern_tests::{App, Caller, Script};
use serde_json::{Map, Value, json};

use crate::ADA;
use crate::shop::{NO_CALLS, Shop};

const CONFIRMER: &str = "--agent ada --name C --tier trusted --scope mcp:*,confirm";

async fn listed(caller: &Caller) -> Map<String, Value> {
    let tools = caller.mcp_rpc("tools/list", json!({})).await["result"]["tools"].as_array().unwrap().clone();
    tools.into_iter().map(|tool| (tool["name"].as_str().unwrap().to_owned(), tool)).collect()
}

async fn with_api(document: &Value) -> (Shop, Caller) {
    let shop = Shop::open("", None).await;
    shop.write("config/agents/orders.yaml", document.to_string());
    shop.apply("ada", &shop.config("").replace("read = ['searchOrders']", "")).await;
    let caller = shop.trusted().await;
    (shop, caller)
}

/// Calls a tool as a client that shows forms. With `answer`, it replies to the form in that earlier result.
async fn with_forms(caller: &Caller, tool: &str, arguments: &Value, answer: Option<(&Value, Value)>) -> Value {
    let mut params = json!({"name": tool, "arguments": arguments});
    if let Some((asked, answer)) = answer {
        params["requestState"] = asked["requestState"].clone();
        params["inputResponses"] = json!({form(asked).0: answer});
    }
    caller.mcp_able(&json!({"elicitation": {"form": {}}}), "tools/call", params).await["result"].take()
}

fn form(asked: &Value) -> (&str, &Value) {
    let (key, request) = asked["inputRequests"].as_object().and_then(|all| all.iter().next()).expect("a form");
    (key, &request["params"])
}

fn accept(content: &Value) -> Value {
    json!({"action": "accept", "content": content})
}

#[tokio::test]
async fn a_caller_sees_and_runs_only_its_own_skills_and_a_result_has_a_text_form() {
    let shop = Shop::open("tiers.known = { mode = 'auto', tools = ['getOrder'] }", None).await;
    let (known, trusted) = (shop.caller("K").await, shop.trusted().await);
    let tools = listed(&trusted).await;
    let hints = ["getOrder", "searchOrders", "refundOrder"].map(|name| &tools[name]["annotations"]["readOnlyHint"]);
    assert_eq!(hints, [true, true, false]);
    assert_eq!(tools["refundOrder"]["inputSchema"]["properties"]["amount"], json!({"type": "number", "minimum": 1}));
    assert!(listed(&known).await.contains_key("getOrder") && !listed(&known).await.contains_key("refundOrder"));

    let call = async |name: &str| known.mcp_rpc("tools/call", json!({"name": name, "arguments": {"id": 7}})).await.body;
    assert_eq!(call("refundOrder").await["error"], call("noSuchTool").await["error"]);
    let read = call("getOrder").await["result"].take();
    assert_eq!(
        (&read["structuredContent"]["result"]["served"], &read["isError"]),
        (&json!("GET /orders/7"), &json!(false))
    );
    assert!(read["content"][0]["text"].as_str().unwrap().contains("GET /orders/7"));
    let unfit = trusted.mcp_rpc("tools/call", json!({"name": "getOrder", "arguments": {"id": "abc"}})).await;
    assert_eq!(unfit["result"]["isError"], true);
    shop.api.script(|_| Script::Reply(500, String::new()));
    assert_eq!(call("getOrder").await["result"]["isError"], true);
}

#[tokio::test]
async fn a_proposals_tool_shows_nothing_of_the_bar_and_its_counter_can_be_taken() {
    let app = App::with(ADA).await;
    let caller = app.caller("N").await;
    let tool = listed(&caller).await["propose_booking"].to_string();
    assert!(
        tool.contains("\"venue\"") && !["3700", "Porto", "2027-03-14"].iter().any(|it| tool.contains(it)),
        "{tool}"
    );
    let terms = json!({"fee": 3000, "date": "2027-05-08", "city": "Lisbon"});
    let countered = caller.mcp("propose_booking", json!({"terms": terms})).await;
    assert_eq!(countered["result"]["outcome"], "countered");
    let taken = caller.mcp("answer", json!({"taskId": countered["taskId"], "arguments": {"accept": true}})).await;
    assert_eq!(taken["result"]["outcome"], "accepted");
}

#[tokio::test]
async fn names_and_schemas_that_hosted_clients_refuse_are_given_a_form_that_they_take() {
    let get = |id: &str| json!({"get": {"operationId": id, "parameters": [{"name": "page[size]", "in": "query", "schema": {"type": "integer"}}]}});
    let post = |id: &str, schema: Value| json!({"post": {"operationId": id, "requestBody": {"required": true, "content": {"application/json": {"schema": schema}}}}});
    let node = json!({"$ref": "#/components/schemas/Node"});
    let either = json!({"oneOf": [{"type": "object", "required": ["a"], "properties": {"a": node}}, {"type": "object", "required": ["b"], "properties": {"b": {"type": "array"}}}]});
    let long = "x".repeat(70);
    let (shop, caller) = with_api(&json!({
        "openapi": "3.1.0",
        "paths": {
            "/dot": get("orders.list"), "/plain": get("orders_list"), "/long1": get(&format!("{long}1")),
            "/long2": get(&format!("{long}2")), "/ask": get("ask"), "/either": post("either", either), "/tree": post("tree", node.clone()),
        },
        "components": {"schemas": {"Node": {"type": "object", "properties": {"next": node}}}},
    }))
    .await;
    let tools = listed(&caller).await;
    assert_eq!(tools.len(), 3 + 7);
    let is_plain = |name: &str| name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    for (name, tool) in &tools {
        let schema = &tool["inputSchema"];
        let arguments: Vec<_> = schema["properties"].as_object().unwrap().keys().collect();
        assert!(is_plain(name) && arguments.iter().all(|name| is_plain(name)), "{tool}");
        assert!(
            schema["type"] == "object" && ["oneOf", "anyOf", "allOf"].iter().all(|word| schema.get(word).is_none()),
            "{tool}"
        );
        assert!(!schema.to_string().contains("$ref"), "{tool}");
        if tool["annotations"]["readOnlyHint"] == true {
            caller.mcp(name, json!({arguments[0]: 2})).await;
        }
    }
    let (dotted, tool) = tools.iter().find(|(name, _)| name.starts_with("orders_list_")).unwrap();
    let arguments: Map<_, _> =
        tool["inputSchema"]["properties"].as_object().unwrap().keys().map(|name| (name.clone(), json!(2))).collect();
    caller.mcp("ask", json!({"skill": dotted, "arguments": arguments})).await;
    let mut lines = shop.api.take_lines();
    lines.sort();
    assert_eq!(
        lines,
        ["ask", "dot", "dot", "long1", "long2", "plain"].map(|path| format!("GET /{path}?page%5Bsize%5D=2"))
    );
}

#[tokio::test]
async fn above_forty_skills_a_caller_searches() {
    let path = |thing: String| {
        (format!("/{thing}"), json!({"get": {"operationId": thing, "summary": format!("List {thing}")}}))
    };
    let paths: Map<_, _> = (0..40).map(|n| format!("things{n}")).chain(["invoices".to_owned()]).map(path).collect();
    let (_shop, caller) = with_api(&json!({"openapi": "3.1.0", "paths": paths})).await;
    let mut names: Vec<_> = listed(&caller).await.into_iter().map(|(name, _)| name).collect();
    names.sort();
    assert_eq!(names, ["answer", "ask", "confirm", "run_skill", "search_skills"]);
    let found = caller.mcp("search_skills", json!({"query": "my invoice"})).await["skills"][0].take();
    assert_eq!((&found["skill"], &found["inputSchema"]["type"]), (&json!("invoices"), &json!("object")));
    assert_eq!(caller.mcp("run_skill", json!({"skill": "invoices"})).await["result"]["served"], "GET /invoices");
    assert_eq!(caller.mcp("run_skill", json!({"skill": "bills"})).await["code"], "VALIDATION_ERROR");
}

#[tokio::test]
async fn forms_ask_for_a_missing_value_and_then_for_a_yes_and_a_repeated_answer_lands_on_nothing() {
    let shop = Shop::open("", None).await;
    let (caller, arguments) = (shop.caller_with(CONFIRMER).await, json!({"id": 7}));
    let call = async |answer| with_forms(&caller, "refundOrder", &arguments, answer).await;
    let asked = call(None).await;
    assert_eq!(form(&asked).1["requestedSchema"]["properties"]["amount"]["type"], "number");
    let shown = call(Some((&asked, accept(&json!({"amount": 5}))))).await;
    assert!(form(&shown).1["message"].as_str().unwrap().contains(r#""amount":5"#), "{shown}");

    assert_eq!(form(&call(Some((&asked, accept(&json!({"confirm": true}))))).await), form(&shown));
    let closed = call(Some((&shown, json!({"action": "cancel"})))).await;
    assert_eq!(closed["structuredContent"]["waitingFor"], "confirmation");
    assert_eq!(shop.api.take_lines(), NO_CALLS);

    for _ in 0..2 {
        let done = call(Some((&shown, accept(&json!({"confirm": true}))))).await;
        assert_eq!(done["structuredContent"]["result"]["served"], "POST /orders/7/refund");
    }
    assert_eq!(shop.api.take_calls().len(), 1);
}

#[tokio::test]
async fn a_form_confirms_only_with_a_yes_from_the_tasks_own_caller_who_has_the_scope() {
    let shop = Shop::open("", None).await;
    let (caller, arguments) = (shop.caller_with(CONFIRMER).await, json!({"id": 7, "amount": 5}));
    let yes = accept(&json!({"confirm": true}));
    for no in [accept(&json!({"confirm": false})), accept(&json!({})), json!({"action": "decline"})] {
        let shown = with_forms(&caller, "refundOrder", &arguments, None).await;
        let ended = with_forms(&caller, "refundOrder", &arguments, Some((&shown, no))).await;
        assert_eq!(ended["structuredContent"]["state"], "TASK_STATE_CANCELED");
    }
    let mut shown = with_forms(&caller, "refundOrder", &arguments, None).await;
    let unscoped = shop.trusted().await;
    let stolen = with_forms(&unscoped, "refundOrder", &arguments, Some((&shown, yes.clone()))).await;
    assert_eq!(stolen, Value::Null);

    let waiting = with_forms(&unscoped, "refundOrder", &arguments, None).await;
    shown["requestState"] = format!("{}.1", waiting["structuredContent"]["taskId"].as_str().unwrap()).into();
    let forced = with_forms(&unscoped, "refundOrder", &arguments, Some((&shown, yes))).await;
    assert_eq!(forced["structuredContent"]["code"], "FORBIDDEN");
    assert_eq!(shop.api.take_lines(), NO_CALLS);
}

#[tokio::test]
async fn work_that_waits_for_the_owner_is_a_task_where_the_client_has_tasks_and_otherwise_says_how_to_look() {
    let shop = Shop::open("", None).await;
    let (caller, arguments) = (shop.trusted().await, json!({"id": 7, "amount": 5}));
    let plain = caller.mcp("refundOrder", arguments.clone()).await;
    assert!(plain["next"].as_str().unwrap().contains("call `answer` later"), "{plain}");

    let tasks = json!({"extensions": {"io.modelcontextprotocol/tasks": {}}});
    let rpc = async |method: &str, params: Value| caller.mcp_able(&tasks, method, params).await["result"].take();
    let start = async || json!({"taskId": rpc("tools/call", json!({"name": "refundOrder", "arguments": arguments})).await["taskId"]});
    let (confirmed, dropped) = (start().await, start().await);
    assert_eq!(rpc("tasks/get", confirmed.clone()).await["status"], "working");
    shop.answer(confirmed["taskId"].as_str().unwrap(), "confirm").await;
    rpc("tasks/cancel", dropped.clone()).await;

    let done = rpc("tasks/get", confirmed.clone()).await;
    assert_eq!(
        (&done["status"], &done["result"]["structuredContent"]["result"]["served"]),
        (&json!("completed"), &json!("POST /orders/7/refund"))
    );
    assert_eq!(rpc("tasks/get", dropped).await["status"], "cancelled");
    let others = shop.caller("Other").await.mcp_able(&tasks, "tasks/get", confirmed).await;
    assert_eq!(others["error"]["data"]["code"], "NOT_FOUND");
}

#[tokio::test]
async fn a_write_that_only_named_approvers_may_confirm_gets_no_form() {
    let shop =
        Shop::open("owners = ['finance']\n[[rules]]\ntools = ['refundOrder']\napprovers = ['finance']", None).await;
    let waiting =
        with_forms(&shop.caller_with(CONFIRMER).await, "refundOrder", &json!({"id": 7, "amount": 5}), None).await;
    assert_eq!(waiting["structuredContent"]["waitingFor"], "confirmation");
}
