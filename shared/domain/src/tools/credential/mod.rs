//! How Postern authenticates to an upstream. Each form of credential has a file, and is registered here.

mod aws;
mod basic;
mod bearer;
pub(super) mod call;
mod header;
mod oauth;
mod query;

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use self::call::HttpCall;
use super::Place;
use crate::access::Credential;
use crate::base::ids::SecretName;
use crate::base::invalid::Invalid;
use crate::base::json;

pub(super) use header::is_header_name;
pub use oauth::OAuth;

const AUTHORIZATION: &str = "authorization";

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum UpstreamCredential {
    Header(header::Header),
    Query(query::Query),
    Basic(basic::Basic),
    OAuth(OAuth),
    Aws(aws::Aws),
    /// A bearer token. A config cannot write this as a table: `backend_secret`, a peer's `secret` and the model's key
    /// each imply one.
    #[serde(skip)]
    Bearer(bearer::Bearer),
}

/// The behaviour that each form of credential implements.
pub trait Form {
    /// The name of the stored secret that the credential needs.
    fn secret(&self) -> Option<&SecretName>;

    /// Whether the credential sets this part of a request. If so, callers are never offered that part as an argument.
    fn sets(&self, place: Place, name: &str) -> bool {
        place == Place::Header && name.eq_ignore_ascii_case(AUTHORIZATION)
    }

    fn attach(&self, secret: &Credential, call: &mut HttpCall);

    /// The secret as it goes over the wire, and so as an upstream might echo it.
    fn as_sent(&self, secret: &Credential) -> String {
        secret.reveal().to_owned()
    }

    /// The mistakes in the credential's config, if any.
    fn faults(&self) -> Vec<Invalid> {
        Vec::new()
    }
}

impl UpstreamCredential {
    pub fn bearer(secret: &SecretName) -> Self {
        Self::Bearer(bearer::Bearer(secret.clone()))
    }

    pub fn form(&self) -> &dyn Form {
        match self {
            Self::Header(form) => form,
            Self::Query(form) => form,
            Self::Basic(form) => form,
            Self::OAuth(form) => form,
            Self::Aws(form) => form,
            Self::Bearer(form) => form,
        }
    }
}

/// The table is read whole, so that a form can be chosen by its keys and an error can name that form's fields.
/// Serde's own `untagged` would say only that no form matched.
impl<'de> Deserialize<'de> for UpstreamCredential {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let table = Value::Object(Deserialize::deserialize(deserializer)?);
        let has = |key: &str| table.get(key).is_some();
        let form = match () {
            () if has("query") => json::read_nested(&table).map(Self::Query),
            () if has("username") => json::read_nested(&table).map(Self::Basic),
            () if has("token_url") || has("client_id") => json::read_nested(&table).map(Self::OAuth),
            () if has("aws") => json::read_nested(&table).map(Self::Aws),
            () => json::read_nested(&table).map(Self::Header),
        };
        form.map_err(D::Error::custom)
    }
}

/// A credential together with its decrypted secret, which is empty for a form that has none.
#[derive(Debug, Clone)]
pub struct Auth {
    pub credential: UpstreamCredential,
    pub secret: Credential,
}

impl HttpCall {
    #[must_use]
    pub fn with_auth(self, auth: Option<&Auth>) -> Self {
        Self { auth: auth.cloned(), ..self }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::base::{json, versions};
    use crate::tools::Api;

    #[test]
    fn a_mistake_in_a_credential_is_named_by_its_whole_path() {
        let api =
            |credential| json!({"openapi": "api.yaml", "base_url": "https://example.com", "credential": credential});
        let misspelt = api(json!({"header": "X-Key", "secret": "key", "scheme": "Token"}));
        for (api, field, remedy) in [
            (&misspelt, "credential.scheme", "use `header` or `secret`"),
            (&api(json!({"header": 7, "secret": "key"})), "credential.header", "use a string"),
            (&api(json!({"header": "X-Key"})), "credential.secret", "add it"),
            (&api(json!("key")), "credential", "use named fields"),
        ] {
            let fault = json::read::<Api>(api).unwrap_err();
            assert_eq!((fault.field.as_str(), fault.remedy.as_str()), (field, remedy));
        }
        assert!(versions::read_known::<Api>(misspelt).unwrap().credential.is_some());
    }
}
