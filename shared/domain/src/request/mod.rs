//! A request: a session of plain words or skill calls, as opposed to a proposal. [`State`] says where it stands, and
//! `transitions.rs` holds every change of state.

mod ask;
mod events;
mod relay;
mod reply;
mod transitions;

use a2a::TaskState;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::a2a::is_settled;
use crate::base::dates::{after, days_after};
use crate::base::digest::Digest;
use crate::base::text::{excerpt, listed};
use crate::flow::Run;
use crate::router::{Decision, FollowUp, Route, Toolbox, is_yes};
use crate::tools::{Arguments, Tool};

pub use ask::{Ask, is_file_for_a_task};
pub use events::{Effect, Event, Facts, Finding, Refusal, Routing, StepOutcome, Turn, WriteOutcome};
pub use relay::{BackendQuestion, METADATA_KEY, Relay, RelayOptions, Relayed};
pub use reply::{Attribution, RequestReply, WaitingFor};

/// How long a question waits for the caller's answer.
const QUESTION_DAYS: u16 = 14;
/// How long a write waits for a person to confirm it.
const CONFIRMATION_DAYS: u16 = 1;
/// How long work may go on with no progress before the request fails.
const WORKING_DAYS: u16 = 1;
/// How long a confirmed write may run. This is well past the longest timeout of an API call, so a write that has no
/// outcome by then has lost the function that ran it.
const RUNNING: SignedDuration = SignedDuration::from_secs(60);
const MAX_READ_BACK_BYTES: usize = 2000;
const OUTCOME_UNKNOWN: &str =
    "It is not known whether the write took effect. It will not be tried again, and the owner has been told.";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Request {
    /// The words of the caller's messages, joined by line breaks. The router's evidence holds offsets into this.
    pub words: String,
    /// What has been sent but not yet routed.
    pub unrouted: Ask,
    pub decision: Option<Decision>,
    pub state: State,
    /// The digest of the last confirmed write, so that a repeated confirmation can be recognised.
    pub confirmed: Option<Digest>,
    /// Whether that write ran under a standing approval, with no person.
    pub is_approved: bool,
    /// Whether its words only ask to be let in, as on the consent page, so that approval ends it.
    pub only_knocks: bool,
    /// The digest of the call that the caller has just been asked to agree to.
    pub read_back: Option<Digest>,
    /// The numbers of the session steps whose messages have not yet been relayed to the backend.
    pub unsent: Vec<u64>,
    pub relay_options: RelayOptions,
    pub relay: Option<Relay>,
    pub run: Option<Run>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum State {
    /// The contact is unknown, so nothing is done until the owner approves them.
    #[default]
    Held,
    /// The caller chose not to wait, so the worker will handle the message.
    Submitted {
        expires_at: Timestamp,
    },
    /// A flow is running, and the worker will take its next step.
    Flowing {
        expires_at: Timestamp,
    },
    /// The request belongs to the backend, and `status` is what the backend last reported.
    Relayed {
        status: Relayed,
        by: Attribution,
        expires_at: Option<Timestamp>,
    },
    /// The owner must answer: the mode is `ask`, the request was escalated, or a flow has a question for them.
    WithOwner {
        escalated: bool,
        draft: Option<Draft>,
    },
    Asked {
        question: String,
        expires_at: Timestamp,
    },
    Unconfirmed(Write),
    /// A standing approval covers the write, and a job will count it and run it.
    Approved(Write),
    /// A confirmed write is running. This state is committed before the call is made, so it is never made twice.
    Running {
        until: Timestamp,
    },
    Completed(Content, Attribution),
    Rejected(String, Attribution),
    Failed(String, Attribution),
    Expired,
    Canceled,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Content {
    pub text: String,
    /// What a tool returned, or where an answer came from.
    pub result: Option<Value>,
}

/// What Postern would have done, for the owner to send or confirm.
#[derive(Debug, Clone, PartialEq)]
pub enum Draft {
    Reply(Content),
    Write(Write),
    /// The backend's answer. Its artifacts are in [`Relay::held`].
    Relayed(Relayed),
    /// Starting the flow that is in [`Request::run`].
    Flow,
}

/// A call of a tool that changes something. It runs only once a person confirms it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Write {
    pub skill: String,
    pub arguments: Arguments,
    /// A digest of the exact HTTP request, so that neither the arguments nor the tool can change before it runs.
    pub confirmation: Digest,
    pub expires_at: Timestamp,
}

impl Write {
    /// `arguments` are the caller's own, and `bound` the same with those that rules have set.
    pub fn new(tool: &Tool, arguments: Arguments, bound: &Arguments, now: Timestamp) -> Self {
        let expires_at = days_after(now, CONFIRMATION_DAYS);
        Self { skill: tool.id.clone(), confirmation: Self::digest(tool, bound, expires_at), arguments, expires_at }
    }

    /// Whether `tool`, as it is now configured, would still make the exact request that `confirmation` covers.
    pub fn is_still(&self, tool: &Tool, bound: &Arguments) -> bool {
        self.confirmation == Self::digest(tool, bound, self.expires_at)
    }

    /// A digest of what the caller asks for, which is the same whenever they ask it.
    pub fn call(&self) -> Digest {
        Digest::of_json(json!([self.skill, self.arguments]))
    }

    /// The question that reads the write back to its caller, unless it is too long for anyone to check.
    pub fn read_back(&self) -> Option<Finding> {
        let arguments = Some(json!(self.arguments).to_string()).filter(|text| text.len() <= MAX_READ_BACK_BYTES)?;
        let question = format!(
            "Shall I run `{}` with {arguments}? It makes a change. Answer yes or no, or send the arguments.",
            self.skill
        );
        Some(Finding::ReadBack(question, self.call()))
    }

    fn digest(tool: &Tool, arguments: &Arguments, expires_at: Timestamp) -> Digest {
        Digest::of_json(json!([tool.id, tool.http_call(arguments).and_then(Result::ok), expires_at]))
    }
}

impl Content {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), result: None }
    }
}

impl State {
    fn asking(question: String, now: Timestamp) -> Self {
        Self::Asked { question, expires_at: days_after(now, QUESTION_DAYS) }
    }

    fn running(now: Timestamp) -> Self {
        Self::Running { until: after(now, RUNNING) }
    }

    fn submitted(now: Timestamp) -> Self {
        Self::Submitted { expires_at: days_after(now, WORKING_DAYS) }
    }

    fn flowing(now: Timestamp) -> Self {
        Self::Flowing { expires_at: days_after(now, WORKING_DAYS) }
    }

    fn relayed(status: Relayed, by: Attribution, now: Timestamp) -> Self {
        let days = if is_settled(&status.state) { QUESTION_DAYS } else { WORKING_DAYS };
        Self::Relayed { expires_at: (!status.state.is_terminal()).then(|| days_after(now, days)), status, by }
    }

    /// Whether the worker or the backend is working on the request. A running write does not count.
    pub fn is_working(&self) -> bool {
        match self {
            Self::Relayed { status, .. } => !is_settled(&status.state),
            other => matches!(other, Self::Submitted { .. } | Self::Flowing { .. } | Self::Approved(_)),
        }
    }

    pub fn waits_for(&self) -> Option<WaitingFor> {
        match self {
            Self::Held | Self::WithOwner { .. } => Some(WaitingFor::Owner),
            Self::Unconfirmed(_) => Some(WaitingFor::Confirmation),
            Self::Asked { .. }
            | Self::Relayed {
                status: Relayed { state: TaskState::InputRequired | TaskState::AuthRequired, .. }, ..
            } => Some(WaitingFor::Caller),
            _ => None,
        }
    }

    fn outcome_unknown(by: Attribution) -> Self {
        Self::Failed(OUTCOME_UNKNOWN.to_owned(), by)
    }

    pub fn has_ended(&self) -> bool {
        match self {
            Self::Relayed { status, .. } => status.state.is_terminal(),
            other => matches!(
                other,
                Self::Completed(..) | Self::Rejected(..) | Self::Failed(..) | Self::Expired | Self::Canceled
            ),
        }
    }

    /// Whether [`Event::Routed`] may be applied: these are the states from which [`Effect::Route`] can be raised.
    fn may_be_routed(&self) -> bool {
        matches!(self, Self::Held | Self::Submitted { .. }) || self.waits_for() == Some(WaitingFor::Caller)
    }

    /// Whether a write's outcome may be applied. One that arrives late replaces the "outcome unknown" failure.
    fn awaits_write_outcome(&self) -> bool {
        match self {
            Self::Failed(why, Attribution::UserResponse | Attribution::StandingApproval) => {
                why.starts_with(OUTCOME_UNKNOWN)
            }
            other => matches!(other, Self::Running { .. }),
        }
    }

    pub fn has_draft(&self) -> bool {
        matches!(self, Self::Unconfirmed(_) | Self::WithOwner { draft: Some(_), .. })
    }

    /// The write that a person could confirm now.
    pub fn write(&self) -> Option<&Write> {
        match self {
            Self::Unconfirmed(write) | Self::WithOwner { draft: Some(Draft::Write(write)), .. } => Some(write),
            _ => None,
        }
    }

    pub fn deadline(&self) -> Option<Timestamp> {
        match self {
            Self::Relayed { expires_at, .. } => *expires_at,
            Self::Asked { expires_at, .. }
            | Self::Submitted { expires_at }
            | Self::Flowing { expires_at }
            | Self::Approved(Write { expires_at, .. })
            | Self::Unconfirmed(Write { expires_at, .. }) => Some(*expires_at),
            Self::Running { until } => Some(*until),
            _ => None,
        }
    }
}

const NEAREST_NAMED: usize = 3;

impl Request {
    /// Routes `ask` if it follows up an earlier decision or names a skill. Returns `None` for fresh words, which a
    /// model may have to read.
    pub fn route_without_words<'a>(&self, ask: &Ask, toolbox: &Toolbox<'a>) -> Option<Route<'a>> {
        let Ask { words, skill, arguments, .. } = ask;
        match (&self.decision, skill) {
            (Some(earlier), _) => {
                Some(toolbox.follow_up(
                    earlier,
                    FollowUp { all: &self.words, latest: words, skill: skill.as_deref(), arguments },
                ))
            }
            (None, Some(skill)) => Some(toolbox.explicit(skill, arguments.clone())),
            (None, None) => None,
        }
    }

    /// The digest of the call that was read back, if the caller's answer to that is a plain yes.
    pub fn agreed_to(&self) -> Option<Digest> {
        self.read_back.filter(|_| self.unrouted.arguments.is_empty() && is_yes(&self.unrouted.words))
    }

    /// Who let the latest write run.
    fn confirmed_by(&self) -> Attribution {
        if self.is_approved { Attribution::StandingApproval } else { Attribution::UserResponse }
    }

    /// The reply when no skill fits. It is the same whether a skill does not exist or is outside the caller's tier.
    pub fn nothing_fits(&self, ask: &Ask, toolbox: &Toolbox<'_>) -> String {
        let (why, asked) = match (&ask.skill, &self.decision) {
            (Some(skill), _) => (format!("This agent has no skill `{}`.", excerpt(skill, 100)), skill),
            (None, Some(_)) => return "Nothing was done. Send a new request when you are ready.".to_owned(),
            (None, None) => ("None of this agent's skills fits the request.".to_owned(), &self.words),
        };
        let nearest = listed(toolbox.search(asked).iter().take(NEAREST_NAMED).map(|tool| &tool.id));
        let nearest = if nearest.is_empty() { nearest } else { format!(" The nearest: {nearest}.") };
        format!("{why} Its card lists those that you may use.{nearest}")
    }

    /// Says which of a flow's writes stand, if it has made any. `before` is the state that the request stopped in.
    fn what_stands(&self, before: &State) -> Option<String> {
        let run = self.run.as_ref()?;
        let made = format!("{} They made a change, which is not undone.", run.progress());
        match run.writes() {
            steps if !steps.is_empty() => Some(format!("{made} These writes stand: {}.", listed(steps))),
            // A run that began under 0.1.0 has no marks. Its confirmed write succeeded, unless that is where it stopped.
            _ => (self.confirmed.is_some() && !before.awaits_write_outcome()).then_some(made),
        }
    }
}
