//! Serves an agent's private calendar feed. The feed's URL holds a secret token, and is all that a reader needs.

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

use crate::access::admins::{self, Owner};
use crate::app::retry::{Attempt, until_committed};
use crate::{App, Error, agent};

/// Revokes the feed's current URL. If `is_on`, it also makes a new URL and returns it.
pub async fn set(app: &App, owner: &Owner, agent: &AgentId, is_on: bool) -> Result<Option<String>, Error> {
    agent::applied(app, agent).await?;
    let token = is_on.then(|| Credential::for_url(random()));
    until_committed(|| async {
        let (read, feed) = app.store.get_to_replace(&layout::feed(agent)).await?;
        let mut feed = Feed { hash: token.as_ref().map(Credential::hash), ..feed.unwrap_or_default() };
        let entry = admins::append(
            app,
            &mut feed.head,
            chains::feed(agent),
            Some(agent),
            owner,
            Event::FeedChanged,
            json!({"on": is_on}),
        );
        let mut commit = Commit::new(&entry);
        commit.put(layout::feed(agent), &feed, read.as_ref());
        Ok(Attempt::of(app.store.commit(commit).await?, ()))
    })
    .await?;
    Ok(token.map(|token| format!("{}/calendar/{agent}.{}.ics", app.settings.public_url.console(), token.reveal())))
}

/// Renders the feed that `file` names (`AGENT.TOKEN.ics`), with the dates from a year ago onward.
pub async fn render(app: &App, file: &str) -> Result<String, Error> {
    let unknown = || Error::NotFound("no such feed; the console's calendar makes a new one".to_owned());
    let [agent, token, "ics"] = file.split('.').collect::<Vec<_>>()[..] else { return Err(unknown()) };
    let agent: AgentId = agent.parse().map_err(|_| unknown())?;
    let feed = app.store.get(&layout::feed(&agent)).await?;
    feed.filter(|feed| feed.value.hash == Some(Credential::presented(token).hash())).ok_or_else(unknown)?;
    let now = app.clock.now();
    let holds = app.store.all(&layout::holds(&agent, &(today(now).saturating_sub(1.year())..=Date::MAX))).await?;
    Ok(calendar(&agent::applied(app, &agent).await?.value, &holds, &app.settings.public_url, now))
}
