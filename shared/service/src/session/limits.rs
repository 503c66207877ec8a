//! Keeps one contact from filling the inbox, or one task from growing without end.

use postern_domain::access::{Contact, Origin, Tier};
use postern_domain::session::Session;
use postern_platform::store::layout;

use crate::access::gates::Caller;
use crate::{App, Error};

/// The most inbox items that a stranger may have waiting, including their knock.
const ITEMS_PER_STRANGER: usize = 5;
pub(crate) const QUEUE_IS_FULL: Error = Error::RateLimited { retry_after: 3600 };

pub(crate) fn is_stranger(contact: &Contact) -> bool {
    contact.tier == Tier::Unknown && contact.origin != Origin::Invited
}

/// Refuses a stranger's new task if they have enough waiting.
pub(crate) async fn check_stranger(app: &App, contact: &Contact) -> Result<(), Error> {
    if is_stranger(contact) && app.store.measure(&layout::inbox_from(&contact.id)).await?.items >= ITEMS_PER_STRANGER {
        return Err(QUEUE_IS_FULL);
    }
    Ok(())
}

pub(crate) fn check_turns(caller: &Caller, session: &Session) -> Result<(), Error> {
    let most = caller.agent.config.limits.messages_per_task.get();
    if session.turns >= most && !session.has_ended() {
        return Err(Error::conflict(format!(
            "this task has had its {most} messages; start a new one in the same context"
        )));
    }
    Ok(())
}

/// Refuses a turn that may add to the inbox, if its contact has as much there as it may. `had_item` is whether the
/// turn's session is there already. Turns that race are not counted against each other.
pub(crate) async fn check_inbox(app: &App, caller: &Caller, had_item: bool) -> Result<(), Error> {
    let limits = caller.agent.config.limits;
    let waiting = app.store.measure(&layout::inbox_from(&caller.contact.id)).await?;
    let what = if waiting.bytes >= limits.waiting_bytes.get() as usize {
        format!("{} bytes", limits.waiting_bytes)
    } else if !had_item && waiting.items >= limits.waiting_items.get() as usize {
        format!("{} tasks", limits.waiting_items)
    } else {
        return Ok(());
    };
    Err(Error::LimitReached(format!(
        "you have {what} waiting for the owner, which is the limit; cancel a task, or send this again once some are answered"
    )))
}
