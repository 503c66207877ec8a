//! `postern pull`: writes what owners have changed in the console into the agents' files.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use postern_domain::agent::AgentRecord;
use postern_domain::agent::edit::{Change, Settings};
use postern_domain::base::ids::AgentId;
use serde::Serialize;

use super::Reported;
use super::check::Folder;
use super::revisions::console_edits;
use crate::client::Client;
use crate::config::{self, Source, Vars};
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
    let files = config::agent_files(&folder.dir)?;
    ensure!(!files.is_empty(), "no agent files in `{}`", folder.dir.join("agents").display());
    let (client, vars) = (Client::from_env().await?, folder.vars());
    let (mut pulled, mut changed) = (Vec::new(), Vec::new());
    for record in client.list::<AgentRecord>("agents").await? {
        let Some((filed, edited)) = console_edits(&client, &record).await? else { continue };
        let Some((_, path)) = files.iter().find(|(id, _)| *id == record.id) else {
            eprintln!("warning: `{}` has changes from the console, and no file in this folder", record.id);
            continue;
        };
        let mut source = Source::read(path)?;
        let before = source.text.clone();
        for change in edited.changes_since(&filed) {
            let taken = take(&mut source, &vars, &change, force);
            let taken = taken.with_context(|| format!("cannot write `{}` to `{}`", change.field(), path.display()))?;
            let row =
                |(outcome, variables)| Pulled { agent: record.id.clone(), field: change.field(), outcome, variables };
            pulled.extend(taken.map(row));
        }
        changed.extend((source.text != before && !dry_run).then_some(source));
    }
    for Source { path, text } in changed {
        std::fs::write(&path, text).with_context(|| format!("cannot write `{}`", path.display()))?;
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
    if dry_run {
        eprintln!("This was a dry run: nothing was written.");
    }
    ensure!(!has(Outcome::Variable) && !has(Outcome::Conflict), Reported("the files still lack some changes"));
    Ok(())
}

/// Writes one change into `source`. Returns `None` if that has it already.
fn take(source: &mut Source, vars: &Vars, change: &Change, force: bool) -> Result<Option<(Outcome, BTreeSet<String>)>> {
    let own = Settings::of(&source.config(vars)?);
    if own.has(change) {
        return Ok(None);
    }
    let may_write = force || *own.at(&change.path) == change.was;
    let (text, variables) = match config::rewrite(&source.text, &change.path, own.at(&change.path), &change.now) {
        Err(_) if !may_write => return Ok(Some((Outcome::Conflict, BTreeSet::new()))),
        rewritten => rewritten?,
    };
    if may_write {
        source.text = text;
        let new = Settings::of(&source.config(vars)?);
        let is_exact = (new.has(change) || !variables.is_empty())
            && new.changes_since(&own).iter().all(|made| made.path.starts_with(&change.path));
        ensure!(is_exact, "the file's layout does not allow it; make this change by hand");
    }
    let outcome = if may_write { Outcome::Written } else { Outcome::Conflict };
    Ok(Some((if variables.is_empty() { outcome } else { Outcome::Variable }, variables)))
}
