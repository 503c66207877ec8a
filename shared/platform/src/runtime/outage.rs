//! The one error for anything that Postern depends on.

/// Something that Postern depends on has failed. The text is for the log, never for a caller.
#[derive(Debug, thiserror::Error)]
#[error("{doing}: {cause}")]
pub struct Outage {
    doing: &'static str,
    cause: String,
}

impl Outage {
    pub fn new(doing: &'static str, cause: impl std::fmt::Display) -> Self {
        Self { doing, cause: cause.to_string() }
    }

    /// With the error's whole chain of sources. The SDK's own `Debug` would add request bodies.
    pub fn caused_by(doing: &'static str, error: &(dyn std::error::Error + 'static)) -> Self {
        let chain: Vec<_> =
            std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
        Self::new(doing, chain.join(": "))
    }
}
