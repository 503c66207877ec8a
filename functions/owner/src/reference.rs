//! `/openapi.json`. Its schemas come from the types that read each body, and a test holds its paths to the routers.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use postern_domain::access::NewLink;
use postern_domain::agent::Chunks;
use postern_domain::auction::Tender;
use postern_domain::controls::Action;
use postern_domain::debate::Call;
use postern_domain::inbox::Answer;
use postern_domain::peer_tasks::Peers;
use postern_domain::represent::{Hold, Proposal, Reply};
use postern_ledger::proof::{Consistency, SessionProof};
use postern_service::App;
use postern_service::a2a::knocks::Knock;
use postern_service::console::trial::Trial;
use postern_service::debate::{NewDebate, NewDecision};
use postern_service::peer_tasks::delegation::Delegation;
use postern_service::wire::{
    AdminKeyView, Block, Chunk, ContactView, Invitation, IssuedAdminKey, IssuedKey, KeyView, NewAdminKey,
    NewInvitation, NewKey, NewSecret, NewTier, Release, SecretView,
};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

type Object = Map<String, Value>;

const ANYONE: &[&str] = &[];
const KEY: &[&str] = &["contactKey"];
const PERSON: &[&str] = &["signInToken"];
const ADMIN: &[&str] = &["adminKey"];
/// An admin, or a person whom the agent's `owners` names.
const OWNER: &[&str] = &["adminKey", "signInToken"];
const LINK: &[&str] = &["linkToken"];

struct Reference {
    schemas: SchemaGenerator,
    paths: Value,
    tag: &'static str,
    prefix: &'static str,
}

/// An operation that is being described.
struct Operation<'a>(&'a mut Value, &'a mut SchemaGenerator);

pub async fn serve(State(app): State<Arc<App>>) -> Json<Value> {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut reference = Reference { schemas: settings.into_generator(), paths: json!({}), tag: "", prefix: "" };
    reference.cards();
    reference.doors();
    reference.people();
    reference.agents();
    reference.deployment();

    let bearer = |description: &str| json!({"type": "http", "scheme": "bearer", "description": description});
    let text = json!({"type": "string"});
    let error = json!({
        "type": "object", "required": ["success", "error", "code"],
        "properties": {"success": {"const": false}, "error": text, "code": text, "field": text},
    });
    Json(json!({
        "openapi": "3.1.0",
        "info": {"title": "Postern", "version": env!("CARGO_PKG_VERSION")},
        "servers": [{"url": app.settings().public_url.to_string()}],
        "paths": reference.paths,
        "components": {
            "schemas": reference.schemas.take_definitions(true),
            "responses": {"Error": {"description": "What was wrong, and the remedy.", "content": content(&error)}},
            "securitySchemes": {
                "contactKey": bearer("From `postern key create`."), "adminKey": bearer("From `postern bootstrap`."),
                "signInToken": bearer("From the OIDC issuer."), "linkToken": bearer("The fragment of a hosted page's URL."),
            },
        },
    }))
}

fn content(schema: &Value) -> Value {
    json!({"application/json": {"schema": schema}})
}

impl Reference {
    /// `route` is as in `GET /healthz`.
    fn add(&mut self, route: &str, who: &[&str], summary: &str) -> Operation<'_> {
        let (method, path) = route.split_once(' ').unwrap_or_default();
        let names = path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        let parameters: Value = names
            .map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}))
            .collect();
        let operation = &mut self.paths[format!("{}{path}", self.prefix)][method.to_lowercase()];
        *operation = json!({
            "tags": [self.tag], "summary": summary, "parameters": parameters,
            "security": who.iter().map(|scheme| json!({*scheme: []})).collect::<Value>(),
            "responses": {
                "200": {"description": "Done.", "content": content(&json!({"type": "object"}))},
                "default": {"$ref": "#/components/responses/Error"},
            },
        });
        Operation(operation, &mut self.schemas)
    }

    fn cards(&mut self) {
        (self.tag, self.prefix) = ("cards", "");
        self.add(
            "GET /a2a/p/{agent}/.well-known/agent-card.json",
            KEY,
            "The signed Agent Card. A public one needs no key",
        );
        self.add("GET /a2a/p/{agent}/.well-known/agent.json", KEY, "The same, for Amplifier");
        self.add("GET /.well-known/agent-card.json", KEY, "The default agent's card");
        self.add("GET /.well-known/agent.json", KEY, "The same, for Amplifier");
        self.add("GET /a2a/.well-known/jwks.json", ANYONE, "The current and retired signing keys");
        self.add("GET /api/a2a/v1/card/{agent}", ANYONE, "The kinds of proposal that an agent takes");
        self.add("GET /healthz", ANYONE, "Health and version");
        self.add("GET /openapi.json", ANYONE, "This document");
    }

    fn doors(&mut self) {
        (self.tag, self.prefix) = ("contacts", "");
        self.add("POST /a2a/p/{agent}", KEY, "A2A over JSON-RPC. Its HTTP+JSON binding is under this path")
            .protocol()
            .takes::<Object>();
        self.add("POST /mcp/p/{agent}", KEY, "The MCP gateway").protocol().takes::<Object>();
        self.add("POST /a2a/p/{agent}/knock", ANYONE, "Ask to be let in").takes::<Knock>();
        for root in ["", "/a2a/p/{agent}"] {
            self.add(&format!("POST {root}/a2a/v1/message:send"), KEY, "Send on Amplifier's wire")
                .protocol()
                .takes::<Object>();
            self.add(&format!("GET {root}/a2a/v1/tasks/{{task}}"), KEY, "Read on Amplifier's wire").protocol();
        }
        self.prefix = "/api/a2a/v1";
        self.add("POST /represent", KEY, "Take a turn in a proposal").takes::<Proposal>().gives::<Reply>();
        self.add("GET /represent/{session}", KEY, "A proposal's standing outcome").gives::<Reply>();
        self.add("GET /proofs/{session}", KEY, "A session's entries, with inclusion proofs")
            .query("after")
            .gives::<SessionProof>();
        self.add("GET /checkpoint", KEY, "The latest checkpoint, with a consistency proof")
            .query("since")
            .gives::<Consistency>();
        self.add("POST /links", KEY, "Make a link to a task's hosted page").takes::<NewLink>();
        self.add("GET /page", LINK, "What the hosted page shows");
        let action = json!({"type": "object", "required": ["action"], "properties": {"action": self.schemas.subschema_for::<Action>()}});
        self.add("POST /page", LINK, "Act on the hosted page").0["requestBody"] =
            json!({"required": true, "content": content(&action)});
    }

    fn people(&mut self) {
        (self.tag, self.prefix) = ("people", "/api/a2a");
        self.add("POST /auction", PERSON, "Run a sealed-bid auction").takes::<Tender>().retried();
        self.add("GET /auction/{task}", PERSON, "Read an auction");
        self.add("POST /tasks", PERSON, "Give a job to a peer").takes::<Delegation>().retried();
        self.add("GET /tasks/{task}", PERSON, "Read a delegation");
        self.add("POST /messages", PERSON, "Call a debate's next turn").takes::<Call>().retried();
        self.add("POST /debates", PERSON, "Open a debate").takes::<NewDebate>();
        self.add("GET /debates/{session}", PERSON, "Read a debate");
        self.add("POST /debates/{session}/decision", PERSON, "Record your decision").takes::<NewDecision>();
    }

    fn agents(&mut self) {
        (self.tag, self.prefix) = ("owners", "/api/owner/v1");
        self.add("GET /sign-in", ANYONE, "The issuer and the client to sign in with");
        self.add("GET /me", PERSON, "Who is signed in");
        self.add("GET /agents", OWNER, "List agents").pages::<Object>();
        self.add("GET /agents/{agent}", OWNER, "An agent's card, tiers and flows");
        self.add("GET /agents/{agent}/inbox", OWNER, "What waits for the owner").query("all").pages::<Object>();
        self.add("POST /inbox/{item}", OWNER, "Answer an item").takes::<Answer>();
        self.add("GET /agents/{agent}/contacts", OWNER, "List contacts").pages::<ContactView>();
        self.add("PUT /contacts/{contact}/tier", OWNER, "Set a tier").takes::<NewTier>().gives::<ContactView>();
        self.add("GET /agents/{agent}/keys", OWNER, "List keys").pages::<KeyView>();
        self.add("POST /agents/{agent}/keys", OWNER, "Make a key").takes::<NewKey>().gives::<IssuedKey>();
        self.add("DELETE /keys/{key}", OWNER, "Revoke a key").gives::<KeyView>();
        self.add("GET /agents/{agent}/dates", OWNER, "List taken dates").pages::<Hold>();
        self.add("POST /agents/{agent}/dates/block", OWNER, "Block dates").takes::<Block>().gives::<Vec<Hold>>();
        self.add("POST /agents/{agent}/dates/release", OWNER, "Release dates").takes::<Release>().gives::<Vec<Hold>>();
        self.add("POST /agents/{agent}/calendar-feed", OWNER, "Make a new feed URL");
        self.add("DELETE /agents/{agent}/calendar-feed", OWNER, "End the feed");
        self.add("POST /agents/{agent}/try", OWNER, "See what the agent would do").takes::<Trial>();
        self.add("GET /agents/{agent}/sessions", OWNER, "List sessions").query("flow").pages::<Object>();
        self.add("GET /sessions/{session}", OWNER, "How a session stands");
        self.add("GET /sessions/{session}/ledger", OWNER, "A session's timeline");
        self.add("POST /sessions/{session}/links", OWNER, "Make a link to a task's hosted page").takes::<NewLink>();
        self.add("GET /agents/{agent}/dead-letters", OWNER, "List dead letters").pages::<Object>();
        self.add("POST /dead-letters/{letter}/retry", OWNER, "Retry a dead letter");
        self.add("DELETE /dead-letters/{letter}", OWNER, "Drop a dead letter");
    }

    fn deployment(&mut self) {
        (self.tag, self.prefix) = ("admins", "/api/owner/v1");
        self.add("POST /chunks", ADMIN, "Upload a piece of a config").takes::<Chunk>();
        self.add("GET /chunks/{digest}", ADMIN, "Read a piece of a config").gives::<Chunk>();
        self.add("PUT /agents/{agent}", ADMIN, "Point an agent at an uploaded config").takes::<Chunks>();
        self.add("DELETE /agents/{agent}", ADMIN, "Remove an agent");
        self.add("GET /peers", ADMIN, "Read the peers").gives::<Peers>();
        self.add("PUT /peers", ADMIN, "Replace the peers").takes::<Peers>().gives::<Peers>();
        self.add("GET /secrets", ADMIN, "List the secrets' names").pages::<SecretView>();
        self.add("PUT /secrets/{name}", ADMIN, "Seal a secret").takes::<NewSecret>().gives::<SecretView>();
        self.add("GET /admin-keys", ADMIN, "List admin keys").pages::<AdminKeyView>();
        self.add("POST /admin-keys", ADMIN, "Make an admin key").takes::<NewAdminKey>().gives::<IssuedAdminKey>();
        self.add("DELETE /admin-keys/{key}", ADMIN, "Revoke an admin key").gives::<AdminKeyView>();
        self.add("POST /invitations", ADMIN, "Invite a person").takes::<NewInvitation>().gives::<Invitation>();
        self.add("GET /ledger", ADMIN, "A page of the export").pages::<Object>();
        self.add("POST /ledger/seal", ADMIN, "Seal the ledger now");
        self.add("POST /checks", ADMIN, "Check the worker, the model and the cards");
        self.prefix = "";
        self.add("GET /a2a/v1/stream-check", ADMIN, "Two events, a second apart").0["responses"]["200"]["content"] =
            json!({"text/event-stream": {}});
    }
}

impl Operation<'_> {
    fn takes<T: JsonSchema>(self) -> Self {
        self.0["requestBody"] = json!({"required": true, "content": content(self.1.subschema_for::<T>().as_value())});
        self
    }

    fn gives<T: JsonSchema>(self) -> Self {
        self.0["responses"]["200"]["content"] = content(self.1.subschema_for::<T>().as_value());
        self
    }

    fn pages<T: JsonSchema>(self) {
        let properties = json!({"items": self.1.subschema_for::<Vec<T>>(), "next": {"type": ["string", "null"]}});
        self.0["responses"]["200"]["content"] = content(&json!({"type": "object", "properties": properties}));
        self.query("after");
    }

    fn query(self, name: &str) -> Self {
        self.parameter(name, "query")
    }

    fn retried(self) {
        self.parameter("Idempotency-Key", "header");
    }

    fn parameter(self, name: &str, place: &str) -> Self {
        let parameter = json!({"name": name, "in": place, "schema": {"type": "string"}});
        self.0["parameters"].as_array_mut().into_iter().for_each(|parameters| parameters.push(parameter.clone()));
        self
    }

    /// Its answers and errors are another specification's.
    fn protocol(self) -> Self {
        self.0["responses"] = json!({"default": {"description": "As its protocol says."}});
        self
    }
}
