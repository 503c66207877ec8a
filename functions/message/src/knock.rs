//! The knock route: a stranger asks to be let in, and gets a key that can do nothing until the owner approves.

use a2a::Part;
use axum::Json;
use postern_api::callers::{Knock, KnockAnswer};
use postern_domain::access::Origin;
use postern_domain::base::ids::AgentId;
use postern_domain::base::invalid::filled;
use postern_http::Reply;
use postern_http::extract::{PathId, Shared, Unread};
use postern_service::Error;
use postern_service::a2a::knocks::{self, MAX_KNOCK_CHARS};
use postern_service::session::incoming::user_message;

pub async fn knock(app: Shared, PathId(agent): PathId<AgentId>, body: Unread<Knock>) -> Reply<KnockAnswer> {
    let permit = knocks::admit_stranger(&app, &agent.ok_or(Error::NoAgent)?).await?;
    let Knock { name, message } = body.read().await?;
    filled(MAX_KNOCK_CHARS, "message", &message)?;
    let knocked =
        knocks::knock(&app, &permit, &name, Origin::Knocked, user_message(None, None, vec![Part::text(message)]))
            .await?;
    let session = knocked.snapshot.session;
    Ok(Json(KnockAnswer { success: true, key: knocked.key, contact: session.contact, task_id: session.id }))
}
