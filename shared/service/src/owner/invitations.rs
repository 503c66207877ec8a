//! Invitations to sign in. Self sign-up is off, so this is how a person gets an account.

use postern_domain::access::email_address;
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::base::ids::uuid;
use postern_ledger::Head;
use postern_platform::random;
use postern_platform::store::Commit;
use serde_json::json;

use super::wire::{Invitation, NewInvitation};
use crate::gates::Owner;
use crate::retry::{Attempt, until_committed};
use crate::{Error, Service};

impl Service {
    pub async fn invite(&self, owner: &Owner, new: &NewInvitation) -> Result<Invitation, Error> {
        let email = email_address(&new.email)?;
        let elsewhere = || Error::conflict("this deployment signs in through another issuer; add the person there");
        let pool = self.user_pool.as_ref().ok_or_else(elsewhere)?;
        until_committed(|| async {
            let chain = chains::invitation(&uuid(random()));
            let entry =
                self.append(&mut Head::default(), chain, None, owner, Event::UserInvited, json!({"email": email}));
            Ok(Attempt::of(self.store.commit(Commit::new(&entry)).await?, ()))
        })
        .await?;
        Ok(Invitation { sent: pool.invite(&self.outbound, &email).await?, email })
    }
}
