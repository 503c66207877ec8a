//! The `state` table's secondary indexes. They lag the table by a moment, so no decision rests on an index alone.

use a2a::TaskState;
use aws_sdk_dynamodb::types::AttributeValue;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use postern_domain::access::UserId;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{AgentId, ContactId, SessionId};
use postern_domain::session::{InboxItem, Session};
use serde_json::json;

use super::Store;
use super::layout::Address;
use super::row::{EXPIRES, PARTITION_KEY, text, text_in};
use crate::Outage;

/// A secondary index. Its `name` is also the name of its partition key attribute.
pub struct Index {
    pub name: &'static str,
    pub sort: &'static str,
    /// The attributes that the index holds besides the keys.
    pub projects: &'static [&'static str],
}

pub(super) const LISTED: &str = "listed";
pub(super) const DUE: &str = "due";
/// Only 0.1.0 reads this one, so only format 1 writes to it.
const BY_CONTACT: Index = Index { name: "by_contact", sort: LISTED, projects: &[EXPIRES] };
pub(super) const BY_STATE: Index = Index { name: "by_state", sort: LISTED, projects: &[EXPIRES] };
pub(super) const BY_CONTEXT: Index = Index { name: "by_context", sort: LISTED, projects: &[EXPIRES, BY_STATE.name] };
/// This index and the next serve the console: they list an agent's sessions, and a flow's runs. This one also lists an
/// agent's inbox items by age, a person's own work, and a contact's chunks.
pub(super) const BY_AGENT: Index = Index { name: "by_agent", sort: LISTED, projects: &[] };
pub(super) const BY_FLOW: Index = Index { name: "by_flow", sort: LISTED, projects: &[] };
/// Lists jobs, open auctions, chunks, and sessions that have a deadline, by the time at which they are due.
const BY_DUE: Index = Index { name: "by_due", sort: DUE, projects: &[] };
pub const STATE_INDEXES: [Index; 6] = [BY_CONTACT, BY_STATE, BY_CONTEXT, BY_AGENT, BY_FLOW, BY_DUE];
/// How many partitions [`BY_DUE`] is spread over. Each takes only 1,000 writes a second,
/// but the sweep must read all of them every minute.
const DUE_SHARDS: u8 = 8;
/// For shards that are usually empty. Each query in flight needs a connection, and a handshake costs more than the wait.
pub(super) const IDLE_QUERIES_AT_ONCE: usize = 1;

pub type Attributes = Vec<(&'static str, String)>;

pub(super) fn sortable(time: Timestamp) -> String {
    format!("{:015}", time.as_millisecond().max(0))
}

pub(super) fn in_state(contact: &ContactId, state: &TaskState) -> String {
    format!("{contact}#{}", json!(state).as_str().unwrap_or_default())
}

pub(super) fn in_context(contact: &ContactId, context: &str) -> String {
    format!("{contact}#{}", Digest::of(context))
}

pub(super) fn due(partition: &str, time: Timestamp) -> Attributes {
    vec![(BY_DUE.name, (Digest::of(partition).0[0] % DUE_SHARDS).to_string()), (BY_DUE.sort, sortable(time))]
}

pub(super) fn listing(session: &Session) -> Attributes {
    let agent = session.contact.agent();
    let run = session.request().and_then(|request| request.run.as_ref());
    let mut attributes = vec![
        (BY_AGENT.name, agent.to_string()),
        (BY_STATE.name, in_state(&session.contact, &session.status().state())),
        (LISTED, format!("{}.{}", sortable(session.replied_at), session.id)),
    ];
    attributes.extend(run.map(|run| (BY_FLOW.name, format!("{agent}#{}", run.flow.id))));
    attributes.extend((session.context_id != session.id.as_str()).then(|| by_context(session)));
    attributes
}

pub(super) fn listing_in_format_one(session: &Session) -> Attributes {
    vec![(BY_CONTACT.name, session.contact.to_string()), by_context(session)]
}

fn by_context(session: &Session) -> (&'static str, String) {
    (BY_CONTEXT.name, in_context(&session.contact, &session.context_id))
}

pub(super) fn in_inbox(item: &InboxItem) -> Attributes {
    let since = item.question.deferred_until.unwrap_or(item.question.created_at);
    vec![(BY_AGENT.name, format!("inbox#{}", item.agent)), (LISTED, sortable(since))]
}

/// A person's own lists.
#[derive(Clone, Copy)]
pub(super) enum Own {
    Proposals,
    Auctions,
    Delegations,
    Debates,
}

impl Own {
    pub fn of(self, UserId(user): UserId) -> String {
        let list = match self {
            Self::Proposals => "proposals",
            Self::Auctions => "auctions",
            Self::Delegations => "delegations",
            Self::Debates => "debates",
        };
        format!("{list}#{user}")
    }

    pub fn listing(self, user: UserId, time: Timestamp, id: &SessionId) -> Attributes {
        vec![(BY_AGENT.name, self.of(user)), (LISTED, format!("{}.{id}", sortable(time)))]
    }
}

pub(super) fn among_chunks(contact: &ContactId, written: Timestamp) -> Attributes {
    vec![(BY_AGENT.name, format!("chunks#{contact}")), (LISTED, sortable(written))]
}

impl Store {
    /// For how many seconds the agent's oldest inbox item has been shown. It reads one row, however many wait.
    pub async fn longest_wait(&self, agent: &AgentId, now: Timestamp) -> Result<i64, Outage> {
        let query = self.query_index(&BY_AGENT, format!("inbox#{agent}"), "0", &sortable(now)).limit(1);
        let output = query.send().await.map_err(|error| Outage::caused_by("measuring an inbox", &error))?;
        let since = output.items().first().and_then(|row| text_in(row, LISTED).parse::<i64>().ok());
        Ok(since.map_or(0, |since| (now.as_millisecond() - since) / 1000))
    }

    pub(super) async fn chunks_of(&self, contact: &ContactId) -> Result<Vec<Address>, Outage> {
        let rows = self.query_index(&BY_AGENT, format!("chunks#{contact}"), "0", "~").into_paginator().items().send();
        let rows = rows.try_collect().await.map_err(|error| Outage::caused_by("listing chunks", &error))?;
        Ok(rows.iter().map(Address::of).collect())
    }

    /// Returns the partition key of each item that is due, with how many seconds overdue the item is.
    pub async fn due(&self, now: Timestamp) -> Result<Vec<(String, i64)>, Outage> {
        let shards = (0..DUE_SHARDS).map(|shard| {
            self.query_index(&BY_DUE, shard.to_string(), "0", &sortable(now))
                .into_paginator()
                .items()
                .send()
                .try_collect()
        });
        let rows = stream::iter(shards.collect::<Vec<_>>()).buffered(IDLE_QUERIES_AT_ONCE).try_concat().await;
        Ok(rows
            .map_err(|error| Outage::caused_by("sweeping", &error))?
            .iter()
            .map(|row| {
                (
                    text_in(row, PARTITION_KEY).to_owned(),
                    text_in(row, BY_DUE.sort).parse().map_or(0, |due: i64| now.as_second() - due / 1000),
                )
            })
            .collect())
    }

    pub(super) fn query_index(
        &self,
        index: &Index,
        partition: String,
        first: &str,
        last: &str,
    ) -> aws_sdk_dynamodb::operation::query::builders::QueryFluentBuilder {
        self.dynamo
            .query()
            .table_name(&self.tables.state)
            .index_name(index.name)
            .key_condition_expression("#partition = :partition AND #sort BETWEEN :first AND :last")
            .expression_attribute_names("#partition", index.name)
            .expression_attribute_names("#sort", index.sort)
            .expression_attribute_values(":partition", AttributeValue::S(partition))
            .expression_attribute_values(":first", text(first))
            .expression_attribute_values(":last", text(last))
    }
}
