//! The inbox. An answer commits on the session's version, so of two racing answers one wins.

use postern_domain::access::{Contact, Tier};
use postern_domain::base::dates::days_after;
use postern_domain::base::ids::{AgentId, ContactId, InboxId};
use postern_domain::base::invalid::{Invalid, filled};
use postern_domain::flow::Person;
use postern_domain::inbox::{Answer, ItemKind};
use postern_domain::represent::answers;
use postern_domain::request::{Attribution, Content, Draft, Request, State};
use postern_domain::session::{Cause, InboxItem, Session, Subject};
use postern_platform::store::{Page, Stored, layout};

use super::contacts::put_contact;
use crate::changes::SessionEdit;
use crate::foresight::Prefetched;
use crate::gates::{Admin, Owner};
use crate::retry::{Attempt, until_committed};
use crate::sessions::Snapshot;
use crate::{Agent, Error, Service};

const MAX_RESPONSE_CHARS: usize = 100_000;

impl Service {
    /// With `all`, deferred items too.
    pub async fn inbox(
        &self,
        _: &Admin,
        agent: &AgentId,
        all: bool,
        after: Option<&str>,
    ) -> Result<Page<InboxItem>, Error> {
        self.applied_agent(agent).await?;
        let mut page = self.store.page(&layout::inbox(agent), after).await?;
        page.items.retain(|item| all || item.is_due(self.clock.now()));
        Ok(page)
    }

    /// Returns the session as the answer leaves it.
    pub async fn answer(&self, owner: &Owner, id: &InboxId, answer: &Answer) -> Result<Session, Error> {
        let session = self.answer_one(owner, id, answer).await?.session;
        if matches!(answer, Answer::Approve { .. } | Answer::Block) {
            self.settle_waiting(owner, &session.contact, self.contact(&session.contact).await?.value.tier).await?;
        }
        Ok(session)
    }

    /// After a change of tier: handles what an approved contact had held, and turns down all that a
    /// blocked one had waiting. Each is its own commit, and any left over stays in the inbox.
    pub(super) async fn settle_waiting(&self, owner: &Owner, contact: &ContactId, tier: Tier) -> Result<(), Error> {
        let mut items = self.store.all(&layout::inbox_from(contact)).await?;
        items.sort_by_key(|item| item.question.created_at);
        for item in items {
            let answer = match (tier, item.question.kind) {
                (Tier::Blocked, kind) if kind != ItemKind::Review => Answer::Block,
                (Tier::Known | Tier::Trusted, ItemKind::Approval) => Answer::Approve { tier: None },
                _ => continue,
            };
            match self.answer_one(owner, &item.question.id, &answer).await {
                // It has been answered meanwhile, or its agent has been removed.
                Ok(_) | Err(Error::Conflict(_) | Error::NotFound(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    async fn answer_one(&self, owner: &Owner, id: &InboxId, answer: &Answer) -> Result<Snapshot, Error> {
        until_committed(|| Box::pin(self.try_answer(owner, id, answer))).await
    }

    async fn try_answer(&self, owner: &Owner, id: &InboxId, answer: &Answer) -> Result<Attempt<Snapshot>, Error> {
        let stored = self.store.get(&layout::session(&id.session())).await?;
        let stored = stored.ok_or_else(|| Error::NotFound(format!("no inbox item `{id}`")))?;
        let Stored { value: mut contact, version } = self.contact(&stored.value.contact).await?;
        let Attempt::Done(mut editing) = self.unless_overdue(stored, &contact).await? else {
            return Ok(Attempt::Overtaken);
        };
        let Some(question) = editing.session.question.as_mut().filter(|question| question.id == *id) else {
            return Err(Error::conflict(
                "this item has been answered or withdrawn, or has expired; see `postern inbox list`",
            ));
        };
        let agent = self.with_config(self.applied_agent(&contact.id.agent()).await?.value).await?;
        let tier_before = contact.tier;
        contact.tier = answer.tier_after(tier_before)?;
        let (actor, cause) = (owner.actor.clone(), Cause::Answer(answer.clone()));

        let mut judged = None;
        let change = match (answer, editing.session.subject.clone()) {
            (Answer::Defer { until }, _) => {
                let now = self.clock.now();
                let until = until.unwrap_or_else(|| days_after(now, 1));
                let is_past = || Invalid::new("until", "has passed", "give a later time");
                question.deferred_until = Some(Some(until).filter(|until| *until > now).ok_or_else(is_past)?);
                self.record(editing, actor, cause)
            }
            (_, Subject::Proposal(said)) => {
                let decided = self
                    .judge(&agent, &contact, &Prefetched::default(), &said, |said, facts| {
                        answers::apply(answer, said, facts)
                    })
                    .await?;
                self.record_judged(editing, judged.insert(decided), actor, cause).await?
            }
            (Answer::Confirm {}, Subject::Request(_)) => return self.try_write(&agent, &contact, editing, actor).await,
            (_, Subject::Request(request)) => {
                Box::pin(self.answer_request(&agent, &contact, &mut editing, *request, answer)).await?;
                self.record(editing, actor, cause)
            }
        };
        let mut commit = change.commit(&contact, agent.notify());
        if let Some(judged) = judged {
            judged.add_to(&mut commit, &change.editing.session);
        }
        if contact.tier != tier_before {
            put_contact(&mut commit, &contact, Some(version));
        }
        self.finish(&change, commit).await
    }

    async fn answer_request(
        &self,
        agent: &Agent,
        contact: &Contact,
        editing: &mut SessionEdit,
        mut request: Request,
        answer: &Answer,
    ) -> Result<(), Error> {
        let by = match request.state {
            State::WithOwner { escalated: true, .. } => Attribution::EscalatedUserResponse,
            _ => Attribution::UserResponse,
        };
        request.state = match (answer, request.state.clone()) {
            (_, State::Running { .. }) => {
                return Err(Error::conflict("this write is still running; look again in a minute"));
            }
            (Answer::Dismiss, ended) if ended.has_ended() => ended,
            (_, ended) if ended.has_ended() => {
                return Err(Error::conflict("this task has ended; `dismiss` the item once you have checked"));
            }
            (Answer::Approve { .. }, State::Held) => {
                return self.handle(agent, contact.tier, &mut editing.session, request).await;
            }
            (Answer::Approve { .. }, State::WithOwner { draft: Some(Draft::Reply(draft)), .. }) => {
                State::Completed(draft, by)
            }
            (Answer::Approve { .. }, State::WithOwner { draft: Some(Draft::Relayed(status)), .. }) => {
                editing.artifacts = request.relay.as_mut().and_then(|relay| relay.held.take()).unwrap_or_default();
                State::relayed(status, by, self.clock.now())
            }
            (Answer::Approve { .. }, State::WithOwner { draft: Some(Draft::Flow), .. }) => {
                State::flowing(self.clock.now())
            }
            (Answer::Approve { .. }, state) if state.write().is_some() => {
                return Err(Error::conflict("this item is a write; `confirm` runs it"));
            }
            (Answer::Approve { .. }, _) => {
                return Err(Error::conflict("this item has no draft to send; `respond` to it"));
            }
            (Answer::Respond { text }, _) => {
                filled(MAX_RESPONSE_CHARS, "text", text)?;
                request.decision = None;
                match request.run.as_ref().filter(|run| run.choices_for(Person::Owner).is_some()) {
                    Some(run) => {
                        request.finish_step(Some(run.read_answer(text)?), self.clock.now());
                        request.state
                    }
                    None if request.run.as_ref().is_some_and(|run| run.step().is_some()) => {
                        State::Rejected(request.with_what_stands(text), by)
                    }
                    None => State::Completed(Content::text(text), by),
                }
            }
            (Answer::Dismiss | Answer::Block, _) => {
                request.decision = None;
                State::Rejected(
                    request.with_what_stands("The owner has dismissed this request."),
                    Attribution::Dismissed,
                )
            }
            _ => {
                return Err(Error::conflict(
                    "this item is not a proposal; `respond` to it, `confirm` it or `dismiss` it",
                ));
            }
        };
        (editing.session.subject, editing.session.question) = (request.into(), None);
        Ok(())
    }
}
