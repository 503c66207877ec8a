//! Settles a contact's waiting items after a change of tier. Approval releases what was held, and blocking turns down
//! everything but reviews. Each item is its own commit.

use postern_domain::access::Tier;
use postern_domain::base::audit::Actor;
use postern_domain::base::ids::{ContactId, uuid};
use postern_domain::inbox::{Answer, ItemKind};
use postern_domain::jobs::{Lane, NewJob, QueuedJob, Work};
use postern_domain::session::InboxItem;
use postern_platform::random;
use postern_platform::store::layout;
use serde::{Deserialize, Serialize};

use super::{Answerer, answer_one};
use crate::access::admins::Owner;
use crate::jobs::lease::{self, Lease, Stop, TIME_TO_START};
use crate::jobs::{Context, Job};
use crate::{App, Error, access};

/// With this many items or more, the worker settles them, so that the owner's request returns at once.
const TOO_MANY_TO_WAIT_FOR: u8 = 11;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Settle {
    id: String,
    contact: ContactId,
    /// Who changed the tier. The ledger records each answer as theirs.
    actor: Actor,
}

impl Work for Settle {
    const NAME: &'static str = "settle";

    fn lane(&self, _: &QueuedJob) -> Lane {
        Lane(format!("{}.settle", self.id))
    }
}

impl Job for Settle {
    async fn run(&self, Context { app, deadline, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        let mut after = None;
        loop {
            let page = app.store.page(&layout::inbox_from(&self.contact), after.as_deref()).await?;
            for (item, answer) in answers(app, &self.contact, page.items).await? {
                if deadline.left() < TIME_TO_START {
                    return Err(Stop::Until(app.clock.now()));
                }
                lease::holding(app, lease, settle(app, &self.actor, &item, &answer)).await??;
            }
            after = page.next;
            if after.is_none() {
                return Ok(());
            }
        }
    }
}

pub(crate) async fn after_change_of_tier(app: &App, owner: &Owner, contact: &ContactId) -> Result<(), Error> {
    let page = app.store.short_page(&layout::inbox_from(contact), None, TOO_MANY_TO_WAIT_FOR).await?;
    if page.next.is_some() {
        let work = Settle { id: uuid(random()), contact: contact.clone(), actor: owner.actor.clone() };
        return Ok(app.store.enqueue(&NewJob::new(&work, Some(contact.agent()), 0, app.clock.now())).await?);
    }
    for (item, answer) in answers(app, contact, page.items).await? {
        settle(app, &owner.actor, &item, &answer).await?;
    }
    Ok(())
}

/// The items that the contact's present tier settles, oldest first, each with its answer.
async fn answers(app: &App, contact: &ContactId, mut items: Vec<InboxItem>) -> Result<Vec<(InboxItem, Answer)>, Error> {
    let tier = access::contact(app, contact).await?.value.tier;
    items.sort_by_key(|item| item.question.created_at);
    let with_answer = |item: InboxItem| match (tier, item.question.kind) {
        (Tier::Blocked, kind) if kind != ItemKind::Review => Some((item, Answer::Block)),
        (Tier::Known | Tier::Trusted, ItemKind::Approval) => Some((item, Answer::Approve { tier: None })),
        _ => None,
    };
    Ok(items.into_iter().filter_map(with_answer).collect())
}

async fn settle(app: &App, actor: &Actor, item: &InboxItem, answer: &Answer) -> Result<(), Error> {
    match answer_one(app, Answerer { actor, user: None, may_change_tier: false }, &item.question.id, answer).await {
        // These errors mean that the item was answered meanwhile, the tier changed again, or the agent was removed.
        Ok(_) | Err(Error::Conflict(_) | Error::Invalid(_) | Error::NotFound(_)) => Ok(()),
        Err(error) if error.why_unreadable().is_some() => Ok(()),
        Err(error) => Err(error),
    }
}
