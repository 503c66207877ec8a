//! Builds a task's artifacts, which may be streamed in pieces, and converts their parts to and from plain values.

use a2a::{Artifact, Part, PartContent};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::file::File;

/// One streamed update to an artifact.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Piece {
    pub artifact: Artifact,
    /// Whether this piece extends the artifact with the same id, instead of replacing it.
    pub append: bool,
    pub is_last: bool,
}

impl Piece {
    pub fn whole(artifact: Artifact) -> Self {
        Self { artifact, append: false, is_last: true }
    }

    pub fn named(name: &str, parts: Vec<Part>) -> Self {
        let (artifact_id, name) = (name.to_owned(), Some(name.to_owned()));
        Self::whole(Artifact { artifact_id, name, description: None, parts, metadata: None, extensions: None })
    }
}

/// Assembles streamed pieces into whole artifacts, in the order in which each first appeared.
pub fn joined(pieces: impl IntoIterator<Item = Piece>) -> Vec<Artifact> {
    let mut artifacts: Vec<Artifact> = Vec::new();
    for Piece { artifact, append, .. } in pieces {
        match artifacts.iter_mut().find(|known| known.artifact_id == artifact.artifact_id) {
            Some(known) if append => {
                known.parts.extend(artifact.parts);
                if let Some(metadata) = artifact.metadata {
                    known.metadata.get_or_insert_default().extend(metadata);
                }
            }
            Some(known) => *known = artifact,
            None => artifacts.push(artifact),
        }
    }
    artifacts
}

/// Renders one artifact's parts for a reader who takes only text. Text parts are joined with nothing between them,
/// because they are pieces of one text.
pub fn as_text(parts: &[Part]) -> String {
    let text = |part: &Part| match &part.content {
        PartContent::Text(text) => text.clone(),
        PartContent::Data(data) => format!("\n{data}\n"),
        PartContent::Url(url) => format!("\n[file: {url}]\n"),
        PartContent::Raw(bytes) => {
            format!("\n[file: {}, {} bytes]\n", part.filename.as_deref().unwrap_or("no name"), bytes.len())
        }
    };
    parts.iter().map(text).collect::<String>().trim().to_owned()
}

pub fn part_of(value: Value) -> Part {
    if let Some(file) = File::of(&value) {
        return file.into_part();
    }
    match value {
        Value::String(text) => Part::text(text),
        data => Part::data(data).with_media_type("application/json"),
    }
}
