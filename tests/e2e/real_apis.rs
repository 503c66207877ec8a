//! What real API documents and servers do: inheritance, unions, forms, reserved characters, encodings and sheer size.

use postern_tests::Script;
use serde_json::{Map, Value, json};

use crate::openapi::Api;

const COMPOSED: &str = r##"
openapi: 3.0.3
paths:
  /pets:
    post:
      operationId: addPet
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Pet" } } } }
  /homes:
    post:
      operationId: addHome
      requestBody:
        required: true
        content:
          application/json:
            schema:
              properties:
                guard: { allOf: [{ $ref: "#/components/schemas/Dog" }, { required: [bark] }] }
                resident:
                  oneOf: [{ $ref: "#/components/schemas/Cat" }, { $ref: "#/components/schemas/Dog" }]
                  discriminator: { propertyName: kind, mapping: { cat: "#/components/schemas/Cat" } }
                rooms: { anyOf: [{ type: integer }, { type: string, enum: [Many] }] }
                label: { anyOf: [{ type: integer }, { type: string }] }
                floors: { allOf: [{ minimum: 1 }, { allOf: [{ type: number }, { type: integer }] }, { minimum: 2 }] }
  /walks/{id}:
    post:
      operationId: walk
      parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
      requestBody:
        content:
          application/json:
            schema: { required: [id, miles], properties: { id: { type: integer }, miles: { type: integer }, note: {} } }
components:
  schemas:
    Stored: { properties: { id: { allOf: [{ type: integer, readOnly: true }] } } }
    Pet:
      allOf: [{ $ref: "#/components/schemas/Stored" }]
      required: [id, kind]
      properties: { kind: { type: string }, age: { type: integer } }
      discriminator: { propertyName: kind }
    Cat: { allOf: [{ $ref: "#/components/schemas/Pet" }, { properties: { tag: { type: string } } }] }
    Dog:
      allOf:
        - $ref: "#/components/schemas/Pet"
        - properties: { bark: { type: boolean }, tag: { type: integer }, pup: { $ref: "#/components/schemas/Dog" } }
"##;

#[tokio::test]
async fn an_inherited_or_chosen_schema_is_cleaned_and_checked_as_a_flat_one_is() {
    let api = Api::from(COMPOSED).await;
    let dog = |age: Value, bark: Value| json!({"kind": "Dog", "age": age, "bark": bark});
    for (argument, given, sent) in [
        ("guard", dog(json!("3"), json!("true")), dog(json!(3), json!(true))),
        ("resident", json!({"kind": "cat", "tag": 7}), json!({"kind": "cat", "tag": "7"})),
        (
            "resident",
            json!({"kind": "Dog", "pup": dog(json!("1"), json!("false")), "tag": "7"}),
            json!({"kind": "Dog", "pup": dog(json!(1), json!(false)), "tag": 7}),
        ),
        ("rooms", json!("4"), json!(4)),
        ("rooms", json!("many"), json!("Many")),
        ("label", json!("4"), json!("4")),
        ("floors", json!("2"), json!(2)),
    ] {
        assert_eq!(api.sends("addHome", json!({argument: given})).await.json(), json!({argument: sent}));
    }
    for (argument, given) in [("guard", json!({"kind": "Dog"})), ("floors", json!(1)), ("floors", json!(2.5))] {
        api.refuses("addHome", json!({argument: given}), argument).await;
    }
    assert_eq!(api.sends("addPet", dog(json!(3), json!("true"))).await.json(), dog(json!(3), json!(true)));
    api.caller.say(None, "Add home with floors 3").await;
    assert_eq!(api.upstream.take_calls()[0].json(), json!({"floors": 3}));
}

#[tokio::test]
async fn an_optional_body_needs_its_required_fields_only_if_it_is_sent() {
    let api = Api::from(COMPOSED).await;
    assert_eq!(api.sends("walk", json!({"id": 7})).await.body, "");
    assert_eq!(api.sends("walk", json!({"id": 7, "miles": 2})).await.json(), json!({"id": 7, "miles": 2}));
    api.refuses("walk", json!({"id": 7, "note": "Slowly."}), "miles").await;
}

const WIRE: &str = r#"
openapi: 3.0.3
paths:
  /forms:
    post:
      operationId: postForm
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { properties: { id: {}, meta: {}, plain: { anyOf: [{ type: object }, { type: "null" }] }, deep: { type: object } } }
            encoding: &encoding { meta: { contentType: application/json }, deep: { style: deepObject } }
    put:
      operationId: putForm
      requestBody:
        content: { application/x-www-form-urlencoded: { schema: { additionalProperties: true }, encoding: *encoding } }
  /{+topic}:publish:
    get:
      operationId: getTopic
      parameters:
        - { name: topic, in: path, required: true, schema: { type: string } }
        - { name: from, in: query, allowReserved: true, schema: { type: string } }
      responses: { 200: { content: { application/xml: {}, application/vnd.topic+json: {} } }, 404: { content: { application/json: {} } } }
"#;

#[tokio::test]
async fn a_form_follows_the_documents_encoding() {
    let api = Api::from(WIRE).await;
    let fields = json!({"id": "outer", "meta": {"id": "inner"}, "plain": {"id": 1}, "deep": {"id": 2}});
    let expected = "deep%5Bid%5D=2&id=outer&meta=%7B%22id%22%3A%22inner%22%7D&plain=%7B%22id%22%3A1%7D";
    assert_eq!(api.sends("postForm", fields.clone()).await.body, expected);
    assert_eq!(api.sends("putForm", json!({"body": fields})).await.body, expected);
}

#[tokio::test]
async fn reserved_characters_pass_where_the_document_says_so_and_never_change_the_requests_shape() {
    let api = Api::from(WIRE).await;
    let call = api.sends("getTopic", json!({"topic": "projects/p/topics/t?x#y", "from": "s3://a/b,c&d=e+f#"})).await;
    assert_eq!(call.line, "GET /v1/projects/p/topics/t%3Fx%23y:publish?from=s3://a/b,c%26d%3De%2Bf%23");
    for topic in ["a/../b", "../a", "/a", "a//b", "a/", r"a/..\b"] {
        api.refuses("getTopic", json!({"topic": topic}), "topic").await;
    }
    assert!(api.app.run("check config").await.stderr.contains("`topic` of `getTopic` may hold `/`"));
    let api = Api::from(&WIRE.replace("{+topic}", "{topic=projects/*/topics/*}")).await;
    assert_eq!(
        api.sends("getTopic", json!({"topic": "projects/p/topics/t"})).await.line,
        "GET /v1/projects/p/topics/t:publish"
    );
    api.refuses("getTopic", json!({"topic": "admin/secrets"}), "topic").await;
}

#[tokio::test]
async fn an_answer_is_asked_for_as_the_document_offers_it_and_decoded_as_it_comes() {
    const GZIPPED_OK: [u8; 22] = [31, 139, 8, 0, 0, 0, 0, 0, 2, 3, 203, 207, 6, 0, 71, 221, 220, 121, 2, 0, 0, 0];
    let api = Api::from(WIRE).await;
    assert_eq!(api.sends("postForm", json!({})).await.headers["accept"], "application/json, */*;q=0.1");
    let call = api.sends("getTopic", json!({"topic": "t"})).await;
    assert_eq!(call.headers["accept"], "application/vnd.topic+json, */*;q=0.1");
    for (header, bytes, said) in [
        (("content-encoding", "gzip"), &GZIPPED_OK[..], "\"ok\""),
        (("content-type", "text/plain; charset=ISO-8859-1"), b"Z\xfcrich", "Zürich"),
        (("content-type", "text/plain; charset=ISO-8859-1"), "Zürich".as_bytes(), "Zürich"),
        (("content-type", "image/png"), b"\x89PNG", "iVBORw=="),
        (("content-type", "text/plain"), b"\x89PNG", "not text"),
    ] {
        let bytes = bytes.to_vec();
        api.upstream.script(move |_| Script::Bytes(vec![header], bytes.clone()));
        let task = api.caller.call("postForm", json!({})).await.to_string();
        assert!(task.contains(said), "{task}");
    }
}

#[tokio::test]
async fn a_card_too_large_for_its_schemas_says_where_each_is() {
    let values: Vec<_> = (0..4000).map(|number| format!("value-{number}")).collect();
    let operation = |number| {
        let parameter = json!({"name": "pick", "in": "query", "schema": {"enum": values}});
        (
            format!("/{number}"),
            json!({"get": {"operationId": format!("things/get-{number}"), "parameters": [parameter]}}),
        )
    };
    let api =
        Api::from(&json!({"openapi": "3.1.0", "paths": (0..12).map(operation).collect::<Map<_, _>>()}).to_string())
            .await;
    let card = api.caller.get("/a2a/p/ada/.well-known/agent-card.json").await.body;
    let url = card["capabilities"]["extensions"][0]["params"]["url"].as_str().unwrap();
    let path = |skill| url.strip_prefix(&api.app.url).unwrap().replace("{skill}", skill);
    let schema = api.caller.get(&path("things%2Fget-11")).await.body;
    assert_eq!(schema["properties"]["pick"]["enum"], json!(values));
    assert_eq!(api.caller.get(&path("other")).await.status, 404);
    let stranger = api.app.caller_with("--agent ada --name U --tier unknown").await;
    assert_eq!(stranger.get(&path("things%2Fget-11")).await.status, 404);
}

#[tokio::test]
async fn a_document_of_countless_nested_objects_is_refused_before_it_is_parsed() {
    let api = Api::from(WIRE).await;
    let nest = format!("{}0{}", r#"{"a":"#.repeat(100), "}".repeat(100));
    api.app.write("config/agents/api.txt", format!(r#"{{"openapi":"3.1.0","x":[{}]}}"#, vec![nest; 5001].join(",")));
    assert!(api.app.refusal("check config").await.contains("more than 500000 objects"));
}

#[tokio::test]
async fn a_subtype_may_declare_its_parents_field_again() {
    let parent =
        json!({"properties": {"note": {"type": "string"}, "id": {"readOnly": true}, "kind": {"type": "string"}}});
    let child =
        json!({"note": {"type": "string", "nullable": true}, "id": {"readOnly": false}, "kind": {"type": "integer"}});
    let body = json!({"content": {"application/json": {"schema": {"allOf": [parent], "properties": child, "required": ["Id"]}}}});
    let api = Api::from(
        &json!({"openapi": "3.0.3", "paths": {"/": {"post": {"operationId": "add", "requestBody": body}}}}).to_string(),
    )
    .await;
    let fields = json!({"note": null, "id": 7, "kind": 3});
    assert_eq!(api.sends("add", fields.clone()).await.json(), fields);
}
