//! An export. The seed's signing key is gone, so whatever verifies must say what the seed says.

use std::sync::LazyLock;

use postern_domain::base::digest::Digest;
use postern_domain::base::jws::Jwks;
use postern_ledger::verify::{Verifier, withhold};
use serde_json::Value;

static JWKS: LazyLock<Jwks> = LazyLock::new(|| serde_json::from_str(include_str!("jwks.json")).unwrap());
static SIGNED: LazyLock<Vec<Value>> =
    LazyLock::new(|| entries(include_str!("../seeds/ledger_export/export.jsonl")).collect());

fn entries(export: &str) -> impl Iterator<Item = Value> {
    let lines = export.lines().map(|line| serde_json::from_str::<Value>(line.trim_start_matches('\u{feff}').trim()));
    lines.flatten().filter(|line| line.get("hash").is_some())
}

pub fn check(input: &[u8]) -> Option<()> {
    let (export, mut verifier) = (str::from_utf8(input).ok()?, Verifier::new(JWKS.clone(), None));
    export.lines().try_for_each(|line| verifier.check_line(line)).ok()?;
    assert_eq!(verifier.finish().ok()?.entries, SIGNED.len() as u64, "an entry was added or removed");

    for entry in entries(export) {
        let mut signed = SIGNED.iter().find(|signed| signed["hash"] == entry["hash"]).unwrap().clone();
        if entry.get("payload").is_none() {
            withhold(&mut signed);
        }
        assert_eq!(Digest::of_json(entry), Digest::of_json(signed), "an entry was edited");
    }
    Some(())
}
