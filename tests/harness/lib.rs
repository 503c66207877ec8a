//! The harness that gives each test a whole Postern: real HTTP, the real CLI and AWS SDK, and an embedded DynamoDB.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::missing_panics_doc,
    reason = "a panic fails the test"
)]

mod app;
mod assistant;
mod backend;
mod caller;
mod cli;
mod contract;
mod events;
mod issuer;
mod lambda;
mod roles;
mod tap;
mod upstream;

pub use app::{App, TestClock};
pub use assistant::{Assistant, Page, form_text, post_form};
pub use backend::{Backend, BackendCall};
pub use caller::{Answer, Caller, http};
pub use cli::{Cli, DevProcess, Run, binary};
pub use events::{Events, gist};
pub use issuer::{RsaKey, claims, unsigned};
pub use lambda::{Lambda, Proxied, proxy_event};
pub use roles::{Grant, ROLES, TEMPLATE};
pub use tap::{Fault, Tap};
pub use upstream::{Call, Script, Upstream};
