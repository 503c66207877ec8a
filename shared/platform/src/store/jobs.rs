//! Reads, leases, reschedules and deletes jobs. This is bookkeeping and not state, so it writes no ledger entries.

use aws_sdk_dynamodb::operation::put_item::PutItemError;
use postern_domain::jobs::{Lane, QueuedJob};

use super::commit::Condition;
use super::row::{Encoded, Etag, Stored};
use super::{Store, layout};
use crate::Outage;

impl Store {
    /// Returns the job at the front of the lane, whether or not it is due.
    pub async fn first_job(&self, lane: &Lane) -> Result<Option<Stored<QueuedJob>>, Outage> {
        let query = self.query(&self.tables.state, &layout::lane(lane)).limit(1);
        let output = query.send().await.map_err(|error| Outage::caused_by("reading a job", &error))?;
        match output.items.into_iter().flatten().next() {
            Some(row) => self.decode(&self.tables.state, row).await.map(Some),
            None => Ok(None),
        }
    }

    /// Writes the job and returns its new version, or `None` if the stored job has changed since `read`.
    pub async fn put_job(&self, lane: &Lane, job: &QueuedJob, read: Option<&Etag>) -> Result<Option<Etag>, Outage> {
        let row = self.with_content(&self.tables.state, Encoded::after(&layout::job(lane, job), job, read)).await?;
        let Condition { expression, values } = Condition::unchanged_since(read);
        let put = self.dynamo.put_item().table_name(&self.tables.state).set_item(Some(row));
        match put.condition_expression(expression).set_expression_attribute_values(values).send().await {
            Ok(_) => Ok(Some(Etag::after(read))),
            Err(error) if error.as_service_error().is_some_and(PutItemError::is_conditional_check_failed_exception) => {
                Ok(None)
            }
            Err(error) => Err(Outage::caused_by("leasing a job", &error)),
        }
    }

    /// Deletes the job, unless another instance has leased it since `read`.
    pub async fn delete_job(&self, lane: &Lane, job: &QueuedJob, read: &Etag) -> Result<(), Outage> {
        self.discard(&layout::job(lane, job), read).await
    }
}
