//! `postern admin-key`: makes, lists and revokes admin keys.

use anyhow::Result;
use postern_api::access::{AdminKeyView, IssuedAdminKey, NewAdminKey};
use postern_domain::base::ids::AdminKeyId;

use crate::client::Client;
use crate::output::{Column, Output};

const COLUMNS: [Column; 5] = [
    ("id", "/id"),
    ("name", "/name"),
    ("read-only", "/readOnly"),
    ("created", "/createdAt"),
    ("revoked", "/revokedAt"),
];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make an admin key and print it, once
    Create {
        /// What it is for
        #[arg(long, default_value = "admin")]
        name: String,
        /// It can list, export and dry-run, and change nothing
        #[arg(long)]
        read_only: bool,
    },
    /// List admin keys, without their secrets
    List,
    /// Make an admin key fail from its next request on
    Revoke { id: AdminKeyId },
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let client = Client::from_env().await?;
    match command {
        Command::Create { name, read_only } => {
            let issued: IssuedAdminKey = client.post("admin-keys", &NewAdminKey { name, read_only }).await?;
            output.record(&issued, &[("key", "/key"), ("id", "/id"), ("read-only", "/readOnly")])?;
        }
        Command::List => output.table(&client.list::<AdminKeyView>("admin-keys").await?, &COLUMNS, "No admin keys.")?,
        Command::Revoke { id } => {
            output.record(&client.delete::<AdminKeyView>(&format!("admin-keys/{id}")).await?, &COLUMNS)?;
        }
    }
    Ok(())
}
