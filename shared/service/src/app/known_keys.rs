//! The keys that this instance has admitted before, for which it may prefetch.

use std::collections::HashMap;
use std::sync::Mutex;

use postern_domain::access::Credential;
use postern_domain::agent::config::AgentConfig;
use postern_domain::base::digest::Digest;
use postern_domain::represent::Kind;
use postern_platform::locked;

const MAX_KNOWN_KEYS: usize = 10_000;

/// The settings of a key's agent that a prefetch needs, as they were at the key's last request.
#[derive(Clone)]
pub(crate) struct KnownKey {
    pub per_minute: u32,
    pub kinds: Vec<Kind>,
}

/// Known keys, looked up by the hash of the whole key and not by its id. So a stranger cannot use up a contact's rate,
/// or cause their items to be read.
#[derive(Default)]
pub(crate) struct KnownKeys(Mutex<HashMap<Digest, KnownKey>>);

impl KnownKeys {
    pub fn find(&self, key: &Credential) -> Option<KnownKey> {
        locked(&self.0).get(&key.hash()).cloned()
    }

    /// Remembers a valid key with its agent's config and its rate. If `config` is `None`, the key was refused and is forgotten.
    pub fn note(&self, key: &Credential, config: Option<(&AgentConfig, u32)>) {
        let mut known_keys = locked(&self.0);
        if known_keys.len() >= MAX_KNOWN_KEYS {
            known_keys.clear();
        }
        match config {
            Some((config, per_minute)) => known_keys
                .insert(key.hash(), KnownKey { per_minute, kinds: config.kinds().map(|(kind, _)| kind).collect() }),
            None => known_keys.remove(&key.hash()),
        };
    }
}
