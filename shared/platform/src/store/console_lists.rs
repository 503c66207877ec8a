//! The lists that the console reads from the indexes: an agent's sessions, its inbox by age, and a person's own work.

use jiff::Timestamp;
use postern_domain::access::UserId;
use postern_domain::audit::Period;
use postern_domain::base::ids::{AgentId, ContactId};
use postern_domain::base::page::Page;
use postern_domain::debate::Debate;
use postern_domain::outgoing::Outgoing;
use postern_domain::peer_tasks::PeerTask;
use postern_domain::session::InboxItem;

use super::index::{BY_AGENT, BY_FLOW, Index, LISTED, Own, sortable};
use super::layout::{self, Address};
use super::row::{Row, text_in, texts};
use super::{Listed, Record, Store, TaskFilter};
use crate::Outage;

const OWN_A_PAGE: u8 = 25;
const MAX_CURSOR_BYTES: usize = 300;

/// Whose sessions to list.
#[derive(Clone, Copy)]
pub enum SessionsOf<'a> {
    Agent(&'a AgentId),
    Flow(&'a AgentId, &'a str),
    Contact(&'a ContactId),
}

impl Store {
    /// Lists up to `limit` sessions that were last answered in `period`, from `cursor` on, newest first.
    pub async fn sessions_of(
        &self,
        whose: SessionsOf<'_>,
        (period, cursor): (Period, Option<&str>),
        limit: u16,
        now: Timestamp,
    ) -> Result<Vec<Listed>, Outage> {
        let (first, until) = (sortable(period.since), sortable(period.until));
        let last = cursor.unwrap_or("~").min(&until);
        let (index, partition) = match whose {
            SessionsOf::Agent(agent) => (BY_AGENT, agent.to_string()),
            SessionsOf::Flow(agent, flow) => (BY_FLOW, format!("{agent}#{flow}")),
            SessionsOf::Contact(contact) => {
                let filter = TaskFilter { context: None, state: None, since: Some(period.since) };
                return self.listed(contact, &filter, Some(last), limit, now).await;
            }
        };
        let listed = |row: &Row| {
            let cursor = text_in(row, LISTED).to_owned();
            Listed { session: cursor.split_once('.').and_then(|(_, id)| id.parse().ok()), cursor }
        };
        Ok(self.newest(&index, partition, (&first, last), limit).await?.iter().map(listed).collect())
    }

    /// Lists the items that are shown by `time`, in the order in which they came or came back.
    pub async fn inbox_by_age(
        &self,
        agent: &AgentId,
        time: Timestamp,
        cursor: Option<&str>,
        limit: u8,
    ) -> Result<Page<InboxItem>, Outage> {
        let (partition, last) = (layout::inbox(agent).partition, sortable(time));
        let is_within = |(since, sort): &(&str, &str)| ("0"..=last.as_str()).contains(since) && !sort.is_empty();
        let start = cursor.filter(|cursor| cursor.len() <= MAX_CURSOR_BYTES).and_then(|it| it.split_once('.'));
        let start = start.filter(is_within).map(|(since, sort)| {
            let mut key = Address { partition: partition.clone(), sort: sort.to_owned() }.key();
            key.extend(texts([(BY_AGENT.name, partition.clone()), (LISTED, since.to_owned())]));
            key
        });
        if cursor.is_some() && start.is_none() {
            return Ok(Page::new(Vec::new(), None));
        }
        let query = self.query_index(&BY_AGENT, partition, "0", &last).set_exclusive_start_key(start);
        let output = query.limit(limit.into()).send().await;
        let output = output.map_err(|error| Outage::caused_by("listing an inbox", &error))?;
        let (page, read) = self.items_at(output.items()).await?;
        let last = read.last().filter(|_| read.len() < output.items().len()).or(output.last_evaluated_key());
        Ok(Page { next: last.map(|row| format!("{}.{}", text_in(row, LISTED), Address::of(row).sort)), ..page })
    }

    pub async fn proposals_of(&self, user: UserId, cursor: Option<&str>) -> Result<Page<Outgoing>, Outage> {
        self.own(Own::Proposals.of(user), cursor).await
    }

    pub async fn auctions_of(&self, user: UserId, cursor: Option<&str>) -> Result<Page<PeerTask>, Outage> {
        self.own(Own::Auctions.of(user), cursor).await
    }

    pub async fn delegations_of(&self, user: UserId, cursor: Option<&str>) -> Result<Page<PeerTask>, Outage> {
        self.own(Own::Delegations.of(user), cursor).await
    }

    pub async fn debates_of(&self, user: UserId, cursor: Option<&str>) -> Result<Page<Debate>, Outage> {
        self.own(Own::Debates.of(user), cursor).await
    }

    async fn own<T: Record>(&self, partition: String, cursor: Option<&str>) -> Result<Page<T>, Outage> {
        let listed = self.newest(&BY_AGENT, partition, ("0", cursor.unwrap_or("~")), u16::from(OWN_A_PAGE) + 1).await?;
        let (page, read) = self.items_at(&listed[..listed.len().min(OWN_A_PAGE.into())]).await?;
        Ok(Page { next: listed.get(read.len()).map(|row| text_in(row, LISTED).to_owned()), ..page })
    }

    async fn newest(
        &self,
        index: &Index,
        partition: String,
        (first, last): (&str, &str),
        limit: u16,
    ) -> Result<Vec<Row>, Outage> {
        if last < first || last.len() > MAX_CURSOR_BYTES {
            return Ok(Vec::new());
        }
        let query = self.query_index(index, partition, first, last).scan_index_forward(false).limit(limit.into());
        Ok(query.send().await.map_err(|error| Outage::caused_by("reading a list", &error))?.items.unwrap_or_default())
    }

    /// Reads the items that an index has `listed`, as far as a page has room. Also returns the part that it has read.
    async fn items_at<'a, T: Record>(&self, listed: &'a [Row]) -> Result<(Page<T>, &'a [Row]), Outage> {
        let addresses: Vec<_> = listed.iter().map(Address::of).collect();
        let mut found = self.batch_rows(&self.tables.state, addresses.iter().collect()).await?;
        let in_order = addresses.iter().filter_map(|address| found.remove(address)).collect();
        let rows = self.fill_page(&self.tables.state, Some(in_order), None).await?;
        let stopped_at = addresses.iter().position(|address| Some(address) == rows.next.as_ref());
        Ok((rows.listed(), &listed[..stopped_at.map_or(listed.len(), |last| last + 1)]))
    }
}
