//! `postern contact`: lists contacts and sets their tiers.

use anyhow::Result;
use postern_api::access::{ContactView, NewTier};
use postern_domain::access::Tier;
use postern_domain::base::ids::{AgentId, ContactId};

use super::one_of;
use crate::client::Client;
use crate::output::{Column, Output};

const COLUMNS: [Column; 4] = [("id", "/id"), ("name", "/name"), ("tier", "/tier"), ("created", "/createdAt")];

#[derive(clap::Subcommand)]
pub enum Command {
    /// List contacts
    List {
        #[arg(long)]
        agent: Option<AgentId>,
    },
    /// Set a contact's tier, and settle what they have waiting
    Trust {
        id: ContactId,
        #[arg(value_parser = one_of::<Tier>(), ignore_case = true)]
        tier: Tier,
    },
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let client = Client::from_env().await?;
    match command {
        Command::List { agent } => {
            let contacts = client.list_by_agent(agent, "contacts").await?;
            output.table(&contacts, &COLUMNS, "No contacts yet. `postern key create` makes one.")?;
        }
        Command::Trust { id, tier } => {
            let contact: ContactView = client.put(&format!("contacts/{id}/tier"), &NewTier { tier }).await?;
            output.record(&contact, &COLUMNS)?;
        }
    }
    Ok(())
}
