//! The represent rules, in order. [`judge`] is a pure function of the bar, stored state and the turn.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::civil::Date;

use super::calendar::OpenDates;
use super::price::Band;
use super::terms::CURRENCY;
use super::{
    Bar, Calendar, FirstOffer, Imported, Kind, KindBar, Negotiation, Price, Reason, Slot, Standing, Terms, Window, bar,
};
use crate::access::Tier;
use crate::base::advice::Unsure;
use crate::base::dates::{days_after, today};
use crate::base::invalid::Invalid;
use crate::base::money::Amount;
use crate::base::text::listed;
use crate::inbox::{Advice, Recommendation};

/// Everything that a decision depends on, other than the negotiation itself.
#[derive(Debug, Clone, Copy)]
pub struct Facts<'a> {
    pub now: Timestamp,
    pub tier: Tier,
    pub bar: Option<&'a Bar>,
    pub price_revision: u64,
    /// This contact's latest window for this kind.
    pub window: Option<Window>,
    pub calendar: &'a Calendar,
    pub imported: &'a Imported,
    /// How many dates of this kind the contact holds, from today on.
    pub dates_held: usize,
    pub verdict: Option<&'a Verdict>,
}

impl<'a> Facts<'a> {
    /// The facts for a known contact who has never proposed before.
    pub fn without_history(
        now: Timestamp,
        bar: Option<&'a Bar>,
        calendar: &'a Calendar,
        imported: &'a Imported,
    ) -> Self {
        let tier = Tier::Known;
        Self { now, tier, bar, price_revision: 0, window: None, calendar, imported, dates_held: 0, verdict: None }
    }
}

/// A model's judgement of whether a proposal meets the owner's written criteria.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Fits,
    DoesNotFit,
    Unsure(Unsure),
}

/// Why there is no decision yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Halt {
    /// Load the calendar for these dates, then call again.
    NeedsCalendar(RangeInclusive<Date>),
    /// Have a model judge the prose bar, then call again with its [`Verdict`].
    NeedsVerdict,
    Conflict(&'static str),
    Invalid(Invalid),
}

/// The result of judging a turn or applying the owner's answer, for the service to commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision {
    pub negotiation: Negotiation,
    /// The window that this turn opens. It is set exactly when the offer was compared with the floor.
    pub window: Option<Window>,
    /// The free slot that the decision counted on. An acceptance takes it.
    pub slot: Option<Slot>,
    /// Advice for the owner. It is set exactly when the proposal goes to the inbox.
    pub recommendation: Option<Recommendation>,
    /// The number of the last rule that was checked. Only the owner is shown it.
    pub rule: u8,
}

/// A description of each rule that a first turn can reach, starting with rule 1.
pub const RULES: [&str; 7] = [
    "The contact is no stranger, and the kind is taken",
    "No term is missing or ambiguous",
    "The terms are familiar and allowed",
    "The prose bar does not object",
    "The date is open",
    "The caller is not pushing",
    "The price, against the ask and the floor",
];

/// A rule's answer. The first rule that has one decides.
enum Ruling {
    Tell(Standing),
    Hold,
    Escalate(Recommendation),
}

/// Why `walk` stopped early: a rule decided, or no decision can be made yet.
enum Stop {
    Ruled(Ruling),
    Halted(Halt),
}

type Rule = Result<(), Stop>;

pub fn judge(negotiation: Negotiation, facts: &Facts<'_>) -> Result<Decision, Halt> {
    let mut decision = Decision::of(negotiation);
    if decision.negotiation.standing.has_ended() {
        return Ok(decision);
    }
    let said = &mut decision.negotiation;
    let kind_bar = facts.bar.and_then(|bar| bar.kind(&said.kind)).map(|(_, bar)| bar);
    // Words are read back, and no rule sees them. A stranger's first words still go to the owner, by rule 1.
    if said.only_words && (facts.tier != Tier::Unknown || said.turn > 0) {
        if said.expires_at.is_none() {
            // Words that 0.1.0 stored have no read-back.
            let missing = said.draft.as_ref().map_or_else(|| said.missing(kind_bar), |draft| draft.missing.clone());
            decision.stand(Standing::NeedsInfo(missing), facts);
        }
        return Ok(decision);
    }
    if said.missing(kind_bar).is_empty() {
        said.respell(kind_bar);
    }
    let mut met_floor_at = None;
    let ruling = match walk(&decision.negotiation, facts, &mut decision.slot, &mut met_floor_at, &mut decision.rule) {
        Ok(()) => Ruling::Tell(Standing::Accepted(Reason::TermsMet)),
        Err(Stop::Ruled(ruling)) => ruling,
        Err(Stop::Halted(halt)) => return Err(halt),
    };
    let ruling = cap_turns(doubt_calendars(ruling, &decision.negotiation, facts), &decision.negotiation);
    decision.record(ruling, facts);
    // Open the window only after `cap_turns` (rule 9), so that it records what the caller was told and nothing more.
    decision.window = met_floor_at.zip(facts.bar).map(|(offer, bar)| Window {
        ends: days_after(facts.now, bar.window_days.get()),
        price_revision: facts.price_revision,
        first_offer: match decision.negotiation.standing {
            Standing::Accepted(_) => FirstOffer::Accepted(offer),
            Standing::Countered(_) => FirstOffer::Countered,
            _ => FirstOffer::Escalated,
        },
    });
    Ok(decision)
}

fn walk(
    said: &Negotiation,
    facts: &Facts<'_>,
    slot: &mut Option<Slot>,
    met_floor_at: &mut Option<Amount>,
    rule: &mut u8,
) -> Rule {
    // Rule 1: a stranger waits for the owner, and a kind that is not taken is declined.
    if facts.tier == Tier::Unknown {
        return Err(Stop::Ruled(Ruling::Hold));
    }
    if let Some(offer) = &said.owner_offer {
        return owners_counter_is_final(said, offer, facts, slot);
    }
    let Some((bar, (kind, kind_bar))) = facts.bar.and_then(|bar| Some((bar, bar.kind(&said.kind)?))) else {
        return decline(Reason::KindNotAccepted);
    };
    let case = Case { said, facts, bar, kind, kind_bar };
    *rule = 2;
    case.terms_are_complete()?;
    *rule = 3;
    case.terms_are_familiar_and_allowed()?;
    *rule = 4;
    case.prose_bar_does_not_object()?;
    *rule = 5;
    *slot = case.date_is_open()?;
    let Some((price, offer)) = case.priced_offer() else {
        return Ok(());
    };
    *rule = 6;
    case.caller_is_not_pushing(price, offer)?;
    *rule = 7;
    if !price.is_worse(offer, price.ask) {
        return Ok(());
    }
    if let Some(window) = facts.window.filter(|window| facts.now < window.ends) {
        *rule = 8;
        return case.follow_first_offer(price, offer, window);
    }
    *met_floor_at = Some(offer);
    case.meet_floor(price, offer)
}

struct Case<'a> {
    said: &'a Negotiation,
    facts: &'a Facts<'a>,
    bar: &'a Bar,
    kind: Kind,
    kind_bar: &'a KindBar,
}

impl Case<'_> {
    /// Rule 2: asks the caller for any term that is missing or unclear.
    fn terms_are_complete(&self) -> Rule {
        let missing = self.said.missing(Some(self.kind_bar));
        if missing.is_empty() { Ok(()) } else { tell(Standing::NeedsInfo(missing)) }
    }

    /// Rule 3: escalates an unlisted term, another currency, or a change to a fixed term. Declines a value that is not
    /// on its term's allow list.
    fn terms_are_familiar_and_allowed(&self) -> Rule {
        let terms = &self.said.terms;
        let unlisted: Vec<_> = terms.0.keys().filter(|term| !self.kind_bar.lists(term)).collect();
        if !unlisted.is_empty() {
            let why = format!("A {} does not list {}.", self.kind, listed(&unlisted));
            return self.escalate(3, Advice::Review, why, &unlisted);
        }
        if let Some(currency) = &self.kind_bar.currency
            && terms.get(CURRENCY).is_some_and(|stated| stated != currency)
        {
            let why = format!("The offer is not in {currency}.");
            return self.escalate(3, Advice::Review, why, &[CURRENCY, self.price_term()]);
        }
        let movable = self.bar.archetype.movable_terms();
        let moved: Vec<_> = self.said.changed.iter().filter(|term| !movable.contains(&term.as_str())).collect();
        if !moved.is_empty() {
            let why = format!("The caller changed {}, which cannot move.", listed(&moved));
            return self.escalate(3, Advice::Review, why, &moved);
        }
        if terms.0.iter().all(|(term, value)| self.kind_bar.allows(term, value)) {
            Ok(())
        } else {
            decline(Reason::NotAFit)
        }
    }

    /// Rule 4: declines a proposal that breaks the owner's written criteria, and escalates if the model is unsure.
    fn prose_bar_does_not_object(&self) -> Rule {
        match (&self.bar.prose, self.facts.verdict) {
            (None, _) | (_, Some(Verdict::Fits)) => Ok(()),
            (_, None) => Err(Stop::Halted(Halt::NeedsVerdict)),
            (_, Some(Verdict::DoesNotFit)) => decline(Reason::NotAFit),
            (_, Some(Verdict::Unsure(why))) => {
                let why = format!("Your prose bar was not judged: {why}. The date and price are not checked yet.");
                self.escalate(4, Advice::Review, why, &self.kind_bar.terms().collect::<Vec<_>>())
            }
        }
    }

    /// Rule 5: if the date is not open, counters with the nearest open date, or declines if there is none. An open
    /// date escalates if it is too far ahead, or one too many for this contact.
    fn date_is_open(&self) -> Result<Option<Slot>, Stop> {
        let Some(date) = self.said.terms.date(self.kind.date_term()) else {
            return Ok(None);
        };
        let (rules, calendar) = (&self.kind_bar.dates, self.facts.calendar);
        let dates =
            OpenDates { kind: self.kind, rules, calendar, imported: self.facts.imported, today: today(self.facts.now) };
        if let Some(slot) = dates.slot(date).map_err(Halt::NeedsCalendar)? {
            if let Some(why) = rules.doubt(date, dates.today, self.facts.dates_held) {
                let why = format!("{why} The price is not checked yet.");
                self.escalate(5, Advice::Review, why, &[self.kind.date_term(), self.price_term()])?;
            }
            return Ok(Some(slot));
        }
        let Some(nearest) = dates.nearest(date).map_err(Halt::NeedsCalendar)? else {
            return decline(Reason::NotAFit);
        };
        let mut counter = Terms::default();
        counter.set(self.kind.date_term(), nearest.to_string());
        // Repeat any better price named earlier. Otherwise rule 6 would decline a caller who accepts this counter.
        if let (Some((price, offer)), Some(standing)) = (self.priced_offer(), self.said.price_to_match)
            && price.is_worse(offer, standing)
        {
            counter.set(self.price_term(), standing);
        }
        tell(Standing::Countered(counter))
    }

    /// Rule 6: declines an offer that is worse for the owner than a price that either side named earlier.
    fn caller_is_not_pushing(&self, price: &Price, offer: Amount) -> Rule {
        match self.said.price_to_match {
            Some(named) if price.is_worse(offer, named) => decline(Reason::OfferStands),
            _ => Ok(()),
        }
    }

    /// Rule 7: compares an offer that is short of the ask with the floor, then accepts, escalates or counters.
    fn meet_floor(&self, price: &Price, offer: Amount) -> Rule {
        match price.meet_floor(offer) {
            Band::Clears => Ok(()),
            Band::JustOver => self.escalate_price(7, Advice::Accept, "The price meets your limit, within the margin."),
            Band::JustUnder => {
                self.escalate_price(7, Advice::Counter, "The price misses your limit, within the margin.")
            }
            Band::FallsShort => self.counter_at_ask(price),
        }
    }

    /// Rule 8: within a window, answers from what the contact's first offer was told. The floor is not read here, so
    /// later offers reveal nothing about it.
    fn follow_first_offer(&self, price: &Price, offer: Amount, window: Window) -> Rule {
        let why = match window.first_offer {
            _ if window.price_revision != self.facts.price_revision => {
                "The price is short of your ask, and you have changed your price since this contact's first offer."
            }
            FirstOffer::Countered => return self.counter_at_ask(price),
            FirstOffer::Accepted(accepted) if !price.is_worse(offer, accepted) => return Ok(()),
            FirstOffer::Accepted(_) => "The price is worse than one that this contact had accepted in this window.",
            FirstOffer::Escalated => "The price is short of your ask, and this contact's first offer also came to you.",
        };
        self.escalate_price(8, Advice::Review, why)
    }

    fn price_term(&self) -> &'static str {
        self.bar.archetype.price_term()
    }

    fn priced_offer(&self) -> Option<(&Price, Amount)> {
        self.kind_bar.price.as_ref().zip(self.said.terms.amount(self.price_term()))
    }

    fn counter_at_ask(&self, price: &Price) -> Rule {
        let mut counter = Terms::default();
        counter.set(self.price_term(), price.ask);
        tell(Standing::Countered(counter))
    }

    fn escalate_price(&self, rule: u8, action: Advice, why: &str) -> Rule {
        self.escalate(rule, action, why.to_owned(), &[self.price_term(), CURRENCY])
    }

    fn escalate(&self, rule: u8, action: Advice, why: String, terms: &[impl AsRef<str>]) -> Rule {
        // With no turn left the caller could not take a counter.
        let action = if action == Advice::Counter && self.said.turns_left() == 0 { Advice::Decline } else { action };
        Err(Stop::Ruled(Ruling::Escalate(Recommendation::by_rule(rule, action, why, self.said.terms.only(terms).0))))
    }
}

/// The end of rule 5: what would be accepted escalates if the owner's calendars cannot show that its date is free.
fn doubt_calendars(ruling: Ruling, said: &Negotiation, facts: &Facts<'_>) -> Ruling {
    match (&ruling, said.date().and_then(|date| facts.imported.doubt(date, facts.now))) {
        (Ruling::Tell(Standing::Accepted(_)), Some(doubt)) => {
            let why = format!("{doubt}, so the date may be taken. Otherwise this would have been accepted.");
            Ruling::Escalate(Recommendation::by_rule(5, Advice::Review, why, said.terms.0.clone()))
        }
        _ => ruling,
    }
}

/// Rule 9: on the last turn, escalates instead of countering or asking for terms. The rule's other half, which refuses
/// turns that a session cannot take, is in [`Negotiation::hear`].
fn cap_turns(ruling: Ruling, said: &Negotiation) -> Ruling {
    let (open, why): (Vec<&String>, _) = match &ruling {
        _ if said.turns_left() > 0 => return ruling,
        Ruling::Tell(Standing::Countered(counter)) => (counter.0.keys().collect(), "would have been countered on"),
        Ruling::Tell(Standing::NeedsInfo(missing)) => (missing.iter().collect(), "still lacks"),
        _ => return ruling,
    };
    let why = format!("The last turn {why} {}.", listed(&open));
    Ruling::Escalate(Recommendation::by_rule(9, Advice::Decline, why, said.terms.only(&open).0))
}

/// After the owner's counter the bar no longer applies: the caller takes it, or is declined.
fn owners_counter_is_final(said: &Negotiation, offer: &Terms, facts: &Facts<'_>, slot: &mut Option<Slot>) -> Rule {
    if said.terms != *offer || !said.unclear.is_empty() {
        return decline(Reason::OfferStands);
    }
    match super::answers::slot_for(said, offer, facts) {
        Ok(free) => *slot = free,
        Err(Halt::Conflict(_)) => return decline(Reason::NotAFit),
        Err(halt) => return Err(halt.into()),
    }
    tell(Standing::Accepted(Reason::OwnerDecision))
}

fn tell<T>(standing: Standing) -> Result<T, Stop> {
    Err(Stop::Ruled(Ruling::Tell(standing)))
}

fn decline<T>(reason: Reason) -> Result<T, Stop> {
    tell(Standing::Declined(reason))
}

impl Decision {
    pub fn of(negotiation: Negotiation) -> Self {
        Self { negotiation, window: None, slot: None, recommendation: None, rule: 1 }
    }

    pub(super) fn stand(&mut self, standing: Standing, facts: &Facts<'_>) {
        let days = facts.bar.map_or_else(bar::usual_expiry, |bar| bar.expires_days);
        self.negotiation.expires_at = standing.waits_for_caller().then(|| days_after(facts.now, days.get()));
        self.negotiation.standing = standing;
    }

    fn record(&mut self, ruling: Ruling, facts: &Facts<'_>) {
        let (standing, recommendation) = match ruling {
            Ruling::Tell(standing) => (standing, None),
            Ruling::Escalate(recommendation) => (Standing::Escalated, Some(recommendation)),
            Ruling::Hold => {
                let then = if self.negotiation.only_words {
                    "their words are read back to them"
                } else {
                    "your bar decides the proposal"
                };
                let why = format!("This contact is unknown. Approve them, and {then}.");
                let terms = self.negotiation.terms.clone();
                (Standing::Held, Some(Recommendation::by_rule(1, Advice::Review, why, terms.0)))
            }
        };
        self.recommendation = recommendation;
        self.stand(standing, facts);
        self.remember_prices(facts);
    }

    /// Records the best price for the owner that has been named so far. Rule 6 holds the next offer to it.
    fn remember_prices(&mut self, facts: &Facts<'_>) {
        let said = &mut self.negotiation;
        let Some((bar, price)) = facts.bar.and_then(|bar| Some((bar, bar.kind(&said.kind)?.1.price.as_ref()?))) else {
            return;
        };
        let term = bar.archetype.price_term();
        let countered = if let Standing::Countered(counter) = &said.standing { counter.amount(term) } else { None };
        let named = [said.price_to_match, countered, said.terms.amount(term)].into_iter().flatten();
        said.price_to_match = named.reduce(|best, other| if price.is_worse(best, other) { other } else { best });
    }
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}

impl From<Invalid> for Halt {
    fn from(invalid: Invalid) -> Self {
        Self::Invalid(invalid)
    }
}
