//! A request's whole life, as one pure state machine. No other file changes a [`Request`].
//!
//! The service gathers the [`Facts`], calls [`Request::apply`], performs the [`Effect`]s, and commits.

use a2a::{StreamResponse, TaskState};
use serde_json::{Value, json};

use super::{
    Ask, Attribution, Content, Draft, Effect, Event, Facts, Finding, Refusal, Relayed, Request, Routing, State,
    StepOutcome, Turn, WaitingFor, Write, WriteOutcome,
};
use crate::a2a::is_settled;
use crate::access::{Mode, Tier};
use crate::base::invalid::{Invalid, filled};
use crate::base::json::MAX_BODY_BYTES;
use crate::base::text::excerpt;
use crate::flow::{Person, Run};
use crate::inbox::{Advice, Answer, ItemKind, Recommendation};
use crate::router::Decision;

/// The most that a request's words and data may hold: one full body, and as much again for later messages.
const MAX_REQUEST_BYTES: usize = 2 * MAX_BODY_BYTES;
/// The most backend output that is held for the owner's review. An inbox item holds the draft twice, and a page of
/// items must fit in a Lambda function's response.
const MAX_HELD_BYTES: usize = MAX_BODY_BYTES * 3 / 2;
const MAX_RESPONSE_CHARS: usize = 100_000;
/// How much of the caller's words is kept, for the owner to review, once they have gone to the backend.
const WORDS_FOR_REVIEW: usize = 20_000;
const IS_A_WRITE: &str = "this item is a write; `confirm` runs it";
const MOVED_ON: Refusal = Refusal::Conflict("this task has moved on; read it again");

/// A request on its way from one state to the next.
struct Transition<'a> {
    request: Request,
    effects: Vec<Effect>,
    facts: &'a Facts,
}

impl Request {
    /// Returns the request as it is after `event`, and the effects that the service must perform.
    pub fn apply(&self, event: Event<'_>, facts: &Facts) -> Result<(Self, Vec<Effect>), Refusal> {
        let mut next = Transition { request: self.clone(), effects: Vec::new(), facts };
        let (state, is_flowing) = (&self.state, matches!(self.state, State::Flowing { .. }));
        match event {
            Event::Opened(turn) if *self == (Self { only_knocks: self.only_knocks, ..Self::default() }) => {
                next.take_turn(turn, true)?;
            }
            Event::FollowedUp(turn) => next.follow_up(turn)?,
            Event::Dequeued if matches!(state, State::Submitted { .. }) => next.handle(),
            Event::Routed(routing) if state.may_be_routed() => next.take_routing(routing),
            Event::Answered(answer) => next.take_answer(answer)?,
            Event::Confirmed => next.confirm()?,
            Event::Approved | Event::NotApproved(_) if let State::Approved(write) = state => match event {
                Event::NotApproved(why) => next.ask_for_confirmation(write.clone(), why),
                _ => next.start_write(write.clone(), true)?,
            },
            Event::Refused(why) if state.write().is_some() || matches!(state, State::Approved(_)) => {
                next.effects.push(Effect::CloseItem);
                next.settle(Finding::Refused(why.to_owned()));
            }
            Event::WriteEnded(outcome) if state.awaits_write_outcome() => next.end_write(outcome),
            Event::Stepped(outcome, decision) if is_flowing => next.take_step(outcome, decision),
            Event::PeerAsked(is_asked) if is_flowing => next.change_run(|run| run.has_asked = is_asked),
            Event::PeerWorking(task) if is_flowing => next.change_run(|run| run.peer_task = task.map(str::to_owned)),
            Event::Relaying(message_id) if self.must_be_relayed() => next.start_relay(message_id),
            Event::NotRelayed(before) if state.is_working() => next.request.clone_from(before),
            Event::NotRelayed(before) => next.request.relay.clone_from(&before.relay),
            Event::BackendSaid(said) => next.take_from_backend(said),
            Event::RelayLost => next.lose_relay(),
            Event::BackendResumed if self.awaits_authorization() => next.relay(Relayed::working()),
            Event::BackendCanceled => next.request.relay.iter_mut().for_each(|relay| relay.is_open = false),
            Event::RelayRefused(why) => next.fail(why),
            Event::GivenUp(why) => next.give_up(why),
            Event::Canceled => next.cancel()?,
            Event::Expired if state.deadline().is_some() => next.expire(),
            _ => return Err(MOVED_ON),
        }
        if next.request.state != *state {
            next.report_writes(state);
        }
        Ok((next.request, next.effects))
    }
}

/// Transitions for the caller's messages.
impl Transition<'_> {
    fn follow_up(&mut self, turn: Turn<'_>) -> Result<(), Refusal> {
        self.request.only_knocks = false;
        let state = &self.request.state;
        match state.waits_for() {
            Some(party) => self.take_turn(turn, party == WaitingFor::Caller),
            None if state.has_ended() => {
                Err(Refusal::Conflict("this task has ended; start a new one, without `taskId`"))
            }
            None => Err(Refusal::Conflict("this task is working; wait until it asks, or cancel it")),
        }
    }

    /// Takes in a message from the caller. If the request was not waiting for one (`is_awaited` is false), the message
    /// is only added to the inbox item, and never changes a draft or write that a person is looking at.
    fn take_turn(&mut self, Turn { ask, for_backend, is_deferred }: Turn<'_>, is_awaited: bool) -> Result<(), Refusal> {
        if is_awaited || ask.arguments.is_empty() || self.request.state == State::Held {
            self.add_ask(ask);
        } else {
            let words = json!({"skill": ask.skill, "arguments": ask.arguments}).to_string();
            self.add_ask(&Ask { words, ..Ask::default() });
        }
        let request = &mut self.request;
        if let Some((step, options)) = for_backend {
            request.unsent.push(step);
            request.relay_options = options;
        }
        let data = json!([&request.unrouted.arguments, &request.unrouted.auction, &request.decision]);
        if request.words.len() + data.to_string().len() > MAX_REQUEST_BYTES || self.facts.is_full {
            return Err(Refusal::Conflict(
                "this task holds as much as it can; wait for its answer, or start a new one",
            ));
        }

        if is_awaited && is_deferred && self.facts.tier != Tier::Unknown {
            request.state = State::submitted(self.facts.now);
        } else if is_awaited {
            self.handle();
        } else if request.state.has_draft() {
            let why = "The caller has written again since this was drafted. Read their words before you answer.";
            self.effects.push(Effect::Recommend(Recommendation::new(Advice::Review, why)));
        }
        Ok(())
    }

    fn add_ask(&mut self, ask: &Ask) {
        let request = &mut self.request;
        // The backend keeps the conversation, so drop the earlier words. An owner who reviews the backend's next answer
        // needs only the message that led to it.
        if request.relay.is_some() && request.state.waits_for() == Some(WaitingFor::Caller) {
            (request.words, request.unrouted) = Default::default();
        }
        request.words = join(&request.words, &ask.words);
        let unrouted = &mut request.unrouted;
        unrouted.words = join(&unrouted.words, &ask.words);
        unrouted.skill = ask.skill.clone().or(unrouted.skill.take());
        unrouted.auction = ask.auction.clone().or(unrouted.auction.take());
        unrouted.arguments.extend(ask.arguments.clone());
        if !ask.files.is_empty() {
            unrouted.files.clone_from(&ask.files);
        }
    }

    /// Starts work on what the caller has sent, or holds it for the owner's approval if the contact is unknown.
    fn handle(&mut self) {
        self.effects.push(Effect::CloseItem);
        if self.facts.tier == Tier::Unknown {
            self.request.state = State::Held;
            let why = "This contact is unknown. Approve them, and their message is handled under their new tier.";
            self.ask_owner(ItemKind::Approval, Advice::Review, why);
        } else if self.request.only_knocks {
            self.request.state =
                State::Completed(Content::text("The owner has let you in."), Attribution::UserResponse);
        } else if self.request.run.is_some() {
            // The message answers a flow's question. The worker reads it when it resumes the step that asked.
            self.request.state = State::flowing(self.facts.now);
        } else {
            self.effects.push(Effect::Route);
        }
    }

    fn cancel(&mut self) -> Result<(), Refusal> {
        match &self.request.state {
            state if state.has_ended() => return Err(Refusal::Conflict("this task has ended")),
            State::Running { .. } => {
                return Err(Refusal::Conflict("this task's write has been confirmed, and is running"));
            }
            _ => self.request.state = State::Canceled,
        }
        self.effects.push(Effect::CloseItem);
        Ok(())
    }
}

/// Transitions for the router's findings.
impl Transition<'_> {
    fn take_routing(&mut self, Routing { finding, decision, ask }: Routing) {
        self.request.decision = decision.or(self.request.decision.take());
        self.request.unrouted = if self.request.decision.is_some() { Ask::default() } else { ask };
        self.settle(finding);
        // Postern has answered these messages itself, so the backend must never get them.
        if !self.request.state.is_working() && !matches!(self.request.state, State::WithOwner { .. }) {
            self.request.unsent.clear();
        }
    }

    #[expect(clippy::match_wildcard_for_single_variants, reason = "a guard keeps that arm for one mode")]
    fn settle(&mut self, finding: Finding) {
        let (now, by) = (self.facts.now, Attribution::Autonomous);
        self.request.read_back = if let Finding::ReadBack(_, call) = &finding { Some(*call) } else { None };
        if let Finding::Flow(run) = &finding {
            self.request.run = Some(Run::clone(run));
        }
        self.request.state = match finding {
            Finding::Bid(Some(bid)) => {
                State::Completed(Content { text: "This agent bids.".to_owned(), result: Some(json!({"bid": bid})) }, by)
            }
            Finding::Bid(None) => State::Rejected("This agent does not bid for such a job.".to_owned(), by),
            Finding::Refused(why) => State::Rejected(why, by),
            finding if self.facts.mode == Mode::Ask => {
                let (recommendation, draft) = draft_from(finding);
                self.effects.push(Effect::AskOwner(ItemKind::Message, recommendation));
                State::WithOwner { escalated: false, draft }
            }
            Finding::Answer(content) if self.request.is_approved => {
                State::Completed(content, Attribution::StandingApproval)
            }
            Finding::Answer(content) => State::Completed(content, by),
            Finding::Approved(write) => State::Approved(write),
            Finding::Question(question) | Finding::ReadBack(question, _) => State::asking(question, now),
            Finding::Backend => State::relayed(Relayed::submitted(), by, now),
            Finding::Flow(_) => State::flowing(now),
            Finding::Failure(why) => State::Failed(why, by),
            Finding::NothingFits(why) => State::Rejected(why, by),
            Finding::Write(write) => return self.ask_for_confirmation(write, ""),
            Finding::Unsure(unsure) => {
                self.effects.push(Effect::AskOwner(ItemKind::Escalation, no_draft(unsure)));
                State::WithOwner { escalated: true, draft: None }
            }
        };
    }
}

/// Transitions for the owner's answers, and for confirmed writes.
impl Transition<'_> {
    fn take_answer(&mut self, answer: &Answer) -> Result<(), Refusal> {
        let conflict = |why| Err(Refusal::Conflict(why));
        let by = match self.request.state {
            State::WithOwner { escalated: true, .. } => Attribution::EscalatedUserResponse,
            _ => Attribution::UserResponse,
        };
        self.effects.push(Effect::CloseItem);
        match (answer, self.request.state.clone()) {
            (_, State::Running { .. }) => return conflict("this write is still running; look again in a minute"),
            (Answer::Dismiss, state) if state.has_ended() => {}
            (_, state) if state.has_ended() => {
                return conflict("this task has ended; `dismiss` the item once you have checked");
            }
            (Answer::Approve { .. }, State::Held) => self.handle(),
            (Answer::Approve { .. }, State::WithOwner { draft: Some(draft), .. }) => self.send_draft(draft, by)?,
            (Answer::Approve { .. }, State::Unconfirmed(_)) => return conflict(IS_A_WRITE),
            (Answer::Approve { .. }, _) => return conflict("this item has no draft to send; `respond` to it"),
            (Answer::Respond { text }, _) => self.respond(text, by)?,
            (Answer::Dismiss | Answer::Block, _) => {
                let why = "The owner has dismissed this request.".to_owned();
                (self.request.state, self.request.decision) = (State::Rejected(why, Attribution::Dismissed), None);
            }
            _ => return conflict("this item is not a proposal; `respond` to it, `confirm` it or `dismiss` it"),
        }
        Ok(())
    }

    fn send_draft(&mut self, draft: Draft, by: Attribution) -> Result<(), Refusal> {
        self.request.state = match draft {
            Draft::Write(_) => return Err(Refusal::Conflict(IS_A_WRITE)),
            Draft::Reply(content) => State::Completed(content, by),
            Draft::Flow => State::flowing(self.facts.now),
            Draft::Relayed(status) => {
                let held = self.request.relay.as_mut().and_then(|relay| relay.held.take());
                self.effects.extend(held.map(Effect::Release));
                State::relayed(status, by, self.facts.now)
            }
        };
        Ok(())
    }

    /// The owner's words answer a flow's question, stop a flow that has asked none, and complete any other request.
    fn respond(&mut self, text: &str, by: Attribution) -> Result<(), Invalid> {
        filled(MAX_RESPONSE_CHARS, "text", text)?;
        self.request.decision = None;
        match &self.request.run {
            Some(run) if run.choices_for(Person::Owner).is_some() => self.finish_step(Some(run.read_answer(text)?)),
            Some(run) if run.step().is_some() => {
                self.request.state = State::Rejected(text.to_owned(), by);
            }
            _ => self.request.state = State::Completed(Content::text(text), by),
        }
        Ok(())
    }

    fn ask_for_confirmation(&mut self, write: Write, why: &str) {
        let mut recommendation = about_write(&write);
        let why = format!("{why} {}", recommendation.why);
        why.trim().clone_into(&mut recommendation.why);
        self.effects.push(Effect::AskOwner(ItemKind::Confirmation, recommendation));
        self.request.state = State::Unconfirmed(write);
    }

    fn confirm(&mut self) -> Result<(), Refusal> {
        let write =
            self.request.state.write().cloned().ok_or(Refusal::Conflict("this item holds no write to confirm"))?;
        self.start_write(write, false)
    }

    /// Starts a write. An "outcome unknown" inbox item is created first, and hidden while the call runs, so that it
    /// appears by itself if the process dies before the outcome is recorded.
    fn start_write(&mut self, write: Write, is_approved: bool) -> Result<(), Refusal> {
        self.request.is_approved = is_approved;
        if write.expires_at <= self.facts.now {
            return Err(Refusal::Conflict("this write has expired; the caller must ask again"));
        }
        (self.request.state, self.request.confirmed) = (State::running(self.facts.now), Some(write.confirmation));
        let skill = &write.skill;
        let why = format!(
            "`{skill}` was confirmed and sent, but its outcome is not known. Check the API; it is not retried."
        );
        let stands = self.request.what_stands(&self.request.state).map(|stands| format!(" {stands}"));
        self.ask_owner(ItemKind::Review, Advice::Review, why + &stands.unwrap_or_default());
        self.effects.extend([Effect::HideItem(self.request.state.deadline()), Effect::RunWrite(write)]);
        Ok(())
    }

    fn end_write(&mut self, outcome: WriteOutcome) {
        let (is_known, by) = (!matches!(outcome, WriteOutcome::Unknown), self.request.confirmed_by());
        self.effects.push(if is_known { Effect::CloseItem } else { Effect::HideItem(None) });
        match outcome {
            WriteOutcome::Done(content) if self.request.run.is_some() => {
                self.finish_step(Some(content.result.unwrap_or_default()));
                self.change_run(Run::mark_write);
            }
            WriteOutcome::Done(content) => self.request.state = State::Completed(content, by),
            WriteOutcome::Failed(why) => self.request.state = State::Failed(why, by),
            WriteOutcome::Refused(why) => self.request.state = State::Rejected(why, Attribution::Autonomous),
            WriteOutcome::Unknown => self.request.state = State::outcome_unknown(by),
        }
    }

    fn ask_owner(&mut self, kind: ItemKind, advice: Advice, why: impl Into<String>) {
        self.effects.push(Effect::AskOwner(kind, Recommendation::new(advice, why)));
    }
}

/// Transitions for a flow's steps.
impl Transition<'_> {
    fn take_step(&mut self, outcome: StepOutcome, decision: Option<Decision>) {
        self.request.decision = decision.or(self.request.decision.take());
        (self.request.unrouted, self.request.read_back) = (Ask::default(), None);
        self.change_run(|run| {
            run.has_asked = matches!(outcome, StepOutcome::Asks(..) | StepOutcome::Found(Finding::ReadBack(..)));
        });
        match outcome {
            StepOutcome::Done(result) => self.finish_step(result),
            StepOutcome::Asks(Person::Caller, words) => self.request.state = State::asking(words, self.facts.now),
            StepOutcome::Asks(Person::Owner, words) => {
                self.request.state = State::WithOwner { escalated: false, draft: None };
                self.ask_owner(ItemKind::Message, Advice::Respond, words);
            }
            StepOutcome::Found(finding) => self.settle(finding),
            StepOutcome::Failed(why) => self.request.state = State::Failed(why, Attribution::Autonomous),
            StepOutcome::GivenUp => self.request.state = State::Canceled,
        }
    }

    /// The one way out of a run. However it has just stopped short, the caller and the owner learn which writes stand.
    fn report_writes(&mut self, before: &State) {
        let Some(stands) = self.request.what_stands(before) else { return };
        match &mut self.request.state {
            State::Failed(why, _) | State::Rejected(why, _) => *why = format!("{why} {stands}"),
            // These have no words of their own, so the reply adds what stands.
            State::Canceled | State::Expired => {}
            _ => return,
        }
        // If a write's outcome is unknown, the item that `confirm` made already says all of this.
        if !self.request.state.awaits_write_outcome() {
            self.ask_owner(ItemKind::Review, Advice::Review, self.request.reply().text);
        }
    }

    /// Moves the flow past its current step. A `result` of `None` means that the step was skipped.
    fn finish_step(&mut self, result: Option<Value>) {
        let now = self.facts.now;
        self.change_run(|run| run.finish_step(result, now));
        (self.request.state, self.request.decision, self.request.unrouted) =
            (State::flowing(now), None, Ask::default());
    }

    fn change_run(&mut self, change: impl FnOnce(&mut Run)) {
        if let Some(run) = &mut self.request.run {
            change(run);
        }
    }
}

/// Transitions for relaying to the backend, and for work that is given up or expires.
impl Transition<'_> {
    fn start_relay(&mut self, message_id: &str) {
        let request = &mut self.request;
        // Keep only an excerpt: the session is rewritten on every backend event, and the ledger has the full words.
        request.words = excerpt(&request.words, WORDS_FOR_REVIEW);
        (request.unsent, request.unrouted, request.relay_options) = Default::default();
        let relay = request.relay.get_or_insert_default();
        (relay.is_open, relay.is_unacknowledged, relay.message_id) =
            (true, relay.task.is_some(), message_id.to_owned());
    }

    fn take_from_backend(&mut self, said: &StreamResponse) {
        let before = self.request.state.clone();
        let relay = self.request.relay.get_or_insert_default();
        let (mut pieces, status) = relay.take_in(said.clone(), &before);
        // The request is no longer working, as after a cancel or expiry. The event was read only to learn the backend's
        // task id, so that the task can be canceled there too.
        if !before.is_working() {
            return;
        }
        let is_held = relay.held.as_mut().map(|held| held.append(&mut pieces)).is_some();
        let known = if let State::Relayed { status, .. } = &before { Some(status) } else { None };
        match status {
            Some(status) if is_held && is_settled(&status.state) => {
                self.request.state = State::WithOwner { escalated: true, draft: Some(Draft::Relayed(status)) };
            }
            status => {
                let still_working = || known.filter(|known| known.state == TaskState::Working).cloned();
                let status = status.filter(|_| !is_held).or_else(still_working).unwrap_or_else(Relayed::working);
                // A new piece of an artifact counts as progress even if the status is unchanged, and delays the expiry.
                if !pieces.is_empty() || known != Some(&status) {
                    self.relay(status);
                }
            }
        }

        let Request { relay, state, .. } = &mut self.request;
        if let Some(relay) =
            relay.as_mut().filter(|relay| self.facts.is_full || relay.held_bytes(state) > MAX_HELD_BYTES)
        {
            (relay.held, *state) = (None, before);
            self.give_up("The agent behind this door sent more than a task can hold.");
        } else if state.has_draft() {
            let why = "The backend asks you to check its answer. Approve to send it, or reply in your own words.";
            self.ask_owner(ItemKind::Review, Advice::Review, why);
        } else {
            self.effects.push(Effect::Release(pieces));
        }
    }

    fn relay(&mut self, status: Relayed) {
        self.request.state = State::relayed(status, Attribution::Autonomous, self.facts.now);
    }

    fn lose_relay(&mut self) {
        let why =
            "A message was sent to the backend, but its answer was lost. Check the backend; it is not sent again.";
        self.ask_owner(ItemKind::Review, Advice::Review, why);
        self.fail("It is not known whether the agent behind this door acted. The message will not be sent again, and the owner has been told.");
    }

    fn give_up(&mut self, why: &str) {
        self.report_open_relay(why);
        self.fail(why);
    }

    /// Tells the owner if work is ending while the backend has a message of it, and so may have acted.
    fn report_open_relay(&mut self, why: &str) {
        let request = &self.request;
        if request.state.is_working()
            && !request.must_be_relayed()
            && request.relay.as_ref().is_some_and(|relay| relay.is_open)
        {
            let why = format!("{why} The backend had the message, and may have acted on it. Check the backend.");
            self.ask_owner(ItemKind::Review, Advice::Review, why);
        }
    }

    fn fail(&mut self, why: &str) {
        if self.request.state.is_working() {
            self.request.state = State::Failed(why.to_owned(), Attribution::Autonomous);
        }
        // With no id, the backend's task can be neither followed nor canceled.
        self.request.relay.iter_mut().for_each(|relay| relay.is_open &= relay.task.is_some());
    }

    fn expire(&mut self) {
        const STALLED: &str = "This task made no progress for a day.";
        if matches!(self.request.state, State::Running { .. }) {
            // Keep the inbox item that `confirm` created. It was hidden only until this deadline, so it now shows.
            self.request.state = State::outcome_unknown(self.request.confirmed_by());
            return;
        }
        self.effects.push(Effect::CloseItem);
        self.report_open_relay(STALLED);
        let has_stalled = self.request.state.is_working();
        self.request.state =
            if has_stalled { State::Failed(STALLED.to_owned(), Attribution::Autonomous) } else { State::Expired };
    }
}

fn draft_from(finding: Finding) -> (Recommendation, Option<Draft>) {
    match finding {
        Finding::Answer(content) => (
            Recommendation::new(Advice::Approve, "Approve to send the draft, or reply in your own words."),
            Some(Draft::Reply(content)),
        ),
        Finding::Write(write) | Finding::Approved(write) => (about_write(&write), Some(Draft::Write(write))),
        Finding::Question(question) | Finding::ReadBack(question, _) => {
            (no_draft(format!("the caller would be asked this. {question}")), None)
        }
        Finding::Backend => (no_draft("only a tier in mode `auto` reaches the backend"), None),
        Finding::Flow(_) => (
            Recommendation::new(
                Advice::Approve,
                "Approving starts the flow. Its writes and its result will come to you, but its questions go straight to the caller.",
            ),
            Some(Draft::Flow),
        ),
        Finding::Failure(why) | Finding::Refused(why) => (no_draft(why), None),
        Finding::NothingFits(_) | Finding::Bid(_) => (no_draft("none of this contact's tools fits"), None),
        Finding::Unsure(unsure) => (no_draft(unsure), None),
    }
}

fn about_write(write: &Write) -> Recommendation {
    Recommendation::new(
        Advice::Review,
        format!("`{}` makes a change. Confirming runs it once, with exactly these arguments.", write.skill),
    )
}

fn no_draft(why: impl std::fmt::Display) -> Recommendation {
    Recommendation::new(Advice::Respond, format!("There is no draft: {why}"))
}

fn join(earlier: &str, later: &str) -> String {
    if earlier.is_empty() || later.is_empty() { format!("{earlier}{later}") } else { format!("{earlier}\n{later}") }
}
