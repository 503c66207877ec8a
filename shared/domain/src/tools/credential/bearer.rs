//! A secret that is sent as a bearer token.

use super::Form;
use crate::access::Credential;
use crate::base::ids::SecretName;
use crate::tools::{HttpCall, Place};

const HEADER: &str = "authorization";

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Bearer(pub(super) SecretName);

impl Form for Bearer {
    fn secret(&self) -> &SecretName {
        &self.0
    }

    fn sets(&self, place: Place, name: &str) -> bool {
        place == Place::Header && name.eq_ignore_ascii_case(HEADER)
    }

    fn attach(&self, secret: &Credential, call: &mut HttpCall) {
        // People store a token both with and without its scheme.
        let token = match secret.reveal().split_once(' ') {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => token,
            _ => secret.reveal(),
        };
        call.headers.push((HEADER.to_owned(), format!("Bearer {}", token.trim())));
    }
}
