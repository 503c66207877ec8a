//! Reads what every A2A call has, on either binding: its caller, its protocol version and its extensions.

use std::sync::Arc;

use a2a::error_code::VERSION_NOT_SUPPORTED;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue};
use axum::response::Response;
use postern_domain::a2a::extensions::{A2UI_EXTENSION, SCHEMAS_EXTENSION};
use postern_domain::a2a::{Version, protojson};
use postern_domain::access::Scope;
use postern_domain::base::ids::AgentId;
use postern_domain::base::text::excerpt;
use postern_http::request::{credential, query};
use postern_platform::runtime::deadline::Deadline;
use postern_service::a2a::messages::plan_prefetch;
use postern_service::access::gates::{self, Caller};
use postern_service::controls::{self, Controls};
use postern_service::session::snapshot::Snapshot;
use postern_service::session::tasks::{self, View};
use postern_service::{App, Error};
use serde_json::Value;

use crate::failure::Failure;

/// The header that lists extensions, as A2A 1.0 names it and as 0.3 does.
const EXTENSION_HEADERS: [&str; 2] = ["a2a-extensions", "x-a2a-extensions"];

pub struct Call {
    pub app: Arc<App>,
    pub caller: Caller,
    pub agent: AgentId,
    pub deadline: Deadline,
    pub extensions: Vec<String>,
    /// The version that the client asked for with `A2A-Version`, in a header or in the query.
    asked: Option<Version>,
}

impl Call {
    /// Admits the caller, and reads the version and the extensions. If the call sends a 1.0 message, `sent` is its
    /// parameters, so that what the message needs can be prefetched while the key is checked.
    pub async fn admit(
        app: Arc<App>,
        agent: Option<AgentId>,
        head: &Parts,
        sent: Option<&Value>,
    ) -> Result<Self, Failure> {
        let agent = agent.ok_or(Error::NoAgent)?;
        let prefetch = || plan_prefetch(protojson::send_message(sent?.clone()).ok()?.message);
        let caller = Box::pin(gates::admit_with_prefetch(
            &app,
            Some(&agent),
            credential(&head.headers).as_ref(),
            &[Scope::A2a],
            prefetch,
        ))
        .await?;
        let in_query =
            || query(&head.uri).find(|(name, _)| name.eq_ignore_ascii_case("a2a-version")).map(|(_, value)| value);
        let header =
            head.headers.get("a2a-version").map(|version| String::from_utf8_lossy(version.as_bytes()).into_owned());
        let asked = header.or_else(in_query).filter(|version| !version.trim().is_empty()).map(|version| {
            let problem = format!("A2A {} is not served", excerpt(&version, 20));
            Version::read(&version).ok_or_else(|| Failure::new(VERSION_NOT_SUPPORTED, "", problem, "use 1.0 or 0.3"))
        });
        let extensions = EXTENSION_HEADERS.iter().flat_map(|name| listed(&head.headers, name)).map(str::to_owned);
        Ok(Self {
            app,
            caller,
            agent,
            deadline: head.extensions.get().copied().unwrap_or_default(),
            extensions: extensions.collect(),
            asked: asked.transpose()?,
        })
    }

    pub async fn controls(&self) -> Result<Option<Controls>, Error> {
        if !self.extensions.iter().any(|uri| uri == A2UI_EXTENSION) {
            return Ok(None);
        }
        controls::load(&self.app, &self.caller).await.map(Some)
    }

    pub async fn task(&self, snapshot: &Snapshot, view: View) -> Result<a2a::Task, Error> {
        let mut task = tasks::render(&self.app, snapshot, view).await?;
        if let Some(controls) = self.controls().await? {
            controls.add_to(&mut task.status, &snapshot.session, &snapshot.status);
        }
        Ok(task)
    }

    /// Refuses the call if `A2A-Version` was sent and differs from `spoken`, the version of its method or path.
    pub fn check_version(&self, spoken: Version) -> Result<(), Failure> {
        match self.asked.filter(|asked| *asked != spoken) {
            None => Ok(()),
            Some(asked) => {
                let problem =
                    format!("this call is A2A {}, but `A2A-Version` says {}", spoken.as_str(), asked.as_str());
                Err(Failure::new(VERSION_NOT_SUPPORTED, "", problem, "make them agree"))
            }
        }
    }
}

fn listed<'a>(headers: &'a HeaderMap, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let lines = headers.get_all(name).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim).filter(|uri| !uri.is_empty())
}

/// Lists in the response's headers the requested extensions that Postern supports. Others are only passed to a backend.
pub fn with_extensions(request: &HeaderMap, mut response: Response) -> Response {
    for name in EXTENSION_HEADERS {
        let ours: Vec<_> =
            listed(request, name).filter(|uri| [SCHEMAS_EXTENSION, A2UI_EXTENSION].contains(uri)).collect();
        if let Some(value) = HeaderValue::try_from(ours.join(", ")).ok().filter(|_| !ours.is_empty()) {
            response.headers_mut().insert(name, value);
        }
    }
    response
}
