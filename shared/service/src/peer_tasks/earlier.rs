//! Lists and reopens a person's auctions and delegations. What they asked for is read from each one's first entry.

use postern_api::people::{AuctionAnswer, DelegationAnswer, ListedAuction, ListedDelegation};
use postern_domain::access::User;
use postern_domain::base::chains;
use postern_domain::base::ids::SessionId;
use postern_domain::base::page::Page;
use postern_domain::base::text::{as_words, excerpt};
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

/// The caller must have checked that the auction is the person's.
pub async fn input_of(app: &App, auction: &SessionId) -> Result<Value, Error> {
    Ok(opening(app, auction).await?.get_mut("inputData").map(Value::take).unwrap_or_default())
}

/// The caller must have checked that the delegation is the person's.
pub async fn prompt_of(app: &App, delegation: &SessionId) -> Result<String, Error> {
    Ok(prompt(&opening(app, delegation).await?))
}

async fn opening(app: &App, id: &SessionId) -> Result<Value, Error> {
    Ok(app.store.entry(&chains::session(id), 1).await?.map(|entry| entry.payload).unwrap_or_default())
}

fn prompt(opening: &Value) -> String {
    as_words(&opening["parts"][0]["text"])
}
