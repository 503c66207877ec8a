//! Secrets for upstream APIs and the model. They go in, and never come out.

use postern_domain::access::{Credential, MAX_SECRET_BYTES, SealedSecret};
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::base::ids::SecretName;
use postern_domain::base::invalid::Invalid;
use postern_platform::store::{Commit, Page, layout};
use serde_json::json;

use super::wire::{NewSecret, SecretView};
use crate::gates::{Admin, Owner};
use crate::retry::{Attempt, until_committed};
use crate::{Error, Service};

impl Service {
    pub async fn secrets(&self, _: &Admin, after: Option<&str>) -> Result<Page<SecretView>, Error> {
        Ok(self.store.page(&layout::secrets(), after).await?.map(Into::into))
    }

    pub async fn set_secret(&self, owner: &Owner, name: &SecretName, new: &NewSecret) -> Result<SecretView, Error> {
        let secret = Credential::presented(new.value.reveal());
        if !(1..=MAX_SECRET_BYTES).contains(&secret.reveal().len()) || secret.reveal().contains(char::is_control) {
            return Err(Invalid::new(
                "value",
                "could not be sent as a header",
                format!("give one line of 1 to {MAX_SECRET_BYTES} bytes"),
            )
            .into());
        }
        let sealed = &self.sealer.seal(name, &secret).await?;
        until_committed(move || async move {
            let (read, old) = self.store.get_to_replace(&layout::secret(name)).await?;
            let mut head = old.map(|old| old.head).unwrap_or_default();
            let entry = self.append(&mut head, chains::secret(name), None, owner, Event::SecretSet, json!({}));
            let secret = SealedSecret { name: name.clone(), sealed: sealed.clone(), updated_at: entry.header.at, head };
            let mut commit = Commit::new(&entry);
            commit.put(layout::secret(name), &secret, read);
            Ok(Attempt::of(self.store.commit(commit).await?, secret.into()))
        })
        .await
    }
}
