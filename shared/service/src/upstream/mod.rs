//! Calls to the servers that the owner's config names: APIs, other agents, webhooks and the model.

pub mod a2a_client;
pub mod tool_calls;

use postern_domain::access::Credential;
use postern_domain::base::advice::{Prompt, Unsure};
use postern_domain::base::ids::{AgentId, SecretName};
use postern_domain::tools::{Auth, UpstreamCredential};
use postern_platform::Outage;
use postern_platform::store::layout;

use postern_platform::store::records::LastCall;

use crate::{App, Error};

pub(crate) async fn consult(app: &App, prompt: &Prompt) -> Result<String, Unsure> {
    let model = app.settings.model.as_ref().ok_or(Unsure("no model is configured"))?;
    let credential = model.secret().map(UpstreamCredential::bearer);
    let Ok(Ok(auth)) = open(app, credential.as_ref()).await else {
        return Err(Unsure("the model's API key could not be read"));
    };
    Box::pin(model.ask(prompt, &app.outbound, auth.as_ref())).await
}

/// Notes for `postern doctor` how a call to the upstream at `url` went. Only failures and recoveries are worth a write.
pub(crate) async fn note_call(app: &App, agent: &AgentId, url: &str, fault: Option<&str>) {
    let call = LastCall { at: app.clock.now(), fault: fault.map(str::to_owned) };
    app.store.cache(&layout::last_call(agent, url), &call).await.unwrap_or_else(|outage| Error::from(outage).log());
}

/// A secret that the config names, and that the owner has yet to set.
pub(crate) struct Unset(pub SecretName);

/// Opens the secret of an upstream's credential, if it has one.
pub(crate) async fn open(
    app: &App,
    credential: Option<&UpstreamCredential>,
) -> Result<Result<Option<Auth>, Unset>, Outage> {
    let Some(credential) = credential else { return Ok(Ok(None)) };
    let name = credential.form().secret();
    let Some(secret) = secret(app, name).await? else {
        tracing::warn!(%name, "this secret is not set; use `postern secret set`");
        return Ok(Err(Unset(name.clone())));
    };
    Ok(Ok(Some(Auth { credential: credential.clone(), secret })))
}

pub(crate) async fn secret(app: &App, name: &SecretName) -> Result<Option<Credential>, Outage> {
    let opened = async {
        match app.store.get(&layout::secret(name)).await? {
            Some(stored) => app.sealer.open(&stored.value).await.map(Some),
            None => Ok(None),
        }
    };
    // Log the cause here, because most callers report only that their upstream could not be called.
    opened.await.inspect_err(|outage| tracing::error!(%name, %outage, "a secret could not be read"))
}
