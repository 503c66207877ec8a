//! Finds the stored items that this version cannot read. Sessions are too many to check, so an unreadable one shows up
//! only when sessions are listed.

use jiff::civil::Date;
use postern_api::operations::UnreadableItems;
use postern_domain::base::dates::today;
use postern_domain::base::ids::AgentId;
use postern_domain::base::page::Page;
use postern_platform::store::Record;
use postern_platform::store::layout::{self, KeyRange};

use super::each_page;
use crate::{App, Error, agent};

const PROBLEMS_SHOWN: usize = 5;

pub(super) async fn find(app: &App) -> Result<Vec<UnreadableItems>, Error> {
    let Page { items: agents, mut warnings, .. } = app.store.list(&layout::agents()).await?;
    note(app, &layout::admin_keys(), &mut warnings).await?;
    note(app, &layout::secrets(), &mut warnings).await?;
    let mut found = vec![
        report(None, false, warnings),
        report(None, true, problem(app.store.get(&layout::peers()).await.map_err(Error::from))?),
    ];

    for record in agents.into_iter().filter(|record| !record.is_removed()) {
        let (id, mut warnings) = (record.id.clone(), Vec::new());
        let load = async { agent::catalog(app, &agent::with_config(app, record).await?).await };
        found.push(report(Some(&id), true, problem(load.await)?));
        note(app, &layout::contacts(&id), &mut warnings).await?;
        note(app, &layout::keys(&id), &mut warnings).await?;
        note(app, &layout::inbox(&id), &mut warnings).await?;
        note(app, &layout::holds(&id, &(today(app.clock.now())..=Date::MAX)), &mut warnings).await?;
        note(app, &layout::dead_letters(&id), &mut warnings).await?;
        found.push(report(Some(&id), false, warnings));
    }
    found.retain(|items| items.count > 0);
    Ok(found)
}

async fn note<T: Record>(app: &App, range: &KeyRange<T>, warnings: &mut Vec<String>) -> Result<(), Error> {
    each_page(app, range, |page| warnings.extend(page.warnings)).await
}

fn problem<T>(read: Result<T, Error>) -> Result<Vec<String>, Error> {
    let Err(error) = read else { return Ok(Vec::new()) };
    error.why_unreadable().map(|why| vec![format!("this {why}")]).ok_or(error)
}

fn report(agent: Option<&AgentId>, is_config: bool, mut problems: Vec<String>) -> UnreadableItems {
    let count = problems.len();
    problems.truncate(PROBLEMS_SHOWN);
    UnreadableItems { agent: agent.cloned(), is_config, count, problems }
}
