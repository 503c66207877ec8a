//! Delivers one step of a task to one of its caller's webhooks.

use std::time::Duration;

use postern_domain::a2a::{Version, v03};
use postern_domain::access::Tier;
use postern_domain::base::ids::SessionId;
use postern_domain::jobs::Work;
use postern_domain::session::task;
use postern_domain::tools::HttpCall;
use postern_platform::outbound::{Source, Unanswered, post};
use postern_platform::store::layout;
use serde_json::json;

use super::{Lease, Stop};
use crate::Service;
use crate::sessions::Snapshot;
use crate::tasks::View;

const TIMEOUT: Duration = Duration::from_secs(10);

impl Service {
    pub(super) async fn push(
        &self,
        lease: &mut Lease,
        id: &SessionId,
        hook: &str,
        seq: u64,
        delivered: usize,
    ) -> Result<(), Stop> {
        let Some(session) = self.store.get(&layout::session(id)).await?.map(|stored| stored.value) else {
            return Ok(());
        };
        let Some(hook) = session.hook(hook).cloned() else { return Ok(()) };
        if self.contact(&session.contact).await?.value.tier == Tier::Blocked {
            return Ok(());
        }
        let open = |sealed| self.sealer.open_for(&session.contact, sealed);
        let (token, credentials) =
            futures::try_join!(open(hook.sealed_token.as_deref()), open(hook.sealed_credentials.as_deref()))?;
        let authorization =
            hook.scheme.as_ref().zip(credentials).map(|(scheme, secret)| format!("{scheme} {}", secret.reveal()));
        let headers = [
            ("authorization", authorization),
            ("x-a2a-notification-token", token.map(|token| token.reveal().to_owned())),
        ];

        let recorded = self.step(&session, seq).await?;
        let (media_type, bodies) = match hook.version {
            Version::V1 => {
                ("application/a2a+json", task::events(&session, &recorded).iter().map(|event| json!(event)).collect())
            }
            // 0.3 pushes the whole task, so only when its status changes.
            Version::V03 if recorded.step.reply.is_none() => return Ok(()),
            Version::V03 => {
                let task =
                    self.task(&Snapshot::after(recorded, session), View { history: Some(0), artifacts: true }).await?;
                ("application/json", vec![v03::down_event(json!({"task": task}), false)])
            }
        };
        for (index, body) in bodies.iter().enumerate().skip(delivered) {
            if index > delivered {
                lease.value.work =
                    Work::Push { session: id.clone(), hook: hook.id.clone(), step: seq, delivered: index };
                self.renew(lease).await?;
            }
            let mut call = post(&hook.url, media_type, body.to_string());
            call.headers.extend(headers.iter().filter_map(|(name, value)| Some(((*name).to_owned(), value.clone()?))));
            call.headers.push(("postern-delivery".to_owned(), format!("{id}.{seq}.{index}")));
            self.deliver(call, Source::Outsider).await?;
        }
        Ok(())
    }

    /// The body of the answer is never read.
    pub(super) async fn deliver(&self, call: HttpCall, source: Source) -> Result<(), Stop> {
        match self.outbound.open(call, source, TIMEOUT).await {
            Ok(response) if response.status().is_success() => Ok(()),
            Ok(response) => Err(Stop::Failed(format!("the webhook answered {}", response.status().as_u16()))),
            Err(forbidden @ Unanswered::Forbidden) => Err(Stop::Hopeless(format!("the webhook {forbidden}"))),
            Err(unanswered) => Err(Stop::Failed(format!("the webhook {unanswered}"))),
        }
    }
}
