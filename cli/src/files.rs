//! Reads and writes files on the user's machine.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use postern_ledger::verify::MAX_LINE_BYTES;

/// Reads UTF-8, or the encoding that a byte-order mark names.
fn open_text(path: &Path) -> Result<impl BufRead + use<>> {
    let file = File::open(path).with_context(|| format!("cannot open `{}`", path.display()))?;
    Ok(BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(file)))
}

/// Reads a ledger export line by line, and fails on a line that is too long to belong to one.
pub fn export_lines(path: &Path) -> Result<impl Iterator<Item = Result<String>> + use<>> {
    let mut file = open_text(path)?;
    let next = move |number: u64| {
        let mut line = String::new();
        let length =
            file.by_ref().take(MAX_LINE_BYTES).read_line(&mut line).with_context(|| format!("line {number}"))?;
        ensure!(
            (length as u64) < MAX_LINE_BYTES,
            "line {number} has {} MiB or more, so this is no export",
            MAX_LINE_BYTES >> 20
        );
        Ok((length > 0).then_some(line))
    };
    Ok((1..).map(next).map_while(Result::transpose))
}

pub fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    let read = open_text(path)?.read_to_string(&mut text);
    read.with_context(|| format!("cannot read `{}` as text; save it as UTF-8", path.display()))?;
    Ok(text)
}

/// Writes `content` atomically, to a file that only the user can read.
pub fn write_private(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(Into::into)
    };
    write().with_context(|| format!("cannot write `{}`", path.display()))
}

/// Replaces a file's content atomically, and keeps its permissions.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let failed = || format!("cannot write `{}`", path.display());
    let path = path.canonicalize().with_context(failed)?;
    let permissions = path.metadata().with_context(failed)?.permissions();
    write_private(&path, content)?;
    std::fs::set_permissions(&path, permissions).with_context(failed)
}
