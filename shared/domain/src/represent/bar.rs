//! The owner's private bar: the `[represent]` table of an agent's config.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::imported::{CalendarSource, MAX_CALENDARS};
use super::terms::{CURRENCY, StatedTerms, TermType, is_same};
use super::{Archetype, DateRules, Kind, Price};
use crate::base::invalid::{Invalid, filled};
use crate::base::money::is_currency_code;
use crate::base::text::{identifier, listed};

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bar {
    pub archetype: Archetype,
    #[serde(default = "days::<30>")]
    pub window_days: NonZeroU16,
    #[serde(default = "usual_expiry")]
    pub expires_days: NonZeroU16,
    /// Your criteria in plain words. A language model judges each proposal against them.
    #[serde(rename = "bar")]
    pub prose: Option<String>,
    /// Your own calendars. A date on which one of them shows you as busy is closed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calendars: Vec<CalendarSource>,
    pub kinds: BTreeMap<Kind, KindBar>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct KindBar {
    pub currency: Option<String>,
    pub required: Vec<String>,
    pub optional: Vec<String>,
    pub price: Option<Price>,
    pub allow: BTreeMap<String, Vec<Value>>,
    pub dates: DateRules,
}

pub(super) fn usual_expiry() -> NonZeroU16 {
    days::<14>()
}

fn days<const DAYS: u16>() -> NonZeroU16 {
    const { NonZeroU16::new(DAYS).unwrap() }
}

impl fmt::Debug for Bar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Bar(private)")
    }
}

impl Bar {
    pub fn kind(&self, name: &str) -> Option<(Kind, &KindBar)> {
        self.kinds.get_key_value(&name.parse().ok()?).map(|(kind, bar)| (*kind, bar))
    }

    /// Reads allowed values as a caller's terms are read, so that one typed in a form can match.
    pub(crate) fn clean_allowed_values(&mut self) {
        for (term, values) in self.kinds.values_mut().flat_map(|bar| &mut bar.allow) {
            for value in values.iter_mut().filter(|value| !TermType::of(term).is_clean(value)) {
                let read = StatedTerms::read(&Map::from_iter([(term.clone(), value.clone())]));
                if let Some(clean) = read.ok().and_then(|read| read.0.get(term)?.clean()) {
                    *value = clean;
                }
            }
        }
    }

    pub(crate) fn faults(&self) -> Vec<Invalid> {
        let remedy = || format!("a {} takes {}", self.archetype, listed(self.archetype.kinds()));
        let mut faults: Vec<_> = self.prose.iter().filter_map(|prose| filled(8000, "bar", prose).err()).collect();
        if self.kinds.is_empty() {
            faults.push(Invalid::new("kinds", "is empty", remedy()));
        }
        faults.extend(self.calendar_faults());
        for (kind, bar) in &self.kinds {
            let found = if self.archetype.kinds().contains(kind) {
                bar.faults(self.archetype, *kind)
            } else {
                vec![Invalid::new("", "is not a kind of this archetype", remedy())]
            };
            faults.extend(found.into_iter().map(|fault| fault.under(&format!("kinds.{kind}"))));
        }
        faults
    }

    fn calendar_faults(&self) -> Vec<Invalid> {
        let own =
            |(index, source): (usize, &CalendarSource)| Some(source.fault()?.under(&format!("calendars.{index}")));
        let mut faults: Vec<_> = self.calendars.iter().enumerate().filter_map(own).collect();
        if self.calendars.len() > MAX_CALENDARS {
            faults.push(Invalid::new("calendars", "has too many", format!("keep it to {MAX_CALENDARS}")));
        }
        if !self.calendars.is_empty() && !self.kinds.iter().any(|(kind, bar)| bar.lists(kind.date_term())) {
            faults.push(Invalid::new("calendars", "has no date to close", "add a kind's date to its `required`"));
        }
        faults
    }
}

impl KindBar {
    /// Every term that a proposal of this kind may carry.
    pub fn terms(&self) -> impl Iterator<Item = &str> {
        self.required.iter().chain(&self.optional).map(String::as_str).chain(self.currency.as_ref().map(|_| CURRENCY))
    }

    pub fn lists(&self, term: &str) -> bool {
        self.terms().any(|listed| listed == term)
    }

    /// The entry of `term`'s allow list that matches `value`, ignoring differences such as case.
    pub(super) fn allowed_spelling(&self, term: &str, value: &Value) -> Option<&Value> {
        self.allow.get(term)?.iter().find(|allowed| is_same(allowed, value))
    }

    pub(super) fn allows(&self, term: &str, value: &Value) -> bool {
        !self.allow.contains_key(term) || self.allowed_spelling(term, value).is_some()
    }

    pub(crate) fn is_priced_like(&self, other: &Self) -> bool {
        (&self.price, &self.currency) == (&other.price, &other.currency)
    }

    fn faults(&self, archetype: Archetype, kind: Kind) -> Vec<Invalid> {
        let mut faults = self.term_faults();
        let mut fault = |field: &str, problem: &str, remedy: String| faults.push(Invalid::new(field, problem, remedy));
        if self.currency.as_ref().is_some_and(|code| !is_currency_code(code)) {
            fault("currency", "is not a currency code", "use three capital letters, as in \"USD\"".to_owned());
        }
        let (price_term, date_term) = (archetype.price_term(), kind.date_term());
        if self.price.is_some() && self.currency.is_none() {
            fault("price", "has no currency", "add `currency = \"USD\"`, or yours, to this kind".to_owned());
        }
        if self.price.is_some() && !self.required.iter().any(|term| term == price_term) {
            fault("price", "could be avoided by naming no price", format!("add \"{price_term}\" to `required`"));
        }
        if self.dates != DateRules::default() && !self.lists(date_term) {
            fault("dates", "has no term to apply to", format!("add \"{date_term}\" to `required`"));
        }
        if kind == Kind::Booking
            && !self.lists(date_term)
            && self.terms().any(|term| TermType::of(term) == TermType::Date)
        {
            fault("required", "has a date that the calendar would not see", format!("call it \"{date_term}\""));
        }
        faults.extend(self.price.iter().filter_map(Price::fault).map(|fault| fault.under("price")));
        faults.extend(self.dates.fault().map(|fault| fault.under("dates")));
        faults
    }

    fn term_faults(&self) -> Vec<Invalid> {
        let mut faults = Vec::new();
        let mut seen = Vec::new();
        for (list, terms) in [("required", &self.required), ("optional", &self.optional)] {
            for (index, term) in terms.iter().enumerate() {
                let (field, clean) = (format!("{list}.{index}"), identifier(term));
                if clean.is_empty() {
                    faults.push(Invalid::new(field, "is not a term's name", "use letters, digits and `_`"));
                } else if clean != *term {
                    faults.push(Invalid::new(field, "is not in snake_case", format!("write \"{clean}\"")));
                } else if seen.contains(&term) {
                    faults.push(Invalid::new(field, "is listed twice", "keep it in one of `required` and `optional`"));
                }
                seen.push(term);
            }
        }
        for (term, values) in &self.allow {
            let field = format!("allow.{term}");
            let term_type = TermType::of(term);
            if !self.lists(term) {
                faults.push(Invalid::new(field, "is not a term of this kind", "add it to `required` or `optional`"));
            } else if values.is_empty() {
                faults.push(Invalid::new(field, "allows nothing", "list the values, or remove it to allow all"));
            } else if let Some(index) = values.iter().position(|value| !term_type.is_clean(value)) {
                let remedy = format!("write {}", term_type.placeholder());
                faults.push(Invalid::new(format!("{field}.{index}"), "could never match", remedy));
            }
        }
        faults
    }
}
