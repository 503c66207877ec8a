//! The owner function: the owner API, the console, the hosted page and the health check.

mod access;
mod agents;
mod callers;
mod console;
mod edits;
mod lists;
mod operations;
mod sessions;
mod sign_in;

use postern_http::routes::Routes;

pub fn routes(routes: &mut impl Routes) {
    access::routes(routes);
    agents::routes(routes);
    callers::routes(routes);
    edits::routes(routes);
    operations::routes(routes);
    sessions::routes(routes);
    routes.undocumented(console::router);
}
