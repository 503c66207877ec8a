//! A represent turn: gather the facts, let the rules judge, and commit it all at once.

use jiff::Timestamp;
use postern_domain::contact::Contact;
use postern_domain::dates::days_after;
use postern_domain::digest::canonical;
use postern_domain::ids::{InboxId, SessionId};
use postern_domain::inbox::InboxItem;
use postern_domain::invalid::Invalid;
use postern_domain::jws::Purpose;
use postern_domain::ledger::{Actor, Entry};
use postern_domain::represent::rules::{self, Decision, Facts, Halt, Verdict};
use postern_domain::represent::{Calendar, Negotiation, Proposal, Reason, Standing, receipt};
use postern_domain::session::{Cause, RETENTION_DAYS, Replay, Session};
use postern_platform::store::{Commit, Stored, Version, layout};
use postern_platform::{Outage, random};

use crate::gates::Caller;
use crate::retry::{Attempt, until_committed};
use crate::sessions::{Heard, Moment, Recorded};
use crate::{Agent, Error, Service};

/// A decision, with the version of the window that it read.
pub(crate) struct Judged {
    decision: Decision,
    window: Option<Version>,
    now: Timestamp,
}

/// A judged step with its ledger entry and receipt, ready to commit.
pub(crate) struct Prepared {
    pub session: Session,
    pub entry: Entry,
    read: Option<Version>,
    judged: Judged,
    answered: Option<InboxId>,
    raised: Option<InboxItem>,
}

impl Service {
    pub async fn propose(&self, caller: &Caller, proposal: &Proposal, heard: &Heard) -> Result<Moment, Error> {
        until_committed(move || async move {
            // The session first: read the other way round, a twin request that committed in between
            // would show as an ended session with no answer to replay.
            let earlier = match &proposal.session {
                Some(id) => match self.own_session(caller, id).await? {
                    None => return Ok(Attempt::Overtaken),
                    found => found,
                },
                None => None,
            };
            match self.replayed(caller, heard).await? {
                Some(moment) => Ok(Attempt::Done(moment)),
                None => self.take_turn(caller, earlier, proposal, heard).await,
            }
        })
        .await
    }

    async fn take_turn(
        &self,
        caller: &Caller,
        earlier: Option<Stored<Session>>,
        proposal: &Proposal,
        heard: &Heard,
    ) -> Result<Attempt<Moment>, Error> {
        let Caller { agent, contact } = caller;
        let (read, earlier) = earlier.map(|stored| (stored.version, stored.value)).unzip();
        if earlier.as_ref().zip(heard.context_id()).is_some_and(|(session, context)| session.context_id != context) {
            return Err(
                Invalid::new("message.contextId", "is not this task's", "leave it out, or use the task's").into()
            );
        }
        let before = earlier.as_ref().map(|session| &session.negotiation);
        let negotiation = Negotiation::hear(before, proposal, agent.config.represent.as_ref()).map_err(refusal)?;
        let judged = self.judge(agent, contact, &negotiation, rules::judge).await?;
        let session = earlier.unwrap_or_else(|| {
            Session::open(SessionId::new(random()), contact.id.clone(), heard.context_id(), negotiation, judged.now)
        });
        let actor = Actor::Contact(contact.id.clone());
        let prepared = self.prepare(contact, session, read, judged, actor, heard.cause.clone()).await?;

        let mut commit = prepared.commit();
        if let Some((place, body)) = heard.replay_place(caller) {
            let replay = Replay { body, session: prepared.session.id.clone(), seq: prepared.session.head.seq };
            commit.put(place.until(days_after(prepared.judged.now, RETENTION_DAYS)), &replay, None);
        }
        let committed = self.store.commit(commit).await?;
        let step = Recorded::of(&prepared.entry, &prepared.session)?;
        Ok(Attempt::of(committed, Moment { session: prepared.session, step }))
    }

    /// Runs `decide`, fetching whatever it stops to ask for.
    pub(crate) async fn judge(
        &self,
        agent: &Agent,
        contact: &Contact,
        negotiation: &Negotiation,
        decide: impl Fn(Negotiation, &Facts<'_>) -> Result<Decision, Halt>,
    ) -> Result<Judged, Error> {
        let bar = agent.config.represent.as_ref();
        let kind = negotiation.known_kind();
        let window = async {
            match kind {
                Some(kind) => self.store.get(&layout::window(&contact.id, kind)).await,
                None => Ok(None),
            }
        };
        let calendar = async {
            match negotiation.date() {
                Some(date) => self.calendar(agent, date..=date).await,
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
                Ok(decision) => {
                    return Ok(Judged { decision, window: window.map(|stored| stored.version), now: facts.now });
                }
                Err(Halt::NeedsCalendar(dates)) => calendar = self.calendar(agent, calendar.widened(&dates)).await?,
                Err(Halt::NeedsVerdict) => verdict = Some(Verdict::Unsure("no model is configured".to_owned())),
                Err(halt) => return Err(refusal(halt)),
            }
        }
    }

    async fn calendar(
        &self,
        agent: &Agent,
        dates: std::ops::RangeInclusive<jiff::civil::Date>,
    ) -> Result<Calendar, Outage> {
        Ok(Calendar { holds: self.store.all(&layout::holds(&agent.record.id, &dates)).await?, read: Some(dates) })
    }

    pub(crate) async fn prepare(
        &self,
        contact: &Contact,
        mut session: Session,
        read: Option<Version>,
        judged: Judged,
        actor: Actor,
        cause: Cause,
    ) -> Result<Prepared, Error> {
        session.negotiation = judged.decision.negotiation.clone();
        let entry = session.record(actor, cause, judged.now, random());
        let raised = judged.decision.recommendation.clone().map(|advice| InboxItem::about(&session, contact, advice));
        let answered = std::mem::replace(&mut session.inbox_item, raised.as_ref().map(|item| item.id.clone()));

        if matches!(session.negotiation.standing, Standing::Accepted(_)) {
            let claims = receipt::claims(&session, &entry, &self.settings.public_url);
            session.negotiation.receipt =
                Some(self.signer.sign(Purpose::Receipt, &canonical(&claims)).await?.compact());
        } else if judged.decision.window.is_some() {
            // Signed and thrown away. If only acceptances called KMS, its delay or failure would show
            // which side of the floor an offer fell, in an attempt that never uses up the window.
            self.signer.sign(Purpose::Receipt, "{}").await?;
        }
        Ok(Prepared { session, entry, read, judged, answered, raised })
    }

    pub(crate) async fn expire(&self, stored: Stored<Session>) -> Result<(), Error> {
        let mut session = stored.value;
        let now = self.clock.now();
        let cause = Cause::ExpiredAt(session.negotiation.expires_at.unwrap_or(now));
        session.negotiation.close(Reason::Expired);
        let entry = session.record(Actor::Postern, cause, now, random());
        let mut commit = Commit::new(&entry);
        commit.put(layout::session(&session.id).until(session.kept_until()), &session, Some(stored.version));
        // Whether this or a racing commit won, the caller reads the session again.
        self.store.commit(commit).await.map(drop).map_err(Error::from)
    }
}

impl Prepared {
    pub fn commit(&self) -> Commit<'_> {
        let (session, decision) = (&self.session, &self.judged.decision);
        let (contact, agent) = (&session.contact, session.contact.agent());
        let mut commit = Commit::new(&self.entry);
        commit.put(layout::session(&session.id).until(session.kept_until()), session, self.read);
        if let Some(id) = &self.answered {
            commit.delete(layout::inbox_item(contact, id));
        }
        if let Some(item) = &self.raised {
            commit.put(layout::inbox_item(contact, &item.id), item, None);
        }
        if let Some((window, kind)) = decision.window.as_ref().zip(session.negotiation.known_kind()) {
            commit.put(layout::window(contact, kind).until(window.ends), window, self.judged.window);
        }
        if let Some(slot) = decision.slot {
            let hold = slot.taken_by(session.id.clone());
            if session.negotiation.receipt.is_some() {
                commit.put(layout::hold(&agent, &hold), &hold, None).require_absent(layout::block(&agent, slot.date));
            } else if decision.window.is_some() {
                // Losing a race for the date must not depend on the floor either.
                commit.require_absent(layout::hold(&agent, &hold)).require_absent(layout::block(&agent, slot.date));
            }
        }
        commit
    }
}

fn refusal(halt: Halt) -> Error {
    match halt {
        Halt::Conflict(why) => Error::conflict(why),
        Halt::Invalid(invalid) => invalid.into(),
        Halt::NeedsCalendar(_) | Halt::NeedsVerdict => Outage::new("judging", "a fact was not gathered").into(),
    }
}
