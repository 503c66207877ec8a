//! The request and answer bodies for contacts, keys, secrets and sign-in.

use std::collections::BTreeSet;

use jiff::Timestamp;
use postern_domain::access::attributes::Attributes;
use postern_domain::access::{AdminKey, Contact, Credential, Key, Origin, Scope, SealedSecret, Tier};
use postern_domain::base::ids::{AdminKeyId, AgentId, ContactId, KeyId, SecretName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    pub name: String,
    /// The contact's tier. If it is left out, a new contact is `known` and an existing one keeps its tier.
    pub tier: Option<Tier>,
    pub scopes: Option<BTreeSet<Scope>>,
    /// When the key stops working. Without this, it works until it is revoked.
    #[serde(rename = "expiresAt", skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct IssuedKey {
    pub key: Credential,
    pub contact: ContactId,
    pub id: KeyId,
    pub tier: Tier,
    pub scopes: BTreeSet<Scope>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeyView {
    pub id: KeyId,
    pub contact: ContactId,
    pub scopes: BTreeSet<Scope>,
    pub created_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContactView {
    pub id: ContactId,
    pub agent: AgentId,
    pub name: String,
    pub tier: Tier,
    pub created_at: Timestamp,
    #[serde(default, skip_serializing_if = "Attributes::is_empty")]
    pub attributes: Attributes,
    /// Whether the config declares the contact, and so sets its tier and attributes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_declared: bool,
    /// Whether the contact chose its own name, which then proves nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_self_named: bool,
    /// Whether the contact came with a token from one of `[[issuers]]`. Its name then leads to no key or invitation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_from_issuer: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub erased_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAttributes {
    /// The attributes to change. A `null` takes one out.
    pub attributes: Attributes,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTier {
    pub tier: Tier,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewAdminKey {
    pub name: String,
    #[serde(default)]
    pub read_only: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IssuedAdminKey {
    pub key: Credential,
    pub id: AdminKeyId,
    pub read_only: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AdminKeyView {
    pub id: AdminKeyId,
    pub name: String,
    pub read_only: bool,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSecret {
    pub value: Credential,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecretView {
    pub name: SecretName,
    pub updated_at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewInvitation {
    pub email: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Invitation {
    pub email: String,
    /// Whether an invitation was mailed. It is false for someone who has signed in before, and so needs none.
    pub sent: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SignInSettings {
    pub issuer: String,
    pub client_id: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Me {
    pub subject: String,
    pub email: Option<String>,
    /// The names of the deployment's peers.
    pub peers: Vec<String>,
    pub has_model: bool,
}

impl From<Key> for KeyView {
    fn from(Key { id, scopes, hashed, expires_at }: Key) -> Self {
        Self {
            expires_at,
            contact: id.contact(),
            id,
            scopes,
            created_at: hashed.created_at,
            revoked_at: hashed.revoked_at,
        }
    }
}

impl From<Contact> for ContactView {
    fn from(contact: Contact) -> Self {
        let (is_self_named, is_from_issuer) = (contact.is_self_named(), contact.origin == Origin::Issued);
        let Contact { id, name, tier, created_at, attributes, erased_at, .. } = contact;
        Self {
            agent: id.agent(),
            id,
            name,
            tier,
            created_at,
            attributes,
            is_declared: false,
            is_self_named,
            is_from_issuer,
            erased_at,
        }
    }
}

impl From<AdminKey> for AdminKeyView {
    fn from(AdminKey { id, name, read_only, hashed, .. }: AdminKey) -> Self {
        Self { id, name, read_only, created_at: hashed.created_at, revoked_at: hashed.revoked_at }
    }
}

impl From<SealedSecret> for SecretView {
    fn from(SealedSecret { name, updated_at, .. }: SealedSecret) -> Self {
        Self { name, updated_at }
    }
}
