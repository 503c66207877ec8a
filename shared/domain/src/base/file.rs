//! A file as a value. An argument or a result that is a file has this one shape, so a flow can pass one on.

use a2a::{Part, PartContent};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

const KEY: &str = "$file";
pub const UNKNOWN_TYPE: &str = "application/octet-stream";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    pub name: Option<String>,
    pub media_type: String,
    pub bytes: Vec<u8>,
}

impl File {
    /// A media type that could not be sent as a header counts as unknown.
    pub fn new(name: Option<&str>, media_type: Option<&str>, bytes: Vec<u8>) -> Self {
        let is_plain = |text: &&str| text.contains('/') && text.chars().all(|c| c == ' ' || c.is_ascii_graphic());
        Self {
            name: name.map(str::to_owned),
            media_type: media_type.filter(is_plain).unwrap_or(UNKNOWN_TYPE).to_owned(),
            bytes,
        }
    }

    pub fn of(value: &Value) -> Option<Self> {
        let file = value.get(KEY)?;
        Some(Self::new(
            file["name"].as_str(),
            file["mediaType"].as_str(),
            STANDARD.decode(file["bytes"].as_str()?).ok()?,
        ))
    }

    pub fn in_part(part: &Part) -> Option<Self> {
        let PartContent::Raw(bytes) = &part.content else { return None };
        Some(Self::new(part.filename.as_deref(), part.media_type.as_deref(), bytes.clone()))
    }

    pub fn to_value(&self) -> Value {
        json!({KEY: {"name": self.name, "mediaType": self.media_type, "bytes": STANDARD.encode(&self.bytes)}})
    }

    pub fn into_part(self) -> Part {
        Part {
            content: PartContent::Raw(self.bytes),
            filename: self.name,
            media_type: Some(self.media_type),
            metadata: None,
        }
    }

    pub fn describe(&self) -> String {
        format!("{} ({}, {} bytes)", self.name.as_deref().unwrap_or("A file"), self.media_type, self.bytes.len())
    }

    /// Its content, if it is text in UTF-8.
    pub fn text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok().filter(|_| self.media_type.starts_with("text/"))
    }

    /// The schema of an argument that is a file.
    pub fn schema() -> Value {
        let text = json!({"type": ["string", "null"]});
        let fields = json!({"bytes": {"type": "string", "contentEncoding": "base64"}, "name": text, "mediaType": text});
        json!({
            "type": "object",
            "format": "file",
            "description": "A file. Over A2A, send it as a file part with its bytes.",
            "required": [KEY],
            "properties": {KEY: {"type": "object", "required": ["bytes"], "properties": fields}},
        })
    }
}
