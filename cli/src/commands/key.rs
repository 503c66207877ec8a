//! `postern key`: makes, lists and revokes contacts' keys.

use anyhow::Result;
use postern_api::access::{IssuedKey, KeyView, NewKey};
use postern_domain::access::{Scope, Tier};
use postern_domain::base::ids::{AgentId, KeyId};

use super::one_of;
use crate::client::Client;
use crate::output::{Column, Output};

const COLUMNS: [Column; 6] = [
    ("id", "/id"),
    ("name", "/name"),
    ("scopes", "/scopes"),
    ("created", "/createdAt"),
    ("revoked", "/revokedAt"),
    ("expires", "/expiresAt"),
];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a key and print it, once. A name already in use adds a key to that contact
    Create {
        #[arg(long)]
        agent: AgentId,
        /// Who will hold the key
        #[arg(long)]
        name: String,
        /// [default: known, for a new contact]
        #[arg(long, value_parser = one_of::<Tier>(), ignore_case = true)]
        tier: Option<Tier>,
        /// [default: a2a and mcp:*]
        #[arg(long = "scope", value_name = "SCOPE", value_parser = one_of::<Scope>(), ignore_case = true, value_delimiter = ',')]
        scopes: Vec<Scope>,
        /// When the key stops working: a time, a date (UTC) or a delay such as 90d
        #[arg(long, value_name = "WHEN", value_parser = super::inbox::moment)]
        expires: Option<jiff::Timestamp>,
    },
    /// List keys, without their secrets
    List {
        #[arg(long)]
        agent: Option<AgentId>,
    },
    /// Make a key fail from its next request on
    Revoke { id: KeyId },
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let client = Client::from_env().await?;
    match command {
        Command::Create { agent, name, tier, scopes, expires } => {
            let new = NewKey {
                name,
                tier,
                expires_at: expires,
                scopes: (!scopes.is_empty()).then(|| scopes.into_iter().collect()),
            };
            let issued: IssuedKey = client.post(&format!("agents/{agent}/keys"), &new).await?;
            output.record(
                &issued,
                &[("key", "/key"), ("contact", "/contact"), ("tier", "/tier"), ("scopes", "/scopes")],
            )?;
        }
        Command::List { agent } => {
            let keys = super::contact::list_with_names(&client, agent, "keys").await?;
            output.table(&keys, &COLUMNS, "No keys yet. `postern key create` makes one.")?;
        }
        Command::Revoke { id } => output.record(&client.delete::<KeyView>(&format!("keys/{id}")).await?, &COLUMNS)?,
    }
    Ok(())
}
