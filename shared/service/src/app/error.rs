//! Why a request was not served, named by what the caller should do next.

use postern_domain::base::invalid::Invalid;
use postern_domain::base::json::MAX_BODY_BYTES;
use postern_domain::request::Refusal;
use postern_platform::Outage;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("no such agent, or it is not enabled")]
    NoAgent,
    #[error("no such session")]
    NoSession,
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    #[error("the body has more than {MAX_BODY_BYTES} bytes; send less")]
    TooLarge,
    #[error("too many requests; try again in {retry_after} s")]
    RateLimited { retry_after: u64 },
    /// The contact has as much open or waiting as it may.
    #[error("{0}")]
    LimitReached(String),
    #[error("{0}")]
    UpstreamFailed(String),
    #[error(
        "this needs a model; set POSTERN_MODEL to `bedrock:MODEL_ID`, or to `openai:NAME` with POSTERN_MODEL_URL (the template's `Model` and `ModelUrl`)"
    )]
    NoModel,
    #[error("{}", unavailable(.0))]
    Unavailable(#[from] Outage),
}

fn unavailable(outage: &Outage) -> String {
    match outage.why_unreadable() {
        Some(why) => format!("this {why}; its owner must run `postern doctor`, which says how to mend that"),
        None => "Postern cannot answer just now; send the same request again".to_owned(),
    }
}

impl Error {
    /// Returns the machine-readable code by which a client tells errors apart.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Invalid(_) => "VALIDATION_ERROR",
            Self::Unauthenticated(_) => "UNAUTHENTICATED",
            Self::Forbidden(_) => "FORBIDDEN",
            Self::NoAgent | Self::NoSession | Self::NotFound(_) => "NOT_FOUND",
            Self::Conflict(_) => "CONFLICT",
            Self::TooLarge => "TOO_LARGE",
            Self::RateLimited { .. } => "RATE_LIMITED",
            Self::LimitReached(_) => "LIMIT_REACHED",
            Self::UpstreamFailed(_) => "UPSTREAM_FAILED",
            Self::NoModel => "MODEL_NOT_CONFIGURED",
            Self::Unavailable(_) => "UNAVAILABLE",
        }
    }

    pub fn log(&self) {
        if let Self::Unavailable(outage) = self {
            tracing::error!(%outage, "unavailable");
        } else {
            // Log only the code, because the message may quote what the caller sent.
            tracing::info!(code = self.code(), "refused");
        }
    }

    /// Returns the reason, if this error is about a stored item that this version cannot read.
    pub(crate) fn why_unreadable(&self) -> Option<&str> {
        if let Self::Unavailable(outage) = self { outage.why_unreadable() } else { None }
    }

    pub(crate) fn reused(key: &str) -> Self {
        Self::Conflict(format!("this `{key}` was used with another body; give each request its own"))
    }

    pub(crate) fn conflict(why: impl Into<String>) -> Self {
        Self::Conflict(why.into())
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Conflict(why) => Self::conflict(why),
            Refusal::Invalid(invalid) => invalid.into(),
        }
    }
}
