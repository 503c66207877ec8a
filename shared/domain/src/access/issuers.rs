//! `[[issuers]]`: callers who bring a token from the team's own sign-in.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::access::attributes::{Attributes, check_attributes};
use crate::access::{Contact, Issuer, Tier};
use crate::base::digest::Digest;
use crate::base::egress::web_url;
use crate::base::expression::Expression;
use crate::base::invalid::{Invalid, filled};
use crate::base::text::{excerpt, plain};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OutsideIssuer {
    /// The `iss` of its tokens.
    pub url: String,
    /// The `aud` that a caller's token must have.
    pub audience: String,
    /// The tier of a subject that is seen for the first time.
    #[serde(default = "unknown")]
    pub tier: Tier,
    /// The contact's attributes, each by an expression over `claims`.
    #[serde(default)]
    pub attributes: BTreeMap<String, Expression>,
    /// A public client at the issuer. With one, the consent page offers to sign in there.
    pub client_id: Option<String>,
}

fn unknown() -> Tier {
    Tier::Unknown
}

/// The person or program that an issuer's token stands for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subject {
    /// A digest of `iss` and `sub`.
    pub id: Digest,
    pub name: String,
    pub first_tier: Tier,
    /// Each attribute that the issuer sets. It is `null` where the token lacks the claim.
    attributes: Attributes,
}

impl OutsideIssuer {
    /// The URL in the form in which it is compared.
    pub fn id(&self) -> &str {
        self.url.trim().trim_end_matches('/')
    }

    pub fn has_issued(&self, claims: &Value) -> bool {
        claims["iss"].as_str().is_some_and(|issuer| issuer.trim_end_matches('/') == self.id())
    }

    /// Whether a token that is meant for `[[issuers]]` would also pass as an owner's sign-in.
    pub fn overlaps(&self, owners: &Issuer) -> bool {
        owners.url == self.id()
            && self.client_id.iter().chain([&self.audience]).any(|party| owners.is_for(party.trim()))
    }

    /// Checks that the claims are current and meant for `audience`. The caller must also verify the signature.
    pub fn subject(&self, claims: &Value, audience: &str, now: Timestamp) -> Result<Subject, &'static str> {
        const REFUSED: &str = "this token has expired, or is not meant for this agent; get another from its issuer";
        let issuer = Issuer { url: self.id().to_owned(), parties: vec![audience.trim().to_owned()] };
        // Cognito's access tokens have no `aud`, and name their client instead.
        let meant = [&claims["aud"], &claims["client_id"]].into_iter().find(|claim| !claim.is_null()).ok_or(REFUSED)?;
        let mut meant = meant.as_array().into_iter().flatten().chain([meant]).filter_map(Value::as_str);
        let user = issuer.user(claims, now).ok().filter(|_| meant.any(|party| issuer.is_for(party))).ok_or(REFUSED)?;
        let value = |expression: &Expression| expression.evaluate(&[("claims", claims)]).unwrap_or_default();
        Ok(Subject {
            id: Digest::of_json(json!([self.id(), user.subject])),
            name: excerpt(&plain(user.email.as_ref().unwrap_or(&user.subject)), 199),
            first_tier: self.tier,
            attributes: self.attributes.iter().map(|(name, expression)| (name.clone(), value(expression))).collect(),
        })
    }

    pub fn faults(all: &[Self]) -> Vec<Invalid> {
        let fault = |(index, issuer): (usize, &Self)| {
            let is_repeated = all[..index].iter().any(|earlier| earlier.id() == issuer.id());
            let repeated =
                is_repeated.then(|| Invalid::new("url", "is listed twice", "keep one entry for each issuer"));
            Some(repeated.or_else(|| issuer.check().err())?.under(&format!("issuers.{index}")))
        };
        all.iter().enumerate().filter_map(fault).collect()
    }

    fn check(&self) -> Result<(), Invalid> {
        let url = web_url(&self.url).map_err(|fault| fault.under("url"))?;
        if url.query().is_some() || url.path().contains("/.well-known/") {
            return Err(Invalid::new("url", "is not an issuer", "give the `iss` of its tokens"));
        }
        filled(500, "audience", &self.audience)?;
        self.client_id.iter().try_for_each(|id| filled(500, "client_id", id))?;
        if self.tier == Tier::Blocked {
            return Err(Invalid::new("tier", "would block everyone", "use `unknown`, or remove the issuer"));
        }
        check_attributes(&self.attributes.keys().map(|name| (name.clone(), Value::Null)).collect())?;
        self.attributes.iter().try_for_each(|(name, expression)| {
            expression.check(&["claims"]).map_err(|fault| fault.under(&format!("attributes.{name}")))
        })
    }
}

impl Subject {
    /// The contact after this token. An attribute goes with its claim or its setting, and the owner's own stay.
    pub fn applied_to(&self, stored: &Contact) -> Result<Contact, Invalid> {
        let mut attributes = stored.attributes.clone();
        attributes.retain(|name, _| !stored.claimed.contains(name));
        attributes.extend(self.attributes.clone());
        attributes.retain(|_, value| !value.is_null());
        check_attributes(&attributes)?;
        let claimed = self.attributes.keys().filter(|name| attributes.contains_key(*name)).cloned().collect();
        Ok(Contact { attributes, claimed, ..stored.clone() })
    }
}
