//! Lists and reopens a person's auctions and delegations. What they asked for is read from each one's first entry.

use postern_api::people::{AuctionAnswer, DelegationAnswer, ListedAuction, ListedDelegation};
use postern_domain::access::User;
use postern_domain::base::chains;
use postern_domain::base::ids::SessionId;
use postern_domain::base::page::Page;
use postern_domain::base::text::{as_words, excerpt};
use postern_domain::peer_tasks::PeerTask;
use serde_json::Value;

use super::is_kept;
use crate::{App, Error};

pub async fn auctions(app: &App, user: &User, after: Option<&str>) -> Result<Page<ListedAuction>, Error> {
    let Page { items, next, warnings } = app.store.auctions_of(user.id, after).await?;
    let kept = items.iter().filter(|task| is_kept(app, task)).filter_map(AuctionAnswer::of);
    Ok(Page { items: kept.map(|answer| answer.auction.into()).collect(), next, warnings })
}

pub async fn delegations(app: &App, user: &User, after: Option<&str>) -> Result<Page<ListedDelegation>, Error> {
    let Page { items, next, warnings } = app.store.delegations_of(user.id, after).await?;
    let row = |DelegationAnswer { task_id, peer, status, updated_at, .. }| ListedDelegation {
        task_id,
        peer,
        status,
        prompt: String::new(),
        updated_at,
    };
    let kept = items.into_iter().filter(|task| is_kept(app, task)).filter_map(DelegationAnswer::of);
    let mut items: Vec<_> = kept.map(row).collect();
    let chains: Vec<_> = items.iter().map(|row| chains::session(&row.task_id)).collect();
    let firsts: Vec<_> = chains.iter().map(|chain| (chain, 1)).collect();
    for (at, prompt) in app.store.summarize_entries(&firsts, |at, it| (at, excerpt(&prompt(&it.payload), 200))).await? {
        items[at].prompt = prompt;
    }
    Ok(Page { items, next, warnings })
}

/// Returns `None` if `task` is a delegation.
pub async fn auction(app: &App, task: &PeerTask) -> Result<Option<AuctionAnswer>, Error> {
    let Some(mut answer) = AuctionAnswer::of(task) else { return Ok(None) };
    answer.auction.input_data = opening(app, &task.id).await?.get_mut("inputData").map(Value::take).unwrap_or_default();
    Ok(Some(answer))
}

/// Returns `None` if `task` is an auction.
pub async fn delegation(app: &App, task: PeerTask) -> Result<Option<DelegationAnswer>, Error> {
    let Some(answer) = DelegationAnswer::of(task) else { return Ok(None) };
    Ok(Some(DelegationAnswer { prompt: Some(prompt(&opening(app, &answer.task_id).await?)), ..answer }))
}

async fn opening(app: &App, id: &SessionId) -> Result<Value, Error> {
    Ok(app.store.entry(&chains::session(id), 1).await?.map(|entry| entry.payload).unwrap_or_default())
}

fn prompt(opening: &Value) -> String {
    as_words(&opening["parts"][0]["text"])
}
