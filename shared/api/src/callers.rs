//! The request and answer bodies for contacts, strangers and holders of a hosted page's link, outside A2A and MCP.

use std::collections::BTreeMap;

use a2a::TaskState;
use jiff::Timestamp;
use postern_domain::a2a::schemas;
use postern_domain::access::Credential;
use postern_domain::base::ids::{AgentId, ContactId, LinkId, SessionId};
use postern_domain::controls::{Action, Control};
use postern_domain::flow::RunStep;
use postern_domain::object_schemas;
use postern_domain::represent::{Archetype, Kind};
use postern_domain::request::{Attribution, WaitingFor};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agents::TermsSchema;

/// A stranger's request to be let in as a contact.
#[derive(Deserialize, JsonSchema)]
pub struct Knock {
    pub name: String,
    pub message: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KnockAnswer {
    pub success: bool,
    /// The new contact's key. Nothing that is sent with it runs until the owner approves.
    pub key: Option<Credential>,
    pub contact: ContactId,
    pub task_id: SessionId,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IssuedLink {
    pub success: bool,
    /// What an owner revokes the link by.
    pub id: LinkId,
    pub url: String,
    pub expires_at: Timestamp,
    pub confirms: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RevokedLink {
    pub success: bool,
    pub id: LinkId,
}

/// What the hosted page shows: one task, as its caller sees it.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HostedPage {
    pub success: bool,
    pub agent: Branding,
    pub task_id: SessionId,
    #[schemars(with = "schemas::TaskState")]
    pub state: TaskState,
    pub waiting_for: Option<WaitingFor>,
    pub text: String,
    /// Who decided the reply. A person's answer completes a task even if it is a no.
    pub attribution: Attribution,
    /// The start of what the caller asked for in words, unless that started a flow.
    pub asked: Option<String>,
    /// The whole of the result that `controls` show.
    pub result: Option<serde_json::Value>,
    /// An accepted proposal's signed receipt.
    pub receipt: Option<String>,
    /// Whether the action `decline` is offered. It cancels the task.
    pub declines: bool,
    /// Identifies this set of controls. An action sends it back, so that it applies only to the controls shown.
    pub surface_id: String,
    pub controls: Vec<Control>,
    /// The steps of the run, if the task runs a flow.
    pub steps: Option<Vec<RunStep>>,
    /// Whether the link may confirm a write.
    pub confirms: bool,
    pub expires_at: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Branding {
    pub name: String,
    pub color: Option<String>,
    pub logo: Option<String>,
}

object_schemas! {
    PageAction { "action": Action; }
    Jwk { "kty": String, "crv": String, "use": String, "alg": String, "kid": String, "x": String, "y": String; }
    SigningKeys { "keys": Vec<Jwk>; }
    ProposalKind { "currency": Option<String>, "terms": TermsSchema; }
    RepresentCard {
        "success": bool, "agent": AgentId, "name": String, "description": String, "archetype": Archetype,
        "kinds": BTreeMap<String, ProposalKind>, "movableTerms": Vec<String>, "turnCap": u8, "address": String, "jwks": String;
    }
}

/// A deployment's agents whose cards are public.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Directory {
    pub success: bool,
    pub agents: Vec<ListedAgent>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedAgent {
    pub id: AgentId,
    pub name: String,
    pub description: String,
    pub url: String,
    pub card: String,
    /// The kinds of proposal that it takes.
    pub kinds: Vec<Kind>,
}
