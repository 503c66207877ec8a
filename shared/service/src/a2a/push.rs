//! Delivers one step of a task to one of its caller's webhooks.

use postern_domain::a2a::{Version, v03};
use postern_domain::access::Tier;
use postern_domain::jobs::Push;
use postern_domain::session::task;
use postern_platform::store::layout;
use postern_platform::upstream::http::{Source, post};
use serde_json::json;

use crate::access;
use crate::jobs::lease::{self, Lease, Stop};
use crate::jobs::{Context, Job, webhooks};
use crate::session::snapshot::Snapshot;
use crate::session::tasks::{self, View};
use crate::session::{self};

impl Job for Push {
    async fn run(&self, Context { app, .. }: Context<'_>, lease: &mut Lease) -> Result<(), Stop> {
        let &Self { session: ref id, ref push_config, step: seq, delivered } = self;
        let Some(session) = app.store.get(&layout::session(id)).await?.map(|stored| stored.value) else {
            return Ok(());
        };
        let Some(push_config) = session.push_config(push_config).cloned() else { return Ok(()) };
        if access::contact(app, &session.contact).await?.value.tier == Tier::Blocked
            || access::is_revoked(app, &session.contact, push_config.key.as_ref().as_slice()).await?
        {
            return Ok(());
        }
        let open = |sealed| app.sealer.open_for(&session.contact, sealed);
        let (token, credentials) = futures::try_join!(
            open(push_config.sealed_token.as_deref()),
            open(push_config.sealed_credentials.as_deref())
        )?;
        let authorization = push_config
            .scheme
            .as_ref()
            .zip(credentials)
            .map(|(scheme, secret)| format!("{scheme} {}", secret.reveal()));
        let headers = [
            ("authorization", authorization),
            ("x-a2a-notification-token", token.map(|token| token.reveal().to_owned())),
        ];

        let recorded = session::step(app, &session, seq).await?;
        let (media_type, bodies) = match push_config.version {
            Version::V1 => {
                ("application/a2a+json", task::events(&session, &recorded).iter().map(|event| json!(event)).collect())
            }
            // A2A 0.3 pushes the whole task, so it is pushed only when the task's status changes.
            Version::V03 if recorded.step.reply.is_none() => return Ok(()),
            Version::V03 => {
                let task =
                    tasks::render(app, &Snapshot::after(recorded, session), View { history: Some(0), artifacts: true })
                        .await?;
                ("application/json", vec![v03::down_event(json!({"task": task}), false)])
            }
        };
        for (index, body) in bodies.iter().enumerate().skip(delivered) {
            if index > delivered {
                lease.job.work.update(&Self { delivered: index, ..self.clone() });
                lease::renew(app, lease).await?;
            }
            let mut call = post(&push_config.url, media_type, body.to_string());
            call.headers.extend(headers.iter().filter_map(|(name, value)| Some(((*name).to_owned(), value.clone()?))));
            call.headers.push(("postern-delivery".to_owned(), format!("{id}.{seq}.{index}")));
            webhooks::deliver(app, call, Source::Outsider).await?;
        }
        Ok(())
    }
}
