//! `postern contact`: invites, lists and erases contacts, and sets their tiers and attributes.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use postern_api::access::{ContactView, NewAttributes, NewTier};
use postern_api::oauth::NewInvite;
use postern_domain::access::{Erasure, Tier};
use postern_domain::base::ids::{AgentId, ContactId};
use serde_json::{Value, json};

use super::{Reported, assignment, one_of};
use crate::client::Client;
use crate::output::{Column, Output};

const ERASURE_PATIENCE: Duration = Duration::from_mins(30);
const COLUMNS: [Column; 5] =
    [("id", "/id"), ("name", "/name"), ("tier", "/tier"), ("created", "/createdAt"), ("attributes", "/attributes")];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a one-time code with which a person connects their assistant. A name already in use is that contact
    Invite {
        #[arg(long)]
        agent: AgentId,
        /// Who is invited
        #[arg(long)]
        name: String,
        /// [default: known, for a new contact]
        #[arg(long, value_parser = one_of::<Tier>(), ignore_case = true)]
        tier: Option<Tier>,
    },
    /// List contacts
    List {
        #[arg(long)]
        agent: Option<AgentId>,
    },
    /// Set the attributes of a contact that the config does not declare
    Set {
        id: ContactId,
        /// A value that is JSON, such as 50 or '"50"', is read as that, and any other as text. An empty one is removed
        #[arg(long = "attribute", value_name = "NAME=VALUE", value_parser = assignment, required = true)]
        attributes: Vec<(String, String)>,
    },
    /// Set a contact's tier, and settle what they have waiting
    Trust {
        id: ContactId,
        #[arg(value_parser = one_of::<Tier>(), ignore_case = true)]
        tier: Tier,
    },
    /// Erase what a contact sent and was told, and its name, for good. The ledger still verifies
    Erase {
        id: ContactId,
        /// Confirm that this cannot be undone
        #[arg(long, required = true)]
        yes: bool,
    },
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let client = Client::from_env().await?;
    match command {
        Command::Invite { agent, name, tier } => {
            let issued: Value = client.post(&format!("agents/{agent}/invitations"), &NewInvite { name, tier }).await?;
            let columns = [
                ("code", "/code"),
                ("url", "/url"),
                ("contact", "/contact"),
                ("tier", "/tier"),
                ("expires", "/expiresAt"),
                ("id", "/id"),
            ];
            output.record(&issued, &columns)?;
        }
        Command::List { agent } => {
            let contacts = client.list_by_agent(agent, "contacts").await?;
            output.table(&contacts, &COLUMNS, "No contacts yet. `postern key create` makes one.")?;
        }
        Command::Set { id, attributes } => {
            let read =
                |text: &str| if text.is_empty() { Value::Null } else { text.parse().unwrap_or_else(|_| text.into()) };
            let attributes = attributes.into_iter().map(|(name, text)| (name, read(text.trim()))).collect();
            let contact: ContactView =
                client.post(&format!("contacts/{id}/attributes"), &NewAttributes { attributes }).await?;
            output.record(&contact, &COLUMNS)?;
        }
        Command::Trust { id, tier } => {
            let contact: ContactView = client.put(&format!("contacts/{id}/tier"), &NewTier { tier }).await?;
            output.record(&contact, &COLUMNS)?;
        }
        Command::Erase { id, .. } => erase(&client, &id, output).await?,
    }
    Ok(())
}

async fn erase(client: &Client, id: &ContactId, output: Output) -> Result<()> {
    let (path, began) = (format!("contacts/{id}/erasure"), Instant::now());
    let mut erasure: Erasure = client.post(&path, &json!({})).await?;
    while erasure.ended_at.is_none() {
        ensure!(
            began.elapsed() < ERASURE_PATIENCE,
            "the worker has not finished, and goes on; see `postern doctor`, and run this again later"
        );
        tokio::time::sleep((began.elapsed() / 10).clamp(Duration::from_millis(100), Duration::from_secs(5))).await;
        erasure = client.get(&path).await?;
    }
    let (sessions, payloads) = (erasure.sessions, erasure.payloads);
    let left = match erasure.payloads_left {
        0 => String::new(),
        left => format!("\nPayloads that remain, in format 1: {left}."),
    };
    output.either(&erasure, &format!("Erased `{id}`. Sessions: {sessions}. Payloads: {payloads}.{left}"))?;
    ensure!(
        left.is_empty(),
        Reported("with the stack at format 2, run `postern storage migrate --stack STACK --yes`, and then this again")
    );
    Ok(())
}

/// Lists things that each belong to a contact, and adds that contact's `name` to each.
pub(super) async fn list_with_names(client: &Client, agent: Option<AgentId>, things: &str) -> Result<Vec<Value>> {
    let mut listed = client.list_by_agent(agent.clone(), things).await?;
    let contacts = client.list_by_agent(agent, "contacts").await?;
    let names: HashMap<_, _> = contacts.iter().map(|contact| (&contact["id"], &contact["name"])).collect();
    for thing in &mut listed {
        thing["name"] = names.get(&thing["contact"]).copied().cloned().unwrap_or_default();
    }
    Ok(listed)
}
