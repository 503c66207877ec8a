//! `postern grant`: lists, changes and ends the connections that people have made by OAuth.

use anyhow::Result;
use postern_api::oauth::{GrantView, NewScopes};
use postern_domain::access::Scope;
use postern_domain::base::ids::{AgentId, KeyId};

use super::{contact, one_of};
use crate::client::Client;
use crate::output::{Column, Output};

const COLUMNS: [Column; 7] = [
    ("id", "/id"),
    ("name", "/name"),
    ("client", "/client"),
    ("via", "/via"),
    ("scopes", "/scopes"),
    ("expires", "/expiresAt"),
    ("ended", "/endedAt"),
];

#[derive(clap::Subcommand)]
pub enum Command {
    /// List grants
    List {
        #[arg(long)]
        agent: Option<AgentId>,
    },
    /// Set what a grant allows. With `confirm`, its client can pass on a person's yes to a write
    Scopes {
        id: KeyId,
        #[arg(value_name = "SCOPE", value_parser = one_of::<Scope>(), ignore_case = true, value_delimiter = ',', required = true)]
        scopes: Vec<Scope>,
    },
    /// Make a grant's tokens fail from their next request on
    End { id: KeyId },
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let client = Client::from_env().await?;
    let grant: GrantView = match command {
        Command::List { agent } => {
            let grants = contact::list_with_names(&client, agent, "grants").await?;
            return Ok(output.table(
                &grants,
                &COLUMNS,
                "No grants yet. `postern contact invite` lets a person connect.",
            )?);
        }
        Command::Scopes { id, scopes } => {
            client.put(&format!("grants/{id}/scopes"), &NewScopes { scopes: scopes.into_iter().collect() }).await?
        }
        Command::End { id } => client.delete(&format!("grants/{id}")).await?,
    };
    Ok(output.record(&grant, &COLUMNS)?)
}
