//! A count of things that are open at once, which every instance shares.
//!
//! Each holder adds a token to one item's set. A token states when it lapses, so a function that dies leaks nothing.

use aws_sdk_dynamodb::operation::update_item::builders::UpdateItemFluentBuilder;
use aws_sdk_dynamodb::types::{AttributeValue, ReturnValue};
use jiff::Timestamp;
use postern_domain::base::dates::days_after;
use postern_domain::base::digest::Digest;

use super::Store;
use super::layout::Address;
use super::row::{EXPIRES, FORMAT, number};
use crate::{Outage, random};

const VERSION: u32 = 1;

pub struct HeldSlot {
    counter: Address,
    /// The holder's own token, and any lapsed ones that it found. All are removed at its release.
    tokens: Vec<String>,
}

impl Store {
    /// Takes one of `limit` slots until `ends`, or returns `None` if all are taken.
    pub async fn take_slot(
        &self,
        counter: Address,
        limit: u32,
        now: Timestamp,
        ends: Timestamp,
    ) -> Result<Option<HeldSlot>, Outage> {
        let token = format!("{}.{}", ends.as_second(), Digest::of(random()).short());
        let update = self
            .update_tokens(&counter, vec![token.clone()])
            .update_expression("SET #format = :format, #expires = :expires ADD holders :tokens")
            .expression_attribute_names("#format", FORMAT)
            .expression_attribute_names("#expires", EXPIRES)
            .expression_attribute_values(":format", number(VERSION))
            .expression_attribute_values(":expires", number(days_after(now, 1).as_second()))
            .return_values(ReturnValue::AllNew);
        let output = update.send().await.map_err(|error| Outage::caused_by("taking a slot", &error))?;
        let holders = output.attributes().and_then(|row| row.get("holders")?.as_ss().ok()).into_iter().flatten();
        let ends_of = |token: &str| token.split_once('.')?.0.parse::<i64>().ok();
        let (live, lapsed): (Vec<_>, Vec<_>) =
            holders.cloned().partition(|it| *it == token || ends_of(it) > Some(now.as_second()));
        let slot = HeldSlot { counter, tokens: lapsed.into_iter().chain([token]).collect() };
        if live.len() > limit as usize {
            return self.release_slot(slot).await.map(|()| None);
        }
        Ok(Some(slot))
    }

    pub async fn release_slot(&self, HeldSlot { counter, tokens }: HeldSlot) -> Result<(), Outage> {
        let update = self.update_tokens(&counter, tokens).update_expression("DELETE holders :tokens");
        update.send().await.map(drop).map_err(|error| Outage::caused_by("releasing a slot", &error))
    }

    fn update_tokens(&self, counter: &Address, tokens: Vec<String>) -> UpdateItemFluentBuilder {
        let update = self.dynamo.update_item().table_name(&self.tables.state).set_key(Some(counter.key()));
        update.expression_attribute_values(":tokens", AttributeValue::Ss(tokens))
    }
}
