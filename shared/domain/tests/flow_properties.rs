//! However a flow stops, and wherever, the caller and the owner learn of each write that it made.

#![allow(clippy::unwrap_used, reason = "a panic fails the test")]

use jiff::{SignedDuration, Timestamp};
use postern_domain::access::{Mode, Tier};
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::SessionId;
use postern_domain::flow::{Person, Run};
use postern_domain::inbox::Answer;
use postern_domain::request::{
    Ask, Content, Event, Facts, Finding, Request, Routing, StepOutcome, Turn, Write, WriteOutcome,
};
use postern_domain::session::Session;
use serde_json::{Map, json};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;
const STEPS: u32 = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Read,
    Write,
    AskCaller,
    AskOwner,
}

const KINDS: [Kind; 4] = [Kind::Read, Kind::Write, Kind::AskCaller, Kind::AskOwner];

struct Life {
    session: Session,
    facts: Facts,
    /// The steps whose writes have succeeded.
    written: Vec<String>,
    stops_checked: usize,
}

fn stepped(outcome: StepOutcome) -> Event<'static> {
    Event::Stepped(outcome, None)
}

impl Life {
    /// Applies an event of the run's own course, and then tries every way of stopping from there.
    fn go_on(&mut self, event: Event<'_>) {
        self.session.apply(event, &self.facts).unwrap();
        let respond = Answer::Respond { text: "No.".to_owned() };
        let [refused, unknown] =
            [WriteOutcome::Failed("409.".to_owned()), WriteOutcome::Unknown].map(Event::WriteEnded);
        let ways = [
            vec![Event::Canceled],
            vec![Event::Expired],
            vec![Event::GivenUp("It broke.")],
            vec![stepped(StepOutcome::Failed("It broke.".to_owned()))],
            vec![stepped(StepOutcome::GivenUp)],
            vec![Event::Answered(&Answer::Dismiss)],
            vec![Event::Answered(&Answer::Block)],
            vec![Event::Answered(&respond)],
            vec![refused.clone()],
            vec![unknown.clone()],
            vec![Event::Expired, refused],
            vec![Event::Expired, unknown],
        ];
        for way in ways {
            let mut session = self.session.clone();
            if way.iter().all(|event| session.apply(event.clone(), &self.facts).is_ok()) && session.has_ended() {
                self.check(&session, &way);
            }
        }
    }

    fn check(&mut self, stopped: &Session, way: &[Event<'_>]) {
        let reply = stopped.request().unwrap().reply();
        if reply.state == a2a::TaskState::Completed {
            return;
        }
        let to_owner = stopped
            .question
            .as_ref()
            .filter(|item| item.deferred_until.is_none_or(|until| Some(until) == self.deadline()));
        let to_owner = to_owner.map_or("", |item| &item.recommendation.why);
        for told in [&reply.text, to_owner] {
            let named: Vec<_> = (0..STEPS)
                .map(|index| format!("s{index}"))
                .filter(|step| told.contains(&format!("`{step}`")))
                .collect();
            assert_eq!(named, self.written, "{way:?}: {told}");
            assert_eq!(told.matches("not undone").count(), usize::from(!named.is_empty()), "{way:?}: {told}");
        }
        self.stops_checked += 1;
    }

    fn deadline(&self) -> Option<Timestamp> {
        self.session.request().unwrap().state.deadline()
    }

    fn take(&mut self, step: String, kind: Kind, turn: Turn<'_>) {
        match kind {
            Kind::Read => self.go_on(stepped(StepOutcome::Done(Some(json!({}))))),
            Kind::Write => {
                let (confirmation, expires_at) = (Digest::of(&step), NOW + SignedDuration::from_hours(24));
                let write = Write { skill: "pay".to_owned(), arguments: Map::new(), confirmation, expires_at };
                self.go_on(stepped(StepOutcome::Found(Finding::Write(write))));
                self.go_on(Event::Confirmed);
                self.written.push(step);
                self.go_on(Event::WriteEnded(WriteOutcome::Done(Content::text("Done."))));
            }
            Kind::AskCaller => {
                self.go_on(stepped(StepOutcome::Asks(Person::Caller, "Why?".to_owned())));
                self.go_on(Event::FollowedUp(turn));
                self.go_on(stepped(StepOutcome::Done(Some(json!("Because.")))));
            }
            Kind::AskOwner => {
                self.go_on(stepped(StepOutcome::Asks(Person::Owner, "May I?".to_owned())));
                self.go_on(Event::Answered(&Answer::Respond { text: "Yes.".to_owned() }));
            }
        }
    }
}

/// Runs one flow to its end, and returns how many stops were checked on the way.
fn run(kinds: &[Kind], mode: Mode) -> usize {
    let step = |(index, kind): (usize, &Kind)| match kind {
        Kind::Read | Kind::Write => json!({"id": format!("s{index}"), "tools": ["pay"]}),
        Kind::AskCaller => json!({"id": format!("s{index}"), "ask": "caller", "prompt": "Why?"}),
        Kind::AskOwner => json!({"id": format!("s{index}"), "ask": "owner", "prompt": "May I?"}),
    };
    let steps: Vec<_> = kinds.iter().enumerate().map(step).collect();
    let flow = serde_json::from_value(json!({"id": "f", "description": "A flow.", "steps": steps})).unwrap();
    let session =
        Session::open(SessionId::new([0; 24]), "ada.000000000000".parse().unwrap(), Request::default().into(), 90, NOW);
    let facts = Facts { now: NOW, tier: Tier::Trusted, mode, is_full: false };
    let mut life = Life { session, facts, written: Vec::new(), stops_checked: 0 };
    let ask = Ask { words: "Please.".to_owned(), ..Ask::default() };
    let turn = || Turn { ask: &ask, for_backend: None, is_deferred: false };

    life.session.apply(Event::Opened(turn()), &life.facts).unwrap();
    let finding = Finding::Flow(Box::new(Run::new(flow, Map::new())));
    life.go_on(Event::Routed(Routing { finding, decision: None, ask: ask.clone() }));
    if mode == Mode::Ask {
        life.go_on(Event::Answered(&Answer::Approve { tier: None }));
    }
    for (index, kind) in kinds.iter().enumerate() {
        life.take(format!("s{index}"), *kind, turn());
    }
    life.go_on(stepped(StepOutcome::Found(Finding::Answer(Content::text("All done.")))));
    life.stops_checked
}

#[test]
fn every_flow_of_four_steps_stopped_anywhere_in_any_way_names_exactly_the_writes_that_stand() {
    for number in 0..KINDS.len().pow(STEPS) {
        let kinds: Vec<_> = (0..STEPS).map(|place| KINDS[number / KINDS.len().pow(place) % KINDS.len()]).collect();
        for mode in [Mode::Auto, Mode::Ask] {
            assert!(run(&kinds, mode) >= 5 * kinds.len(), "{kinds:?}");
        }
    }
}
