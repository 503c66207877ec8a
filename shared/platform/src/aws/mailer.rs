//! Sends email through one SNS topic. Each address's subscription has a filter, so it gets only its own notices.

use aws_sdk_sns::types::MessageAttributeValue;
use aws_types::SdkConfig;
use serde_json::json;

use crate::Outage;

const RECIPIENT: &str = "to";

pub struct Mailer {
    sns: aws_sdk_sns::Client,
    topic: String,
}

impl Mailer {
    pub fn new(aws: &SdkConfig, topic: String) -> Self {
        Self { sns: aws_sdk_sns::Client::new(aws), topic }
    }

    /// Returns whether the address has confirmed its subscription. An address with none is sent a request to confirm.
    ///
    /// Call this before sending: SNS drops a message for an unconfirmed address, yet reports success.
    pub async fn is_confirmed(&self, address: &str) -> Result<bool, Outage> {
        const DOING: &str = "subscribing an address";
        let listing = self.sns.list_subscriptions_by_topic().topic_arn(&self.topic).into_paginator().items().send();
        let all = listing.try_collect().await.map_err(|error| Outage::caused_by(DOING, &error))?;
        let own = all.iter().filter(|subscription| subscription.endpoint() == Some(address));
        // Until it is confirmed, a subscription has a phrase in place of its ARN.
        let states: Vec<_> = own.filter_map(|own| own.subscription_arn()).filter(|arn| *arn != "Deleted").collect();
        if !states.is_empty() {
            return Ok(states.iter().any(|arn| arn.starts_with("arn:")));
        }
        let subscribe = self.sns.subscribe().topic_arn(&self.topic).protocol("email").endpoint(address);
        let subscribe = subscribe.attributes("FilterPolicy", json!({RECIPIENT: [address]}).to_string());
        let output = subscribe.send().await.map_err(|error| Outage::caused_by(DOING, &error))?;
        Ok(output.subscription_arn().is_some_and(|arn| arn.starts_with("arn:")))
    }

    pub async fn send(&self, address: &str, subject: &str, text: &str) -> Result<(), Outage> {
        const DOING: &str = "sending mail";
        let recipient = MessageAttributeValue::builder().data_type("String").string_value(address).build();
        let recipient = recipient.map_err(|error| Outage::caused_by(DOING, &error))?;
        let publish = self.sns.publish().topic_arn(&self.topic).message_attributes(RECIPIENT, recipient);
        publish.subject(subject).message(text).send().await.map(drop).map_err(|error| Outage::caused_by(DOING, &error))
    }
}
