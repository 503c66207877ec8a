//! `postern secret`.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use postern_domain::ids::SecretName;
use postern_domain::keys::Credential;
use postern_service::owner::wire::{NewSecret, SecretView};

use crate::client::Client;
use crate::output::{Column, Output};

const COLUMNS: [Column; 2] = [("name", "/name"), ("updated", "/updatedAt")];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Seal and store a secret from standard input. For an API it is the header's whole value, as in `Bearer abc`
    Set { name: SecretName },
    /// List the secrets' names
    List,
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let client = Client::from_env().await?;
    match command {
        Command::Set { name } => {
            if io::stdin().is_terminal() {
                eprintln!("Type the value, then Enter and Ctrl-D.");
            }
            let text = io::read_to_string(io::stdin()).context("cannot read the secret as UTF-8 text")?;
            let new = NewSecret { value: Credential::presented(text.trim_start_matches('\u{feff}')) };
            output.record(&client.put::<SecretView>(&format!("secrets/{name}"), &new).await?, &COLUMNS)?;
        }
        Command::List => output.table(&client.list::<SecretView>("secrets").await?, &COLUMNS, "No secrets.")?,
    }
    Ok(())
}
