//! The bodies of the OAuth endpoints, and of the owner's routes for grants and invitations.

use std::collections::BTreeSet;

use jiff::Timestamp;
use postern_domain::access::{Credential, Grant, ListedInvite, Scope, Tier, Via};
use postern_domain::base::ids::{ContactId, KeyId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// RFC 9728.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ResourceMetadata {
    pub resource: String,
    pub authorization_servers: Vec<String>,
    pub scopes_supported: Vec<Scope>,
    pub bearer_methods_supported: Vec<String>,
}

/// RFC 8414.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ServerMetadata {
    pub issuer: String,
    pub authorization_endpoint: String,
    pub token_endpoint: String,
    pub registration_endpoint: String,
    pub revocation_endpoint: String,
    pub scopes_supported: &'static [&'static str],
    pub response_types_supported: &'static [&'static str],
    pub grant_types_supported: &'static [&'static str],
    pub code_challenge_methods_supported: &'static [&'static str],
    pub token_endpoint_auth_methods_supported: &'static [&'static str],
    pub revocation_endpoint_auth_methods_supported: &'static [&'static str],
    pub client_id_metadata_document_supported: bool,
    pub authorization_response_iss_parameter_supported: bool,
}

/// RFC 7591.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RegisteredClient {
    pub client_id: String,
    pub client_id_issued_at: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_secret: Option<Credential>,
    /// 0, for a secret that lasts as long as its client.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_secret_expires_at: Option<i64>,
    pub client_name: String,
    pub redirect_uris: Vec<String>,
    pub token_endpoint_auth_method: String,
    pub grant_types: &'static [&'static str],
    pub response_types: &'static [&'static str],
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct IssuedTokens {
    pub access_token: Credential,
    pub token_type: &'static str,
    pub expires_in: i64,
    pub scope: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refresh_token: Option<Credential>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GrantView {
    pub id: KeyId,
    pub contact: ContactId,
    /// The name that the client gave itself.
    pub client: String,
    pub client_id: String,
    pub via: Via,
    /// The key with which the grant ends.
    pub key: Option<KeyId>,
    pub scopes: BTreeSet<Scope>,
    pub created_at: Timestamp,
    /// When the client last got a token.
    pub renewed_at: Timestamp,
    /// When the grant ends, unless it is renewed first.
    pub expires_at: Timestamp,
    pub ended_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewScopes {
    pub scopes: BTreeSet<Scope>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewInvite {
    pub name: String,
    /// The contact's tier. If it is left out, a new contact is `known` and an existing one keeps its tier.
    pub tier: Option<Tier>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IssuedInvite {
    /// What the person enters on the consent page. It works once.
    pub code: Credential,
    /// What the person gives their assistant.
    pub url: String,
    /// The id under which it is listed, and can be withdrawn.
    pub id: KeyId,
    pub contact: ContactId,
    pub tier: Tier,
    pub expires_at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InviteView {
    pub id: KeyId,
    pub contact: ContactId,
    pub status: InviteStatus,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InviteStatus {
    Open,
    Used,
    Withdrawn,
}

impl InviteView {
    pub fn new(ListedInvite { id, created_at, expires_at, .. }: ListedInvite, status: InviteStatus) -> Self {
        Self { contact: id.contact(), id, status, created_at, expires_at }
    }
}

impl From<Grant> for GrantView {
    fn from(grant: Grant) -> Self {
        let expires_at = grant.expires_at();
        let Grant { id, client_id, client_name: client, via, key, scopes, created_at, renewed_at, ended_at, .. } =
            grant;
        Self {
            contact: id.contact(),
            id,
            client,
            client_id,
            via,
            key,
            scopes,
            created_at,
            renewed_at,
            expires_at,
            ended_at,
        }
    }
}
