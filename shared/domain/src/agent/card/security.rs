//! The ways in that a card declares: a key, or a token by either OAuth flow. Any one is enough.

use serde_json::{Value, json};
use url::form_urlencoded;

use crate::base::ids::AgentId;
use crate::base::public_url::PublicUrl;

pub(super) fn declare(card: &mut Value, id: &AgentId, is_strict: bool, url: &PublicUrl) {
    let scopes = json!({"a2a": "Send messages, and follow their tasks."});
    // An A2A client sends no `resource` of its own.
    let resource = form_urlencoded::Serializer::new(String::new()).append_pair("resource", &url.agent(id)).finish();
    let (authorize, token) = (format!("{}?{resource}", url.oauth("authorize")), url.oauth("token"));
    let oauth = |flows: Value| {
        ("oauth2SecurityScheme", "oauth2", json!({"flows": flows, "oauth2MetadataUrl": url.oauth_metadata()}))
    };
    // A2A 1.0 allows a scheme only one flow.
    let schemes = [
        ("bearer", ("httpAuthSecurityScheme", "http", json!({"scheme": "Bearer"}))),
        ("oauthClient", oauth(json!({"clientCredentials": {"tokenUrl": token, "scopes": scopes}}))),
        (
            "oauthCode",
            oauth(json!({"authorizationCode": {"authorizationUrl": authorize, "tokenUrl": token, "scopes": scopes}})),
        ),
    ];
    let names = || schemes.iter().map(|(name, _)| *name);
    card["securityRequirements"] = names().map(|name| json!({"schemes": {name: {"list": ["a2a"]}}})).collect();
    if !is_strict {
        card["security"] = names().map(|name| json!({name: ["a2a"]})).collect();
    }
    for (name, (kind, old_kind, fields)) in schemes {
        let scheme = &mut card["securitySchemes"][name];
        // Without the 0.3 spelling, the official JS client loses the scheme and rejects the signature.
        if !is_strict {
            *scheme = fields.clone();
            scheme["type"] = json!(old_kind);
        }
        scheme[kind] = fields;
    }
}
