//! The one way to a tool. A contact's call is made only through an [`Admitted`], which only its rules can give.

mod answers;
pub mod approvals;
pub mod sources;

use futures::future::join_all;
use postern_domain::access::Contact;
use postern_domain::agent::Catalog;
use postern_domain::base::text::{as_words, excerpt};
use postern_domain::request::Content;
use postern_domain::rules::{Refused, Screening, Trace};
use postern_domain::tools::{Arguments, Effect, Errors, Tool};
use serde_json::Value;

use self::answers::Answer;
use self::sources::Prepared;
use crate::upstream::identity::Identity;
use crate::{Agent, App, Error};

const MAX_REASON_CHARS: usize = 1000;

/// A contact who is using an agent's tools.
#[derive(Clone, Copy)]
pub(crate) struct User<'a> {
    pub app: &'a App,
    pub agent: &'a Agent,
    pub contact: &'a Contact,
}

/// Why a call has no result.
pub(crate) enum Unserved {
    Refused,
    /// The call had no effect. The text is for the caller.
    Failed(String),
    /// The same, except that it may have had one.
    Uncertain(String),
}

impl From<Refused> for Unserved {
    fn from(_: Refused) -> Self {
        Self::Refused
    }
}

/// A call that its rules let through, as far as can be told before it is made.
pub(crate) struct Admitted<'a> {
    user: User<'a>,
    pub tool: &'a Tool,
    /// The caller's arguments, with those that rules have set.
    pub arguments: Arguments,
    pub screening: Screening<'a>,
}

/// A call that is ready to send. Whatever can fail on Postern's side has been done, so that such a failure does not
/// use up a write's only attempt.
pub(crate) struct Ready<'a> {
    admitted: &'a Admitted<'a>,
    call: Prepared<'a>,
}

impl<'a> User<'a> {
    /// Binds a call's arguments, makes its lookups, and checks what its rules require of those.
    pub async fn admit(
        self,
        catalog: &'a Catalog,
        skill: &str,
        arguments: Arguments,
        trace: &mut Trace,
    ) -> Result<Result<Admitted<'a>, Unserved>, Error> {
        let config = &self.agent.config;
        let Some(tool) = catalog.tool(skill) else { return Ok(Err(Unserved::Refused)) };
        let mut screening =
            Screening::new(&config.rules, config.who(self.contact), tool, || config.variable_for(self.contact));
        let Ok(arguments) = screening.bind(tool, arguments, trace) else { return Ok(Err(Unserved::Refused)) };
        // The headers are tried now, so that a write which could never be sent does not wait for a person.
        if let Some(source) = tool.target.operation().and_then(|operation| config.source(operation.api)) {
            let identity = Identity { url: &source.base_url, is_signed: false, headers: &source.headers };
            if let Err(why) = identity.of(self.app, self.agent, self.contact).await? {
                return Ok(trace.refuse(why).map_err(Unserved::from));
            }
        }
        let Ok(lookups) = screening.lookups(trace) else { return Ok(Err(Unserved::Refused)) };
        let reads: Vec<_> = lookups
            .iter()
            .map(|wanted| Box::pin(self.look_up(catalog, wanted.tool, wanted.arguments.clone())))
            .collect();
        for (wanted, answer) in lookups.iter().zip(join_all(reads).await) {
            let (why, unserved) = match answer? {
                Answer::Result(result) => {
                    trace.note(format!("Rule {} looked up `{}`.", wanted.rule, wanted.name));
                    screening.found(wanted, result.unwrap_or_default());
                    continue;
                }
                Answer::Declined { what, .. } => (what, Unserved::Refused),
                Answer::Failed { what, .. } => {
                    (what, Unserved::Failed(format!("`{skill}` could not be checked just now. Nothing was done.")))
                }
            };
            trace.report(format!("Rule {} could not look up `{}`: `{}` {why}.", wanted.rule, wanted.name, wanted.tool));
            return Ok(Err(unserved));
        }
        Ok(screening
            .require(None, trace)
            .map(|()| Admitted { user: self, tool, arguments, screening })
            .map_err(Unserved::from))
    }

    /// A rule's own read. No rule applies to it, and the caller sees none of it.
    async fn look_up(self, catalog: &Catalog, skill: &str, mut arguments: Arguments) -> Result<Answer, Error> {
        let declined = |what: String| Ok(Answer::Declined { status: None, what, body: None });
        let Some(tool) = catalog.tool(skill).filter(|tool| tool.effect == Effect::Read) else {
            return declined("is not a read".to_owned());
        };
        if let Some(fault) = tool.check(&mut arguments).first() {
            return declined(format!("was not called, as `{}` {}", fault.argument, fault.problem));
        }
        match sources::prepare(self.app, self.agent, Some(self.contact), tool, &arguments).await? {
            Ok(call) => Ok(call.send().await),
            Err(answer) => Ok(answer),
        }
    }
}

impl Admitted<'_> {
    pub async fn prepare(&self, trace: &mut Trace) -> Result<Result<Ready<'_>, Unserved>, Error> {
        let User { app, agent, contact } = self.user;
        Ok(match sources::prepare(app, agent, Some(contact), self.tool, &self.arguments).await? {
            Ok(call) => Ok(Ready { admitted: self, call }),
            Err(Answer::Declined { what, .. }) => trace.refuse(what).map_err(Unserved::from),
            Err(answer) => Err(self.unserved(answer, Errors::Hide, trace)),
        })
    }

    fn unserved(&self, answer: Answer, errors: Errors, trace: &mut Trace) -> Unserved {
        let skill = &self.tool.id;
        let reason = |body: Option<Value>| {
            body.map(|body| format!(" It said: {}", excerpt(&as_words(&body), MAX_REASON_CHARS))).unwrap_or_default()
        };
        let (what, is_uncertain, body) = match answer {
            Answer::Declined { status, what, body } if self.screening.masks(status) => {
                trace.report(format!("`{skill}` {what}.{}", reason(body)));
                return Unserved::Refused;
            }
            Answer::Declined { what, body, .. } => (what, false, body),
            Answer::Failed { what, is_uncertain, body } => (what, is_uncertain, body),
            Answer::Result(_) => ("gave an answer that cannot be shown".to_owned(), false, None),
        };
        tracing::warn!(skill, what, "a tool failed");
        trace.report(format!("`{skill}` {what}.{}", reason(body.clone())));
        let shown = body.filter(|_| errors == Errors::Show).and_then(|body| self.screening.filter(body, trace));
        let reply = format!("The API behind `{skill}` {what}.{}", reason(shown));
        if is_uncertain { Unserved::Uncertain(reply) } else { Unserved::Failed(reply) }
    }
}

impl Ready<'_> {
    /// Makes the call, and returns what its rules let the caller see of the result.
    pub async fn call(self, trace: &mut Trace) -> Result<Content, Unserved> {
        let (admitted @ Admitted { tool, screening, .. }, errors) = (self.admitted, self.call.errors());
        let result = match self.call.send().await {
            Answer::Result(result) => result,
            other => return Err(admitted.unserved(other, errors, trace)),
        };
        screening.require(Some(result.as_ref().unwrap_or(&Value::Null)), trace)?;
        let result = match result.map(|result| screening.filter(result, trace)) {
            Some(None) if tool.effect == Effect::Read => return Err(Unserved::Refused),
            // A write has been made, whether or not its result can be shown.
            filtered => filtered.flatten(),
        };
        Ok(Content { text: format!("`{}` has run.", tool.id), result })
    }
}
