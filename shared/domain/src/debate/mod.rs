//! Debates, in which participants argue a topic for a signed-in person. Each of the person's calls runs one turn.

mod briefing;
mod participants;

use jiff::Timestamp;
use postern_ledger::Head;
use schemars::{JsonSchema, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::access::UserId;
use crate::base::digest::Digest;
use crate::base::ids::SessionId;
use crate::base::invalid::{Invalid, at_most, filled};
use crate::base::json;
use crate::base::schemas::inline_schema;
use crate::base::text::excerpt;

pub use briefing::Briefing;
pub use participants::{Participant, Role};

pub const MAX_TURNS: usize = 20;
pub const MAX_CONTENT_CHARS: usize = 8000;
pub const MAX_TOPIC_CHARS: usize = 2000;
const MAX_ID_CHARS: usize = 128;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Debate {
    /// The id of the debate's ledger chain. `session_id` cannot serve, because the person chooses it and may use it
    /// again once the debate has expired.
    pub chain: SessionId,
    pub session_id: Option<String>,
    pub user: UserId,
    pub topic: String,
    pub turn_limit: usize,
    pub participants: Vec<Participant>,
    pub transcript: Vec<Turn>,
    pub updated_at: Timestamp,
    pub head: Head,
}

/// What the person says to prompt the next turn.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Remark {
    pub sender: String,
    /// A label that the person gives themselves. It is never used as a role in a model's prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    pub content: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DebateTurn")]
pub struct Turn {
    pub turn: usize,
    pub remark: Remark,
    pub speaker: String,
    pub reply: String,
    /// The digest of the `Idempotency-Key` of the call that asked for this turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Digest>,
    pub timestamp: Timestamp,
}

/// The decision that the person reached. It is stored apart from the debate, and no participant is ever shown it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DebateDecision")]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    pub decision: String,
    pub reason: Option<String>,
    pub after_turn: usize,
    pub timestamp: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "DebateSummary")]
pub struct Summary {
    verdict: Option<Statement>,
    agreed: Vec<Statement>,
    dissent: Vec<Statement>,
}

/// The last thing that a participant said.
#[derive(Debug, Serialize, JsonSchema)]
struct Statement {
    speaker: String,
    turn: usize,
    /// `for`, `against` or `unsure`, if the statement begins with one of those words and a colon.
    stance: Option<&'static str>,
    #[serde(rename = "statement")]
    text: String,
}

/// The body of a request for a debate's next turn.
pub struct Call {
    pub remark: Remark,
    pub session_id: Option<String>,
    pub topic: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Addressing {
    #[serde(alias = "session_id")]
    session_id: Option<String>,
    topic: Option<String>,
    metadata: Option<Box<Addressing>>,
}

impl Call {
    pub fn read(body: &Value) -> Result<Self, Invalid> {
        let remark: Remark = json::read(body)?;
        filled(200, "sender", &remark.sender)?;
        at_most(100, "role", remark.role.as_deref().unwrap_or_default())?;
        filled(MAX_CONTENT_CHARS, "content", &remark.content)?;
        let outer: Addressing = json::read(body)?;
        let inner = outer.metadata.unwrap_or_default();
        let ids = [("metadata.sessionId", inner.session_id), ("sessionId", outer.session_id)];
        let mut session_id = None;
        for (field, id) in ids.into_iter().filter_map(|(field, id)| Some((field, id.filter(|id| !id.is_empty())?))) {
            filled(MAX_ID_CHARS, field, &id)?;
            if session_id.replace(id.clone()).is_some_and(|other| other != id) {
                return Err(Invalid::new(field, "differs from `metadata.sessionId`", "give one of them"));
            }
        }
        let topic = inner.topic.or(outer.topic).filter(|topic| !topic.trim().is_empty());
        at_most(MAX_TOPIC_CHARS, "metadata.topic", topic.as_deref().unwrap_or_default())?;
        Ok(Self { topic: topic.unwrap_or_else(|| excerpt(&remark.content, 500)), session_id, remark })
    }
}

/// The side that a statement opens with, as in `For: …` or `**Verdict:** For. …`. "For example" takes no side.
fn stance(statement: &str) -> Option<&'static str> {
    const LABELS: [&str; 5] = ["verdict", "stance", "position", "decision", "vote"];
    let phrases = statement.split([':', '.', ',', ';', '!', '\n', '—', '–']).flat_map(|phrase| phrase.split(" - "));
    let mut phrases = phrases.map(|phrase| phrase.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase());
    let is_label = |phrase: &str| phrase.split(' ').count() <= 3 && LABELS.iter().any(|label| phrase.ends_with(label));
    let opening = phrases.find(|phrase| !phrase.is_empty() && !is_label(phrase))?;
    let opening =
        opening.strip_suffix(" the motion").or_else(|| opening.strip_suffix(" the proposal")).unwrap_or(&opening);
    ["for", "against", "unsure"].into_iter().find(|stance| opening == *stance)
}

impl Debate {
    /// Starts a debate with the default participants, and the highest turn limit allowed.
    pub fn open(chain: SessionId, session_id: Option<String>, user: UserId, topic: String, now: Timestamp) -> Self {
        Self {
            chain,
            session_id,
            user,
            topic,
            turn_limit: MAX_TURNS,
            participants: Participant::usual(),
            transcript: Vec::new(),
            updated_at: now,
            head: Head::default(),
        }
    }

    /// The participant who speaks next, or `None` once the turn limit is reached.
    pub fn next_speaker(&self) -> Option<&Participant> {
        let turn = self.transcript.len() + 1;
        participants::speaker(&self.participants, turn, self.turn_limit).filter(|_| turn <= self.turn_limit)
    }

    /// Sorts the debaters' last statements by whether they take the verdict's side. Code does this, not the judge, so
    /// that any statement not known to agree is shown in full as dissent.
    pub fn summary(&self) -> Summary {
        let last_word = |of: &Participant| self.transcript.iter().rfind(|turn| turn.speaker == of.name);
        let (judge, debaters): (Vec<_>, Vec<_>) = self.participants.iter().partition(|one| one.role == Role::Judge);
        let verdict = judge.into_iter().find_map(last_word);
        let side = verdict.and_then(|verdict| stance(&verdict.reply));
        let (agreed, dissent): (Vec<_>, Vec<_>) =
            debaters.into_iter().filter_map(last_word).partition(|turn| side.is_some() && stance(&turn.reply) == side);
        let shown = |turn: &Turn| Statement {
            speaker: turn.speaker.clone(),
            turn: turn.turn,
            stance: stance(&turn.reply),
            text: turn.reply.clone(),
        };
        let all = |turns: Vec<&Turn>| turns.into_iter().map(shown).collect();
        Summary { verdict: verdict.map(shown), agreed: all(agreed), dissent: all(dissent) }
    }
}

inline_schema!(Call => |generator| json_schema!({"allOf": [generator.subschema_for::<Remark>(), generator.subschema_for::<Addressing>()]}));

#[cfg(test)]
mod tests {
    #[test]
    fn a_stance_is_read_as_models_write_it() {
        for (statement, stance) in [
            ("For: it pays.", Some("for")),
            ("Verdict: For. The proposer is right.", Some("for")),
            ("## Final verdict\n\n**AGAINST** — it costs too much.", Some("against")),
            ("Unsure, on balance.", Some("unsure")),
            ("Against the motion. It costs too much.", Some("against")),
            ("For example, costs rise.", None),
            ("Verdict: not for.", None),
            ("The critic is against: I am not.", None),
        ] {
            assert_eq!(super::stance(statement), stance, "{statement}");
        }
    }
}
