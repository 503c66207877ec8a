//! Other agents that the config names. Their cards are kept for a few minutes.

use std::time::Duration;

use postern_domain::ids::SecretName;
use postern_platform::Outage;
use postern_platform::remote::{Client, Remote, RemoteError, bearer};

use crate::Service;

const CARD_SECONDS: u64 = 300;

/// Why an agent cannot be called. Each reads on from its name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unready {
    #[error("is no longer in the config")]
    Gone,
    #[error("is not set up yet")]
    NoSecret,
    #[error(transparent)]
    Remote(#[from] RemoteError),
    #[error("could not be looked up")]
    Outage(#[from] Outage),
}

impl Service {
    pub(crate) async fn remote(
        &self,
        url: &str,
        secret: Option<&SecretName>,
        timeout: Duration,
    ) -> Result<Client<'_>, Unready> {
        let token = match secret {
            Some(name) => Some(self.secret(name).await?.ok_or_else(|| {
                tracing::warn!(%name, "this secret is not set; use `postern secret set`");
                Unready::NoSecret
            })?),
            None => None,
        };
        let headers = bearer(token.as_ref());
        let period = self.clock.now().as_second().unsigned_abs() / CARD_SECONDS;
        let discover = Remote::discover(&self.outbound, url, &headers);
        let remote = self.remotes.get_or_load(url.to_owned(), period, discover).await?;
        Ok(Client { outbound: &self.outbound, remote, headers, timeout })
    }
}
