//! Calls to the servers that the owner's config names: APIs, other agents, webhooks and the model.

pub mod a2a_client;
pub(crate) mod identity;

use postern_domain::access::Credential;
use postern_domain::base::advice::{Prompt, Unsure};
use postern_domain::base::dates::days_after;
use postern_domain::base::ids::{AgentId, SecretName};
use postern_domain::jobs::NewJob;
use postern_domain::jobs::alerts::ReportCredential;
use postern_domain::tools::{Auth, UpstreamCredential};
use postern_platform::Outage;
use postern_platform::store::layout;

use postern_platform::store::records::LastCall;

use crate::{Agent, App, Error};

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

/// Tells the owner that the upstream at `url` refuses its credential. They are told once for each value of the secret,
/// and again if it still fails a day later.
pub(crate) async fn report_credential(app: &App, agent: &Agent, url: &str, credential: Option<&UpstreamCredential>) {
    let Some(notify) = agent.notify() else { return };
    let report = async {
        let (id, now) = (&agent.record.id, app.clock.now());
        let place = layout::credential_report(id, url);
        let (read, last) = app.store.get_to_replace(&place).await?;
        let set_at = match credential.and_then(|credential| credential.form().secret()) {
            Some(name) => app.store.get(&layout::secret(name)).await?.map(|secret| secret.value.updated_at),
            None => None,
        };
        let is_told = last.is_some_and(|last| Some(last.at) >= set_at && now < days_after(last.at, 1));
        if !is_told && app.store.claim(&place, &LastCall { at: now, fault: None }, read.as_ref()).await? {
            // The rest of a URL may be secret, and a notice leaves the AWS account.
            let upstream = url.trim().split('/').take(3).collect::<Vec<_>>().join("/");
            for channel in notify.channels() {
                let work = ReportCredential { agent: id.clone(), upstream: upstream.clone(), channel };
                app.store.enqueue(&NewJob::new(&work, Some(id.clone()), 0, now)).await?;
            }
        }
        Ok::<_, Error>(())
    };
    Box::pin(report).await.unwrap_or_else(|error| error.log());
}

/// A secret that the config names, and that the owner has yet to set.
pub(crate) struct Unset(pub SecretName);

/// Opens the secret of an upstream's credential, if it has one.
pub(crate) async fn open(
    app: &App,
    credential: Option<&UpstreamCredential>,
) -> Result<Result<Option<Auth>, Unset>, Outage> {
    let Some(credential) = credential else { return Ok(Ok(None)) };
    let Some(name) = credential.form().secret() else {
        return Ok(Ok(Some(Auth { credential: credential.clone(), secret: Credential::presented("") })));
    };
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
