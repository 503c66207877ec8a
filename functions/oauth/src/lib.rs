//! The OAuth function: the authorization server through which an assistant or a program gets a token for an agent.

mod consent;
mod discovery;
mod endpoints;
mod page;

use postern_http::routes::{Routes, Section};

pub fn routes(routes: &mut impl Routes) {
    routes.section(Section { tag: "oauth", prefix: "", warns: false });
    discovery::routes(routes);
    routes.post("/oauth/register", "Register a client", endpoints::register_client);
    routes.post("/oauth/token", "Get a token for a code, a refresh token or a key", endpoints::get_token);
    routes.post("/oauth/revoke", "Revoke a token", endpoints::revoke_token);
    routes.undocumented(consent::router);
}
