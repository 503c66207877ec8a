//! Lists a contact's tasks, newest first. A page costs the same however many tasks there are.

use a2a::Task;
use postern_domain::base::invalid::Invalid;
use postern_domain::base::json;
use postern_domain::session::MAX_SESSION_BYTES;
use postern_platform::store::{TaskFilter, layout};

use crate::access::gates::Caller;
use crate::session::snapshot::Snapshot;
use crate::session::tasks::{self, View};
use crate::{App, Error};

/// Tasks are counted only up to this. An exact count would read every task,
/// or need a counter that all of a contact's commits contend for.
const MAX_COUNTED: u16 = 1000;

pub struct TaskPage {
    pub tasks: Vec<Task>,
    pub next: Option<String>,
    /// How many tasks matched when the first page was read, up to [`MAX_COUNTED`].
    pub total: u16,
}

pub async fn list(
    app: &App,
    caller: &Caller,
    filter: &TaskFilter,
    size: u8,
    token: Option<&str>,
    view: View,
) -> Result<TaskPage, Error> {
    let (counted, cursor) = token.map(read_token).transpose()?.unzip();
    let is_sifted = filter.context.is_some() && filter.state.is_some();
    let limit = if counted.is_none() || is_sifted { MAX_COUNTED } else { u16::from(size) + 1 };
    let rows = app.store.listed(&caller.contact.id, filter, cursor, limit, app.clock.now()).await?;
    // If the read reached its limit, the last row serves only as the cursor for the next page.
    let (usable, beyond) = rows.split_at(rows.len().min(usize::from(limit) - 1));
    let mut found = usable.iter().filter_map(|row| Some((row.session.as_ref()?, &row.cursor)));
    let matching = rows.iter().filter(|row| row.session.is_some()).count();
    let total = counted.unwrap_or(u16::try_from(matching).unwrap_or(MAX_COUNTED));

    let wanted: Vec<_> = found.by_ref().take(size.into()).map(|(id, cursor)| (layout::session(id), cursor)).collect();
    let mut next = found.next().map(|(_, cursor)| cursor).or(beyond.first().map(|row| &row.cursor));
    let mut batch = app.store.batch(&wanted.iter().map(|(place, _)| place.address()).collect::<Vec<_>>()).await?;
    let (mut tasks, mut bytes) = (Vec::new(), 0);
    for (place, cursor) in &wanted {
        if bytes > MAX_SESSION_BYTES / 2 {
            next = Some(cursor);
            break;
        }
        let stored = match batch.take(place).await {
            Ok(Some(stored)) => stored,
            Err(outage) if outage.why_unreadable().is_none() => return Err(outage.into()),
            // Skip a task that is gone or unreadable: A2A's list has no field for a warning. `GetTask` says why.
            _ => continue,
        };
        let snapshot = Snapshot::from(stored.value);
        // Check the state again, because the index may lag behind the table.
        if filter.state.as_ref().is_none_or(|state| *state == snapshot.status.state()) {
            let task = match tasks::render(app, &snapshot, view).await {
                Err(error) if error.why_unreadable().is_some() => continue,
                rendered => rendered?,
            };
            bytes += json::write(&task).len();
            tasks.push(task);
        }
    }
    Ok(TaskPage { tasks, next: next.map(|cursor| format!("{total}.{cursor}")), total })
}

fn read_token(token: &str) -> Result<(u16, &str), Invalid> {
    let read = || {
        let (total, cursor) = token.split_once('.')?;
        let (time, id) = cursor.split_once('.')?;
        let is_cursor = time.len() == 15 && time.parse::<u64>().is_ok() && id.len() == 36;
        total.parse().ok().zip(is_cursor.then_some(cursor))
    };
    read().ok_or_else(|| Invalid::new("pageToken", "is not a page's token", "send a `nextPageToken` as it came"))
}
