//! Describes a tool's arguments as slots: which values each can take, and how strongly nearby words point to it.

use jiff::civil::{Date, Time};
use rust_decimal::Decimal;
use serde_json::Value;

use super::lexicon::is_small_talk;
use super::mentions::{Mention, Stated, unit_of};
use super::rank::Profile;
use super::sentence::Sentence;
use super::words::{GET, Token, is_alike, is_change, is_in, stem, stems};
use crate::base::dates::is_calendar_word;
use crate::base::text::identifier;
use crate::tools::{ArgumentType, Tool};

/// Pairs of word lists: words in an argument's name, and the words that introduce its value, as `from` for `origin`.
const LEADS: [(&str, &str); 9] = [
    ("from start origin source begin departure base initial min minimum", "from between since"),
    ("to end destination target final max maximum", "to until into"),
    (PLACES, "in at near around"),
    ("artist author creator director composer", "by"),
    ("limit count top number num", "top first last latest recent under"),
    ("cast starring actor", "with featuring features starring stars"),
    ("name title label", "called named titled label call"),
    ("max maximum", "under below less cheaper"),
    ("min minimum", "over above least more"),
];
const PLACES: &str = "location city country region state area place address venue loc where";
const MONEY: &str = "amount price cost budget investment principal income value fee salary revenue dollars usd";
const BODY: &str = "body";
const PLACEHOLDERS: &str = "name id number num value type";

/// One argument of a tool, with what the router needs in order to find its value in a request.
pub struct Slot<'a> {
    pub name: &'a str,
    /// The argument that holds it, if it is a field of an optional body.
    pub holder: Option<&'a str>,
    pub url: &'a str,
    pub is_required: bool,
    pub is_list: bool,
    /// Whether it is a yes or no that is written as the text `True` or `False`.
    pub is_switch: bool,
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
        let slot = |holder: Option<&'a str>, (name, declared): (&'a str, &'a Value)| {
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
            let is_switch = item["enum"]
                .as_array()
                .is_some_and(|choices| ["True", "False"].iter().all(|word| choices.contains(&(*word).into())));
            Self {
                is_switch,
                name,
                holder,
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
        // A body that may be `null`, as FastAPI writes an optional one, is imported whole.
        let body = tool.arguments().find(|(name, _)| *name == BODY && !tool.requires(name));
        let fields = body.and_then(|(_, body)| tool.resolve(body)["properties"].as_object()).into_iter().flatten();
        let fields = fields.filter(|(name, _)| tool.arguments().all(|(own, _)| own != *name));
        let fields = fields.map(|(name, schema)| slot(Some(BODY), (name, schema)));
        tool.arguments().map(|argument| slot(None, argument)).chain(fields).collect()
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
        self.is_named(PLACES) && !self.is_named("email ip id")
    }

    /// Whether the API wants a place with its state or country, as in `Boston, MA`.
    pub fn wants_region(&self) -> bool {
        let description = self.description.to_lowercase();
        self.is_free_text() && ["'city, state", "'city, country"].iter().any(|form| description.contains(form))
    }

    /// Whether the argument identifies something, so that a plain word is not its value.
    pub fn is_id(&self) -> bool {
        self.name_words
            .rsplit(' ')
            .next()
            .is_some_and(|last| is_in("id ids identifier uuid sku number ref reference", last))
    }

    pub fn is_in_path(&self) -> bool {
        self.url.contains(&format!("{{{}}}", self.name))
    }

    pub fn is_quantity(&self) -> bool {
        self.is_numeric() && self.is_named("quantity qty")
    }

    fn is_time(&self) -> bool {
        self.format == "time"
            || (self.value_type == ArgumentType::Text && self.is_named("time") && !self.is_named("zone"))
    }

    /// Whether the argument takes free prose, such as a message or a title, which may contain any words.
    pub fn is_prose(&self) -> bool {
        self.is_free_text()
            && self.is_named(
                "subject message description body note comment text title reason summary content prompt question",
            )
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
            && !self.is_time()
            && self.format != "date-time"
    }

    pub fn has_stem(&self, stem: &str) -> bool {
        self.name_stems.iter().any(|own| is_alike(own, stem))
    }

    /// Converts `mention` to a value for this argument, or returns `None` if that would take a guess.
    pub fn take(&self, sentence: &Sentence, mention: &Mention) -> Option<Value> {
        let text = sentence.text_of(&mention.tokens);
        match &mention.stated {
            Stated::Number { is_money: true, .. } if self.is_id() || self.is_quantity() || self.name == "limit" => None,
            // An id is written in digits, and measures nothing.
            Stated::Number { unit, .. }
                if self.is_id() && (unit_of(unit).is_some() || !text.contains(|c: char| c.is_ascii_digit())) =>
            {
                None
            }
            Stated::Number { value, is_percent, unit, .. } if self.is_numeric() => {
                self.take_number(*value, *is_percent, unit)
            }
            Stated::Number { value, .. } if !self.choices.is_empty() => {
                self.choices.iter().find(|choice| **choice == value.to_string()).map(|choice| (*choice).into())
            }
            Stated::Number { .. } => {
                let takes_digits = self.is_free_text()
                    && (self.is_id()
                        || self.is_named("code zip year season key")
                        || (self.describes("number identifier id")
                            && sentence.is_labelled(mention, |stem| self.has_stem(stem))));
                (takes_digits && text.contains(|c: char| c.is_ascii_digit()))
                    .then(|| text.trim_start_matches('#').into())
            }
            Stated::Date(date) => self.take_date(*date),
            Stated::Time(time) => self.take_time(*time),
            _ if !self.is_free_text() => None,
            Stated::Address => (self.is_place() || self.is_named("destination origin")).then(|| text.into()),
            _ if self.is_named("id") && self.is_in_path() && text.contains('/') => None,
            Stated::Name if self.is_id() && text.contains(char::is_lowercase) => None,
            Stated::Code if self.is_place() => None,
            _ if (self.format == "email" || self.is_named("email")) && !text.contains('@') => None,
            // The argument wants a code such as `DE`, so a name such as `Germany` would be the wrong value.
            Stated::Name
                if (self.describes("code symbol ticker abbreviation iso") || self.is_named("currency"))
                    && text.contains(char::is_lowercase) =>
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
        let orders =
            [("MM/DD/Y", "%m/%d/%Y"), ("DD/MM/Y", "%d/%m/%Y"), ("MM-DD-Y", "%m-%d-%Y"), ("DD-MM-Y", "%d-%m-%Y")];
        let order = orders.iter().find(|(order, _)| description.contains(order)).map_or("%Y-%m-%d", |(_, order)| order);
        let is_unclear = ["MONTH-DAY-Y", "DAY-MONTH-Y", "HH:MM"].iter().any(|form| description.contains(form));
        let is_fit = self.value_type == ArgumentType::Text
            && (self.is_date() || self.describes("date"))
            && self.format != "date-time";
        (is_fit && !is_unclear).then(|| date.strftime(order).to_string().into())
    }

    /// The form in which the argument's description asks for a date with a time, and no zone.
    pub fn moment_format(&self) -> Option<&'static str> {
        const FORMS: [(&str, &str); 4] = [
            ("YYYY-MM-DD HH:MM:SS", "%F %T"),
            ("YYYY-MM-DDTHH:MM:SS", "%FT%T"),
            ("YYYY-MM-DD HH:MM", "%F %R"),
            ("YYYY-MM-DDTHH:MM", "%FT%R"),
        ];
        let description = self.description.to_uppercase();
        let (rest, format) =
            FORMS.iter().find_map(|(form, format)| Some((description.split_once(form)?.1, *format)))?;
        (self.value_type == ArgumentType::Text && !rest.starts_with(['Z', '+', '±'])).then_some(format)
    }

    /// Takes a time of day only if the argument says that it wants one, and in which form.
    fn take_time(&self, time: Time) -> Option<Value> {
        let description = self.description.to_uppercase();
        let has_seconds = self.format == "time" || description.contains("HH:MM:SS");
        let is_fit =
            self.is_time() && (has_seconds || description.contains("HH:MM") || description.contains("24-HOUR"));
        let wants_more = ["YYYY", "AM/PM", "12-HOUR"].iter().any(|form| description.contains(form));
        (is_fit && !wants_more)
            .then(|| time.strftime(if has_seconds { "%H:%M:%S" } else { "%H:%M" }).to_string().into())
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
        let following = &sentence.tokens[mention.tokens.end..];
        let is_count = following
            .first()
            .is_some_and(|next| next.is("of x more") || next.related.iter().any(|stem| stem == "quantiti"))
            || sentence
                .mentions
                .iter()
                .any(|next| next.tokens.start == mention.tokens.end && next.stated == Stated::Code);
        let is_labelled = sentence.tokens[..mention.tokens.start]
            .last()
            .is_some_and(|label| label.stems.iter().any(|stem| self.has_stem(stem)));
        let is_things =
            |next: &Token| next.lower.ends_with('s') && next.stems.iter().any(|stem| profile.is_subject(stem));
        let is_how_many = !is_labelled
            && sentence.tokens[mention.tokens.start].text.len() <= 3
            && following
                .first()
                .is_some_and(|next| next.is("most latest newest oldest recent last under max") || is_things(next));
        if self.is_id()
            && sentence.tokens[..mention.tokens.start]
                .iter()
                .rev()
                .take(3)
                .find(|token| !token.is("is : = was"))
                .is_some_and(|token| token.is("id uuid"))
        {
            score += 1.6;
        }
        // In "the stock for order 7", the number is no product's id.
        let is_anothers = sentence.tokens[..mention.tokens.start].last().is_some_and(|label| {
            let is_own =
                |stem: &String| stem == GET || is_change(stem) || self.has_stem(stem) || profile.weight(stem) > 0.0;
            !label.stems.is_empty() && !label.is("id no ref") && !is_small_talk(label) && !label.senses().any(is_own)
        });
        let kind_fits = match &mention.stated {
            Stated::Number { value, is_money, unit, .. } if is_year_slot => {
                return score + if is_year(*value) && !is_money && unit_of(unit).is_none() { 2.0 } else { -2.0 };
            }
            // "24 of COF-2210" is a count, whatever stands before it.
            Stated::Number { .. } if (is_count || is_how_many || is_anothers) && self.is_id() => return -1.0,
            Stated::Number { .. } if is_how_many && self.is_named("limit count top") => true,
            Stated::Number { .. } if self.is_quantity() => is_count,
            Stated::Number { is_money, is_percent, .. } => *is_percent || (*is_money && self.is_named(MONEY)),
            Stated::Date(_) | Stated::Time(_) | Stated::Address => true,
            Stated::Code => self.is_named("email") || self.is_prefix_of(&sentence.tokens[mention.tokens.start].lower),
            Stated::Quoted => self.is_required && (self.is_prose() || self.is_named("address")),
            Stated::Name => self.is_place() && sentence.region_after(mention).is_some(),
        };
        score + if kind_fits { 1.6 } else { 0.0 }
    }

    /// Whether a code begins with this argument's name or the start of it, as `INV-204` does for an invoice.
    pub fn is_prefix_of(&self, code: &str) -> bool {
        let prefix: String = code.chars().take_while(char::is_ascii_alphabetic).collect();
        let fits = |own: &String| *own == prefix || (prefix.len() > 2 && own.starts_with(&prefix));
        self.is_id() && self.name_stems.first().is_some_and(fits)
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
