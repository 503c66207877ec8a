//! A stranger asks to be let in, and gets a key that can do nothing until the owner approves.

use std::sync::Arc;

use a2a::Part;
use axum::Json;
use axum::body::Body;
use axum::extract::State;
use postern_domain::access::Origin;
use postern_domain::base::ids::AgentId;
use postern_domain::base::invalid::filled;
use postern_service::a2a::knocks::{self, Knock, MAX_KNOCK_CHARS};
use postern_service::http::{PathId, read_as};
use postern_service::session::incoming::user_message;
use postern_service::{App, Error};
use serde_json::{Value, json};

pub async fn serve(
    State(app): State<Arc<App>>,
    PathId(agent): PathId<AgentId>,
    body: Body,
) -> Result<Json<Value>, Error> {
    let permit = knocks::admit_stranger(&app, &agent.ok_or(Error::NoAgent)?).await?;
    let Knock { name, message } = read_as(body).await?;
    filled(MAX_KNOCK_CHARS, "message", &message)?;
    let knocked =
        knocks::knock(&app, &permit, &name, Origin::Knocked, user_message(None, None, vec![Part::text(message)]))
            .await?;
    let session = knocked.snapshot.session;
    Ok(Json(json!({"success": true, "key": knocked.key, "contact": session.contact, "taskId": session.id})))
}
