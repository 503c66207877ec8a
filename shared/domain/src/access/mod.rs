//! Who is calling, how they prove it, and what they may do.

pub mod attributes;
mod contact;
mod erasure;
mod grants;
mod invite;
mod issuers;
mod keys;
mod link;
pub mod oidc;
mod secret;
mod tiers;
mod user;

pub use contact::{Contact, Origin, Tier};
pub use erasure::Erasure;
pub use grants::{Claim, CodeProof, Exchange, Grant, Token, TokenKind, Via};
pub use invite::{Invite, ListedInvite};
pub use issuers::{OutsideIssuer, Subject};
pub use keys::{AdminKey, Credential, DEFAULT_SCOPES, HashedKey, Key, Scope};
pub use link::{Link, NewLink};
pub use secret::{MAX_SECRET_BYTES, SealedSecret};
pub use tiers::{Mode, TierRules, Tiers};
pub use user::{Issuer, User, UserId, email_address};
