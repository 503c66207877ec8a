//! Postern from outside: each test is a story told through HTTP and the command line.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a panic fails the test")]

mod a2a;
mod amplifier;
mod approvals;
mod auctions;
mod audit;
mod backend;
mod calendars;
mod caps;
mod cards;
mod config;
mod console;
mod controls;
mod credentials;
mod deals;
mod debates;
mod doctor;
mod edits;
mod erasure;
mod faults;
mod finding;
mod flows;
mod formats;
mod frameworks;
mod gates;
mod history;
mod inbox;
mod instances;
mod isolation;
mod knocks;
mod lambda;
mod later_versions;
mod ledger;
mod ledger_since;
mod local_stack;
mod mcp;
mod models;
mod oauth;
mod openapi;
mod operations;
mod outgoing;
mod partners;
mod peers;
mod pull;
mod pushes;
mod races;
mod real_apis;
mod reference;
mod releases;
mod represent;
mod requests;
mod retention;
mod revocation;
mod roles;
mod rules;
mod sealing;
mod shop;
mod sign_in;
mod slack;
mod sources;
mod tasks;
mod tracing;
mod typed_tools;
mod words;
mod worker;
mod write_path;
mod writes;

use serde_json::{Value, json};

const ADA: &str = r#"
name = "Ada's desk"
description = "Bookings."
enabled = true

[represent]
archetype = "talent"

[represent.kinds.booking]
currency = "USD"
required = ["fee", "date", "city"]
optional = ["venue"]
price = { floor = 3700, ask = 5000, margin = 100 }
allow = { city = ["Lisbon", "Porto", "São Paulo"] }
dates = { from = "2027-01-01", to = "2030-12-31", except = ["2027-03-14"] }
"#;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");

const ACCEPTED: &str = "accepted terms_met";
const COUNTERED: &str = "countered counter_offer";
const ESCALATED: &str = "escalated owner_review";
const NEEDS_INFO: &str = "needs_info missing_terms";
const FIRM_NO: &str = "declined offer_stands";
const CONFLICT: &str = "409 CONFLICT";

/// `ADA`, with more top-level keys.
fn ada_with(keys: &str) -> String {
    format!("{keys}\n{ADA}")
}

/// A task's state, with whom it waits for or else who answered: `INPUT_REQUIRED owner`.
fn standing(task: &Value) -> String {
    let state = task["status"]["state"].as_str().unwrap_or_else(|| panic!("not a task: {task}"));
    let attribution = task["metadata"]["attribution"].as_str().expect("every reply has an attribution");
    format!(
        "{} {}",
        state.trim_start_matches("TASK_STATE_"),
        task["metadata"]["waitingFor"].as_str().unwrap_or(attribution)
    )
}

/// The parameters of a send, with a fresh message id.
fn saying(words: &str) -> Value {
    let id = postern_domain::base::ids::uuid(postern_platform::random());
    json!({"message": {"messageId": id, "role": "ROLE_USER", "parts": [{"text": words}]}})
}

fn represent(arguments: &Value) -> Value {
    json!({"data": {"skill": "represent", "arguments": arguments}})
}

fn booking(fee: i32) -> Value {
    represent(&json!({"kind": "booking", "terms": {"fee": fee, "date": "2027-05-08", "city": "Lisbon"}}))
}
