//! A secret that is sent as a bearer token.

use super::{AUTHORIZATION, Form};
use crate::access::Credential;
use crate::base::ids::SecretName;
use crate::tools::HttpCall;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Bearer(pub(super) SecretName);

impl Form for Bearer {
    fn secret(&self) -> Option<&SecretName> {
        Some(&self.0)
    }

    fn attach(&self, secret: &Credential, call: &mut HttpCall) {
        // People store a token both with and without its scheme.
        let token = match secret.reveal().split_once(' ') {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => token,
            _ => secret.reveal(),
        };
        call.headers.push((AUTHORIZATION.to_owned(), format!("Bearer {}", token.trim())));
    }
}
