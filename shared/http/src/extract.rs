//! The axum extractors that handlers take as arguments. Each also describes itself for `/openapi.json`.

use std::convert::Infallible;
use std::marker::PhantomData;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{FromRequest, FromRequestParts, Path, Request, State};
use axum::http::request::Parts;
use postern_domain::access::Credential;
use postern_domain::base::invalid::{Invalid, filled};
use postern_domain::base::json;
use postern_platform::runtime::deadline::Deadline;
use postern_service::access::admins::{Admin, Owner};
use postern_service::access::owners::{self, Belonging, Principal};
use postern_service::access::sign_in::Presented;
use postern_service::{App, Error};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::ApiError;
use crate::openapi::{Describe, Operation, Scheme};
use crate::request::{credential, presented, read_json};
use crate::warnings;

pub type Shared = State<Arc<App>>;

/// Implements `FromRequestParts` for an extractor that cannot fail. `$make` builds it from the request's head.
macro_rules! from_head {
    ($name:ident$(<$param:ident>)?, $make:expr) => {
        impl<$($param: Send,)? S: Send + Sync> FromRequestParts<S> for $name$(<$param>)? {
            type Rejection = Infallible;

            async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, Infallible> {
                let make: fn(&Parts) -> Self = $make;
                Ok(make(head))
            }
        }
    };
}

/// Implements `Describe` for an extractor, listing the kinds of credential that its routes accept.
macro_rules! secured {
    ($name:ident$(<$param:ident>)?, $($scheme:ident),+) => {
        impl$(<$param>)? Describe for $name$(<$param>)? {
            fn describe(operation: &mut Operation<'_>) {
                operation.security(&[$(Scheme::$scheme),+]);
            }
        }
    };
}

/// The contact key that was sent, if any. It is not verified yet: the handler must pass it to `gates::admit`.
pub struct ContactKey(pub Option<Credential>);
from_head!(ContactKey, |head| Self(credential(&head.headers)));
secured!(ContactKey, ContactKey);

/// The token of a hosted page's link, if one was sent. It is not verified yet.
pub struct LinkToken(pub Option<Credential>);
from_head!(LinkToken, |head| Self(credential(&head.headers)));
secured!(LinkToken, LinkToken);

/// A person's sign-in token or cookie, not verified yet. The handler passes it to `sign_in::admit`, with the rate
/// allowance that the call counts against.
pub struct SignIn(pub Presented);
from_head!(SignIn, |head| Self(presented(&head.headers)));
secured!(SignIn, SignInToken);

/// The deadline of this Lambda invocation, or the default deadline when running outside Lambda.
pub struct Until(pub Deadline);
from_head!(Until, |head| Self(head.extensions.get().copied().unwrap_or_default()));
impl Describe for Until {}

/// The `Idempotency-Key` header, not validated yet. Handlers call `checked` only after admitting the caller.
pub struct IdempotencyKey(Option<String>);
from_head!(IdempotencyKey, |head| {
    let key = head.headers.get("idempotency-key");
    Self(key.map(|key| String::from_utf8_lossy(key.as_bytes()).trim_matches([' ', '"']).to_owned()))
});

impl IdempotencyKey {
    pub fn checked(self) -> Result<Option<String>, Invalid> {
        self.0.as_deref().map_or(Ok(()), |key| filled(256, "Idempotency-Key", key)).map(|()| self.0)
    }
}

impl Describe for IdempotencyKey {
    fn describe(operation: &mut Operation<'_>) {
        operation.header("Idempotency-Key");
    }
}

/// Extracts nothing, but adds `D` to the API reference. Use it for a part of the request that the handler reads itself.
pub struct Reads<D>(PhantomData<D>);
from_head!(Reads<D>, |_| Self(PhantomData));

impl<D: Describe> Describe for Reads<D> {
    fn describe(operation: &mut Operation<'_>) {
        D::describe(operation);
    }
}

/// A verified admin key or signed-in person. Anyone else is refused before the handler runs.
pub struct AdminOrPerson(pub Principal);
secured!(AdminOrPerson, AdminKey, SignInToken);

impl FromRequestParts<Arc<App>> for AdminOrPerson {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        Ok(Self(owners::admit(app, &presented(&head.headers)).await?))
    }
}

/// A verified admin key, which may be read-only, for routes that read what belongs to the whole deployment.
pub struct ReadingAdmin(pub Admin);
secured!(ReadingAdmin, AdminKey);

impl FromRequestParts<Arc<App>> for ReadingAdmin {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        const NEEDS_A_KEY: &str = "this is for the whole deployment, so it needs an admin key; set POSTERN_TOKEN to one, \
            or run `postern logout` to use the local stack's";
        match AdminOrPerson::from_request_parts(head, app).await?.0 {
            Principal::Admin(admin) => Ok(Self(admin)),
            Principal::User(_) => Err(Error::Forbidden(NEEDS_A_KEY.to_owned()).into()),
        }
    }
}

/// A verified admin key that is not read-only, for routes that change what belongs to the whole deployment.
pub struct WritingAdmin(pub Owner);
secured!(WritingAdmin, AdminKey);

impl FromRequestParts<Arc<App>> for WritingAdmin {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        Ok(Self(ReadingAdmin::from_request_parts(head, app).await?.0.writing()?))
    }
}

/// The id in the path, with proof that the sender may act for the agent that the id belongs to. The sender must hold an
/// admin key, or be signed in as one of that agent's owners.
pub struct Theirs<T>(pub Admin, pub T);
secured!(Theirs<T>, AdminKey, SignInToken);

impl<T> FromRequestParts<Arc<App>> for Theirs<T>
where
    T: TryFrom<String, Error = Invalid> + Send,
    for<'id> &'id T: Into<Belonging>,
{
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let AdminOrPerson(principal) = AdminOrPerson::from_request_parts(head, app).await?;
        let Id(id) = Id::<T>::from_request_parts(head, app).await?;
        let belonging = (&id).into();
        Ok(Self(owners::acting_for(app, principal, belonging).await?, id))
    }
}

/// The id in the path. A malformed id is refused with a 400 that says how to write it.
pub struct Id<T>(pub T);
impl<T> Describe for Id<T> {}

impl<T: TryFrom<String, Error: Into<Invalid>>, S: Send + Sync> FromRequestParts<S> for Id<T> {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let Ok(PathId(text)) = PathId::<String>::from_request_parts(head, state).await;
        Ok(Self(text.unwrap_or_default().try_into().map_err(Into::<Invalid>::into)?))
    }
}

/// The path's parameters, or `None` if they do not parse, so that the handler can treat a malformed id as not found.
pub struct PathId<T>(pub Option<T>);
impl<T> Describe for PathId<T> {}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for PathId<T> {
    type Rejection = Infallible;

    async fn from_request_parts(head: &mut Parts, state: &S) -> Result<Self, Infallible> {
        Ok(Self(Path::from_request_parts(head, state).await.ok().map(|Path(id)| id)))
    }
}

/// The query string of a list route. The owner API names any parameter that `T` lacks in the answer's `warnings`.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned + JsonSchema, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, ApiError> {
        warnings::note_known::<T>(head);
        let remedy =
            "give each parameter once, a date as in 2027-05-08, and a switch such as `all` as `true` or `false`";
        let query = axum::extract::Query::try_from_uri(&head.uri);
        Ok(Self(query.map_err(|_| Invalid::new("", "the query is not valid", remedy))?.0))
    }
}

impl<T: JsonSchema> Describe for Query<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.query::<T>();
    }
}

/// The request's JSON body, read and parsed before the handler runs.
pub struct Sent<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Sent<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        Ok(Self(Unread(request.into_body(), PhantomData).read().await?))
    }
}

impl<T: JsonSchema> Describe for Sent<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.takes::<T>();
    }
}

/// A JSON body that is not read yet, so that the handler can check the caller's credentials first.
pub struct Unread<T>(Body, PhantomData<fn() -> T>);

impl<T> Unread<T> {
    pub async fn json(self) -> Result<Value, Error> {
        read_json(self.0).await
    }

    pub async fn read(self) -> Result<T, Error>
    where
        T: DeserializeOwned,
    {
        Ok(json::read(&self.json().await?)?)
    }
}

impl<T, S: Send + Sync> FromRequest<S> for Unread<T> {
    type Rejection = Infallible;

    async fn from_request(request: Request, _: &S) -> Result<Self, Infallible> {
        Ok(Self(request.into_body(), PhantomData))
    }
}

impl<T: JsonSchema> Describe for Unread<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.takes::<T>();
    }
}
