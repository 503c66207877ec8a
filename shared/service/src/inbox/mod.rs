//! Lists and answers inbox items. An answer is conditional on the session's version, so only one of two racers wins.

pub mod notices;

use postern_domain::access::Tier;
use postern_domain::base::dates::days_after;
use postern_domain::base::ids::{AgentId, ContactId, InboxId};
use postern_domain::base::invalid::Invalid;
use postern_domain::base::page::Page;
use postern_domain::inbox::{Answer, ItemKind};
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
use crate::{App, Error, agent};

/// Lists an agent's inbox. Deferred items are included only if `all` is set.
pub async fn list(
    app: &App,
    _: &Admin,
    agent: &AgentId,
    all: bool,
    after: Option<&str>,
) -> Result<Page<InboxItem>, Error> {
    agent::applied(app, agent).await?;
    let mut page = app.store.page(&layout::inbox(agent), after).await?;
    page.items.retain(|item| all || item.is_due(app.clock.now()));
    Ok(page)
}

/// Answers an inbox item, and returns the session as the answer leaves it.
pub async fn answer(app: &App, owner: &Owner, id: &InboxId, answer: &Answer) -> Result<Session, Error> {
    let session = answer_one(app, owner, id, answer).await?.session;
    if matches!(answer, Answer::Approve { .. } | Answer::Block) {
        settle_waiting(app, owner, &session.contact, access::contact(app, &session.contact).await?.value.tier).await?;
    }
    Ok(session)
}

/// Settles a contact's waiting items after a change of tier. Approval releases what was held, and blocking turns down
/// everything but reviews. Each item is its own commit, and any left over stays in the inbox.
pub(crate) async fn settle_waiting(app: &App, owner: &Owner, contact: &ContactId, tier: Tier) -> Result<(), Error> {
    let mut items = app.store.list(&layout::inbox_from(contact)).await?.items;
    items.sort_by_key(|item| item.question.created_at);
    for item in items {
        let answer = match (tier, item.question.kind) {
            (Tier::Blocked, kind) if kind != ItemKind::Review => Answer::Block,
            (Tier::Known | Tier::Trusted, ItemKind::Approval) => Answer::Approve { tier: None },
            _ => continue,
        };
        match answer_one(app, owner, &item.question.id, &answer).await {
            // These errors mean that the item was answered meanwhile, or that its agent was removed.
            Ok(_) | Err(Error::Conflict(_) | Error::NotFound(_)) => {}
            Err(error) if error.why_unreadable().is_some() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

async fn answer_one(app: &App, owner: &Owner, id: &InboxId, answer: &Answer) -> Result<Snapshot, Error> {
    until_committed(|| Box::pin(try_answer(app, owner, id, answer))).await
}

async fn try_answer(app: &App, owner: &Owner, id: &InboxId, answer: &Answer) -> Result<Attempt<Snapshot>, Error> {
    let stored = app.store.get(&layout::session(&id.session())).await?;
    let stored = stored.ok_or_else(|| Error::NotFound(format!("no inbox item `{id}`")))?;
    let Stored { value: mut contact, etag } = access::contact(app, &stored.value.contact).await?;
    let Attempt::Done(mut edit) = session::unless_overdue(app, stored, &contact).await? else {
        return Ok(Attempt::Overtaken);
    };
    let Some(question) = edit.session.question.as_mut().filter(|question| question.id == *id) else {
        return Err(Error::conflict(
            "this item has been answered or withdrawn, or has expired; see `postern inbox list`",
        ));
    };
    let agent = agent::with_config(app, agent::applied(app, &contact.id.agent()).await?.value).await?;
    let tier_before = contact.tier;
    contact.tier = answer.tier_after(tier_before)?;
    let (actor, cause) = (owner.actor.clone(), Cause::Answer(answer.clone()));

    let mut judged = None;
    let change = match (answer, edit.session.subject.clone()) {
        (Answer::Defer { until }, _) => {
            let now = app.clock.now();
            let until = until.unwrap_or_else(|| days_after(now, 1));
            let is_past = || Invalid::new("until", "has passed", "give a later time");
            question.deferred_until = Some(Some(until).filter(|until| *until > now).ok_or_else(is_past)?);
            changes::record(app, edit, actor, cause)
        }
        (_, Subject::Proposal(said)) => {
            let decided = proposals::judge(app, &agent, &contact, &Prefetched::default(), &said, |said, facts| {
                answers::apply(answer, said, facts)
            })
            .await?;
            proposals::record_judged(app, edit, judged.insert(decided), actor, cause).await?
        }
        (Answer::Confirm {}, Subject::Request(_)) => {
            return writes::try_write(app, &agent, &contact, edit, actor).await;
        }
        (_, Subject::Request(_)) => {
            Box::pin(request::handle(app, &agent, contact.tier, &mut edit, Event::Answered(answer))).await?;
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
