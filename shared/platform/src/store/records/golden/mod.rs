//! Tests that stored values can still be read and written back. Each line of `KIND.vN.jsonl` is a value as a release
//! stored it, so a released line must never be edited or removed.

use postern_domain::access::{AdminKey, Contact, Grant, Invite, Key, Link, SealedSecret, Token};
use postern_domain::agent::AgentRecord;
use postern_domain::agent::feed::Feed;
use postern_domain::base::versions::{self, Needs};
use postern_domain::debate::{Debate, Decision};
use postern_domain::jobs::{DeadLetter, QueuedJob};
use postern_domain::peer_tasks::{PeerTask, PeersRecord};
use postern_domain::represent::{Hold, Window};
use postern_domain::session::{InboxItem, Replay, Session};
use postern_ledger::Entry;
use postern_ledger::tree::Batch;
use serde_json::Value;

use super::*;
use crate::store::record::{self, Record};

fn holds<T: Record>() {
    let latest = Needs::latest(T::UPGRADES).version;
    for version in 1..=latest {
        let name = format!("{}.v{version}.jsonl", T::NAME.replace(' ', "-"));
        let path = format!("{}/src/store/records/golden/{name}", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(path).unwrap_or_default();
        assert!(!text.is_empty(), "{name} must hold at least one value");
        for line in text.lines() {
            let pending = Needs { version, features: Vec::new() }.pending(T::UPGRADES).unwrap();
            let value: T = record::read(line.as_bytes(), pending).unwrap_or_else(|why| panic!("{name}: {line} {why}"));
            let written: Value = serde_json::from_str(&record::write(&value)).unwrap();
            assert_eq!(written, versions::upgraded(line.as_bytes(), pending).unwrap(), "{name}");
        }
    }
}

#[test]
fn every_stored_value_is_read_and_written_back_unchanged() {
    holds::<Contact>();
    holds::<Key>();
    holds::<Grant>();
    holds::<Token>();
    holds::<Invite>();
    holds::<postern_domain::access::ListedInvite>();
    holds::<postern_domain::oauth::Client>();
    holds::<AdminKey>();
    holds::<Link>();
    holds::<SealedSecret>();
    holds::<AgentRecord>();
    holds::<Hold>();
    holds::<Feed>();
    holds::<PeersRecord>();
    holds::<QueuedJob>();
    holds::<DeadLetter>();
    holds::<Entry>();
    holds::<Batch>();
    holds::<Span>();
    holds::<RetentionMark>();
    holds::<SealingMarks>();
    holds::<postern_domain::access::Erasure>();
    holds::<Unsealed>();
    holds::<LeafIndex>();
    holds::<SignedCheckpoint>();
    holds::<WaitingTask>();
    holds::<KnockPlace>();
    holds::<BarredSender>();
    holds::<CardSignature>();
    holds::<ArchivedSize>();
    holds::<LastSweep>();
    holds::<NamedContact>();
    holds::<HeldDates>();
    holds::<LastCall>();
    holds::<postern_domain::rules::approvals::ApprovedDay>();
    holds::<PeerTask>();
    holds::<postern_domain::outgoing::Outgoing>();
    holds::<postern_domain::represent::imported::BusyDates>();
    holds::<WaitingLetter>();
    holds::<postern_domain::audit::Sheet>();
    holds::<postern_domain::audit::Usage>();
    holds::<IndexedSize>();
    holds::<Debate>();
    holds::<Decision>();
    holds::<Window>();
    holds::<Session>();
    holds::<InboxItem>();
    holds::<Replay>();
}
