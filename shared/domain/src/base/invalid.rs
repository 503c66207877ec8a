//! The error for input that cannot be used, which also says how to correct it.

use postern_ledger::digest::NotADigest;

use crate::base::text::excerpt;

/// A fault in some input: the field, as a dotted path, what is wrong with it, and what to do.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{problem}; {remedy}", if field.is_empty() { String::new() } else { format!("`{field}`: ") })]
pub struct Invalid {
    pub field: String,
    pub problem: String,
    pub remedy: String,
}

impl Invalid {
    pub fn new(field: impl AsRef<str>, problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            // The name is cut short because it may come from the caller, and be as long as the whole body.
            field: excerpt(field.as_ref(), 200),
            problem: problem.into(),
            remedy: remedy.into(),
        }
    }

    /// Puts `parent` in front of the field's path, so that `url` under `webhook` becomes `webhook.url`.
    pub fn under(mut self, parent: &str) -> Self {
        self.field = match (parent, self.field.as_str()) {
            (path, "") | ("", path) => path.to_owned(),
            (parent, field) => format!("{parent}.{field}"),
        };
        self
    }
}

/// Refuses text of more than `limit` characters.
pub fn at_most(limit: usize, field: &str, text: &str) -> Result<(), Invalid> {
    match text.chars().count() {
        length if length > limit => {
            Err(Invalid::new(field, format!("has {length} characters"), format!("shorten it to {limit}")))
        }
        _ => Ok(()),
    }
}

/// Refuses text that is blank or has more than `limit` characters.
pub fn filled(limit: usize, field: &str, text: &str) -> Result<(), Invalid> {
    if text.trim().is_empty() {
        return Err(Invalid::new(field, "is empty", format!("give 1 to {limit} characters")));
    }
    at_most(limit, field, text)
}

impl From<NotADigest> for Invalid {
    fn from(_: NotADigest) -> Self {
        Self::new("", "this is not a SHA-256 digest", "give 64 hex digits")
    }
}
