//! Extractors that refuse in Postern's own error format.

use std::sync::Arc;

use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::http::request::Parts;
use postern_domain::base::ids::{AgentId, ContactId, InboxId, KeyId, LetterId, SessionId};
use postern_domain::base::invalid::Invalid;
use postern_service::access::admins::Admin;
use postern_service::access::owners::{self, Belonging};
use postern_service::http::{PathId, read_as};
use postern_service::{App, Error};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The id in the path.
pub struct Id<T>(pub T);

/// The id in the path, with someone who may act for the agent that it belongs to.
pub struct Theirs<T>(pub Admin, pub T);

pub trait Belongs {
    fn to(&self) -> Belonging;
}

macro_rules! belongs {
    ($($id:ty => $to:expr),* $(,)?) => {
        $(impl Belongs for $id {
            fn to(&self) -> Belonging {
                let to: fn(&Self) -> Belonging = $to;
                to(self)
            }
        })*
    };
}

belongs! {
    AgentId => |id| Belonging::Agent(id.clone()),
    ContactId => |id| Belonging::Agent(id.agent()),
    KeyId => |id| Belonging::Agent(id.contact().agent()),
    LetterId => |id| Belonging::Agent(id.agent()),
    SessionId => |id| Belonging::Session(id.clone()),
    InboxId => |id| Belonging::Session(id.session()),
}

impl<T: Belongs + TryFrom<String, Error = Invalid> + Send> FromRequestParts<Arc<App>> for Theirs<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Error> {
        let principal = owners::admit(&app, &parts.headers).await?;
        let Id(id) = Id::<T>::from_request_parts(parts, app).await?;
        let belonging = id.to();
        Ok(Self(owners::acting_for(&app, principal, belonging).await?, id))
    }
}

/// The JSON body.
pub struct Sent<T>(pub T);

/// A list's query.
#[derive(Deserialize)]
pub struct Listing {
    /// The `next` of the page before.
    after: Option<String>,
    /// For the inbox: deferred items too.
    #[serde(default)]
    pub all: bool,
    /// For sessions: only the runs of this flow.
    pub flow: Option<String>,
}

impl Listing {
    pub fn cursor(&self) -> Option<&str> {
        self.after.as_deref().filter(|cursor| !cursor.is_empty())
    }
}

impl<T: TryFrom<String, Error: Into<Invalid>>, S: Send + Sync> FromRequestParts<S> for Id<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        let Ok(PathId(text)) = PathId::<String>::from_request_parts(parts, state).await;
        Ok(Self(text.unwrap_or_default().try_into().map_err(Into::<Invalid>::into)?))
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Sent<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self, Error> {
        read_as(request.into_body()).await.map(Self)
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Listing {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        let Query(listing) = Query::try_from_uri(&parts.uri).map_err(|_| {
            Invalid::new("", "the query is not valid", "give `after` once, and `all` as `true` or `false`")
        })?;
        Ok(listing)
    }
}
