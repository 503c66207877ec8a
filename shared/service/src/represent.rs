//! A represent turn: gather the facts, let the rules judge, and commit it all at once.

use std::ops::RangeInclusive;

use futures::future::OptionFuture;
use jiff::civil::Date;
use postern_domain::access::Contact;
use postern_domain::base::audit::Actor;
use postern_domain::base::ids::AgentId;
use postern_domain::inbox::ItemKind;
use postern_domain::represent::receipt::{self, RECEIPT};
use postern_domain::represent::rules::{self, Decision, Facts, Halt, Verdict};
use postern_domain::represent::{Calendar, Negotiation, Proposal, Standing, prose};
use postern_domain::session::{Cause, Session, Subject};
use postern_platform::Outage;
use postern_platform::store::{Commit, Version, layout};

use crate::changes::{Change, SessionEdit};
use crate::foresight::Prefetched;
use crate::gates::Caller;
use crate::retry::Attempt;
use crate::sessions::{Incoming, Snapshot};
use crate::{Agent, Error, Service};

/// A decision, with the version of the window that it read.
pub(crate) struct Judged {
    decision: Decision,
    window: Option<Version>,
}

impl Service {
    pub async fn propose(&self, caller: &Caller, proposal: &Proposal, heard: &Incoming) -> Result<Snapshot, Error> {
        self.take_turn(caller, proposal.session.as_ref(), heard, |earlier| {
            self.try_proposal(caller, earlier, proposal, heard)
        })
        .await
    }

    pub(crate) async fn try_proposal(
        &self,
        caller: &Caller,
        earlier: Option<SessionEdit>,
        proposal: &Proposal,
        heard: &Incoming,
    ) -> Result<Attempt<Snapshot>, Error> {
        let Caller { agent, contact, .. } = caller;
        let before = match earlier.as_ref().map(|editing| &editing.session.subject) {
            Some(Subject::Request(_)) => {
                return Err(Error::conflict("this session is not a proposal; start a new one"));
            }
            Some(Subject::Proposal(negotiation)) => Some(&**negotiation),
            None => None,
        };
        let negotiation = Negotiation::hear(before, proposal, agent.config.represent.as_ref()).map_err(refusal)?;
        let judged = self.judge(agent, contact, &caller.foreseen, &negotiation, rules::judge);
        // A task comes back with its history, which is read now so as not to wait for it after the commit.
        let history = earlier.as_ref().filter(|_| matches!(heard.cause, Cause::Message(_)));
        let history = history.map(|SessionEdit { session, .. }| self.steps(session, 1..=session.head.seq));
        let (judged, history) = futures::join!(Box::pin(judged), OptionFuture::from(history));
        let (judged, earlier_steps) = (judged?, history.transpose()?.unwrap_or_default());
        let editing = earlier.unwrap_or_else(|| self.new_session(agent, contact, heard, negotiation.into()));
        let change =
            self.record_judged(editing, &judged, Actor::Contact(contact.id.clone()), heard.cause.clone()).await?;
        let mut commit = change.commit_heard(caller, heard);
        judged.add_to(&mut commit, &change.editing.session);
        Ok(self.finish(&change, commit).await?.map(|moment| Snapshot { earlier_steps, ..moment }))
    }

    /// Runs `decide`, fetching whatever it stops to ask for.
    pub(crate) async fn judge(
        &self,
        agent: &Agent,
        contact: &Contact,
        foreseen: &Prefetched,
        negotiation: &Negotiation,
        decide: impl Fn(Negotiation, &Facts<'_>) -> Result<Decision, Halt>,
    ) -> Result<Judged, Error> {
        let bar = agent.config.represent.as_ref();
        let kind = negotiation.known_kind();
        let window = async {
            match kind {
                Some(kind) => self.store.get_from(&foreseen.items, &layout::window(&contact.id, kind)).await,
                None => Ok(None),
            }
        };
        let calendar = async {
            match negotiation.date() {
                Some(date) => match foreseen.calendar_of(date) {
                    Some(calendar) => Ok(calendar),
                    None => self.calendar(&agent.record.id, date..=date).await,
                },
                None => Ok(Calendar::default()),
            }
        };
        let (window, mut calendar) = futures::try_join!(window, calendar)?;
        let mut verdict = None;
        loop {
            let facts = Facts {
                now: self.clock.now(),
                tier: contact.tier,
                bar,
                price_revision: kind.and_then(|kind| agent.record.priced_in.get(&kind)).copied().unwrap_or_default(),
                window: window.as_ref().map(|stored| stored.value),
                calendar: &calendar,
                verdict: verdict.as_ref(),
            };
            match decide(negotiation.clone(), &facts) {
                Ok(decision) => return Ok(Judged { decision, window: window.map(|stored| stored.version) }),
                Err(Halt::NeedsCalendar(dates)) => {
                    calendar = self.calendar(&agent.record.id, calendar.widened(&dates)).await?;
                }
                Err(Halt::NeedsVerdict) => {
                    verdict = Some(
                        match prose::prompt(bar.and_then(|bar| bar.prose.as_deref()).unwrap_or_default(), negotiation) {
                            Ok(prompt) => prose::verdict(self.consult(&prompt).await),
                            Err(unsure) => Verdict::Unsure(unsure),
                        },
                    );
                }
                Err(halt) => return Err(refusal(halt)),
            }
        }
    }

    pub(crate) async fn calendar(&self, agent: &AgentId, dates: RangeInclusive<Date>) -> Result<Calendar, Outage> {
        Ok(Calendar { holds: self.store.all(&layout::holds(agent, &dates)).await?, read: Some(dates) })
    }

    /// Records the step, and signs the receipt for an acceptance.
    pub(crate) async fn record_judged(
        &self,
        mut editing: SessionEdit,
        judged: &Judged,
        actor: Actor,
        cause: Cause,
    ) -> Result<Change, Error> {
        let Decision { negotiation, window, .. } = &judged.decision;
        judged.show_in(&mut editing.session, self.clock.now());
        let mut change = self.record(editing, actor, cause);
        let session = &mut change.editing.session;
        if matches!(negotiation.standing, Standing::Accepted(_)) {
            let claims =
                receipt::claims(&session.id, &session.contact, negotiation, &change.entry, &self.settings.public_url);
            let mut agreed = negotiation.clone();
            agreed.receipt = Some(self.signer.sign(RECEIPT, &claims.to_string()).await?.compact());
            session.subject = agreed.into();
        } else if window.is_some() {
            // Signed and thrown away. If only acceptances called KMS, its delay or failure would show
            // which side of the floor an offer fell, in an attempt that never uses up the window.
            self.signer.sign(RECEIPT, "{}").await?;
        }
        Ok(change)
    }
}

impl Judged {
    pub fn rule(&self) -> u8 {
        self.decision.rule
    }

    pub fn show_in(&self, session: &mut Session, now: jiff::Timestamp) {
        let Decision { negotiation, recommendation, .. } = &self.decision;
        (session.subject, session.question) = (negotiation.clone().into(), None);
        if let Some(recommendation) = recommendation {
            let kind = if negotiation.standing == Standing::Held { ItemKind::Approval } else { ItemKind::Escalation };
            session.ask_owner(kind, recommendation.clone(), now);
        }
    }

    /// The window that the decision opens, and the date that it takes or counts on.
    pub fn add_to(&self, commit: &mut Commit<'_>, session: &Session) {
        let Decision { negotiation, window, slot, .. } = &self.decision;
        let agent = session.contact.agent();
        if let Some((window, kind)) = window.as_ref().zip(negotiation.known_kind()) {
            commit.put(layout::window(&session.contact, kind).until(window.ends), window, self.window);
        }
        let Some(hold) = slot.map(|slot| slot.taken_by(session.id.clone())) else { return };
        if matches!(negotiation.standing, Standing::Accepted(_)) {
            commit.put(layout::hold(&agent, &hold), &hold, None).require_absent(layout::block(&agent, hold.date));
        } else if window.is_some() {
            // Losing a race for the date must not depend on the floor either.
            commit.require_absent(layout::hold(&agent, &hold)).require_absent(layout::block(&agent, hold.date));
        }
    }
}

pub(crate) fn refusal(halt: Halt) -> Error {
    match halt {
        Halt::Conflict(why) => Error::conflict(why),
        Halt::Invalid(invalid) => invalid.into(),
        Halt::NeedsCalendar(_) | Halt::NeedsVerdict => Outage::new("judging", "a fact was not gathered").into(),
    }
}
