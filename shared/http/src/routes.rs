//! Lets a function declare its routes once, to build both its router and its part of `/openapi.json`.

use std::sync::Arc;

use axum::handler::Handler;
use axum::middleware;
use axum::routing::{MethodFilter, MethodRouter, on};
use postern_service::App;

use crate::openapi::{Described, Operation};
use crate::warnings;

pub type Router = axum::Router<Arc<App>>;

/// The settings for a group of routes. They apply to every route that is added until the next section.
#[derive(Debug, Clone, Copy, Default)]
pub struct Section {
    pub tag: &'static str,
    /// The prefix that is put before each route's path.
    pub prefix: &'static str,
    /// Whether answers name any unknown query parameters in their `warnings`.
    pub warns: bool,
}

/// Receives a function's route declarations. [`Served`] builds a router from them, and `Document` the API reference. A
/// function's binary uses only the first, so it links no code for the reference.
pub trait Routes {
    fn section(&mut self, section: Section);

    /// Adds a route. The handler's argument and return types document it, and the handler's name is its operation id.
    fn add<H: Handler<T, Arc<App>> + Described<T>, T: 'static>(
        &mut self,
        method: Method,
        path: &str,
        summary: &str,
        handler: H,
    );

    /// Serves routes without documenting them: web pages, say, or paths that a protocol binding matches itself.
    fn undocumented(&mut self, router: impl FnOnce() -> Router);

    /// Documents a route without serving it, for one that was added through [`Self::undocumented`].
    fn describe(&mut self, _: Method, _path: &str, _summary: &str, _id: &str, _: impl FnOnce(&mut Operation<'_>)) {}

    fn get<H: Handler<T, Arc<App>> + Described<T>, T: 'static>(&mut self, path: &str, summary: &str, handler: H) {
        self.add(Method::Get, path, summary, handler);
    }

    fn post<H: Handler<T, Arc<App>> + Described<T>, T: 'static>(&mut self, path: &str, summary: &str, handler: H) {
        self.add(Method::Post, path, summary, handler);
    }

    fn put<H: Handler<T, Arc<App>> + Described<T>, T: 'static>(&mut self, path: &str, summary: &str, handler: H) {
        self.add(Method::Put, path, summary, handler);
    }

    fn delete<H: Handler<T, Arc<App>> + Described<T>, T: 'static>(&mut self, path: &str, summary: &str, handler: H) {
        self.add(Method::Delete, path, summary, handler);
    }
}

/// Builds the router that serves a function's routes.
#[derive(Default)]
pub struct Served {
    router: Router,
    section: Section,
}

impl Served {
    pub fn router(routes: fn(&mut Self)) -> Router {
        let mut served = Self::default();
        routes(&mut served);
        served.router
    }
}

impl Routes for Served {
    fn section(&mut self, section: Section) {
        self.section = section;
    }

    fn add<H: Handler<T, Arc<App>>, T: 'static>(&mut self, method: Method, path: &str, _: &str, handler: H) {
        let filter = match method {
            Method::Get => MethodFilter::GET,
            Method::Post => MethodFilter::POST,
            Method::Put => MethodFilter::PUT,
            Method::Delete => MethodFilter::DELETE,
        };
        self.route(path, on(filter, handler));
    }

    fn undocumented(&mut self, router: impl FnOnce() -> Router) {
        self.router = std::mem::take(&mut self.router).merge(router());
    }
}

impl Served {
    fn route(&mut self, path: &str, route: MethodRouter<Arc<App>>) {
        let route = if self.section.warns { route.route_layer(middleware::from_fn(warnings::add)) } else { route };
        self.router = std::mem::take(&mut self.router).route(&format!("{}{path}", self.section.prefix), route);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Get,
    Post,
    Put,
    Delete,
}

impl Method {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Put => "PUT",
            Self::Delete => "DELETE",
        }
    }
}
