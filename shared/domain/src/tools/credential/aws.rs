//! AWS Signature Version 4, by the role of the function that makes the call.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AUTHORIZATION, Form};
use crate::access::Credential;
use crate::base::ids::SecretName;
use crate::tools::{HttpCall, Place};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "AwsCredential")]
pub struct Aws {
    #[serde(rename = "aws")]
    pub service: AwsService,
    /// The upstream's Region, where it is not the deployment's.
    pub region: Option<String>,
}

/// The services that may be signed for. No other is, since the same role can read Postern's own tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum AwsService {
    ExecuteApi,
    Lambda,
}

impl Form for Aws {
    fn secret(&self) -> Option<&SecretName> {
        None
    }

    fn sets(&self, place: Place, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        place == Place::Header && (name == AUTHORIZATION || name.starts_with("x-amz-"))
    }

    /// The client signs the finished request, as that takes the role's keys.
    fn attach(&self, _: &Credential, _: &mut HttpCall) {}
}
