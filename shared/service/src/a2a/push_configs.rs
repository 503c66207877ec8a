//! Sets, shows and deletes a task's push configs. Their secrets are sealed before they are stored.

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
    let push_config = PushConfig::without_secrets(config, version, &app.settings.egress)?;
    let credentials = config.authentication.as_ref().and_then(|authentication| authentication.credentials.as_deref());
    let seal = |secret| app.sealer.seal_for(&caller.contact.id, secret);
    let (sealed_token, sealed_credentials) = futures::try_join!(seal(config.token.as_deref()), seal(credentials))?;
    Ok(PushConfig { sealed_credentials, sealed_token, key: caller.key.clone(), ..push_config })
}

pub async fn set(app: &App, caller: &Caller, id: &SessionId, push_config: &PushConfig) -> Result<Session, Error> {
    let set = |session: &mut Session| {
        if session.is_full() {
            return Err(Error::conflict("this task holds as much as it can; poll it"));
        }
        session.set_push_config(push_config.clone())?;
        Ok(Cause::PushConfig(push_config.id.clone()))
    };
    Ok(tasks::change_own(app, caller, id, set).await?.session)
}

pub async fn delete(app: &App, caller: &Caller, id: &SessionId, push_config: &str) -> Result<(), Error> {
    let delete = |session: &mut Session| {
        session.push_configs.retain(|other| other.id != push_config);
        Ok(Cause::PushConfig(push_config.to_owned()))
    };
    tasks::change_own(app, caller, id, delete).await.map(drop)
}

/// Returns a push config as A2A shows it. The token is included, since it identifies the config to the webhook's
/// receiver, but the credentials are never returned.
pub async fn show(app: &App, session: &Session, push_config: &PushConfig) -> Result<TaskPushNotificationConfig, Error> {
    let token = app.sealer.open_for(&session.contact, push_config.sealed_token.as_deref()).await?;
    Ok(TaskPushNotificationConfig {
        url: push_config.url.clone(),
        id: Some(push_config.id.clone()),
        task_id: session.id.to_string(),
        token: token.map(|token| token.reveal().to_owned()),
        authentication: push_config.scheme.clone().map(|scheme| AuthenticationInfo { scheme, credentials: None }),
        tenant: None,
    })
}
