//! `[notify]`: how the owner hears of new inbox items and acceptances.

use serde::{Deserialize, Serialize};

use crate::egress::web_url;
use crate::ids::SecretName;
use crate::invalid::Invalid;
use crate::job::Channel;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Notify {
    pub email: Option<String>,
    pub webhook: Option<Webhook>,
    /// 0 for no reminders.
    #[serde(default = "a_day")]
    pub remind_hours: u16,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub url: String,
    /// Its value signs each notice.
    pub secret: SecretName,
}

fn a_day() -> u16 {
    24
}

impl Notify {
    pub fn channels(&self) -> impl Iterator<Item = Channel> {
        self.email.iter().map(|_| Channel::Email).chain(self.webhook.iter().map(|_| Channel::Webhook))
    }

    /// In the one spelling that its subscription has.
    pub fn address(&self) -> Option<String> {
        self.email.as_ref().map(|email| email.trim().to_lowercase())
    }

    pub(super) fn faults(&self) -> Vec<Invalid> {
        let is_address = |address: String| {
            let is_plain = address.bytes().all(|b| b.is_ascii_graphic() && !b",;<>\"".contains(&b));
            let parts: Vec<_> = address.split('@').collect();
            is_plain
                && address.len() <= 254
                && matches!(parts[..], [name, host] if !name.is_empty() && host.contains('.'))
        };
        let mut faults = Vec::new();
        if self.channels().next().is_none() {
            faults.push(Invalid::new("", "names nowhere to send a notice", "add `email` or `webhook`"));
        }
        if !self.address().is_none_or(is_address) {
            faults.push(Invalid::new("email", "is not one address", "write it as in \"ada@example.com\""));
        }
        faults.extend(self.webhook.iter().filter_map(|hook| Some(web_url(&hook.url).err()?.under("webhook.url"))));
        faults
    }
}
