//! Builds a task's artifacts, which may be streamed in pieces, and converts their parts to and from plain values.

use a2a::{Artifact, Part, PartContent};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::file::File;
use crate::base::text::{as_words, excerpt};

/// The text form is for a model's context, and a task holds it three times.
const MAX_TEXT_FORM_CHARS: usize = 50_000;
const TEXT_FORM_KEY: &str = "textForm";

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
    parts.iter().filter(|part| !is_text_form(part)).map(text).collect::<String>().trim().to_owned()
}

/// A result once more, as text, for a client that reads no other kind of part.
pub fn text_form(result: &Value) -> Part {
    let text = File::of(result)
        .map_or_else(|| as_words(result), |file| file.text().map_or_else(|| file.describe(), str::to_owned));
    let cut = || format!("{} (cut short; the task's artifact has it all)", excerpt(&text, MAX_TEXT_FORM_CHARS));
    let text = if text.chars().nth(MAX_TEXT_FORM_CHARS).is_some() { cut() } else { text };
    Part { metadata: Some([(TEXT_FORM_KEY.to_owned(), true.into())].into()), ..Part::text(text) }
}

/// Whether a part only repeats another. Postern, as a client of Postern, leaves these out.
pub fn is_text_form(part: &Part) -> bool {
    part.metadata.as_ref().is_some_and(|metadata| metadata.contains_key(TEXT_FORM_KEY))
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
