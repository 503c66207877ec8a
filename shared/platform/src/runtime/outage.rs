//! The single error type for a failure of anything that Postern depends on.

use postern_domain::base::versions::Unreadable;

/// Something that Postern depends on has failed. The text is for the log, never for a caller.
#[derive(Debug, thiserror::Error)]
#[error("{doing}: {cause}")]
pub struct Outage {
    doing: &'static str,
    cause: String,
    is_unreadable: bool,
}

impl Outage {
    pub fn new(doing: &'static str, cause: impl std::fmt::Display) -> Self {
        Self { doing, cause: cause.to_string(), is_unreadable: false }
    }

    /// Reports a stored item that this version cannot read. `kind` names the item's type, such as `contact`.
    pub fn unreadable(kind: &str, why: &Unreadable) -> Self {
        Self { is_unreadable: true, ..Self::new("reading a stored item", format!("{kind} {why}")) }
    }

    /// If the cause is an unreadable item, returns why, as in "contact uses `quota`, which…".
    /// This text is safe to show to anyone, and a retry cannot help.
    pub fn why_unreadable(&self) -> Option<&str> {
        self.is_unreadable.then_some(&self.cause)
    }

    /// Wraps `error` with its whole chain of sources. It avoids `Debug`, where the SDK would add request bodies.
    pub fn caused_by(doing: &'static str, error: &(dyn std::error::Error + 'static)) -> Self {
        let chain: Vec<_> =
            std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
        Self::new(doing, chain.join(": "))
    }
}
