//! The inbox. An answer commits on the session's version, so of two racing answers one wins.

use postern_domain::contact::Tier;
use postern_domain::ids::{AgentId, ContactId, InboxId};
use postern_domain::inbox::{Answer, InboxItem, ItemKind};
use postern_domain::represent::{Reply, answers};
use postern_domain::session::Cause;
use postern_platform::store::{Page, Stored, layout};

use crate::gates::{Admin, Owner};
use crate::retry::{Attempt, until_committed};
use crate::{Error, Service};

impl Service {
    pub async fn inbox(&self, _: &Admin, agent: &AgentId, after: Option<&str>) -> Result<Page<InboxItem>, Error> {
        self.applied_agent(agent).await?;
        Ok(self.store.page(&layout::inbox(agent), after).await?)
    }

    /// Returns what the caller will now be told.
    pub async fn answer(&self, owner: &Owner, id: &InboxId, answer: &Answer) -> Result<Reply, Error> {
        let (contact, tier, reply) = self.answer_one(owner, id, answer).await?;
        if matches!(answer, Answer::Approve { .. } | Answer::Block) {
            self.settle_waiting(owner, &contact, tier).await?;
        }
        Ok(reply)
    }

    /// After a change of tier: decides what an approved contact had held, and turns down all that a
    /// blocked one had waiting. Each is its own commit, and any left over stays in the inbox.
    pub(super) async fn settle_waiting(&self, owner: &Owner, contact: &ContactId, tier: Tier) -> Result<(), Error> {
        let mut items = self.store.all(&layout::inbox_from(contact)).await?;
        items.sort_by_key(|item| item.created_at);
        for item in items {
            let answer = match (tier, item.kind) {
                (Tier::Blocked, _) => Answer::Block,
                (Tier::Known | Tier::Trusted, ItemKind::Approval) => Answer::Approve { tier: None },
                _ => continue,
            };
            match self.answer_one(owner, &item.id, &answer).await {
                Ok(_) | Err(Error::Conflict(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    async fn answer_one(
        &self,
        owner: &Owner,
        id: &InboxId,
        answer: &Answer,
    ) -> Result<(ContactId, Tier, Reply), Error> {
        until_committed(move || async move {
            let stored = self.store.get(&layout::session(&id.session())).await?;
            let Stored { value: session, version } =
                stored.ok_or_else(|| Error::NotFound(format!("no inbox item `{id}`")))?;
            if session.inbox_item.as_ref() != Some(id) {
                return Err(Error::conflict("this item has been answered or withdrawn; see `postern inbox list`"));
            }
            let agent = self.with_config(self.applied_agent(&session.contact.agent()).await?.value).await?;
            let Stored { value: mut contact, version: contact_version } = self.contact(&session.contact).await?;
            let tier_before = contact.tier;
            contact.tier = answer.tier_after(tier_before)?;

            let judged = self
                .judge(&agent, &contact, &session.negotiation, |said, facts| answers::apply(answer, said, facts))
                .await?;
            let cause = Cause::Answer(answer.clone());
            let prepared = self.prepare(&contact, session, Some(version), judged, owner.actor.clone(), cause).await?;
            let mut commit = prepared.commit();
            if contact.tier != tier_before {
                commit.put(layout::contact(&contact.id), &contact, Some(contact_version));
            }
            Ok(Attempt::of(self.store.commit(commit).await?, (contact.id, contact.tier, prepared.session.reply())))
        })
        .await
    }
}
