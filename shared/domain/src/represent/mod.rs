//! The `represent` skill, which screens proposals against an owner's private conditions, the bar. Start at [`rules`].

pub mod answers;
mod bar;
mod calendar;
mod draft;
pub mod imported;
mod kind;
mod negotiation;
mod price;
mod proposal;
pub mod prose;
pub mod receipt;
pub mod rehearsal;
mod reply;
pub mod rules;
pub mod schema;
mod terms;
pub mod words;

pub use bar::{Bar, KindBar};
pub use calendar::{Calendar, DateRules, Hold, Holder, Slot};
pub use draft::Draft;
pub use imported::Imported;
pub use kind::{Archetype, Kind};
pub use negotiation::{Negotiation, Standing, TURN_CAP};
pub use price::{FirstOffer, Price, Window};
pub use proposal::{Move, Proposal, SKILL};
pub use reply::{Outcome, Reason, Reply};
pub(crate) use terms::{CURRENCY, TermType, is_same};
pub use terms::{StatedTerms, Terms};
