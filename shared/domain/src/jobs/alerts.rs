//! The jobs that tell an owner of something other than an inbox item.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Lane, QueuedJob, Work};
use crate::agent::config::Channel;
use crate::base::digest::Digest;
use crate::base::ids::AgentId;

/// Says that an upstream no longer takes its credential.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReportCredential {
    pub agent: AgentId,
    /// The upstream's origin.
    pub upstream: String,
    pub channel: Channel,
}

impl Work for ReportCredential {
    const NAME: &'static str = "report_credential";

    fn lane(&self, _: &QueuedJob) -> Lane {
        Lane(format!("{}.credential.{}.{}", self.agent, Digest::of(&self.upstream).short(), self.channel))
    }
}

/// Sums up the writes that ran under standing approvals, once their day has ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReportApprovals {
    pub agent: AgentId,
    pub day: Date,
    pub channel: Channel,
}

impl Work for ReportApprovals {
    const NAME: &'static str = "report_approvals";

    fn lane(&self, _: &QueuedJob) -> Lane {
        Lane(format!("{}.approvals.{}.{}", self.agent, self.day, self.channel))
    }
}
