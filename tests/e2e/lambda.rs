//! The functions' real binaries, reached as the template's API would reach them.

use std::collections::HashMap;

use postern_domain::card::signing;
use postern_domain::dates::{days_after, today};
use postern_platform::settings;
use postern_tests::{App, Lambda};
use serde_json::{Value, json};
use serde_yaml_ng::Value as Yaml;

use crate::{ADA, ada_with};

fn template() -> Yaml {
    serde_yaml_ng::from_str(include_str!("../../infra/template.yaml")).unwrap()
}

/// Each route in the template: its path, its method and its function.
fn routes() -> Vec<(String, String, String)> {
    let mut routes = Vec::new();
    for (path, methods) in template()["Resources"]["Api"]["Properties"]["DefinitionBody"]["paths"].as_mapping().unwrap()
    {
        for (method, operation) in methods.as_mapping().unwrap() {
            let uri = operation["x-amazon-apigateway-integration"]["uri"].as_str().unwrap();
            let function = uri.trim_end_matches("/invocations").rsplit('-').next().unwrap();
            let method = method.as_str().unwrap().replace("x-amazon-apigateway-any-method", "any").to_uppercase();
            routes.push((path.as_str().unwrap().to_owned(), method, function.to_owned()));
        }
    }
    routes
}

fn matches(resource: &str, path: &str) -> bool {
    let mut segments = path.split('/');
    for part in resource.split('/') {
        match segments.next() {
            Some(_) if part == "{proxy+}" => return true,
            Some(segment) if segment == part || part.starts_with('{') => {}
            _ => return false,
        }
    }
    segments.next().is_none()
}

struct Gateway {
    functions: HashMap<String, Lambda>,
    /// What a custom domain leaves in front of the event's path.
    base_path: &'static str,
    unused: Vec<String>,
}

impl Gateway {
    /// Gives each function the variables that the template names, and no others.
    async fn start(app: &App, public_url: &str, base_path: &'static str) -> Self {
        let values = HashMap::from([
            (settings::PUBLIC_URL, public_url),
            (settings::STATE_TABLE, &app.settings.tables.state),
            (settings::LEDGER_TABLE, &app.settings.tables.ledger),
            (settings::SIGNING_KEY, &app.settings.signing_key),
            (settings::SEALING_KEY, &app.settings.sealing_key),
            (settings::DEFAULT_AGENT, "ada"),
            (settings::MODEL, ""),
            (settings::MODEL_URL, ""),
            (settings::MODEL_SECRET, ""),
        ]);
        let mut env = vec![("AWS_ENDPOINT_URL".to_owned(), app.cloud.endpoint.clone())];
        for name in template()["Globals"]["Function"]["Environment"]["Variables"].as_mapping().unwrap().keys() {
            env.push((name.as_str().unwrap().to_owned(), values[name.as_str().unwrap()].to_owned()));
        }
        let mut functions = HashMap::new();
        for function in routes().into_iter().map(|route| route.2).collect::<std::collections::HashSet<_>>() {
            functions.insert(function.clone(), Lambda::start(&function, &env).await);
        }
        Self { functions, base_path, unused: routes().into_iter().map(|route| route.0).collect() }
    }

    async fn call(&mut self, method: &str, path: &str, key: &str, body: Option<Value>) -> (u64, Value) {
        let is_route =
            |route: &(String, String, String)| matches(&route.0, path) && [method, "ANY"].contains(&route.1.as_str());
        let (resource, _, function) =
            routes().into_iter().find(is_route).unwrap_or_else(|| panic!("no route for {path}"));
        self.unused.retain(|unused| *unused != resource);
        let as_sent = format!("{}{path}", if self.base_path.is_empty() { "/live" } else { self.base_path });
        let headers = json!({
            "Host": "api.example", "Authorization": format!("Bearer {key}"),
            "Content-Type": "application/json", "Accept": "application/json, text/event-stream",
        });
        let event = json!({
            "resource": resource, "path": format!("{}{path}", self.base_path), "httpMethod": method,
            "headers": headers,
            "queryStringParameters": null, "multiValueQueryStringParameters": null, "pathParameters": null, "stageVariables": null,
            "requestContext": {
                "accountId": "000000000000", "apiId": "abc", "stage": "live", "path": as_sent, "resourcePath": resource,
                "httpMethod": method, "requestId": "gateway-request", "requestTimeEpoch": 1, "identity": {"sourceIp": "127.0.0.1"},
            },
            "body": body.map(|body| body.to_string()), "isBase64Encoded": false,
        });
        let result = self.functions.get_mut(&function).unwrap().invoke(event).await;
        assert_eq!(result["isBase64Encoded"], false, "{result}");
        (result["statusCode"].as_u64().unwrap(), serde_json::from_str(result["body"].as_str().unwrap()).unwrap())
    }

    async fn ok(&mut self, method: &str, path: &str, key: &str, body: Option<Value>) -> Value {
        let (status, body) = self.call(method, path, key, body).await;
        assert_eq!(status, 200, "{path}: {body}");
        body
    }
}

#[tokio::test]
async fn the_binaries_answer_every_route_of_the_template_behind_a_stage() {
    let app = App::with(
        &ada_with("knock = true")
            .replace(r#", to = "2030-12-31""#, "")
            .replace(r#"from = "2027-01-01", except = ["2027-03-14"]"#, ""),
    )
    .await;
    let mut api = Gateway::start(&app, "https://api.example/live", "").await;
    let issued = api.ok("POST", "/api/owner/v1/agents/ada/keys", &app.token, Some(json!({"name": "Café"}))).await;
    let key = issued["key"].as_str().unwrap();

    let jwks = serde_json::from_value(api.ok("GET", "/a2a/.well-known/jwks.json", "", None).await).unwrap();
    for path in [
        "/a2a/p/ada/.well-known/agent-card.json",
        "/a2a/p/ada/.well-known/agent.json",
        "/.well-known/agent-card.json",
        "/.well-known/agent.json",
    ] {
        let card = api.ok("GET", path, key, None).await;
        assert_eq!(card["supportedInterfaces"][0]["url"], "https://api.example/live/a2a/p/ada");
        signing::verify(&card, &jwks).unwrap();
    }
    assert_eq!(
        api.ok("GET", "/api/a2a/v1/card/ada", "", None).await["address"],
        "https://api.example/live/api/a2a/v1/represent"
    );
    assert_eq!(api.ok("GET", "/healthz", "", None).await["status"], "ok");

    let terms = json!({"fee": 3000, "date": today(days_after(jiff::Timestamp::now(), 100)), "city": "São Paulo"});
    let countered =
        api.ok("POST", "/api/a2a/v1/represent", key, Some(json!({"kind": "booking", "terms": terms}))).await;
    let message = json!({"messageId": "m", "role": "ROLE_USER", "taskId": countered["sessionId"], "parts": [{"data": {"accept": true}}]});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}});
    assert_eq!(
        api.ok("POST", "/a2a/p/ada", key, Some(call)).await["result"]["task"]["status"]["state"],
        "TASK_STATE_COMPLETED"
    );
    let outcome = format!("/api/a2a/v1/represent/{}", countered["sessionId"].as_str().unwrap());
    assert_eq!(api.ok("GET", &outcome, key, None).await["terms"]["city"], "São Paulo");
    assert_eq!(api.call("GET", &outcome, "", None).await.0, 401);

    let knocked = api.ok("POST", "/a2a/p/ada/knock", "", Some(json!({"name": "S", "message": "Hello"}))).await;
    let (task, stranger) = (knocked["taskId"].as_str().unwrap(), knocked["key"].as_str().unwrap());
    assert_eq!(
        api.ok("GET", &format!("/a2a/p/ada/a2a/v1/tasks/{task}"), stranger, None).await["status"],
        "INPUT_REQUIRED"
    );
    let words = json!({"message": {"parts": [{"text": "Hello"}]}});
    assert_eq!(api.ok("POST", "/a2a/v1/message:send", key, Some(words)).await["waitingFor"], "owner");
    let list = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
    assert_eq!(api.ok("POST", "/mcp/p/ada", key, Some(list)).await["result"]["tools"][2]["name"], "confirm");

    assert_eq!(api.unused, [""; 0]);
    let log = api.functions.remove("represent").unwrap().stop().await;
    let first: Value = serde_json::from_str(log.lines().next().unwrap()).unwrap();
    assert_eq!((&first["span"]["request_id"], &first["status"]), (&json!("gateway-request"), &json!(200)));
    assert!(!log.contains(key));
}

#[tokio::test]
async fn a_custom_domains_base_path_is_taken_off_even_where_a_route_begins_with_it() {
    let app = App::with(ADA).await;
    for base_path in ["/api", ""] {
        let mut api = Gateway::start(&app, "https://api.example/api", base_path).await;
        assert_eq!(
            api.ok("GET", "/api/a2a/v1/card/ada", "", None).await["address"],
            "https://api.example/api/api/a2a/v1/represent"
        );
    }
}

#[tokio::test]
async fn the_local_tables_are_the_templates() {
    let app = App::with(ADA).await;
    for (resource, name) in [("StateTable", &app.settings.tables.state), ("LedgerTable", &app.settings.tables.ledger)] {
        let declared = &template()["Resources"][resource]["Properties"];
        let table = app.dynamodb().describe_table().table_name(name).send().await.unwrap().table.unwrap();
        let keys = table
            .key_schema()
            .iter()
            .map(|key| json!({"AttributeName": key.attribute_name, "KeyType": key.key_type.as_str()}));
        let types = table.attribute_definitions().iter();
        let types =
            types.map(|key| json!({"AttributeName": key.attribute_name, "AttributeType": key.attribute_type.as_str()}));
        let expiry =
            app.dynamodb().describe_time_to_live().table_name(name).send().await.unwrap().time_to_live_description;

        assert_eq!(declared["TableName"].as_str().unwrap().replace("${AWS::StackName}", postern::local::STACK), *name);
        assert_eq!(json!(declared["KeySchema"]), keys.collect::<Value>());
        assert_eq!(json!(declared["AttributeDefinitions"]), types.collect::<Value>());
        assert_eq!(declared["TimeToLiveSpecification"]["AttributeName"].as_str(), expiry.unwrap().attribute_name());
    }
}
