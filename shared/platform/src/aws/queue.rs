//! Sends to an SQS queue. There are two: one wakes the worker, and the other reports dead letters.

use aws_sdk_sqs::types::SendMessageBatchRequestEntry;
use aws_types::SdkConfig;

use crate::Outage;

const DOING: &str = "sending to a queue";
const MAX_BATCH: usize = 10;
/// The longest that SQS can delay a message.
pub const MAX_DELAY_SECONDS: u16 = 900;

pub struct Queue {
    sqs: aws_sdk_sqs::Client,
    url: String,
}

impl Queue {
    pub fn new(aws: &SdkConfig, url: String) -> Self {
        Self { sqs: aws_sdk_sqs::Client::new(aws), url }
    }

    pub async fn send(&self, bodies: &[String], delay_seconds: u16) -> Result<(), Outage> {
        for batch in bodies.chunks(MAX_BATCH) {
            let entry = |(index, body)| {
                SendMessageBatchRequestEntry::builder()
                    .id(format!("{index}"))
                    .message_body(body)
                    .delay_seconds(delay_seconds.into())
                    .build()
            };
            let entries = batch.iter().enumerate().map(entry).collect::<Result<_, _>>();
            let entries = entries.map_err(|error| Outage::caused_by(DOING, &error))?;
            let sent = self.sqs.send_message_batch().queue_url(&self.url).set_entries(Some(entries)).send().await;
            if let Some(failed) = sent.map_err(|error| Outage::caused_by(DOING, &error))?.failed.first() {
                return Err(Outage::new(DOING, &failed.code));
            }
        }
        Ok(())
    }
}
