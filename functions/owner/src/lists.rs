//! The queries of the owner API's lists.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct ListQuery {
    /// The `next` of the page before.
    after: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct InboxQuery {
    #[serde(flatten)]
    pub list: ListQuery,
    /// Deferred items too.
    #[serde(default)]
    pub all: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct SessionsQuery {
    #[serde(flatten)]
    pub list: ListQuery,
    /// Only the runs of this flow.
    pub flow: Option<String>,
}

impl ListQuery {
    pub fn cursor(&self) -> Option<&str> {
        self.after.as_deref().filter(|cursor| !cursor.is_empty())
    }
}
