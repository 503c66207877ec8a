//! An agent's private calendar feed. Its URL is its secret.

use jiff::ToSpan;
use jiff::civil::Date;
use postern_domain::access::Credential;
use postern_domain::agent::feed::{Feed, calendar};
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::base::dates::today;
use postern_domain::base::ids::AgentId;
use postern_platform::random;
use postern_platform::store::{Commit, layout};
use serde_json::json;

use crate::gates::Owner;
use crate::retry::{Attempt, until_committed};
use crate::{Error, Service};

impl Service {
    /// Ends the earlier URL. With `is_on`, returns a new one.
    pub async fn set_feed(&self, owner: &Owner, agent: &AgentId, is_on: bool) -> Result<Option<String>, Error> {
        self.applied_agent(agent).await?;
        let token = is_on.then(|| Credential::for_url(random()));
        until_committed(|| async {
            let (read, feed) = self.store.get_to_replace(&layout::feed(agent)).await?;
            let mut feed = Feed { hash: token.as_ref().map(Credential::hash), ..feed.unwrap_or_default() };
            let entry = self.append(
                &mut feed.head,
                chains::feed(agent),
                Some(agent),
                owner,
                Event::FeedChanged,
                json!({"on": is_on}),
            );
            let mut commit = Commit::new(&entry);
            commit.put(layout::feed(agent), &feed, read);
            Ok(Attempt::of(self.store.commit(commit).await?, ()))
        })
        .await?;
        Ok(token.map(|token| format!("{}/calendar/{agent}.{}.ics", self.settings.public_url.console(), token.reveal())))
    }

    /// From a year ago on.
    pub async fn feed(&self, file: &str) -> Result<String, Error> {
        let unknown = || Error::NotFound("no such feed; the console's calendar makes a new one".to_owned());
        let [agent, token, "ics"] = file.split('.').collect::<Vec<_>>()[..] else { return Err(unknown()) };
        let agent: AgentId = agent.parse().map_err(|_| unknown())?;
        let feed = self.store.get(&layout::feed(&agent)).await?;
        feed.filter(|feed| feed.value.hash == Some(Credential::presented(token).hash())).ok_or_else(unknown)?;
        let now = self.clock.now();
        let holds = self.store.all(&layout::holds(&agent, &(today(now).saturating_sub(1.year())..=Date::MAX))).await?;
        Ok(calendar(&self.applied_agent(&agent).await?.value, &holds, &self.settings.public_url, now))
    }
}
