//! OpenAPI documents become tools that call correctly.

use postern_tests::{App, Call, Caller, Upstream};
use serde_json::{Value, json};

use crate::shop::said;
use crate::standing;

pub struct Api {
    pub app: App,
    pub upstream: Upstream,
    pub caller: Caller,
    applied: Value,
}

impl Api {
    /// Every operation counts as a read, so that it runs at once.
    pub async fn from(document: &str) -> Self {
        let (app, upstream) = (App::start(None).await, Upstream::start().await);
        app.write("config/agents/api.txt", document);
        let config = format!(
            "name = 'A'\nenabled = true\n[[apis]]\nopenapi = 'api.txt'\nbase_url = '{}/v1/'\nread = ['*']",
            upstream.url
        );
        let applied = app.apply("ada", &config).await[0].take();
        Self { caller: app.caller_with("--agent ada --name T --tier trusted").await, app, upstream, applied }
    }

    pub async fn sends(&self, skill: &str, arguments: Value) -> Call {
        let task = self.caller.call(skill, arguments).await;
        assert_eq!(standing(&task), "COMPLETED autonomous", "{skill}: {}", said(&task));
        self.upstream.take_calls().remove(0)
    }

    pub async fn refuses(&self, skill: &str, arguments: Value, argument: &str) {
        let task = self.caller.call(skill, arguments).await;
        assert_eq!(task["metadata"]["decision"]["missing"], json!([argument]), "{task}");
        assert_eq!(self.upstream.take_calls().len(), 0);
    }
}

const OPENAPI: &str = r##"
openapi: 3.0.3
paths:
  /orders/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer, format: int64 } }]
    get: { responses: { 200: { description: No operationId. } } }
    put:
      operationId: putOrder
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - { required: [id, made], properties: { id: { type: string }, made: { type: string, readOnly: true } } }
                - properties: { note: { type: string, nullable: true }, ref: { type: integer } }
  /files/{name}:
    get:
      operationId: getFile
      parameters:
        - { name: name, in: path, required: true, schema: { type: string } }
        - { name: q, in: query, schema: { type: string, pattern: "^(?<!{)[{" } }
        - { name: tags, in: query, explode: false, schema: { type: array, items: { type: string } } }
        - { name: ids, in: query, schema: { type: array, items: { type: integer } } }
        - { name: filter, in: query, style: deepObject, schema: { type: object } }
        - { name: X-Trace, in: header, schema: { type: string } }
        - { name: Authorization, in: header, required: true, schema: { type: string } }
        - { name: old, in: query, schema: { type: number, minimum: 0, exclusiveMinimum: true } }
        - { name: new, in: query, schema: { type: number, exclusiveMinimum: 0 } }
  /trees:
    post:
      operationId: postTree
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/Tree" } } } }
  /batch:
    post:
      operationId: postBatch
      requestBody:
        required: true
        content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Tree" } } } }
  /upload:
    post: { operationId: upload, requestBody: { content: { multipart/related: {} } } }
  /elsewhere:
    get: { operationId: elsewhere, parameters: [{ $ref: "other.yaml#/Id" }] }
  /broken/{id}:
    get: { operationId: broken }
components:
  schemas:
    Tree:
      type: object
      required: [size]
      properties: { size: { type: integer }, children: { type: array, items: { $ref: "#/components/schemas/Tree" } } }
"##;

#[tokio::test]
async fn an_operation_that_cannot_be_imported_is_listed_with_its_reason_and_the_rest_import() {
    let api = Api::from(&format!("\u{feff}{}", OPENAPI.replace('\n', "\r\n"))).await;
    let warnings = api.app.run("check config").await.stderr;

    assert_eq!((&api.applied["tools"], api.applied["skipped"].as_array().unwrap().len()), (&json!(5), 3));
    for reason in ["`upload` is not imported: its body is multipart", "other.yaml", "`{id}`, which no parameter"] {
        assert!(warnings.contains(reason), "{warnings}");
    }
    for (document, remedy) in [("{\"openapi\": ", "mend the JSON or YAML"), ("title: Notes", "OpenAPI 3.0 or 3.1")] {
        api.app.write("config/agents/api.txt", document);
        let said = api.app.refusal("check config").await;
        assert!(said.contains("ada.toml:4:") && said.contains(remedy), "{said}");
    }
}

#[tokio::test]
async fn numbers_keep_their_digits() {
    let api = Api::from(OPENAPI).await;
    for (id, line) in [(json!(7.0), "7"), (json!(" 7 "), "7"), (json!(9_007_199_254_740_993_u64), "9007199254740993")] {
        assert_eq!(api.sends("get_orders_by_id", json!({"id": id})).await.line, format!("GET /v1/orders/{line}"));
    }
    let put = api.sends("putOrder", json!({"id": 7, "ref": 9_007_199_254_740_993_u64})).await;
    assert!(put.body.contains("9007199254740993"));
    for id in [json!(7.5), json!(9.007_199_254_740_994e15)] {
        api.refuses("get_orders_by_id", json!({"id": id}), "id").await;
    }
}

#[tokio::test]
async fn a_value_stays_in_its_place_in_the_request() {
    let api = Api::from(OPENAPI).await;
    for (arguments, line) in [
        (json!({"name": "résumé.pdf", "q": "a+b/c=d&e"}), "r%C3%A9sum%C3%A9.pdf?q=a%2Bb%2Fc%3Dd%26e"),
        (json!({"name": "a/b?c#d"}), "a%2Fb%3Fc%23d"),
        (json!({"name": "%2e%2e"}), "%252e%252e"),
        (json!({"name": "f", "tags": ["a,b", "c"], "ids": [1.0, 2]}), "f?tags=a%2Cb,c&ids=1&ids=2"),
        (json!({"name": "f", "filter": {"size": {"max": 3}}}), "f?filter%5Bsize%5D%5Bmax%5D=3"),
    ] {
        assert_eq!(api.sends("getFile", arguments).await.line, format!("GET /v1/files/{line}"));
    }
    for name in ["../admin", "..", ".", "", r"..\admin"] {
        api.refuses("getFile", json!({"name": name}), "name").await;
    }
    assert_eq!(api.sends("getFile", json!({"name": "f", "X-Trace": "t"})).await.headers["x-trace"], "t");
    api.refuses("getFile", json!({"name": "f", "X-Trace": "t\r\nHost: x"}), "X-Trace").await;
    let forged = api.caller.call("getFile", json!({"name": "f", "Authorization": "mine"})).await;
    assert!(said(&forged).contains("`Authorization` is not an argument"));
}

#[tokio::test]
async fn schemas_are_checked_in_either_dialect_and_bodies_keep_their_shape() {
    let api = Api::from(OPENAPI).await;
    for bound in ["old", "new"] {
        api.refuses("getFile", json!({"name": "f", bound: 0}), bound).await;
        assert_eq!(
            api.sends("getFile", json!({"name": "f", bound: 0.5})).await.line,
            format!("GET /v1/files/f?{bound}=0.5")
        );
    }

    let shared = api.sends("putOrder", json!({"id": 7, "note": null})).await;
    assert_eq!((shared.line.as_str(), shared.json()), ("PUT /v1/orders/7", json!({"id": "7", "note": null})));
    assert_eq!(api.sends("putOrder", json!({"id": 7, "body_id": "A"})).await.json(), json!({"id": "A"}));

    let tree = json!({"size": 1, "children": [{"size": 2, "children": [{"size": 3}]}]});
    assert_eq!(api.sends("postTree", tree.clone()).await.json(), tree);
    assert_eq!(api.sends("postBatch", json!({"body": [tree]})).await.json(), json!([tree]));
    api.refuses("postTree", json!({"size": 1, "children": [{"size": 2, "children": [{}]}]}), "children").await;
}

#[tokio::test]
async fn swagger_2_bodies_forms_and_lists_call_correctly() {
    let list = json!({"name": "ids", "in": "query", "type": "array", "items": {"type": "integer"}, "collectionFormat": "pipes"});
    let document = json!({"swagger": "2.0", "definitions": {"Pet": {"properties": {"name": {"type": "string"}}}}, "paths": {"/pets": {
        "get": {"operationId": "listPets", "parameters": [list]},
        "post": {"operationId": "addPet", "parameters": [{"name": "pet", "in": "body", "schema": {"$ref": "#/definitions/Pet"}}]},
        "put": {"operationId": "namePet", "parameters": [{"name": "name", "in": "formData", "type": "string", "required": true}]},
    }}});
    let api = Api::from(&document.to_string()).await;

    assert_eq!(api.sends("listPets", json!({"ids": [1, 2]})).await.line, "GET /v1/pets?ids=1%7C2");
    assert_eq!(api.sends("addPet", json!({"name": "Rex"})).await.json(), json!({"name": "Rex"}));
    let form = api.sends("namePet", json!({"name": "R & x"})).await;
    assert_eq!(
        (form.body.as_str(), form.headers["content-type"].to_str().unwrap()),
        ("name=R%20%26%20x", "application/x-www-form-urlencoded")
    );
}

#[tokio::test]
async fn include_picks_operations_and_act_overrides_read() {
    let api = Api::from(OPENAPI).await;
    let config = |act: &str| {
        format!(
            "name = 'A'\nenabled = true\n[[apis]]\nopenapi = 'api.txt'\nbase_url = '{}'\ninclude = ['get*']\nact = ['{act}']",
            api.upstream.url
        )
    };

    assert_eq!(api.app.apply("ada", &config("getFile")).await[0]["tools"], 2);
    assert_eq!(standing(&api.caller.call("getFile", json!({"name": "f"})).await), "INPUT_REQUIRED confirmation");

    api.app.write("config/agents/ada.toml", config("getfile"));
    assert!(api.app.refusal("check config").await.contains("names no included operation"));
}

const OPTIONAL_VALUES: &str = r##"
openapi: 3.0.3
paths:
  /notes:
    patch:
      operationId: editNote
      parameters: [{ name: limit, in: query, schema: { anyOf: [{ type: integer }, { type: "null" }] } }]
      requestBody:
        content:
          application/json:
            schema:
              properties:
                note: { anyOf: [{ type: string }, { type: "null" }] }
                either: { nullable: true, oneOf: [{ type: string }, { type: integer }] }
                tag: { nullable: true, allOf: [{ $ref: "#/components/schemas/Tag" }] }
                anything: {}
                title: { type: string }
  /ping: { post: { operationId: ping }, put: { operationId: putPing }, get: { operationId: getPing } }
components:
  schemas:
    Tag: { type: object, properties: { rank: { anyOf: [{ type: integer }, { type: "null" }] } } }
"##;

#[tokio::test]
async fn a_null_is_sent_wherever_the_api_allows_one_and_an_optional_value_is_cleaned_like_any_other() {
    let api = Api::from(OPTIONAL_VALUES).await;
    let nulls = json!({"note": null, "either": null, "tag": null, "anything": null});
    let mut given = nulls.clone();
    (given["title"], given["limit"]) = (Value::Null, Value::Null);
    let call = api.sends("editNote", given).await;
    assert_eq!((call.line.as_str(), call.json()), ("PATCH /v1/notes", nulls));

    let call = api.sends("editNote", json!({"limit": "7", "note": 5, "tag": {"rank": "2"}})).await;
    assert_eq!(
        (call.line.as_str(), call.json()),
        ("PATCH /v1/notes?limit=7", json!({"note": "5", "tag": {"rank": 2}}))
    );
    api.refuses("editNote", json!({"tag": "red"}), "tag").await;
    api.caller.say(None, "Edit note with limit 5").await;
    assert_eq!(api.upstream.take_lines(), ["PATCH /v1/notes?limit=5"]);
}

#[tokio::test]
async fn a_write_with_no_body_states_its_length() {
    let api = Api::from(OPTIONAL_VALUES).await;
    for (skill, length) in [("ping", Some("0")), ("putPing", Some("0")), ("editNote", Some("0")), ("getPing", None)] {
        let call = api.sends(skill, json!({})).await;
        assert_eq!(call.headers.get("content-length").map(|length| length.to_str().unwrap()), length, "{skill}");
    }
}
