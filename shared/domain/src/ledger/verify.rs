//! Checks an export offline, a line at a time.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::export::{Manifest, Runs};
use super::{Chain, FORMAT, Head, payload_digest};
use crate::digest::Digest;
use crate::jws::{Jwks, Jws, Purpose, Unverified};

/// The first thing wrong with an export.
#[derive(Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("line {line}: {}{problem}", entry.as_ref().map(|entry| format!("{entry} ")).unwrap_or_default())]
pub struct Flaw {
    pub line: u64,
    pub entry: Option<Position>,
    pub problem: Problem,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("entry {seq} of `{}`", chain.as_str().escape_debug())]
pub struct Position {
    pub chain: Chain,
    pub seq: u64,
}

#[derive(Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Problem {
    #[error("this is neither an entry nor a manifest")]
    Unreadable,
    #[error("this line was edited: it has a key twice")]
    RepeatedKey,
    #[error("has a format that this version cannot read; upgrade postern")]
    NewerFormat,
    #[error("was edited: it does not match its hash")]
    Edited,
    #[error("was removed or moved: it should come before this line")]
    Missing,
    #[error("is out of order or was added")]
    Misplaced,
    #[error("was rewritten: it is not the one that this line vouches for")]
    Rewritten,
    #[error("the manifest cannot be trusted: {0}")]
    Unsigned(String),
    #[error("a page before this manifest was removed or moved")]
    PageMissing,
    #[error("the export stops before its last manifest; export it again")]
    Truncated,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Verified {
    pub entries: u64,
    pub chains: usize,
}

#[derive(Debug)]
pub struct Verifier {
    jwks: Jwks,
    line: u64,
    entries: u64,
    heads: HashMap<Chain, Head>,
    page: Runs,
    cursor: Option<String>,
    ended: bool,
}

#[derive(Deserialize)]
struct Link {
    #[serde(flatten)]
    position: Position,
    format: u32,
    prev: Option<Digest>,
}

type Found = (Option<Position>, Problem);

fn at(chain: &Chain, seq: u64, problem: Problem) -> Found {
    (Some(Position { chain: chain.clone(), seq }), problem)
}

/// The colons outside strings.
fn count_keys(json: &str) -> usize {
    let unescaped = json.replace(r"\\", "").replace(r#"\""#, "");
    unescaped.split('"').step_by(2).map(|outside| outside.matches(':').count()).sum()
}

impl Verifier {
    pub fn new(jwks: Jwks) -> Self {
        Self { jwks, line: 0, entries: 0, heads: HashMap::new(), page: Runs::default(), cursor: None, ended: false }
    }

    pub fn check_line(&mut self, line: &str) -> Result<(), Flaw> {
        self.line += 1;
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            return Ok(());
        }
        match serde_json::from_str::<Map<String, Value>>(line) {
            // Readers differ on which of two equal keys counts, so only one of them could be checked.
            Ok(fields) if count_keys(line) != count_keys(&json!(fields).to_string()) => {
                Err((None, Problem::RepeatedKey))
            }
            Ok(fields) => match fields.get("manifest") {
                Some(Value::String(manifest)) if fields.len() == 1 => self.check_manifest(manifest),
                _ => self.check_entry(fields),
            },
            Err(_) => Err((None, Problem::Unreadable)),
        }
        .map_err(|(entry, problem)| Flaw { line: self.line, entry, problem })
    }

    pub fn finish(self) -> Result<Verified, Flaw> {
        if !self.ended {
            return Err(Flaw { line: self.line.max(1), entry: None, problem: Problem::Truncated });
        }
        Ok(Verified { entries: self.entries, chains: self.heads.len() })
    }

    /// Hashes the fields as they stand in the file, so that an added field counts as an edit.
    fn check_entry(&mut self, mut fields: Map<String, Value>) -> Result<(), Found> {
        let [hash, salt, payload] = ["hash", "salt", "payload"].map(|name| fields.remove(name).unwrap_or_default());
        let header = Value::Object(fields);
        let Link { position: Position { chain, seq }, format, prev } =
            Link::deserialize(&header).map_err(|_| (None, Problem::Unreadable))?;
        if format > FORMAT {
            return Err(at(&chain, seq, Problem::NewerFormat));
        }
        let payload_matches =
            salt.as_str().is_some_and(|salt| header["payloadDigest"] == payload_digest(salt, &payload).to_string());
        let computed = Digest::of_json(header);
        if !payload_matches || hash != computed.to_string() {
            return Err(at(&chain, seq, Problem::Edited));
        }

        let head = self.heads.entry(chain.clone()).or_default();
        if self.ended || seq <= head.seq {
            return Err(at(&chain, seq, Problem::Misplaced));
        }
        if seq > head.seq + 1 {
            return Err(at(&chain, head.seq + 1, Problem::Missing));
        }
        if prev != head.hash {
            return Err(at(&chain, head.seq.max(1), Problem::Rewritten));
        }
        *head = Head { seq, hash: Some(computed) };
        self.page.push(&chain, seq, computed);
        self.entries += 1;
        Ok(())
    }

    fn check_manifest(&mut self, compact: &str) -> Result<(), Found> {
        let manifest: Manifest = Jws::from_compact(compact)
            .and_then(|jws| jws.verify(Purpose::Export, &self.jwks))
            .and_then(|(_, payload)| serde_json::from_slice(&payload).map_err(|_| Unverified::Malformed))
            .map_err(|error| (None, Problem::Unsigned(error.to_string())))?;
        if self.ended || manifest.after != self.cursor {
            return Err((None, Problem::PageMissing));
        }
        let mut seen = std::mem::take(&mut self.page).0.into_iter();
        for signed in &manifest.runs.0 {
            match seen.next().filter(|run| (&run.chain, run.from) == (&signed.chain, signed.from)) {
                None => return Err(at(&signed.chain, signed.from, Problem::Missing)),
                Some(run) if run.to < signed.to => return Err(at(&run.chain, run.to + 1, Problem::Missing)),
                Some(run) if run.to > signed.to => return Err(at(&run.chain, signed.to + 1, Problem::Misplaced)),
                Some(run) if run.hash != signed.hash => return Err(at(&run.chain, run.to, Problem::Rewritten)),
                Some(_) => {}
            }
        }
        if let Some(extra) = seen.next() {
            return Err(at(&extra.chain, extra.from, Problem::Misplaced));
        }
        self.ended = manifest.next.is_none();
        self.cursor = manifest.next;
        Ok(())
    }
}
