//! Describes a tool's arguments as slots: which values each can take, and how strongly nearby words point to it.

use jiff::civil::Date;
use rust_decimal::Decimal;
use serde_json::Value;

use super::mentions::{Mention, Stated, unit_of};
use super::rank::Profile;
use super::sentence::Sentence;
use super::words::{is_alike, is_in, stem, stems};
use crate::base::dates::is_calendar_word;
use crate::base::text::identifier;
use crate::tools::{ArgumentType, Tool};

/// Pairs of word lists: words in an argument's name, and the words that introduce its value, as `from` for `origin`.
const LEADS: [(&str, &str); 5] = [
    ("from start origin source begin departure base initial min minimum", "from between since"),
    ("to end destination target final max maximum", "to until into"),
    (PLACES, "in at near around"),
    ("artist author creator director composer", "by"),
    ("limit count top number num", "top first last"),
];
const PLACES: &str = "location city country region state area place address venue";
const MONEY: &str = "amount price cost budget investment principal income value fee salary revenue dollars usd";
const PLACEHOLDERS: &str = "name id number num value type";

/// One argument of a tool, with what the router needs in order to find its value in a request.
pub struct Slot<'a> {
    pub name: &'a str,
    pub url: &'a str,
    pub is_required: bool,
    pub is_list: bool,
    /// The argument's type. For a list, this, `choices` and `format` describe the items.
    pub value_type: ArgumentType,
    pub choices: Vec<&'a str>,
    format: &'a str,
    pub name_stems: Vec<String>,
    name_words: String,
    pub description: String,

    pub description_stems: Vec<String>,
}

impl<'a> Slot<'a> {
    pub fn all(tool: &'a Tool) -> Vec<Self> {
        let slot = |(name, declared): (&'a str, &'a Value)| {
            let schema = tool.resolve(declared);
            let as_text =
                schema["anyOf"].as_array().and_then(|choices| choices.iter().find(|choice| choice["type"] == "string"));
            let schema = as_text.unwrap_or(schema);
            let is_list = ArgumentType::of(schema) == ArgumentType::List;
            let item = if is_list { tool.resolve(&schema["items"]) } else { schema };
            let description = declared["description"].as_str().or(schema["description"].as_str()).unwrap_or_default();
            let mut name_stems = stems(name);
            if name_stems.iter().any(|stem| !is_placeholder(stem)) {
                name_stems.retain(|stem| !is_placeholder(stem));
            }
            Self {
                name,
                url: tool.target.operation().map_or("", |operation| &operation.url),
                is_required: tool.requires(name),
                is_list,
                value_type: ArgumentType::of(item),
                choices: item["enum"].as_array().into_iter().flatten().filter_map(Value::as_str).collect(),
                format: item["format"].as_str().unwrap_or_default(),
                name_stems,
                name_words: identifier(name).replace('_', " "),
                description_stems: stems(description),
                description: description.to_owned(),
            }
        };
        tool.arguments().map(slot).collect()
    }

    pub fn is_named(&self, words: &str) -> bool {
        self.name_words.split(' ').any(|word| is_in(words, word))
    }

    fn describes(&self, words: &str) -> bool {
        self.description.to_lowercase().split(|c: char| !c.is_alphanumeric() && c != '%').any(|word| is_in(words, word))
    }

    pub fn is_query(&self) -> bool {
        self.is_free_text() && self.is_named("q query search keyword keywords term")
    }

    pub fn is_place(&self) -> bool {
        self.is_named(PLACES)
    }

    /// Whether the argument takes free prose, such as a message or a title, which may contain any words.
    pub fn is_prose(&self) -> bool {
        self.is_free_text() && self.is_named("subject message description body note comment text title reason summary")
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.value_type, ArgumentType::Integer | ArgumentType::Number)
    }

    fn is_date(&self) -> bool {
        self.format == "date" || self.is_named("date")
    }

    pub fn is_free_text(&self) -> bool {
        self.value_type == ArgumentType::Text
            && self.choices.is_empty()
            && !self.is_date()
            && self.format != "date-time"
    }

    pub fn has_stem(&self, stem: &str) -> bool {
        self.name_stems.iter().any(|own| is_alike(own, stem))
    }

    /// Converts `mention` to a value for this argument, or returns `None` if that would take a guess.
    pub fn take(&self, sentence: &Sentence, mention: &Mention) -> Option<Value> {
        let text = sentence.text_of(&mention.tokens);
        match &mention.stated {
            Stated::Number { value, is_percent, unit, .. } if self.is_numeric() => {
                self.take_number(*value, *is_percent, unit)
            }
            Stated::Number { .. } => {
                let takes_digits = self.is_free_text() && self.is_named("id number code zip year season key sku");
                (takes_digits && text.contains(|c: char| c.is_ascii_digit()))
                    .then(|| text.trim_start_matches('#').into())
            }
            Stated::Date(date) => self.take_date(*date),
            _ if !self.is_free_text() => None,
            _ if self.is_named("id") && self.url.contains(&format!("{{{}}}", self.name)) && text.contains('/') => None,
            _ if (self.format == "email" || self.is_named("email")) && !text.contains('@') => None,
            // The argument wants a code such as `DE`, so a name such as `Germany` would be the wrong value.
            Stated::Name
                if self.describes("code symbol ticker abbreviation iso") && text.contains(char::is_lowercase) =>
            {
                None
            }
            // `German` in "German history" describes a place without naming it.
            Stated::Name
                if self.is_place() && (sentence.is_adjective(mention) || is_calendar_word(&text.to_lowercase())) =>
            {
                None
            }
            _ => Some(text.into()),
        }
    }

    fn take_number(&self, mut value: Decimal, is_percent: bool, unit: &str) -> Option<Value> {
        if is_percent && !self.describes("percent percentage percentages %") && !self.is_named("percent percentage") {
            // 5% is 5 to some APIs and 0.05 to others, so take it only if the argument says which it wants.
            self.describes("decimal fraction").then_some(())?;
            value = (value / Decimal::ONE_HUNDRED).normalize();
        }
        if let Some((measure, unit)) = unit_of(unit) {
            let words = format!("{} {}", self.name_words, self.description.to_lowercase());
            let wanted = words.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1).filter_map(unit_of);
            let wanted: Vec<_> = wanted.filter(|wanted| wanted.0 == measure).collect();
            (wanted.is_empty() || wanted.contains(&(measure, unit))).then_some(())?;
        }
        (self.value_type == ArgumentType::Number || value.is_integer()).then(|| value.to_string().parse().ok())?
    }

    fn take_date(&self, date: Date) -> Option<Value> {
        let description = self.description.to_uppercase();
        let wants_other_order = ["MM-DD-Y", "DD-MM-Y", "MM/DD", "DD/MM", "MONTH-DAY-Y", "DAY-MONTH-Y"]
            .iter()
            .any(|order| description.contains(order));
        let is_fit = self.value_type == ArgumentType::Text
            && (self.is_date() || self.describes("date"))
            && self.format != "date-time";
        (is_fit && !wants_other_order).then(|| date.to_string().into())
    }

    /// Scores how strongly the request points `mention` to this argument. The score is 0 if nothing does, and about 2
    /// or more if the request names the argument next to the value.
    pub fn cue(&self, sentence: &Sentence, profile: &Profile, mention: &Mention) -> f64 {
        let (before, after) = sentence.around(mention);
        let mut score = 0.0;
        let mut counted = Vec::new();
        for (stem, nearness) in before.iter().chain(&after) {
            if counted.contains(&stem) {
                continue;
            }
            counted.push(stem);
            if self.has_stem(stem) {
                score += 3.0 * nearness;
            } else if (self.is_numeric() || !profile.is_about(stem))
                && self.description_stems.iter().any(|own| is_alike(own, stem))
            {
                score += 1.2 * nearness;
            }
        }
        let lead = sentence.lead(mention);
        if LEADS.iter().any(|(names, leads)| self.is_named(names) && is_in(leads, lead)) {
            score += 1.6;
        }
        let is_year_slot = self.is_named("year") && !self.is_named("years");
        let kind_fits = match &mention.stated {
            Stated::Number { value, is_money, unit, .. } if is_year_slot => {
                return score + if is_year(*value) && !is_money && unit_of(unit).is_none() { 2.0 } else { -2.0 };
            }
            Stated::Number { is_money, is_percent, .. } => *is_percent || (*is_money && self.is_named(MONEY)),
            Stated::Date(_) => true,
            Stated::Code => self.is_named("email"),
            Stated::Quoted | Stated::Name => false,
        };
        score + if kind_fits { 1.6 } else { 0.0 }
    }

    /// The argument's name without its numbering. Arguments that share it form a series: `side1` and `side2`, or `a`,
    /// `b` and `c`.
    pub fn series(&self) -> String {
        let words = self.name_words.trim_end_matches(|c: char| c.is_ascii_digit()).split(' ');
        words.filter(|word| word.len() > 1 && !is_in("first second third", word)).collect()
    }
}

fn is_placeholder(word: &str) -> bool {
    PLACEHOLDERS.split(' ').any(|placeholder| stem(placeholder) == word)
}

fn is_year(value: Decimal) -> bool {
    value.is_integer() && (Decimal::from(1000)..=Decimal::from(2100)).contains(&value)
}
