//! The query parameters of the owner API's list routes.

use std::str::FromStr;

use postern_api::ListQuery;
use postern_domain::audit::Period;
use postern_domain::base::ids::{AgentId, ContactId};
use postern_domain::base::invalid::Invalid;
use postern_domain::base::search::Search;
use postern_domain::base::text::identifier;
use postern_domain::inbox::ItemKind;
use postern_domain::session::SessionKind;
use postern_service::console::sessions;
use postern_service::inbox;
use postern_service::ledger::query::Filter;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

#[derive(Deserialize, JsonSchema)]
pub struct AgentsQuery {
    #[serde(flatten)]
    pub list: ListQuery,
    /// Whether to include removed agents, which have an empty `config`.
    #[serde(default)]
    pub all: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct ContactsQuery {
    #[serde(flatten)]
    pub list: ListQuery,
    /// Words that must all be in the name.
    pub q: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct OfContactQuery {
    #[serde(flatten)]
    pub list: ListQuery,
    /// Lists only this contact's.
    contact: Option<String>,
}

impl OfContactQuery {
    pub fn contact(&self, agent: &AgentId) -> Result<Option<ContactId>, Invalid> {
        contact_of(agent, self.contact.as_deref())
    }
}

/// What the lists of an inbox and of sessions both take. A filter's page may be empty and still have a `next`.
#[derive(Deserialize, JsonSchema)]
struct FindQuery {
    #[serde(flatten)]
    during: PeriodQuery,
    /// Lists only this contact's.
    contact: Option<String>,
    /// Words that must all be in the contact's name, or in what they sent.
    q: Option<String>,
    /// The most items on the page, from 1 to 100. The default is 50 for an inbox, and 25 for sessions.
    #[schemars(with = "Option<u8>")]
    limit: Option<String>,
}

impl FindQuery {
    fn limit(&self, default: u8) -> Result<u8, Invalid> {
        let limit = self.limit.as_ref().map_or(Some(default), |limit| limit.trim().parse().ok());
        limit
            .filter(|it| (1..=100).contains(it))
            .ok_or_else(|| Invalid::new("limit", "is out of range", "give 1 to 100"))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct InboxQuery {
    #[serde(flatten)]
    find: FindQuery,
    /// Whether to include deferred items.
    #[serde(default)]
    all: bool,
    /// `summary` cuts whatever is long, and marks such an item with `isCut`. The default is `whole`.
    view: Option<String>,
    /// `oldest` lists by age, and takes no filter. The default is `contact`.
    order: Option<String>,
    #[schemars(with = "Option<ItemKind>")]
    kind: Option<String>,
}

impl InboxQuery {
    pub fn listing(&self, agent: &AgentId) -> Result<inbox::listing::Listing<'_>, Invalid> {
        let is_summary = match self.view.as_deref() {
            None | Some("whole") => false,
            Some("summary") => true,
            Some(_) => return Err(Invalid::new("view", "is not a view", "use `summary` or `whole`")),
        };
        let is_oldest_first = match self.order.as_deref() {
            None | Some("contact") => false,
            Some("oldest") => true,
            Some(_) => return Err(Invalid::new("order", "is not an order", "use `oldest` or `contact`")),
        };
        Ok(inbox::listing::Listing {
            after: self.find.during.list.cursor(),
            limit: self.find.limit(50)?,
            includes_deferred: self.all,
            is_summary,
            is_oldest_first,
            contact: contact_of(agent, self.find.contact.as_deref())?,
            search: Search::read(self.find.q.as_deref())?,
            kind: kind_in(self.kind.as_deref())?,
            period: self.find.during.period()?,
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SessionsQuery {
    #[serde(flatten)]
    find: FindQuery,
    /// Lists only the sessions that run this flow.
    flow: Option<String>,
    #[schemars(with = "Option<SessionKind>")]
    kind: Option<String>,
}

impl SessionsQuery {
    pub fn listing(&self, agent: &AgentId) -> Result<sessions::Listing<'_>, Invalid> {
        Ok(sessions::Listing {
            after: self.find.during.list.cursor(),
            limit: self.find.limit(25)?,
            flow: self.flow.as_deref(),
            contact: contact_of(agent, self.find.contact.as_deref())?,
            search: Search::read(self.find.q.as_deref())?,
            kind: kind_in(self.kind.as_deref())?,
            period: self.find.during.period()?,
        })
    }
}

/// The route's check of who may ask covers only `agent`, so another agent's contact must be refused.
fn contact_of(agent: &AgentId, text: Option<&str>) -> Result<Option<ContactId>, Invalid> {
    let contact: Option<ContactId> = parsed("contact", text)?;
    if contact.as_ref().is_some_and(|contact| contact.agent() != *agent) {
        return Err(Invalid::new("contact", "is another agent's", "ask for that agent's list"));
    }
    Ok(contact)
}

fn kind_in<T: DeserializeOwned>(text: Option<&str>) -> Result<Option<T>, Invalid> {
    let unknown = |error| Invalid::new("kind", format!("{error}"), "use one of those");
    text.map(|text| serde_json::from_value(identifier(text).into()).map_err(unknown)).transpose()
}

fn parsed<T: FromStr<Err = Invalid>>(field: &str, text: Option<&str>) -> Result<Option<T>, Invalid> {
    text.map(|text| text.trim().parse().map_err(|fault: Invalid| fault.under(field))).transpose()
}

#[derive(Deserialize, JsonSchema)]
pub struct DatesQuery {
    #[serde(flatten)]
    pub list: ListQuery,
    /// The first day to list. The default is today in UTC.
    pub from: Option<postern_domain::base::dates::WrittenDate>,
}

#[derive(Deserialize, JsonSchema)]
pub struct DayQuery {
    #[serde(flatten)]
    pub list: ListQuery,
    /// A UTC day. The default is today.
    pub day: Option<postern_domain::base::dates::WrittenDate>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ExportQuery {
    #[serde(flatten)]
    pub list: ListQuery,
    /// The `size` of an older checkpoint. Only what was sealed after it is exported.
    #[schemars(with = "Option<u64>")]
    since: Option<String>,
}

impl ExportQuery {
    pub fn since(&self) -> Result<Option<u64>, Invalid> {
        let since = self.since.as_ref().map(|since| since.trim().parse()).transpose();
        since.map_err(|_| Invalid::new("since", "is not a number", "give a checkpoint's `size`"))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct PeriodQuery {
    #[serde(flatten)]
    pub list: ListQuery,
    /// A day in UTC, or a time with its offset.
    since: Option<String>,
    /// The last day to include, or the time at which to stop.
    until: Option<String>,
}

impl PeriodQuery {
    pub fn period(&self) -> Result<Period, Invalid> {
        Period::read(self.since.as_deref(), self.until.as_deref())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct EntriesQuery {
    #[serde(flatten)]
    pub during: PeriodQuery,
    agent: Option<String>,
    /// Keeps what this contact did, and what was done to it or in its sessions.
    contact: Option<String>,
    /// An event's name, such as `turn`.
    event: Option<String>,
}

impl EntriesQuery {
    pub fn filter(&self) -> Result<Filter, Invalid> {
        Ok(Filter {
            agent: parsed("agent", self.agent.as_deref())?,
            contact: parsed("contact", self.contact.as_deref())?,
            event: parsed("event", self.event.as_deref())?,
            period: self.during.period()?,
        })
    }
}
