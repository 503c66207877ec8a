//! `/openapi.json` and the config's schema, which are generated from the code.

use postern::local;
use postern_tests::{App, Cli};
use serde_json::{Value, json};

use crate::{ADA, EXAMPLES};

/// `UPDATE_SNAPSHOTS=1 make test` writes the file.
fn assert_published(name: &str, document: &Value) {
    let path = format!("{}/../docs/{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&path, format!("{document:#}\n")).unwrap();
    }
    let published: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    assert!(published == *document, "docs/{name} is out of date; run `make api`");
}

#[test]
fn the_published_reference_is_that_of_the_handlers() {
    assert_published("openapi.json", &local::openapi());
}

#[tokio::test]
async fn the_served_reference_is_the_published_one() {
    let app = App::with(ADA).await;
    let mut reference = app.get("/openapi.json").await.body;
    assert_eq!(reference.as_object_mut().unwrap().remove("servers").unwrap(), json!([{"url": app.url}]));
    assert!(reference == local::openapi(), "/openapi.json is out of date; run `make api`");
}

#[tokio::test]
async fn the_published_schema_is_that_of_the_config() {
    let cli = Cli::alone();
    let schema = cli.json("schema").await;
    assert_published("agent.schema.json", &schema);
    let fits = |text: &str| jsonschema::is_valid(&schema, &json!(text.parse::<toml::Table>().unwrap()));
    for file in std::fs::read_dir(format!("{EXAMPLES}/agents")).unwrap().flatten().filter(|file| file.path().is_file())
    {
        assert!(fits(&std::fs::read_to_string(file.path()).unwrap()), "{file:?}");
    }
    assert_eq!(
        ["enabled = '${ON}'", "enabled = 'yes'", "enable = true"].map(|line| fits(&format!("name = 'A'\n{line}"))),
        [true, false, false]
    );
    assert!(cli.run("completions zsh").await.stdout.contains("--dry-run"));
}

/// Whether a schema names its fields, or is a list or a choice of schemas that do.
fn is_typed(document: &Value, schema: &Value) -> bool {
    if let Some(target) = schema["$ref"].as_str() {
        return is_typed(document, document.pointer(&target[1..]).unwrap());
    }
    match (schema["oneOf"].as_array().or(schema["anyOf"].as_array()), schema["properties"].as_object()) {
        (_, Some(fields)) if fields.contains_key("items") => is_typed(document, &fields["items"]),
        (_, Some(fields)) => fields.keys().any(|name| name != "warnings"),
        (Some(choices), _) => choices.iter().all(|choice| is_typed(document, choice)),
        _ => schema["type"] == "array" && is_typed(document, &schema["items"]),
    }
}

#[test]
fn the_json_answers_are_typed_to_their_fields() {
    let document = local::openapi();
    let operations =
        document["paths"].as_object().unwrap().values().flat_map(|path| path.as_object().unwrap().values());
    let answers = operations.filter_map(|operation| {
        Some((&operation["operationId"], operation.pointer("/responses/200/content/application~1json/schema")?))
    });
    let (typed, untyped): (Vec<_>, Vec<_>) = answers.partition(|(_, schema)| is_typed(&document, schema));
    // These answer with an empty object.
    assert_eq!(
        untyped.iter().map(|(id, _)| *id).collect::<Vec<_>>(),
        ["deleteTaskPushNotificationConfig", "revokeToken"]
    );
    assert!(typed.len() > 60);
}

#[tokio::test]
async fn an_unknown_query_parameter_on_the_owner_api_is_named_in_the_warnings() {
    let app = App::with(ADA).await;
    app.caller("N").await.book(3700, "2027-05-08").await;
    let admin = app.holder_of(&app.token);
    let get = async |path: &str| admin.get(&format!("/api/owner/v1/agents/ada{path}")).await;

    let listed = get("/inbox?all=true&tier=known").await;

    assert_eq!(listed["items"].as_array().unwrap().len(), 1);
    let warning = "`tier` is not a query parameter of this route, and was ignored; it takes `after`, `all`, `contact`, \
        `kind`, `limit`, `order`, `q`, `since`, `until`, `view`";
    assert_eq!(listed["warnings"], json!([warning]));
    assert!(get("?x=1").await["warnings"][0].as_str().unwrap().ends_with("it takes none"));
    assert_eq!(get("/inbox?all=true").await.body.get("warnings"), None);

    let dates = json!({"dates": ["2027-06-01"]});
    let blocked = admin.post_json("/api/owner/v1/agents/ada/dates/block?dry%0Arun=1", dates).await;
    assert!(blocked.body.is_array(), "{}", blocked.body);
    assert_eq!(blocked.headers["postern-unknown-parameters"], "dry%0Arun");
}
