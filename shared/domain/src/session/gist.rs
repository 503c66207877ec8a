//! What a session is about, for a row in a list.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Session, Subject};
use crate::base::text::excerpt;
use crate::represent::TermType;
use crate::request::Request;
use crate::tools::Arguments;

const MAX_DETAILS: usize = 6;
const MAX_DETAIL_CHARS: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SessionKind {
    Proposal,
    /// A request that runs no flow.
    Request,
    Flow,
}

impl Session {
    pub fn kind(&self) -> SessionKind {
        match self.request() {
            None => SessionKind::Proposal,
            Some(Request { run: None, .. }) => SessionKind::Request,
            Some(_) => SessionKind::Flow,
        }
    }

    pub fn flow(&self) -> Option<&str> {
        Some(&self.request()?.run.as_ref()?.flow.id)
    }

    pub fn title(&self) -> String {
        match &self.subject {
            Subject::Proposal(said) => format!("Proposal: {}", said.kind),
            Subject::Request(request) => {
                let skill = skill(request);
                let words = request.words.lines().next().filter(|line| line.contains(' ') || skill.is_none());
                self.flow().or(words).or(skill).unwrap_or("A request").to_owned()
            }
        }
    }

    /// A few of a proposal's terms, a flow's inputs or a call's arguments. Amounts and dates are the first to be chosen.
    pub fn details(&self) -> Map<String, Value> {
        let mut all: Vec<_> = match &self.subject {
            Subject::Proposal(said) => said.terms.0.iter().collect(),
            Subject::Request(request) => arguments(request).iter().collect(),
        };
        all.retain(|(_, value)| value.is_string() || value.is_number() || value.is_boolean());
        all.sort_by_key(|(name, _)| TermType::of(name) == TermType::Text);
        let short = |(name, value): (&String, &Value)| {
            let value = value.as_str().map_or_else(|| value.clone(), |text| excerpt(text, MAX_DETAIL_CHARS).into());
            (excerpt(name, MAX_DETAIL_CHARS), value)
        };
        all.into_iter().take(MAX_DETAILS).map(short).collect()
    }

    /// What a search looks in, beside the contact's name.
    pub fn searched(&self) -> Value {
        match &self.subject {
            Subject::Proposal(said) => json!([said.kind, said.represents, said.terms, said.messages]),
            Subject::Request(request) => json!([request.words, self.flow(), skill(request), arguments(request)]),
        }
    }
}

fn skill(request: &Request) -> Option<&str> {
    request.decision.as_ref().and_then(|decision| decision.skill.as_deref()).or(request.unrouted.skill.as_deref())
}

fn arguments(request: &Request) -> &Arguments {
    let decided = request.decision.as_ref().map(|decision| &decision.arguments);
    request.run.as_ref().map(|run| &run.input).or(decided).unwrap_or(&request.unrouted.arguments)
}
