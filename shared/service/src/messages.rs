//! A message, by whichever wire it came: it opens a session or adds to one, as a proposal or as a request.

use a2a::Message;
use postern_domain::ids::SessionId;
use postern_domain::invalid::Invalid;
use postern_domain::json::MAX_BODY_BYTES;
use postern_domain::ledger::Actor;
use postern_domain::recommendation::{Advice, Recommendation};
use postern_domain::represent::{self, Proposal};
use postern_domain::request::{Ask, Request, State};
use postern_domain::router::Route;
use postern_domain::session::Subject;
use serde_json::{Value, json};

use crate::changes::Editing;
use crate::gates::Caller;
use crate::retry::Attempt;
use crate::sessions::{Heard, Moment};
use crate::{Error, Service};

/// A body's worth, and as much again for later messages on the task.
const MAX_REQUEST_BYTES: usize = 2 * MAX_BODY_BYTES;

impl Service {
    pub async fn send(&self, caller: &Caller, message: Message) -> Result<Moment, Error> {
        let ask = &Ask::read(&message)?;
        let task: Option<SessionId> =
            message.task_id.as_deref().map(str::parse).transpose().map_err(|_| Error::NoSession)?;
        if ask.skill.as_deref() == Some(represent::SKILL) {
            let proposal = proposal_in(ask, task)?;
            let request = proposal.request_id.as_deref().map(|id| (id, json!(ask.arguments)));
            return self.propose(caller, &proposal, &Heard::message(message, request)).await;
        }
        let heard = &Heard::message(message, None);
        self.take_turn(caller, task.as_ref(), heard, |earlier| self.try_message(caller, earlier, ask, heard)).await
    }

    async fn try_message(
        &self,
        caller: &Caller,
        earlier: Option<Editing>,
        ask: &Ask,
        heard: &Heard,
    ) -> Result<Attempt<Moment>, Error> {
        let mut request = match earlier.as_ref().map(|editing| &editing.session) {
            None => match self.enquiry_in(caller, ask).await? {
                Some(enquiry) => return self.try_proposal(caller, None, &enquiry, heard).await,
                None => None,
            },
            Some(session) => match &session.subject {
                Subject::Proposal(_) => {
                    let proposal = proposal_in(ask, Some(session.id.clone()))?;
                    return self.try_proposal(caller, earlier, &proposal, heard).await;
                }
                Subject::Request(request) => Some(request.clone()),
            },
        };
        let must_be_handled = match request.as_ref().map(|request| &request.state) {
            None | Some(State::Asked { .. }) => true,
            // The message joins the inbox item, and changes nothing that a person is looking at.
            Some(State::Held | State::WithOwner { .. } | State::Unconfirmed(_)) => false,
            Some(State::Running { .. }) => {
                return Err(Error::conflict("this task's write is running; read it again shortly"));
            }
            Some(_) => return Err(Error::conflict("this task has ended; start a new one, without `taskId`")),
        };
        let request = request.get_or_insert_with(Request::default);
        if must_be_handled || ask.arguments.is_empty() || request.state == State::Held {
            request.hear(ask);
        } else {
            request.hear(&Ask {
                words: json!({"skill": ask.skill, "arguments": ask.arguments}).to_string(),
                ..Ask::default()
            });
        }
        if request.words.len() + json!([&request.unheard.arguments, &request.decision]).to_string().len()
            > MAX_REQUEST_BYTES
        {
            return Err(Error::conflict("this task holds as much as it can; wait for its answer, or start a new one"));
        }

        let subject = Subject::Request(request.clone());
        let mut editing = earlier.unwrap_or_else(|| self.new_session(&caller.contact, heard, subject.clone()));
        editing.session.subject = subject;
        if must_be_handled {
            self.handle(&caller.agent, caller.contact.tier, &mut editing.session, request.clone()).await?;
        } else if let Some(question) = editing.session.question.as_mut().filter(|_| request.state.has_draft()) {
            let why = "The caller has written again since this was drafted. Read their words before you answer.";
            question.recommendation = Recommendation::new(Advice::Review, why);
        }
        let change = self.record(editing, Actor::Contact(caller.contact.id.clone()), heard.cause.clone());
        self.finish(&change, change.commit_heard(caller, heard)).await
    }

    /// Words that name one kind of proposal, and fit none of the caller's tools.
    async fn enquiry_in(&self, caller: &Caller, ask: &Ask) -> Result<Option<Proposal>, Error> {
        let config = &caller.agent.config;
        let named: Vec<_> = config.kinds().map(|(kind, _)| kind).filter(|kind| kind.is_named_in(&ask.words)).collect();
        let ([kind], None) = (&named[..], &ask.skill) else {
            return Ok(None);
        };
        let library = self.library(&caller.agent).await?;
        let fits_no_tool = library.toolbox(&config.tiers.of(caller.contact.tier)).route(&ask.words) == Route::NoFit;
        Ok(fits_no_tool.then(|| Proposal::enquiry(*kind, &ask.words)))
    }
}

fn proposal_in(ask: &Ask, task: Option<SessionId>) -> Result<Proposal, Invalid> {
    if ask.skill.as_deref().is_some_and(|skill| skill != represent::SKILL) {
        return Err(Invalid::new("skill", "cannot change within a task", "start a new one, without `taskId`"));
    }
    if ask.arguments.is_empty() && task.is_some() {
        let remedy = r#"send {"terms": {...}}, {"accept": true} or {"withdraw": true}; no turn was used"#;
        return Err(Invalid::new("message.parts", "words cannot answer for a proposal", remedy));
    }
    let mut proposal =
        Proposal::read(&Value::from(ask.arguments.clone())).map_err(|invalid| invalid.under("arguments"))?;
    if task.is_some() && proposal.session.is_some() && task != proposal.session {
        return Err(Invalid::new("arguments.sessionId", "is not this message's task", "leave it out"));
    }
    proposal.session = proposal.session.or(task);
    Ok(proposal)
}
