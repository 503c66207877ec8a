//! What a person puts up for auction, and what the bidders and the winner are told of it.

use a2a::Part;
use jiff::Timestamp;
use schemars::{JsonSchema, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Figure;
use crate::a2a::artifacts::part_of;
use crate::base::ids::SessionId;
use crate::base::invalid::{Invalid, at_most, filled};
use crate::base::json;
use crate::base::schemas::inline_schema;
use crate::base::text::fold;

const MAX_WINDOW_MS: u32 = 60_000;
const FIELDS: [&str; 8] = [
    "title",
    "description",
    "requiredCapability",
    "priority",
    "inputData",
    "biddingWindowMs",
    "executeWinner",
    "maxPrice",
];
/// A larger `inputData` is sent only in the award's data part, and not repeated in its text, so that the award stays
/// within a peer's limit on body size.
const MAX_INPUT_IN_TEXT: usize = 16 * 1024;

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case", from = "Value")]
#[strum(serialize_all = "snake_case")]
pub enum Priority {
    Low,
    #[default]
    Normal,
    High,
    Urgent,
}

impl From<Value> for Priority {
    fn from(value: Value) -> Self {
        value.as_str().and_then(|word| fold(word).parse().ok()).unwrap_or_default()
    }
}

/// A job that is put up for auction, and the auction's settings.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tender {
    pub title: String,
    pub description: String,
    /// Only peers whose cards offer this capability are asked to bid. If it is left out, every peer is asked.
    pub required_capability: Option<String>,
    #[serde(default)]
    pub priority: Priority,
    #[serde(default)]
    pub input_data: Value,
    bidding_window_ms: Option<Figure>,
    #[serde(default = "yes")]
    pub execute_winner: bool,
    pub max_price: Option<Figure>,
}

fn yes() -> bool {
    true
}

impl Tender {
    pub fn read(body: &Value) -> Result<Self, Invalid> {
        // Unknown fields are ignored, but those that resemble a real one are refused. If `execute_winner: false` or
        // `dryRun` were ignored, the winner would run against the person's wishes.
        let start = |name: &str| name.to_lowercase().chars().filter(|c| c.is_alphabetic()).take(5).collect::<String>();
        let lookalikes = FIELDS.map(|field| (field, field)).into_iter().chain([
            ("dryRun", "executeWinner"),
            ("windowMs", "biddingWindowMs"),
            ("capability", "requiredCapability"),
        ]);
        for name in body
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.keys())
            .filter(|name| !FIELDS.contains(&name.as_str()))
        {
            if let Some((_, meant)) = lookalikes.clone().find(|(known, _)| start(known) == start(name)) {
                return Err(Invalid::new(name, "is not a field", format!("use `{meant}`")));
            }
        }
        let mut tender: Self = json::read(body)?;
        tender.required_capability =
            tender.required_capability.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        filled(200, "title", &tender.title)?;
        filled(20_000, "description", &tender.description)?;
        at_most(200, "requiredCapability", tender.required_capability.as_deref().unwrap_or_default())?;
        tender.max_price.map_or(Ok(()), |price| price.check_price("maxPrice"))?;
        if !(1..=MAX_WINDOW_MS).contains(&tender.window_ms()) {
            return Err(Invalid::new("biddingWindowMs", "is out of range", format!("give 1 to {MAX_WINDOW_MS}")));
        }
        Ok(tender)
    }

    pub fn window_ms(&self) -> u32 {
        self.bidding_window_ms.map_or(15_000, |window| window.decimal().try_into().unwrap_or(0))
    }

    fn summary(&self, id: &SessionId) -> Value {
        json!({
            "taskId": id, "title": self.title, "description": self.description,
            "requiredCapability": self.required_capability, "priority": self.priority,
        })
    }

    // INVARIANT: every bidder gets this request for bids, so it holds no `inputData`, `maxPrice` or bid.
    pub fn rfp(&self, id: &SessionId, closes_at: Timestamp) -> Vec<Part> {
        let mut rfp = self.summary(id);
        rfp["closesAt"] = json!(closes_at);
        // The example is deliberately not valid JSON, so that an agent which echoes this text has not made a bid.
        let text = format!(
            "This is a request for a sealed bid. Do not do the job yet. To bid, reply with \
             {{\"bid\": {{\"price\": NUMBER, \"confidence\": 0 TO 1, \"etaMs\": MILLISECONDS, \"plan\": TEXT}}}}, \
             as a data part or as text. A winner with a rival is paid the price at which it would have tied, \
             so bid your true price. The job: {rfp}"
        );
        vec![Part::text(text), part_of(json!({"rfp": rfp}))]
    }

    pub fn award(&self, id: &SessionId, price: Figure, input: &Value) -> Vec<Part> {
        let mut award = self.summary(id);
        award["price"] = json!(price);
        let brief = award.clone();
        award["inputData"] = input.clone();
        let shown = if input.to_string().len() <= MAX_INPUT_IN_TEXT { &award } else { &brief };
        let text = format!("Your bid has won. Do the job now, and reply with the result. The job: {shown}");
        vec![Part::text(text), part_of(json!({"award": award}))]
    }
}

inline_schema!(Priority => |_| json_schema!({"description": "Anything else is `normal`.", "examples": ["low", "normal", "high", "urgent"]}));
