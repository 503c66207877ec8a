//! `postern bootstrap`: the first admin key, written straight to a stack's tables.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use postern_api::access::NewAdminKey;
use postern_platform::runtime::clock::SystemClock;
use postern_platform::settings::Settings;
use postern_platform::store::Tables;
use postern_service::access::admin_keys;
use postern_service::access::admins::Owner;
use postern_service::{App, Error};
use serde_json::json;

use crate::local::{URL_TAG, arn};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The stack's name
    #[arg(long)]
    stack: String,
    /// [default: that of your AWS profile]
    #[arg(long)]
    region: Option<String>,
}

pub async fn run(Args { stack, region }: Args, output: Output) -> Result<()> {
    let mut loader = aws_config::from_env();
    if let Some(region) = region {
        loader = loader.region(aws_config::Region::new(region));
    }
    let aws = loader.load().await;
    let dynamodb = aws_sdk_dynamodb::Client::new(&aws);
    let tables = Tables::of_stack(&stack);
    let arn = arn(&dynamodb, &tables.state).await.with_context(|| {
        format!("cannot find the table `{}`; check the stack's name, the region and your AWS credentials", tables.state)
    })?;
    let tags = dynamodb.list_tags_of_resource().resource_arn(arn).send().await?.tags.unwrap_or_default();
    let url = tags.into_iter().find(|tag| tag.key == URL_TAG).map(|tag| tag.value);
    let url =
        url.with_context(|| format!("`{}` has no `{URL_TAG}` tag, so it is not a Postern table", tables.state))?;

    // Making an admin key needs neither the signing key nor the sealing key, so both are left empty.
    let settings = Settings::new(url.parse()?, tables, String::new(), String::new());
    let app = App::new(settings, &aws, Arc::new(SystemClock));
    let new = NewAdminKey { name: "bootstrap".to_owned(), read_only: false };
    let issued = match admin_keys::create(&app, &Owner::bootstrapping(), &new).await {
        Err(Error::Unavailable(outage)) => bail!("cannot write to the stack's tables: {outage}"),
        issued => issued?,
    };
    let exports = format!("export POSTERN_URL={url}\nexport POSTERN_TOKEN={}", issued.key.reveal());
    Ok(output.either(&json!({"url": url, "key": issued.key, "id": issued.id}), &exports)?)
}
