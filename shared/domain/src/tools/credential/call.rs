//! An HTTP request, which a credential is attached to as it is sent.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use super::Auth;
use crate::base::digest::Digest;

pub const FORM: &str = "application/x-www-form-urlencoded";
pub(crate) const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A request to send. What is serialised of it is what a person confirms.
#[derive(Debug, Clone, Serialize)]
pub struct HttpCall {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<Payload>,
    #[serde(skip)]
    pub auth: Option<Auth>,
    /// Whether the call changes nothing, and so may be sent again with a new token.
    #[serde(skip)]
    pub is_repeatable: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Payload(pub Vec<u8>);

impl From<String> for Payload {
    fn from(text: String) -> Self {
        Self(text.into_bytes())
    }
}

impl Serialize for Payload {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(&self.0) {
            Ok(text) => text.serialize(serializer),
            Err(_) => [Digest::of(&self.0)].serialize(serializer),
        }
    }
}

impl HttpCall {
    pub fn new(method: &str, url: &str) -> Self {
        Self {
            method: method.to_owned(),
            url: url.to_owned(),
            headers: Vec::new(),
            body: None,
            auth: None,
            is_repeatable: method == "GET",
        }
    }
}

pub(crate) fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
