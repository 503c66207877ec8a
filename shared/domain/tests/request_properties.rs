//! What holds for a request whatever happens to it, over seeded random events.

#![allow(clippy::unwrap_used, reason = "a panic fails the test")]

use std::cell::RefCell;
use std::collections::HashSet;
use std::mem::discriminant;

use a2a::StreamResponse;
use jiff::{SignedDuration, Timestamp};
use postern_domain::a2a::protojson;
use postern_domain::access::{Mode, Tier};
use postern_domain::base::advice::Unsure;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::SessionId;
use postern_domain::flow::{Person, Run};
use postern_domain::inbox::{Answer, ItemKind};
use postern_domain::request::{
    Ask, Content, Effect, Event, Facts, Finding, RelayOptions, Request, Routing, State, StepOutcome, Turn, WaitingFor,
    Write, WriteOutcome,
};
use postern_domain::session::Session;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::json;

/// Only a draft or a held artifact has this text until the owner has approved it.
const DRAFTED: &str = "for the owner's eyes";
const STATES: usize = 13;

/// One thing that happens. `event` picks its kind, and `variant` picks within the kind.
#[derive(Debug, Clone, Copy)]
struct Draw {
    event: u8,
    variant: usize,
    tier: Tier,
    mode: Mode,
}

fn draws() -> impl Strategy<Value = Vec<Draw>> {
    let tier = prop_oneof![1 => Just(Tier::Unknown), 6 => Just(Tier::Trusted)];
    let mode = prop_oneof![1 => Just(Mode::Ask), 3 => Just(Mode::Auto)];
    let draw = (0..24_u8, 0..2520_usize, tier, mode).prop_map(|(event, variant, tier, mode)| Draw {
        event,
        variant,
        tier,
        mode,
    });
    prop::collection::vec(draw, 1..40)
}

fn pick<T, const N: usize>(variant: usize, options: [T; N]) -> T {
    options.into_iter().nth(variant % N).unwrap()
}

/// Each has a confirmation of its own, as the time is part of it.
fn write(now: Timestamp) -> Write {
    let expires_at = now + SignedDuration::from_hours(24);
    Write {
        skill: "cancel".to_owned(),
        arguments: serde_json::Map::new(),
        confirmation: Digest::of(now.to_string()),
        expires_at,
    }
}

fn finding(variant: usize, mode: Mode, now: Timestamp) -> Finding {
    let steps = json!([{"id": "a", "ask": "owner", "prompt": "May I?"}, {"id": "b", "tools": ["cancel"]}]);
    let flow = serde_json::from_value(json!({"id": "f", "description": "A flow.", "steps": steps})).unwrap();
    pick(
        variant,
        [
            Finding::Answer(Content::text(if mode == Mode::Ask { DRAFTED } else { "Here it is." })),
            Finding::Question("Which one?".to_owned()),
            Finding::Write(write(now)),
            Finding::Failure("It broke.".to_owned()),
            Finding::NothingFits("No.".to_owned()),
            Finding::Unsure(Unsure("it is unclear")),
            Finding::Flow(Box::new(Run::new(flow, serde_json::Map::new()))),
            Finding::Backend,
            Finding::Backend,
        ],
    )
}

fn backend_says(variant: usize) -> StreamResponse {
    let status =
        |state: &str| json!({"statusUpdate": {"taskId": "t", "status": {"state": format!("TASK_STATE_{state}")}}});
    let artifact = |text: &str, review: bool| {
        let artifact = json!({"artifactId": "a", "parts": [{"text": text}]});
        json!({"artifactUpdate": {"taskId": "t", "artifact": artifact, "metadata": {"postern": {"review": review}}}})
    };
    let [working, asks, needs_auth, done] = ["WORKING", "INPUT_REQUIRED", "AUTH_REQUIRED", "COMPLETED"].map(status);
    protojson::event(pick(
        variant,
        [working, asks, needs_auth, done, artifact("A piece.", false), artifact(DRAFTED, true)],
    ))
    .unwrap()
}

/// A session, driven as the service drives one, with what it has been told to do so far.
struct Life {
    session: Session,
    now: Timestamp,
    before_relaying: Option<Request>,
    writes_run: HashSet<Digest>,
    owner_has_approved: bool,
}

impl Life {
    fn request(&self) -> &Request {
        self.session.request().unwrap()
    }

    fn take(&mut self, Draw { event, variant, tier, mode }: Draw, is_first: bool) {
        self.now += SignedDuration::from_secs(1);
        let (now, ask, said) = (self.now, Ask { words: "Please.".to_owned(), ..Ask::default() }, backend_says(variant));
        let turn = Turn { ask: &ask, for_backend: Some((1, RelayOptions::default())), is_deferred: variant % 5 == 0 };
        let respond = Answer::Respond { text: "Yes.".to_owned() };
        let answer = pick(
            variant,
            [Answer::Approve { tier: None }, Answer::Approve { tier: None }, respond, Answer::Dismiss, Answer::Decline],
        );
        let (before, relayed) = (self.session.clone(), self.before_relaying.take());
        let event = match event {
            _ if is_first => Event::Opened(turn),
            0..=2 => Event::FollowedUp(turn),
            3 => Event::Dequeued,
            4..=6 if before.question.is_some() => Event::Answered(&answer),
            4..=8 => Event::Confirmed,
            9 | 10 => Event::WriteEnded(pick(
                variant,
                [
                    WriteOutcome::Done(Content::text("Done.")),
                    WriteOutcome::Failed("No.".to_owned()),
                    WriteOutcome::Unknown,
                ],
            )),
            11..=13 => {
                let [owner, caller] =
                    [Person::Owner, Person::Caller].map(|who| StepOutcome::Asks(who, "May I?".to_owned()));
                let (write, failed) =
                    (StepOutcome::Found(Finding::Write(write(now))), StepOutcome::Failed("No.".to_owned()));
                Event::Stepped(pick(variant, [StepOutcome::Done(None), owner, caller, write, failed]), None)
            }
            14 => pick(variant, [Event::PeerAsked(true), Event::PeerWorking(Some("t")), Event::Opened(turn)]),
            15 | 16 => relayed.as_ref().map_or(Event::Relaying("m"), Event::NotRelayed),
            17..=20 => Event::BackendSaid(&said),
            21 => pick(
                variant,
                [Event::BackendResumed, Event::BackendCanceled, Event::GivenUp("Stopped."), Event::RelayLost],
            ),
            22 => Event::Canceled,
            _ => Event::Expired,
        };

        let facts = Facts { now, tier, mode, is_full: false };
        let Ok(mut effects) = self.session.apply(event.clone(), &facts) else {
            return assert_eq!(self.session, before, "a refused event changed the session");
        };
        if effects.contains(&Effect::Route) {
            assert_ne!(tier, Tier::Unknown, "a stranger's message was routed");
            let routing = Routing { finding: finding(variant, mode, now), decision: None, ask: ask.clone() };
            effects = self.session.apply(Event::Routed(routing), &facts).unwrap();
            assert!(mode == Mode::Auto || self.session.question.is_some(), "mode `ask` passed the owner by");
        }
        self.before_relaying = before.request().filter(|_| matches!(event, Event::Relaying(_))).cloned();
        self.owner_has_approved |= matches!(event, Event::Answered(Answer::Approve { .. }));
        self.check_step(&before.request().unwrap().state, &event, &effects);
        self.check_standing();
    }

    fn check_step(&mut self, before: &State, event: &Event<'_>, effects: &[Effect]) {
        for effect in effects {
            if let Effect::RunWrite(write) = effect {
                assert!(matches!(event, Event::Confirmed), "a write ran with no confirmation");
                assert_eq!(before.write(), Some(write), "the write that ran is not the one that was shown");
                assert!(self.writes_run.insert(write.confirmation), "a write ran twice");
            }
        }
        let after = &self.request().state;
        if before.has_ended() && !matches!(event, Event::WriteEnded(_)) {
            assert_eq!(after, before, "a task that had ended changed");
        }
        if before.write().is_some() && matches!(event, Event::FollowedUp(_)) {
            assert_eq!(after, before, "a message changed a waiting write");
        }
        let reply = format!("{:?} {effects:?}", self.request().reply());
        assert!(self.owner_has_approved || !reply.contains(DRAFTED), "the caller saw a draft");
    }

    fn check_standing(&self) {
        let (state, item) = (&self.request().state, self.session.question.as_ref());
        if matches!(state.waits_for(), Some(WaitingFor::Owner | WaitingFor::Confirmation)) {
            assert!(item.is_some(), "it waits for the owner, who has no item");
        }
        if matches!(state, State::Running { .. }) {
            assert!(item.is_some_and(|item| item.kind == ItemKind::Review), "a write could be lost in silence");
        }
        assert!(state.has_ended() || state.deadline().is_some() || item.is_some(), "nothing would ever end it");
    }
}

#[test]
fn no_order_of_events_runs_a_write_twice_leaks_a_draft_or_strands_a_task() {
    let config = Config { cases: 3000, failure_persistence: None, ..Config::default() };
    let reached = RefCell::new(HashSet::new());
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&draws(), |draws| {
        let (now, contact) = (Timestamp::UNIX_EPOCH, "ada.000000000000".parse().unwrap());
        let session = Session::open(SessionId::new([0; 24]), contact, Request::default().into(), 90, now);
        let mut life =
            Life { session, now, before_relaying: None, writes_run: HashSet::new(), owner_has_approved: false };
        for (index, draw) in draws.into_iter().enumerate() {
            life.take(draw, index == 0);
            reached.borrow_mut().insert(discriminant(&life.request().state));
        }
        Ok(())
    });
    outcome.unwrap();
    assert_eq!(reached.into_inner().len(), STATES, "the events must reach every state");
}
