//! Reads and answers inbox items. An answer is conditional on the session's version, so only one of two racers wins.

mod alerts;
pub(crate) mod cautions;
pub(crate) mod channels;
pub mod listing;
pub mod notices;
mod outbox;
pub mod settle;

use postern_api::sessions::{CounterPreview, DraftCounter};
use postern_domain::access::User;
use postern_domain::base::audit::Actor;
use postern_domain::base::dates::days_after;
use postern_domain::base::ids::InboxId;
use postern_domain::base::invalid::Invalid;
use postern_domain::inbox::Answer;
use postern_domain::represent::answers;
use postern_domain::request::Event;
use postern_domain::session::{Cause, InboxItem, Session, Subject};
use postern_platform::store::{Stored, layout};

use crate::access::admins::{Admin, Owner};
use crate::access::prefetch::Prefetched;
use crate::access::{self, put_contact};
use crate::app::retry::{Attempt, until_committed};
use crate::represent::proposals;
use crate::request::{self, writes};
use crate::session::snapshot::Snapshot;
use crate::session::{self, changes};
use crate::{App, Error, agent, tools};

const GONE: &str = "this item has been answered or withdrawn, or has expired; look at the inbox again";

/// Who answers an item.
#[derive(Clone, Copy)]
struct Answerer<'a> {
    actor: &'a Actor,
    user: Option<&'a User>,
    /// An answer that only follows from a change of tier must not undo a later change.
    may_change_tier: bool,
}

pub async fn get(app: &App, _: &Admin, id: &InboxId) -> Result<InboxItem, Error> {
    let session = waiting(app, id).await?;
    let mut item =
        InboxItem::about(&session, &access::contact(app, &session.contact).await?.value).ok_or(Error::NoSession)?;
    cautions::add(app, std::slice::from_mut(&mut item)).await?;
    Ok(item)
}

async fn waiting(app: &App, id: &InboxId) -> Result<Session, Error> {
    let session = app.store.get(&layout::session(&id.session())).await?.map(|stored| stored.value);
    session.filter(|session| is_asking(session, id)).ok_or_else(|| Error::NotFound(GONE.to_owned()))
}

fn is_asking(session: &Session, id: &InboxId) -> bool {
    session.question.as_ref().is_some_and(|question| question.id == *id)
}

/// Reads a counter exactly as [`answer`] would, and stores nothing.
pub async fn preview_counter(app: &App, _: &Admin, id: &InboxId, draft: DraftCounter) -> Result<CounterPreview, Error> {
    let session = waiting(app, id).await?;
    let Subject::Proposal(said) = &session.subject else { return Err(Error::conflict("this item is not a proposal")) };
    let contact = access::contact(app, &session.contact).await?.value;
    let agent = agent::loaded(app, &contact.id.agent()).await?;
    let counter = Answer::Counter { terms: draft.terms };
    let judged = proposals::judge(app, &agent, &contact, &Prefetched::default(), said, |said, facts| {
        answers::apply(&counter, said, facts)
    })
    .await?;
    Ok(CounterPreview { terms: judged.decision.negotiation.owner_offer.unwrap_or_default() })
}

/// Answers an inbox item, and returns the session as the answer leaves it.
pub async fn answer(app: &App, owner: &Owner, id: &InboxId, answer: &Answer) -> Result<Session, Error> {
    let session =
        answer_one(app, Answerer { actor: &owner.actor, user: owner.user.as_ref(), may_change_tier: true }, id, answer)
            .await?
            .session;
    if matches!(answer, Answer::Approve { .. } | Answer::Block) {
        settle::after_change_of_tier(app, owner, &session.contact).await?;
    }
    Ok(session)
}

async fn answer_one(app: &App, by: Answerer<'_>, id: &InboxId, answer: &Answer) -> Result<Snapshot, Error> {
    until_committed(|| Box::pin(try_answer(app, by, id, answer))).await
}

async fn try_answer(app: &App, by: Answerer<'_>, id: &InboxId, answer: &Answer) -> Result<Attempt<Snapshot>, Error> {
    let stored = app.store.get(&layout::session(&id.session())).await?;
    let stored = stored.ok_or_else(|| Error::NotFound(format!("no inbox item `{id}`")))?;
    let Stored { value: mut contact, etag } = access::contact(app, &stored.value.contact).await?;
    let Attempt::Done(mut edit) = session::unless_overdue(app, stored, &contact).await? else {
        return Ok(Attempt::Overtaken);
    };
    if !is_asking(&edit.session, id) {
        return Err(Error::conflict(GONE));
    }
    let agent = agent::loaded(app, &contact.id.agent()).await?;
    let tier_before = contact.tier;
    access::check_not_erased(&contact)?;
    contact.tier = answer.tier_after(tier_before)?;
    if contact.tier != tier_before && !by.may_change_tier {
        return Err(Error::conflict("the contact's tier has changed again"));
    }
    if contact.tier != tier_before {
        access::check_tier(&agent.config, &contact)?;
    }
    let (actor, cause) = (by.actor.clone(), Cause::Answer(answer.clone()));

    let mut judged = None;
    let change = match (answer, edit.session.subject.clone()) {
        (Answer::Defer { until }, _) => {
            let now = app.clock.now();
            let until = until.unwrap_or_else(|| days_after(now, 1));
            let is_past = || Invalid::new("until", "has passed", "give a later time");
            edit.session.put_off(Some(until).filter(|until| *until > now).ok_or_else(is_past)?, now);
            changes::record(app, edit, actor, cause)
        }
        (_, Subject::Proposal(said)) => {
            let decided = proposals::judge(app, &agent, &contact, &Prefetched::default(), &said, |said, facts| {
                answers::apply(answer, said, facts)
            })
            .await?;
            proposals::record_judged(app, edit, judged.insert(decided), actor, cause).await?
        }
        (Answer::Confirm { despite_warning }, Subject::Request(request)) => {
            if !despite_warning
                && request.state.write().is_some()
                && let Some(warning) = writes::warning(app, &contact.id, &edit.session.keys).await?
            {
                return Err(Error::conflict(format!(
                    "{warning} Dismiss it, or confirm it despite this warning (`despiteWarning`, or `--despite-warning`)"
                )));
            }
            let user = tools::User { app, agent: &agent, contact: &contact };
            return Box::pin(writes::try_write(user, edit, writes::Permission::Person(actor, by.user))).await;
        }
        (_, Subject::Request(_)) => {
            Box::pin(request::handle(app, &agent, &contact, &mut edit, Event::Answered(answer))).await?;
            changes::record(app, edit, actor, cause)
        }
    };
    let mut commit = change.commit(&contact, agent.notify());
    if let Some(judged) = judged {
        judged.add_to(&mut commit, &change.edit.session);
    }
    if contact.tier != tier_before {
        put_contact(&mut commit, &contact, Some(&etag));
    }
    changes::finish(app, &change, commit).await
}
