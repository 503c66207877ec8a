//! Invitations to sign in. Self sign-up is off, so this is how a person gets an account.

use postern_api::access::{Invitation, NewInvitation};
use postern_domain::access::email_address;
use postern_domain::base::audit::Event;
use postern_domain::base::chains;
use postern_domain::base::ids::uuid;
use postern_ledger::Head;
use postern_platform::random;
use postern_platform::store::Commit;
use serde_json::json;

use crate::access::admins::{self, Owner};
use crate::app::retry::{Attempt, until_committed};
use crate::{App, Error};

pub async fn invite(app: &App, owner: &Owner, new: &NewInvitation) -> Result<Invitation, Error> {
    let email = email_address(&new.email)?;
    let elsewhere = || Error::conflict("this deployment signs in through another issuer; add the person there");
    let pool = app.user_pool.as_ref().ok_or_else(elsewhere)?;
    until_committed(|| async {
        let chain = chains::invitation(&uuid(random()));
        let entry =
            admins::append(app, &mut Head::default(), chain, None, owner, Event::UserInvited, json!({"email": email}));
        Ok(Attempt::of(app.store.commit(Commit::new(&entry)).await?, ()))
    })
    .await?;
    Ok(Invitation { sent: pool.invite(&app.outbound, &email).await?, email })
}
