//! Writes the bodies that carry files: a multipart form, or one file alone.

use serde_json::{Value, json};

use crate::base::digest::Digest;
use crate::base::file::File;
use crate::base::text::as_words;

/// Returns the media type and the body. The boundary is a digest of the fields, so no field can hold it, and the same
/// arguments always make the same request.
pub(super) fn multipart(fields: &[(String, Value)], is_json: impl Fn(&str) -> bool) -> (String, Vec<u8>) {
    let boundary = format!("postern{}", &Digest::of_json(json!(fields)).to_string()[..40]);
    let mut body = Vec::new();
    for (name, field) in fields {
        let items = field.as_array().filter(|_| !is_json(name)).map_or(std::slice::from_ref(field), Vec::as_slice);
        for item in items.iter().filter(|item| !item.is_null()) {
            let (headers, content) = match File::of(item) {
                Some(File { name, media_type, bytes }) => (
                    format!(
                        "; filename=\"{}\"\r\nContent-Type: {media_type}",
                        quoted(name.as_deref().unwrap_or("file"))
                    ),
                    bytes,
                ),
                None if is_json(name) || item.is_object() || item.is_array() => {
                    ("\r\nContent-Type: application/json".to_owned(), item.to_string().into_bytes())
                }
                None => (String::new(), as_words(item).into_bytes()),
            };
            body.extend(
                format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{}\"{headers}\r\n\r\n", quoted(name))
                    .bytes(),
            );
            body.extend(content);
            body.extend(b"\r\n");
        }
    }
    body.extend(format!("--{boundary}--\r\n").bytes());
    (format!("multipart/form-data; boundary={boundary}"), body)
}

/// Escapes a name for a header's quotes. Slashes go too, since a server may save a file under the name that it is given.
fn quoted(name: &str) -> String {
    name.replace('"', "%22").replace(|c: char| c.is_control() || c == '\\' || c == '/', "_")
}
