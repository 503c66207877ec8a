//! Jobs that were given up, and what an owner can do about them.

use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::base::ids::{AgentId, LetterId};
use postern_domain::jobs::DeadLetter;
use postern_platform::store::{Commit, Page, Stored, layout};
use serde_json::json;

use crate::gates::{Admin, Owner};
use crate::retry::{Attempt, until_committed};
use crate::{Error, Service};

impl Service {
    pub async fn dead_letters(
        &self,
        _: &Admin,
        agent: &AgentId,
        after: Option<&str>,
    ) -> Result<Page<DeadLetter>, Error> {
        self.applied_agent(agent).await?;
        Ok(self.store.page(&layout::dead_letters(agent), after).await?)
    }

    /// Takes the letter away. With `retry`, its job starts again.
    pub async fn clear_dead_letter(&self, owner: &Owner, id: &LetterId, retry: bool) -> Result<DeadLetter, Error> {
        until_committed(move || async move {
            let stored = self.store.get(&layout::dead_letter(id)).await?;
            let Stored { value: mut letter, version } = stored
                .ok_or_else(|| Error::NotFound(format!("no dead letter `{id}`; see `postern dead-letter list`")))?;
            let event = if retry { Event::JobRetried } else { Event::JobDropped };
            let entry = self.append(&mut letter.head, chains::letter(id), Some(&id.agent()), owner, event, json!({}));
            let mut commit = Commit::new(&entry);
            commit.delete_unchanged(layout::dead_letter(id), version);
            if retry {
                let job = letter.job.again(entry.header.at);
                commit.put(layout::job(&job), &job, None);
            }
            Ok(Attempt::of(self.store.commit(commit).await?, letter))
        })
        .await
    }
}
