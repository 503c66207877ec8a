//! `postern ledger`.

use std::io::{self, BufRead, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use postern_domain::ledger::verify::{Verified, Verifier};
use serde_json::{Value, json};

use super::card::read_jwks;
use crate::client::Client;
use crate::files::open_text;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the whole ledger to standard output, as JSON Lines
    Export,
    /// Check an export offline, and name the first bad entry
    Verify {
        file: PathBuf,
        /// The deployment's public keys, saved from /a2a/.well-known/jwks.json
        #[arg(long, value_name = "FILE")]
        jwks: String,
    },
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    match command {
        Command::Export => export().await,
        Command::Verify { file, jwks } => verify(&file, &jwks, output).await,
    }
}

async fn export() -> Result<()> {
    let mut lines = BufWriter::new(io::stdout());
    Client::from_env().await?.for_each("ledger", |line: Value| Ok(writeln!(lines, "{line}")?)).await?;
    Ok(lines.flush()?)
}

pub async fn verified(file: &Path, jwks: &str) -> Result<Verified> {
    let mut verifier = Verifier::new(read_jwks(jwks).await?);
    for (number, line) in (1..).zip(open_text(file)?.lines()) {
        verifier.check_line(&line.with_context(|| format!("line {number}"))?)?;
    }
    Ok(verifier.finish()?)
}

async fn verify(file: &Path, jwks: &str, output: Output) -> Result<()> {
    let verified = verified(file, jwks).await?;
    let text = format!("Verified: {} entries in {} chains.", verified.entries, verified.chains);
    Ok(output.either(&json!({"success": true, "entries": verified.entries, "chains": verified.chains}), &text)?)
}
