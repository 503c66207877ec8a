//! `postern invitation`: lists and withdraws the codes that `postern contact invite` has made.

use anyhow::Result;
use postern_api::oauth::InviteView;
use postern_domain::base::ids::{AgentId, KeyId};

use super::contact;
use crate::client::Client;
use crate::output::{Column, Output};

const COLUMNS: [Column; 4] = [("id", "/id"), ("name", "/name"), ("status", "/status"), ("expires", "/expiresAt")];

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the invitations that have not expired
    List {
        #[arg(long)]
        agent: Option<AgentId>,
    },
    /// Make an unused code fail from now on
    Withdraw { id: KeyId },
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let client = Client::from_env().await?;
    match command {
        Command::List { agent } => {
            let invitations = contact::list_with_names(&client, agent, "invitations").await?;
            output.table(&invitations, &COLUMNS, "No invitations. `postern contact invite` makes one.")?;
        }
        Command::Withdraw { id } => {
            let invitation: InviteView = client.delete(&format!("invitation-codes/{id}")).await?;
            output.record(&invitation, &COLUMNS)?;
        }
    }
    Ok(())
}
