//! The keys that this instance has admitted before, for which it may prefetch.

use std::collections::HashMap;
use std::sync::Mutex;

use postern_domain::access::Credential;
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::digest::Digest;
use postern_domain::represent::Kind;
use postern_platform::locked;

const MAX_KNOWN_KEYS: usize = 10_000;

/// A key's agent, as it was at the key's last request.
#[derive(Clone)]
pub(crate) struct KnownKey {
    pub per_minute: u32,
    pub kinds: Vec<Kind>,
}

/// By the whole key's hash, so that no stranger can have a contact's requests counted or their items read.
#[derive(Default)]
pub(crate) struct KnownKeys(Mutex<HashMap<Digest, KnownKey>>);

impl KnownKeys {
    pub fn find(&self, key: &Credential) -> Option<KnownKey> {
        locked(&self.0).get(&key.hash()).cloned()
    }

    /// With no config, the key no longer opens.
    pub fn note(&self, key: &Credential, config: Option<&AgentConfig>) {
        let mut known_keys = locked(&self.0);
        if known_keys.len() >= MAX_KNOWN_KEYS {
            known_keys.clear();
        }
        match config {
            Some(config) => known_keys.insert(
                key.hash(),
                KnownKey {
                    per_minute: config.rate_per_minute.get(),
                    kinds: config.kinds().map(|(kind, _)| kind).collect(),
                },
            ),
            None => known_keys.remove(&key.hash()),
        };
    }
}
