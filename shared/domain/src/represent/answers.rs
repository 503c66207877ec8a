//! Applies the owner's answer to a proposal that is waiting in the inbox.

use std::collections::BTreeSet;

use jiff::civil::Date;

use super::calendar::OpenDates;
use super::rules::{Decision, Facts, Halt, judge};
use super::terms::CURRENCY;
use super::{DateRules, Kind, Negotiation, Reason, Slot, Standing, StatedTerms, Terms};
use crate::base::dates::today;
use crate::base::invalid::Invalid;
use crate::base::text::listed;
use crate::inbox::Answer;

pub fn apply(answer: &Answer, negotiation: Negotiation, facts: &Facts<'_>) -> Result<Decision, Halt> {
    match (answer, negotiation.standing == Standing::Held) {
        (Answer::Approve { .. }, true) => judge(negotiation, facts),
        (Answer::Approve { .. }, false) => Err(Halt::Conflict("this item is an escalation; answer it with `decide`")),
        (Answer::Block | Answer::Dismiss | Answer::Decline, _) => Ok(decline(negotiation, facts)),
        (Answer::Accept {} | Answer::Counter { .. }, true) => {
            Err(Halt::Conflict("this contact is unknown; `approve` them first, and your bar decides the proposal"))
        }
        (Answer::Respond { .. } | Answer::Confirm { .. } | Answer::Defer { .. }, _) => {
            Err(Halt::Conflict("this item is a proposal; answer it with `decide`, or `approve` an unknown contact"))
        }
        (Answer::Accept {}, false) => accept(negotiation, facts),
        (Answer::Counter { terms }, false) => counter(negotiation, &StatedTerms::read(terms)?, facts),
    }
}

fn accept(negotiation: Negotiation, facts: &Facts<'_>) -> Result<Decision, Halt> {
    let mut decision = Decision::of(negotiation);
    let said = &decision.negotiation;
    if !said.unclear.is_empty() {
        return Err(Halt::Conflict("a term of this proposal is unclear, so no receipt could state it; decline it"));
    }
    decision.slot = slot_for(said, &said.terms, facts)?;
    decision.stand(Standing::Accepted(Reason::OwnerDecision), facts);
    Ok(decision)
}

fn decline(negotiation: Negotiation, facts: &Facts<'_>) -> Decision {
    let mut decision = Decision::of(negotiation);
    decision.stand(Standing::Declined(Reason::OwnerDecision), facts);
    decision
}

fn counter(mut negotiation: Negotiation, terms: &StatedTerms, facts: &Facts<'_>) -> Result<Decision, Halt> {
    if negotiation.turns_left() == 0 {
        return Err(Halt::Conflict("the caller has no turn left to take a counter; accept or decline"));
    }
    if terms.0.is_empty() {
        return Err(Invalid::new("terms", "is empty", "name a term that you would change, such as `fee`").into());
    }
    let bar = facts.bar.and_then(|bar| bar.kind(&negotiation.kind)).map(|(_, bar)| bar);
    // Refuse unknown terms: with a misspelt `fee`, the counter would keep the caller's own price.
    let known: BTreeSet<_> =
        negotiation.terms.0.keys().map(String::as_str).chain(bar.iter().flat_map(|bar| bar.terms())).collect();
    if let Some(term) = terms.0.keys().find(|term| !known.contains(term.as_str())) {
        let remedy = format!("use one of {}", listed(known));
        return Err(Invalid::new(format!("terms.{term}"), "is not a term of this proposal", remedy).into());
    }
    let mut offered = negotiation.clone();
    offered.merge(terms, bar);
    offered.respell(bar);
    if let Some(term) = offered.unclear.first() {
        let remedy = "write amounts as in 4500, and dates as in 2027-05-08";
        return Err(Invalid::new(format!("terms.{term}"), "is unclear", remedy).into());
    }
    let price = facts.bar.map(|bar| bar.archetype.price_term());
    let mut essential = bar.iter().flat_map(|bar| &bar.required).map(String::as_str).chain(price).chain([CURRENCY]);
    if let Some(term) = essential.find(|term| terms.0.contains_key(*term) && offered.terms.get(term).is_none()) {
        return Err(Invalid::new(format!("terms.{term}"), "cannot be taken out", "give it a value").into());
    }
    slot_for(&negotiation, &offered.terms, facts)?;

    let differing = offered.terms.0.keys().filter(|term| offered.terms.get(term) != negotiation.terms.get(term));
    let named = terms.0.keys().chain(differing);
    let counter =
        Terms(named.map(|term| (term.clone(), offered.terms.get(term).cloned().unwrap_or_default())).collect());
    negotiation.owner_offer = Some(offered.terms);
    let mut decision = Decision::of(negotiation);
    decision.stand(Standing::Countered(counter), facts);
    Ok(decision)
}

/// The slot that `terms` would take, or a conflict if their date is not open.
pub(super) fn slot_for(said: &Negotiation, terms: &Terms, facts: &Facts<'_>) -> Result<Option<Slot>, Halt> {
    let Some((kind, date)) = said.known_kind().and_then(|kind| Some((kind, terms.date(kind.date_term())?))) else {
        return Ok(None);
    };
    let is_closed = "the date is not open; counter with another, or open it first, in Postern or in your own calendar";
    free_slot(kind, date, facts)?.ok_or(Halt::Conflict(is_closed)).map(Some)
}

pub fn free_slot(kind: Kind, date: Date, facts: &Facts<'_>) -> Result<Option<Slot>, Halt> {
    let unrestricted = DateRules::default();
    let rules = facts.bar.and_then(|bar| bar.kinds.get(&kind)).map_or(&unrestricted, |bar| &bar.dates);
    let dates = OpenDates { kind, rules, calendar: facts.calendar, imported: facts.imported, today: today(facts.now) };
    dates.slot(date).map_err(Halt::NeedsCalendar)
}
