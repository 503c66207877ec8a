//! The traits by which a handler's argument and return types describe its OpenAPI operation.

use std::marker::PhantomData;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;

use super::Operation;
use crate::error::{ApiError, ErrorBody};

/// An extractor or a response type that can add itself to an OpenAPI operation. By default it adds nothing.
pub trait Describe {
    fn describe(_: &mut Operation<'_>) {}
}

/// A handler whose arguments and result all implement [`Describe`]. `T` is axum's tuple of the argument types.
pub trait Described<T> {
    fn describe(operation: &mut Operation<'_>);
}

macro_rules! handlers {
    ($(($($argument:ident),*))+) => {$(
        impl<F, Fut, M, $($argument: Describe),*> Described<(M, $($argument,)*)> for F
        where
            F: FnOnce($($argument),*) -> Fut,
            Fut: Future<Output: Describe>,
        {
            fn describe(operation: &mut Operation<'_>) {
                $($argument::describe(operation);)*
                Fut::Output::describe(operation);
            }
        }
    )+};
}

handlers! { () (A) (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, G) }

impl<S> Describe for State<S> {}
impl Describe for HeaderMap {}
impl Describe for Uri {}
impl Describe for Request {}

impl<A: Describe, B: Describe> Describe for (A, B) {
    fn describe(operation: &mut Operation<'_>) {
        A::describe(operation);
        B::describe(operation);
    }
}

impl<T: JsonSchema> Describe for Json<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.gives::<T>();
    }
}

impl<T: Describe> Describe for Result<T, ApiError> {
    fn describe(operation: &mut Operation<'_>) {
        operation.fails_with::<ErrorBody>();
        T::describe(operation);
    }
}

/// A response that the handler builds itself, and that is documented as a `D`.
pub struct Raw<D>(Response, PhantomData<fn() -> D>);

impl<D> Raw<D> {
    pub fn new(response: impl IntoResponse) -> Self {
        Self(response.into_response(), PhantomData)
    }
}

impl<D> IntoResponse for Raw<D> {
    fn into_response(self) -> Response {
        self.0
    }
}

impl<D: Describe> Describe for Raw<D> {
    fn describe(operation: &mut Operation<'_>) {
        D::describe(operation);
    }
}

/// Documents that the answer can be a stream of Server-Sent Events.
pub struct EventStream;

impl Describe for EventStream {
    fn describe(operation: &mut Operation<'_>) {
        operation.streams();
    }
}

/// Documents that the route honours `If-None-Match`, and so can answer 304.
pub struct NotModified;

impl Describe for NotModified {
    fn describe(operation: &mut Operation<'_>) {
        operation.may_be_unchanged();
    }
}

/// Documents that the route's errors have the body `T`, as when its protocol has an error format of its own.
pub struct Errors<T>(PhantomData<T>);

impl<T: JsonSchema> Describe for Errors<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.fails_with::<T>();
    }
}

/// The route may also be called with no key. It must come after the key's extractor.
pub struct KeyOptional;

impl Describe for KeyOptional {
    fn describe(operation: &mut Operation<'_>) {
        operation.anonymous();
    }
}
