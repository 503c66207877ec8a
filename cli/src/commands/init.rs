//! `postern init`: writes a starter config.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The config folder to make
    dir: PathBuf,
}

pub fn run(Args { dir }: &Args, output: Output) -> Result<()> {
    let path = dir.join("agents").join("desk.toml");
    fs::create_dir_all(dir.join("agents"))
        .and_then(|()| File::create_new(&path))
        .and_then(|mut file| file.write_all(include_bytes!("starter.toml")))
        .with_context(|| format!("cannot create `{}`", path.display()))?;
    let next = format!("Wrote {}. Try it with:\n\n  postern dev --config {} --try desk", path.display(), dir.display());
    Ok(output.either(&json!({"files": [path]}), &next)?)
}
