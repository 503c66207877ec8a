//! The query that every list takes.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct ListQuery {
    /// Where to continue the list: the `next` value of the previous page.
    after: Option<String>,
}

impl ListQuery {
    pub fn cursor(&self) -> Option<&str> {
        self.after.as_deref().filter(|cursor| !cursor.is_empty())
    }
}
