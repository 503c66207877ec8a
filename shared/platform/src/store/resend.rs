//! Sorts DynamoDB's refusals of a write into those that pass, and those that mean it has lost a race.

use std::time::Duration;

use aws_sdk_dynamodb::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_dynamodb::operation::delete_item::DeleteItemError;
use aws_sdk_dynamodb::operation::put_item::PutItemError;
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;

use crate::Outage;

/// How often a write is sent in all. The pauses between add up to at most 2.5 seconds.
const SENDS: u32 = 8;
const PASSING: [&str; 4] = ["None", "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"];
const CONDITION_FAILED: &str = "ConditionalCheckFailed";

pub(super) trait Refusal: ProvideErrorMetadata {
    /// Whether the same write may succeed in a moment. The SDK does not retry these itself.
    fn passes(&self) -> bool {
        self.code() == Some("TransactionConflictException")
    }
}

impl Refusal for PutItemError {}
impl Refusal for DeleteItemError {}

impl Refusal for TransactWriteItemsError {
    fn passes(&self) -> bool {
        self.is_transaction_in_progress_exception()
            || (self.is_transaction_canceled_exception() && reasons(self).all(|reason| PASSING.contains(&reason)))
    }
}

fn reasons(error: &TransactWriteItemsError) -> impl Iterator<Item = &str> {
    let reasons = match error {
        TransactWriteItemsError::TransactionCanceledException(cancelled) => cancelled.cancellation_reasons(),
        _ => &[],
    };
    reasons.iter().map(|reason| reason.code().unwrap_or("None"))
}

/// Whether something that the transaction rested on has changed.
pub(super) fn is_overtaken(error: &TransactWriteItemsError) -> bool {
    reasons(error).any(|reason| reason == CONDITION_FAILED)
}

/// Sends a write again while it is only throttled or in another's way. Deciding again would repeat a model's or a
/// tool's call for nothing.
pub(super) async fn resent<T, E: Refusal, F>(send: impl Fn() -> F) -> Result<T, SdkError<E>>
where
    F: Future<Output = Result<T, SdkError<E>>>,
{
    for round in 1..SENDS {
        match Box::pin(send()).await {
            Err(error) if error.as_service_error().is_some_and(E::passes) => {}
            outcome => return outcome,
        }
        tokio::time::sleep(Duration::from_millis(fastrand::u64(..10 << round))).await;
    }
    Box::pin(send()).await
}

/// Whether a conditional write was made. A condition that fails is no error.
pub(super) fn was_applied<T, E>(doing: &'static str, outcome: Result<T, SdkError<E>>) -> Result<bool, Outage>
where
    E: ProvideErrorMetadata + std::error::Error + 'static,
{
    match outcome {
        Ok(_) => Ok(true),
        Err(error) if error.code() == Some("ConditionalCheckFailedException") => Ok(false),
        Err(error) => Err(Outage::caused_by(doing, &error)),
    }
}
