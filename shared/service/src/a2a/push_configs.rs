//! A caller's push configs. Their secrets are sealed before they are stored.

use a2a::{AuthenticationInfo, TaskPushNotificationConfig};
use postern_domain::a2a::Version;
use postern_domain::base::ids::SessionId;
use postern_domain::session::{Cause, PushConfig, Session};

use crate::access::gates::Caller;
use crate::session::tasks;
use crate::{App, Error};

pub async fn seal(
    app: &App,
    caller: &Caller,
    config: &TaskPushNotificationConfig,
    version: Version,
) -> Result<PushConfig, Error> {
    let hook = PushConfig::unsealed(config, version, &app.settings.egress)?;
    let credentials = config.authentication.as_ref().and_then(|authentication| authentication.credentials.as_deref());
    let seal = |secret| app.sealer.seal_for(&caller.contact.id, secret);
    let (sealed_token, sealed_credentials) = futures::try_join!(seal(config.token.as_deref()), seal(credentials))?;
    Ok(PushConfig { sealed_credentials, sealed_token, ..hook })
}

pub async fn set(app: &App, caller: &Caller, id: &SessionId, hook: &PushConfig) -> Result<Session, Error> {
    let set = |session: &mut Session| {
        if session.is_full() {
            return Err(Error::conflict("this task holds as much as it can; poll it"));
        }
        session.set_hook(hook.clone())?;
        Ok(Cause::PushConfig(hook.id.clone()))
    };
    Ok(tasks::change_own(app, caller, id, set).await?.session)
}

pub async fn delete(app: &App, caller: &Caller, id: &SessionId, hook: &str) -> Result<(), Error> {
    let delete = |session: &mut Session| {
        session.hooks.retain(|other| other.id != hook);
        Ok(Cause::PushConfig(hook.to_owned()))
    };
    tasks::change_own(app, caller, id, delete).await.map(drop)
}

/// With its token, which names it to its receiver. The credentials never come back.
pub async fn show(app: &App, session: &Session, hook: &PushConfig) -> Result<TaskPushNotificationConfig, Error> {
    let token = app.sealer.open_for(&session.contact, hook.sealed_token.as_deref()).await?;
    Ok(TaskPushNotificationConfig {
        url: hook.url.clone(),
        id: Some(hook.id.clone()),
        task_id: session.id.to_string(),
        token: token.map(|token| token.reveal().to_owned()),
        authentication: hook.scheme.clone().map(|scheme| AuthenticationInfo { scheme, credentials: None }),
        tenant: None,
    })
}
