//! `postern secret`: sets and lists secrets. It also finds those that a config needs but that are not set.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use postern_api::access::{NewSecret, SecretView};
use postern_domain::access::Credential;
use postern_domain::base::ids::SecretName;

use crate::client::Client;
use crate::config::Config;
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

pub async fn unset_secrets(client: &Client, Config { agents, peers, .. }: &Config) -> Result<BTreeSet<SecretName>> {
    let of_peers = peers
        .iter()
        .flat_map(|peers| &peers.peers)
        .filter_map(|peer| peer.secret.as_ref().or_else(|| peer.credential.as_ref()?.form().secret()));
    let mut unset: BTreeSet<_> =
        agents.values().flat_map(|agent| agent.config.secrets()).chain(of_peers).cloned().collect();
    for secret in client.list::<SecretView>("secrets").await? {
        unset.remove(&secret.name);
    }
    Ok(unset)
}

pub async fn report_unset_secrets(client: &Client, config: &Config) -> Result<()> {
    for name in unset_secrets(client, config).await? {
        eprintln!(
            "warning: the secret `{name}` is not set; what needs it fails until you run `postern secret set {name}`"
        );
    }
    Ok(())
}
