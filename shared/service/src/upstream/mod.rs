//! Calls to the servers that the owner's config names: APIs, other agents, webhooks and the model.

pub mod a2a_client;
pub mod tool_calls;

use postern_domain::access::Credential;
use postern_domain::base::advice::{Prompt, Unsure};
use postern_domain::base::ids::SecretName;
use postern_platform::Outage;
use postern_platform::store::layout;

use crate::App;

pub(crate) async fn consult(app: &App, prompt: &Prompt) -> Result<String, Unsure> {
    let model = app.settings.model.as_ref().ok_or(Unsure("no model is configured"))?;
    let key = match model.secret() {
        Some(name) => {
            Some(secret(app, name).await.ok().flatten().ok_or(Unsure("the model's API key could not be read"))?)
        }
        None => None,
    };
    Box::pin(model.ask(prompt, &app.outbound, key.as_ref())).await
}

pub(crate) async fn secret(app: &App, name: &SecretName) -> Result<Option<Credential>, Outage> {
    let opened = async {
        match app.store.get(&layout::secret(name)).await? {
            Some(stored) => app.sealer.open(&stored.value).await.map(Some),
            None => Ok(None),
        }
    };
    // Most callers tell only that their upstream could not be called.
    opened.await.inspect_err(|outage| tracing::error!(%name, %outage, "a secret could not be read"))
}
