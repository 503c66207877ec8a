//! Reads what one A2A message asks for: plain words, a skill call, or a part in an auction.

use a2a::{Message, PartContent};
use serde::Deserialize;
use serde_json::Value;

use crate::a2a::artifacts::as_text;
use crate::a2a::frameworks;
use crate::auction::AuctionMessage;
use crate::base::invalid::{Invalid, filled};
use crate::base::json;
use crate::tools::Arguments;

/// Words, a skill call, or both.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Ask {
    pub words: String,
    pub skill: Option<String>,
    pub arguments: Arguments,
    /// Set if the message comes from an agent that is running an auction.
    pub auction: Option<AuctionMessage>,
    /// The message's files, for a tool that takes some.
    pub files: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    skill: Option<String>,
    arguments: Option<Arguments>,
}

impl Ask {
    /// Like [`Self::read`], but treats a message that it would refuse as plain words. This is for an agent with a
    /// backend, which may make sense of any message.
    pub fn read_leniently(message: &Message) -> Self {
        Self::read(message).unwrap_or_else(|_| {
            let parts: Vec<_> = message.parts.chunks(1).map(as_text).collect();
            Self { words: parts.join("\n"), ..Self::default() }
        })
    }

    /// Reads `message`. A skill call comes as a data part or, from clients that have only text, as JSON in a text part.
    pub fn read(message: &Message) -> Result<Self, Invalid> {
        let is_call = |value: &Value| value.get("skill").is_some() || (message.task_id.is_some() && value.is_object());
        let (mut words, mut calls) = (Vec::new(), Vec::new());
        let mut auction = None;
        for part in frameworks::request_in(message) {
            match &part.content {
                PartContent::Text(text) => match json::parse(text.as_bytes()).ok().filter(is_call) {
                    Some(call) => calls.push(call),
                    None => words.push(text.as_str()),
                },
                PartContent::Data(data) if is_call(data) => calls.push(data.clone()),
                PartContent::Data(data) => auction = auction.or(AuctionMessage::read(data)),
                _ => {}
            }
            calls.dedup();
            // Two different calls are enough to refuse the message, so keep no more.
            calls.truncate(2);
        }
        let words = words.join("\n");
        let Call { skill, arguments } = match &calls[..] {
            [] if words.trim().is_empty() && auction.is_none() && !is_file_for_a_task(message) => {
                let remedy = r#"send words, or {"skill": "...", "arguments": {...}}"#;
                return Err(Invalid::new("message.parts", "holds no request", remedy));
            }
            [] => Call { skill: None, arguments: None },
            [call] if call.get("skill").is_some() || call.get("arguments").is_some() => json::read(call)?,
            // A bare object on an existing task is taken as arguments, since the skill is already known.
            [bare] => Call { skill: None, arguments: bare.as_object().cloned() },
            _ => return Err(Invalid::new("message.parts", "holds more than one request", "send one in each message")),
        };
        skill.as_deref().map_or(Ok(()), |skill| filled(300, "skill", skill))?;
        Ok(Self {
            words,
            skill: skill.map(|skill| skill.trim().to_owned()),
            arguments: arguments.unwrap_or_default(),
            auction,
            files: Vec::new(),
        })
    }
}

/// Whether a message brings a file to a task, which may have asked for one.
pub fn is_file_for_a_task(message: &Message) -> bool {
    message.task_id.is_some() && message.parts.iter().any(|part| matches!(part.content, PartContent::Raw(_)))
}
