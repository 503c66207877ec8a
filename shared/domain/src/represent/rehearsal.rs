//! Decides an earlier proposal again under another bar, to show an owner what a change would do.

use jiff::Timestamp;
use jiff::civil::Date;
use serde_json::json;

use super::rules::{Facts, Verdict, judge};
use super::{Bar, Calendar, Imported, Negotiation, Proposal};

/// Judges the latest terms of `said` as a first offer, made at `now`. No date is taken and no model is asked, so that
/// only the bar's own prices, dates and values count.
pub fn decide(said: &Negotiation, bar: &Bar, now: Timestamp) -> Option<Negotiation> {
    let proposal = Proposal::read(&json!({"kind": said.kind, "terms": said.terms})).ok()?;
    let (calendar, imported) = (Calendar { read: Some(Date::MIN..=Date::MAX), holds: Vec::new() }, Imported::default());
    let facts = Facts { verdict: Some(&Verdict::Fits), ..Facts::without_history(now, Some(bar), &calendar, &imported) };
    Some(judge(Negotiation::hear(None, &proposal, Some(bar)).ok()?, &facts).ok()?.negotiation)
}
