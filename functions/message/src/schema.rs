//! Serves one skill's schema, since a large API's card cannot carry them all.

use axum::Json;
use postern_api::Shaped;
use postern_domain::base::ids::AgentId;
use postern_domain::object_schemas;
use postern_http::Reply;
use postern_http::extract::{ContactKey, PathId, Query, Reads, Shared};
use postern_http::openapi::KeyOptional;
use postern_service::Error;
use postern_service::a2a::discovery;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize, JsonSchema)]
pub struct SkillQuery {
    /// A skill's id, from the card.
    skill: String,
}

object_schemas! {
    /// The JSON Schema 2020-12 of a skill's arguments.
    SkillSchema { "type": String; "properties": Map<String, Value>, "required": Vec<String>, "$defs": Map<String, Value> }
}

pub async fn get_schema(
    app: Shared,
    PathId(agent): PathId<AgentId>,
    ContactKey(key): ContactKey,
    _: Reads<KeyOptional>,
    Query(SkillQuery { skill }): Query<SkillQuery>,
) -> Reply<Shaped<SkillSchema>> {
    Ok(Json(Shaped::from(discovery::schema(&app, &agent.ok_or(Error::NoAgent)?, key.as_ref(), &skill).await?)))
}
