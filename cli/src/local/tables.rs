//! The tables, as the template defines them.

use anyhow::{Context, Result};
use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::types::{
    AttributeDefinition, BillingMode, KeySchemaElement, KeyType, ScalarAttributeType, Tag, TimeToLiveSpecification,
};
use postern_domain::public_url::PublicUrl;
use postern_platform::store::{EXPIRES, PARTITION_KEY, SORT_KEY, Tables};

/// The local stack's name, for `postern bootstrap --stack`.
pub const STACK: &str = "postern-local";
/// The tag on the state table in which a stack publishes its URL.
pub const URL_TAG: &str = "postern:url";

pub async fn create(dynamodb: &Client, tables: &Tables, url: &PublicUrl) -> Result<()> {
    let existing = dynamodb.list_tables().send().await?.table_names.unwrap_or_default();
    for name in [&tables.state, &tables.ledger].into_iter().filter(|name| !existing.contains(name)) {
        let mut table = dynamodb.create_table().table_name(name).billing_mode(BillingMode::PayPerRequest);
        for (key, role) in [(PARTITION_KEY, KeyType::Hash), (SORT_KEY, KeyType::Range)] {
            let definition = AttributeDefinition::builder().attribute_name(key).attribute_type(ScalarAttributeType::S);
            table = table
                .attribute_definitions(definition.build()?)
                .key_schema(KeySchemaElement::builder().attribute_name(key).key_type(role).build()?);
        }
        table.send().await?;
        if *name == tables.state {
            let expiry = TimeToLiveSpecification::builder().attribute_name(EXPIRES).enabled(true).build()?;
            dynamodb.update_time_to_live().table_name(name).time_to_live_specification(expiry).send().await?;
        }
    }
    let tag = Tag::builder().key(URL_TAG).value(url.to_string()).build()?;
    dynamodb.tag_resource().resource_arn(arn(dynamodb, &tables.state).await?).tags(tag).send().await?;
    Ok(())
}

pub(crate) async fn arn(dynamodb: &Client, table: &str) -> Result<String> {
    let described = dynamodb.describe_table().table_name(table).send().await?;
    described.table.and_then(|table| table.table_arn).context("the table has no ARN")
}
