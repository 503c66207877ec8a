//! `[notify]`: how the owner hears of new inbox items and acceptances.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::email_address;
use crate::base::egress::web_url;
use crate::base::ids::SecretName;
use crate::base::invalid::Invalid;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Notify {
    pub email: Option<String>,
    pub webhook: Option<Webhook>,
    /// The hours between reminders of an inbox item that still waits. Use 0 for no reminders.
    #[serde(default = "a_day")]
    pub remind_hours: u16,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub url: String,
    /// The name of the secret with which each notice is signed.
    pub secret: SecretName,
}

fn a_day() -> u16 {
    24
}

impl Notify {
    pub fn channels(&self) -> impl Iterator<Item = Channel> {
        self.email.iter().map(|_| Channel::Email).chain(self.webhook.iter().map(|_| Channel::Webhook))
    }

    /// The email address in its normalised form, which is how its mail subscription spells it.
    pub fn address(&self) -> Option<String> {
        email_address(self.email.as_ref()?).ok()
    }

    pub(super) fn faults(&self) -> Vec<Invalid> {
        let mut faults = Vec::new();
        if self.channels().next().is_none() {
            faults.push(Invalid::new("", "names nowhere to send a notice", "add `email` or `webhook`"));
        }
        faults.extend(self.email.iter().filter_map(|email| email_address(email).err()));
        faults
            .extend(self.webhook.iter().filter_map(|webhook| Some(web_url(&webhook.url).err()?.under("webhook.url"))));
        faults
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Channel {
    Email,
    Webhook,
}
