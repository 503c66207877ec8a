//! `postern pull`: writes what owners have changed in the console into the agents' files.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use postern_domain::agent::AgentRecord;
use postern_domain::agent::edit::{Change, Settings};
use postern_domain::base::ids::AgentId;
use serde::Serialize;

use super::Reported;
use super::check::Folder;
use super::revisions::console_edits;
use crate::client::Client;
use crate::config::{self, Source, Vars};
use crate::files;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    folder: Folder,
    /// Show what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Take the console's value where a file has changed the same setting
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Written,
    /// The value comes from a variable, which is left for a person to change.
    Variable,
    /// The file has changed this setting too, in another way.
    Conflict,
    /// The setting cannot be written without changing something else.
    ByHand,
}

/// It has no value, so that a pipeline's log never shows a private floor.
#[derive(Serialize)]
struct Pulled {
    agent: AgentId,
    field: String,
    outcome: Outcome,
    variables: BTreeSet<String>,
}

pub async fn run(Args { folder, dry_run, force }: Args, output: Output) -> Result<()> {
    let paths = config::agent_files(&folder.dir)?;
    ensure!(!paths.is_empty(), "no agent files in `{}`", folder.dir.join("agents").display());
    let (client, vars) = (Client::from_env().await?, folder.vars());
    let (mut pulled, mut changed) = (Vec::new(), Vec::new());
    for record in client.list::<AgentRecord>("agents").await? {
        let Some(edits) = console_edits(&client, &record).await? else { continue };
        let Some((_, path)) = paths.iter().find(|(id, _)| *id == record.id) else {
            eprintln!("warning: `{}` has changes from the console, and no file in this folder", record.id);
            continue;
        };
        let mut source = Source::read(path)?;
        let before = source.text.clone();
        for change in edits.missing_from(&Settings::of(&source.config(&vars)?)) {
            let (outcome, variables) = take(&mut source, &vars, &change, force || !edits.conflicts_with(&change))?;
            pulled.push(Pulled { agent: record.id.clone(), field: change.field(), outcome, variables });
        }
        changed.extend((source.text != before && !dry_run).then_some(source));
    }
    for Source { path, text } in changed {
        files::replace(&path, text.as_bytes())?;
    }

    let columns = [("agent", "/agent"), ("field", "/field"), ("outcome", "/outcome"), ("variables", "/variables")];
    output.table(&pulled, &columns, "The files have every change from the console.")?;
    let has = |outcome| pulled.iter().any(|it| it.outcome == outcome);
    if has(Outcome::Variable) {
        eprintln!("Give each variable the value that the console shows, or edit that setting by hand.");
    }
    if has(Outcome::Conflict) {
        eprintln!("Settle a conflict for the console with `pull --force`, or for the file with `apply --force`.");
    }
    if has(Outcome::ByHand) {
        eprintln!("Copy each setting that is marked `by_hand` from the console.");
    }
    if dry_run {
        eprintln!("This was a dry run: nothing was written.");
    }
    ensure!(pulled.iter().all(|it| it.outcome == Outcome::Written), Reported("the files still lack some changes"));
    Ok(())
}

/// Writes one change into `source`, if the result reads back with that change and no other.
fn take(source: &mut Source, vars: &Vars, change: &Change, may_write: bool) -> Result<(Outcome, BTreeSet<String>)> {
    let own = Settings::of(&source.config(vars)?);
    let (text, variables) = config::rewrite(&source.text, &own, change)?;
    let rewritten = Source { path: source.path.clone(), text };
    let is_exact = rewritten.config(vars).is_ok_and(|config| {
        let new = Settings::of(&config);
        (*new.at(&change.path) == change.now || !variables.is_empty())
            && new.changes_since(&own).iter().all(|made| made.path.starts_with(&change.path))
    });
    if may_write && is_exact {
        *source = rewritten;
    }
    let outcome = match (variables.is_empty(), may_write, is_exact) {
        (false, ..) => Outcome::Variable,
        (_, false, _) => Outcome::Conflict,
        (.., false) => Outcome::ByHand,
        _ => Outcome::Written,
    };
    Ok((outcome, variables))
}
