//! `[brand]`: how the hosted page and the controls look.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::invalid::Invalid;

const MAX_LOGO_BYTES: usize = 32 * 1024;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Brand {
    #[serde(alias = "colour")]
    pub color: Option<String>,
    pub logo: Option<String>,
}

impl Brand {
    pub(super) fn faults(&self) -> impl Iterator<Item = Invalid> {
        let is_color =
            |color: &String| color.strip_prefix('#').is_some_and(|hex| hex.len() == 6 && hex::decode(hex).is_ok());
        let is_logo = |logo: &String| {
            (logo.starts_with("https://") || logo.starts_with("data:image/"))
                && logo.len() <= MAX_LOGO_BYTES
                && url::Url::parse(logo).is_ok()
        };
        let color = (!self.color.iter().all(is_color))
            .then(|| Invalid::new("color", "is not a colour", "write it as in \"#1f6f5c\""));
        let logo = (!self.logo.iter().all(is_logo)).then(|| {
            Invalid::new(
                "logo",
                "is not an image's URL",
                "give an `https:` URL, or a `data:image/` one of up to 32 KiB",
            )
        });
        color.into_iter().chain(logo)
    }
}
