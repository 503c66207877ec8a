//! What the auction's rule promises, over seeded random bids.

#![allow(clippy::unwrap_used, reason = "a panic fails the test")]

use std::cell::Cell;

use postern_domain::auction::{Bid, Clearing, Envelope, Figure, Tender, clear};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use rust_decimal::Decimal;
use serde_json::json;

fn runner() -> TestRunner {
    let config = Config { cases: 2000, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

/// From few values, so that ties are common.
fn price() -> impl Strategy<Value = Figure> {
    prop_oneof![
        (0..8_i64).prop_map(|tens| Decimal::from(tens * 10)),
        (0..15_000_i64).prop_map(|cents| Decimal::new(cents, 2))
    ]
    .prop_map(Figure::new)
}

fn auction() -> impl Strategy<Value = (Tender, Vec<Envelope>)> {
    let bid = (price(), 5..=10_i64, prop::sample::select(vec![0, 2000, 60_000])).prop_map(|(price, tenths, eta)| Bid {
        price,
        confidence: Figure::new(Decimal::new(tenths, 1)),
        eta_ms: Figure::new(eta.into()),
        plan: None,
    });
    let priority = prop::sample::select(vec!["low", "normal", "high", "urgent"]);
    (priority, prop::option::of(price()), prop::collection::vec(bid, 2..7)).prop_map(|(priority, limit, bids)| {
        let tender =
            Tender::read(&json!({"title": "t", "description": "d", "priority": priority, "maxPrice": limit})).unwrap();
        let envelopes =
            bids.into_iter().enumerate().map(|(index, bid)| Envelope::new(format!("peer-{index}"), bid, [0; 24]));
        (tender, envelopes.collect())
    })
}

#[test]
fn the_order_of_bids_never_matters() {
    let ties = Cell::new(0);
    let shuffled =
        auction().prop_flat_map(|(tender, bids)| (Just(tender), Just(bids.clone()), Just(bids).prop_shuffle()));
    let check = |(tender, bids, shuffled): (Tender, Vec<Envelope>, Vec<Envelope>)| {
        let clearing = clear(&tender, bids);
        ties.set(ties.get() + usize::from(clearing.bids[0].score == clearing.bids[1].score));
        prop_assert_eq!(clearing, clear(&tender, shuffled));
        Ok(())
    };
    runner().run(&shuffled, check).unwrap();
    assert!(ties.get() >= 10, "only {} ties at the top were tried", ties.get());
}

#[test]
fn no_bidder_with_a_rival_gains_by_misstating_its_price() {
    let changed_outcomes = Cell::new(0);
    let check = |((tender, truthful), lie): ((Tender, Vec<Envelope>), Figure)| {
        let has_rival = truthful[1..].iter().any(|rival| tender.max_price.is_none_or(|limit| rival.bid.price <= limit));
        let cost = truthful[0].bid.price.decimal();
        let gain = |clearing: Clearing| {
            clearing
                .price
                .filter(|_| clearing.winner().unwrap().envelope.peer == "peer-0")
                .map(|paid| paid.decimal() - cost)
        };
        let mut lying = truthful.clone();
        lying[0].bid.price = lie;
        let (honest, dishonest) = (gain(clear(&tender, truthful)), gain(clear(&tender, lying)));
        changed_outcomes.set(changed_outcomes.get() + usize::from(has_rival && honest != dishonest));
        prop_assert!(!has_rival || dishonest.unwrap_or_default() <= honest.unwrap_or_default());
        Ok(())
    };
    runner().run(&(auction(), price()), check).unwrap();
    assert!(changed_outcomes.get() >= 100, "a lie changed the outcome only {} times", changed_outcomes.get());
}

#[test]
fn the_winner_is_paid_at_least_its_bid_and_at_most_the_limit() {
    let check = |(tender, bids): (Tender, Vec<Envelope>)| {
        let is_any_within =
            bids.iter().any(|envelope| tender.max_price.is_none_or(|limit| envelope.bid.price <= limit));
        let clearing = clear(&tender, bids);
        prop_assert_eq!(clearing.price.is_some(), is_any_within);
        if let Some((winner, paid)) = clearing.winner().zip(clearing.price) {
            prop_assert!(winner.envelope.bid.price <= paid && tender.max_price.is_none_or(|limit| paid <= limit));
        }
        Ok(())
    };
    runner().run(&auction(), check).unwrap();
}
