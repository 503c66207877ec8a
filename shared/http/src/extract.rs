//! What a handler takes from a request. Each extractor also says how it shows in `/openapi.json`.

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

/// For an extractor that cannot fail. The closure makes it from the head of the request.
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

/// Says which kinds of credential a route takes.
macro_rules! secured {
    ($name:ident$(<$param:ident>)?, $($scheme:ident),+) => {
        impl$(<$param>)? Describe for $name$(<$param>)? {
            fn describe(operation: &mut Operation<'_>) {
                operation.security(&[$(Scheme::$scheme),+]);
            }
        }
    };
}

/// What was sent as a contact's key. The handler takes it to the gates.
pub struct ContactKey(pub Option<Credential>);
from_head!(ContactKey, |head| Self(credential(&head.headers)));
secured!(ContactKey, ContactKey);

/// What was sent as the token of a hosted page's link.
pub struct LinkToken(pub Option<Credential>);
from_head!(LinkToken, |head| Self(credential(&head.headers)));
secured!(LinkToken, LinkToken);

/// What was sent as a person's sign-in. The handler admits it, against the allowance for what it does.
pub struct SignIn(pub Presented);
from_head!(SignIn, |head| Self(presented(&head.headers)));
secured!(SignIn, SignInToken);

/// The function's own deadline, or the usual one where nothing would stop it.
pub struct Until(pub Deadline);
from_head!(Until, |head| Self(head.extensions.get().copied().unwrap_or_default()));
impl Describe for Until {}

/// The `Idempotency-Key` header. It is checked only once the caller has been admitted.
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

/// Documents a part of the request that the handler reads for itself.
pub struct Reads<D>(PhantomData<D>);
from_head!(Reads<D>, |_| Self(PhantomData));

impl<D: Describe> Describe for Reads<D> {
    fn describe(operation: &mut Operation<'_>) {
        D::describe(operation);
    }
}

/// An admin key's holder, or a signed-in person.
pub struct AdminOrPerson(pub Principal);
secured!(AdminOrPerson, AdminKey, SignInToken);

impl FromRequestParts<Arc<App>> for AdminOrPerson {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        Ok(Self(owners::admit(app, &presented(&head.headers)).await?))
    }
}

/// An admin key's holder, for a route that reads what belongs to the whole deployment.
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

/// The same, with a key that may write.
pub struct WritingAdmin(pub Owner);
secured!(WritingAdmin, AdminKey);

impl FromRequestParts<Arc<App>> for WritingAdmin {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        Ok(Self(ReadingAdmin::from_request_parts(head, app).await?.0.writing()?))
    }
}

/// The id in the path, with someone who may act for the agent that it belongs to.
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

/// The id in the path. One that is malformed is refused, with the remedy.
pub struct Id<T>(pub T);
impl<T> Describe for Id<T> {}

impl<T: TryFrom<String, Error: Into<Invalid>>, S: Send + Sync> FromRequestParts<S> for Id<T> {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let Ok(PathId(text)) = PathId::<String>::from_request_parts(head, state).await;
        Ok(Self(text.unwrap_or_default().try_into().map_err(Into::<Invalid>::into)?))
    }
}

/// The path's parameters, or `None` if they could not be ids. The handler then answers as for one that is not there.
pub struct PathId<T>(pub Option<T>);
impl<T> Describe for PathId<T> {}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for PathId<T> {
    type Rejection = Infallible;

    async fn from_request_parts(head: &mut Parts, state: &S) -> Result<Self, Infallible> {
        Ok(Self(Path::from_request_parts(head, state).await.ok().map(|Path(id)| id)))
    }
}

/// A list's query. On the owner API, any parameter that `T` lacks is named in the answer's `warnings`.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned + JsonSchema, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, ApiError> {
        warnings::note_known::<T>(head);
        let remedy = "give `after` once, and `all` as `true` or `false`";
        let query = axum::extract::Query::try_from_uri(&head.uri);
        Ok(Self(query.map_err(|_| Invalid::new("", "the query is not valid", remedy))?.0))
    }
}

impl<T: JsonSchema> Describe for Query<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.query::<T>();
    }
}

/// The JSON body.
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

/// A JSON body that is not read yet, so that the gates can refuse the caller first.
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
