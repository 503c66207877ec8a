//! The query parameters of the owner API's list routes.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct ListQuery {
    /// Where to continue the list: the `next` value of the previous page.
    after: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct InboxQuery {
    #[serde(flatten)]
    pub list: ListQuery,
    /// Whether to include deferred items.
    #[serde(default)]
    pub all: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct SessionsQuery {
    #[serde(flatten)]
    pub list: ListQuery,
    /// Lists only the sessions that run this flow.
    pub flow: Option<String>,
}

impl ListQuery {
    pub fn cursor(&self) -> Option<&str> {
        self.after.as_deref().filter(|cursor| !cursor.is_empty())
    }
}
