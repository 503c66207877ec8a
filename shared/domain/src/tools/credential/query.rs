//! A secret that is sent as a query parameter.

use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Form;
use super::call::escape;
use crate::access::Credential;
use crate::base::ids::SecretName;
use crate::base::invalid::{Invalid, filled};
use crate::tools::{HttpCall, Place};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "QueryCredential")]
pub struct Query {
    query: String,
    secret: SecretName,
}

impl Form for Query {
    fn secret(&self) -> Option<&SecretName> {
        Some(&self.secret)
    }

    fn sets(&self, place: Place, name: &str) -> bool {
        place == Place::Query && name == self.query
    }

    fn attach(&self, secret: &Credential, call: &mut HttpCall) {
        let (path, query) = call.url.split_once('?').unwrap_or((&call.url, ""));
        // An argument that is an object can spell out any name, and must not stand beside the real key.
        let is_other =
            |pair: &&str| percent_decode_str(pair.split('=').next().unwrap_or(pair)).decode_utf8_lossy() != self.query;
        let own = format!("{}={}", escape(&self.query), escape(secret.reveal()));
        let pairs: Vec<_> =
            query.split('&').filter(|pair| !pair.is_empty()).filter(is_other).chain([own.as_str()]).collect();
        call.url = format!("{path}?{}", pairs.join("&"));
    }

    fn as_sent(&self, secret: &Credential) -> String {
        escape(secret.reveal())
    }

    fn faults(&self) -> Vec<Invalid> {
        filled(200, "query", &self.query).err().into_iter().collect()
    }
}
