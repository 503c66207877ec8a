//! Turns a task's result or question into controls for a person, such as a table or a form. [`a2ui`] encodes them.

pub mod a2ui;
mod action;
mod caption;
mod results;

use a2a::{Part, TaskState};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::a2a::artifacts::part_of;
use crate::base::file::File;
use crate::base::text::as_words;
use crate::flow::Person;
use crate::represent::{Reply, TermType, Terms};
use crate::request::{Request, RequestReply, WaitingFor};
use crate::router::Decision;
use crate::session::{Session, SessionReply, Status, Subject};
use crate::tools::{ArgumentType, Tool};

pub use action::{Action, Surface};
pub use caption::caption;
pub use results::Room;

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Control {
    /// A table of results. `more` counts the rows that are left out.
    Table {
        title: String,
        columns: Vec<String>,
        rows: Vec<Vec<String>>,
        more: usize,
    },
    Chart {
        title: String,
        points: Vec<Labelled<f64>>,
    },
    Details {
        fields: Vec<Labelled>,
    },
    Choice {
        options: Vec<Offer>,
    },
    Form {
        fields: Vec<Field>,
        #[serde(skip)]
        fills: Fills,
    },
    /// A write that waits for a person's confirmation. This control only shows the write, and cannot confirm it.
    Confirmation {
        skill: String,
        /// What the skill does, in its API's words.
        purpose: String,
        arguments: Vec<Labelled>,
        why: String,
        evidence: Vec<Labelled>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "Labelled{T}")]
pub struct Labelled<T = String> {
    label: String,
    value: T,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Offer {
    label: String,
    value: String,
    /// The message part that is sent on the task when this option is chosen.
    #[serde(skip)]
    says: Part,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "FormField")]
pub struct Field {
    name: String,
    label: String,
    r#type: &'static str,
    options: Vec<String>,
    /// Whether the field takes a list or an object, which the person types as JSON.
    #[serde(skip)]
    is_json: bool,
}

/// What a form's values are sent as: a tool's arguments, a proposal's terms, or plain text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fills {
    Arguments,
    Terms,
    Words,
}

/// The controls for one status of a session. Only the session's latest status offers anything to act on.
pub fn of(session: &Session, status: &Status, tools: &[Tool], room: Room) -> Vec<Control> {
    let stands = status.seq == session.replied_in;
    match (&status.reply, session.request()) {
        (SessionReply::Proposal(reply), _) => match &session.subject {
            Subject::Proposal(said) if stands => of_proposal(reply, Some(&said.terms)),
            _ => of_proposal(reply, None),
        },
        (SessionReply::Request(RequestReply { state: TaskState::Completed, result: Some(result), .. }), _) => {
            results::of(File::of(result).map(|file| file.describe().into()).as_ref().unwrap_or(result), room)
        }
        (SessionReply::Request(reply), Some(request)) if stands => {
            of_question(reply, request, tools).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

/// Every term of the deal that a counter offers, each with what it was if the counter changes it.
fn whole_deal(proposed: &Terms, counter: &Terms) -> Vec<Labelled> {
    let names: std::collections::BTreeSet<_> = proposed.0.keys().chain(counter.0.keys()).collect();
    let line = |name: &String| {
        let value = match (proposed.get(name), counter.get(name)) {
            (None, None | Some(Value::Null)) => return None,
            (Some(was), Some(Value::Null)) => format!("Removed (was {})", as_words(was)),
            (Some(was), Some(now)) if was != now => format!("{} (was {})", as_words(now), as_words(was)),
            (None, Some(now)) => format!("{} (added)", as_words(now)),
            (Some(same), _) => as_words(same),
        };
        Some(Labelled { label: name.clone(), value })
    };
    names.into_iter().filter_map(line).collect()
}

/// `proposed` is the caller's terms, if `reply` is the latest and so can be acted on.
fn of_proposal(reply: &Reply, proposed: Option<&Terms>) -> Vec<Control> {
    let stands = proposed.is_some();
    let read_back = reply.read_back.as_ref();
    let fields = match (proposed, &reply.counter) {
        _ if read_back.is_some() => read_back.map(|read| labelled(&read.terms.0)).filter(|fields| !fields.is_empty()),
        (Some(proposed), Some(counter)) => Some(whole_deal(proposed, counter)),
        (_, counter) => counter.as_ref().or(reply.terms.as_ref()).map(|terms| labelled(&terms.0)),
    };
    let mut controls: Vec<_> = fields.map(|fields| Control::Details { fields }).into_iter().collect();
    let answer = |label: &str, word: &str| Offer::new(label, word, part_of(json!({word: true})));
    let agreement = match read_back {
        Some(read) => read.missing.is_empty().then(|| Offer::new("Yes, propose this", "yes", Part::text("yes"))),
        None => reply.counter.as_ref().map(|_| answer("Accept the counter", "accept")),
    };
    let choice = |agreement| Control::Choice { options: vec![agreement, answer("Withdraw", "withdraw")] };
    controls.extend(agreement.filter(|_| stands).map(choice));
    let field = |term: &String| {
        Field::new(
            term,
            match TermType::of(term) {
                TermType::Money | TermType::Minutes => "number",
                TermType::Date => "date",
                TermType::Currency | TermType::Text => "text",
            },
        )
    };
    let missing = read_back.map(|read| &read.missing).or(reply.missing.as_ref());
    let missing = missing.filter(|missing| stands && !missing.is_empty());
    controls.extend(
        missing.map(|missing| Control::Form { fields: missing.iter().map(field).collect(), fills: Fills::Terms }),
    );
    controls
}

fn of_question(reply: &RequestReply, request: &Request, tools: &[Tool]) -> Option<Control> {
    let tool = |id: &str| tools.iter().find(|tool| tool.id == id);
    if let Some(write) = &reply.write {
        let Decision { why, evidence, .. } = reply.decision.clone().unwrap_or_default();
        let quoted = evidence.into_iter().map(|at| Labelled {
            label: at.argument,
            value: request.words.chars().take(at.end).skip(at.start).collect(),
        });
        return Some(Control::Confirmation {
            skill: write.skill.clone(),
            purpose: tool(&write.skill).map_or(&*write.skill, Tool::purpose).to_owned(),
            arguments: labelled(&write.arguments),
            why,
            evidence: quoted.collect(),
        });
    }
    reply.waiting_for.filter(|party| *party == WaitingFor::Caller)?;
    let word = |word: &str| Offer::new(word, word, Part::text(word));
    let asked = request.run.as_ref().and_then(|run| run.choices_for(Person::Caller));
    Some(match (asked, &reply.decision) {
        (Some(choices @ [_, ..]), _) => {
            Control::Choice { options: choices.iter().map(|choice| word(choice)).collect() }
        }
        (None, Some(Decision { choices, .. })) if !choices.is_empty() => {
            let skill = |id: &String| Offer::new(tool(id).map_or(id, Tool::purpose), id, part_of(json!({"skill": id})));
            Control::Choice { options: choices.iter().map(skill).collect() }
        }
        (None, Some(Decision { missing, .. })) if missing.is_empty() => {
            Control::Choice { options: vec![word("Yes"), word("No")] }
        }
        (None, Some(Decision { missing, skill: Some(skill), .. })) => {
            let tool = tool(skill)?;
            Control::Form {
                fields: missing.iter().map(|name| Field::of_argument(tool, name)).collect(),
                fills: Fills::Arguments,
            }
        }
        _ => Control::Form { fields: vec![Field::new("answer", "text")], fills: Fills::Words },
    })
}

fn labelled<'a>(fields: impl IntoIterator<Item = (&'a String, &'a Value)>) -> Vec<Labelled> {
    fields
        .into_iter()
        .map(|(name, value)| Labelled {
            label: name.clone(),
            value: File::of(value).map_or_else(|| as_words(value), |file| file.describe()),
        })
        .collect()
}

impl Offer {
    fn new(label: &str, value: &str, says: Part) -> Self {
        Self { label: label.to_owned(), value: value.to_owned(), says }
    }
}

impl Field {
    fn new(name: &str, r#type: &'static str) -> Self {
        let label = heck::ToTitleCase::to_title_case(name);
        Self { name: name.to_owned(), label, r#type, options: Vec::new(), is_json: false }
    }

    fn of_argument(tool: &Tool, name: &str) -> Self {
        let schema = tool.resolve(&tool.schema["properties"][name]);
        let options =
            schema["enum"].as_array().into_iter().flatten().filter(|value| !value.is_null()).map(as_words).collect();
        let field = Self { options, ..Self::new(name, "text") };
        match ArgumentType::of(schema) {
            ArgumentType::Integer | ArgumentType::Number => Self { r#type: "number", ..field },
            ArgumentType::Boolean => Self { options: vec!["true".to_owned(), "false".to_owned()], ..field },
            ArgumentType::Text if schema["format"] == "date" => Self { r#type: "date", ..field },
            ArgumentType::Text => field,
            ArgumentType::List | ArgumentType::Other => {
                Self { label: format!("{} (JSON)", field.label), is_json: true, ..field }
            }
        }
    }
}
