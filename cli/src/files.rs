//! Files on the user's machine.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Reads UTF-8, or the encoding that a byte-order mark names.
pub fn open_text(path: &Path) -> Result<impl io::BufRead + use<>> {
    let file = File::open(path).with_context(|| format!("cannot open `{}`", path.display()))?;
    Ok(BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(file)))
}

pub fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    let read = open_text(path)?.read_to_string(&mut text);
    read.with_context(|| format!("cannot read `{}` as text; save it as UTF-8", path.display()))?;
    Ok(text)
}

/// Writes all of `content` or none, for the user's eyes only.
pub fn write_private(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(Into::into)
    };
    write().with_context(|| format!("cannot write `{}`", path.display()))
}
