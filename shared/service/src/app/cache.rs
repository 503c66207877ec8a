//! An in-memory cache that lasts between requests. It holds one value per key, valid for one revision of its source.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use postern_platform::locked;

pub(crate) struct Cache<K, V>(Mutex<HashMap<K, (u64, Arc<V>)>>);

impl<K: Eq + Hash, V> Cache<K, V> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub async fn get_or_load<E>(
        &self,
        key: K,
        revision: u64,
        load: impl Future<Output = Result<V, E>>,
    ) -> Result<Arc<V>, E> {
        let values = || locked(&self.0);
        if let Some((_, value)) = values().get(&key).filter(|(known, _)| *known == revision) {
            return Ok(value.clone());
        }
        let value = Arc::new(Box::pin(load).await?);
        values().insert(key, (revision, value.clone()));
        Ok(value)
    }
}
