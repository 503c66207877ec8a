//! Clients for the AWS services other than DynamoDB, and the SDK configuration that all AWS clients share.
//!
//! The configuration is built by hand, so no profile or metadata service is ever consulted.

pub mod archive;
pub mod mailer;
pub mod queue;
pub mod sealer;
pub mod signer;
pub mod user_pool;

use std::time::Duration;

use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_sdk_dynamodb::config::retry::RetryConfig;
use aws_sdk_dynamodb::config::timeout::TimeoutConfig;
use aws_sdk_dynamodb::config::{BehaviorVersion, IdentityCache, Region, StalledStreamProtectionConfig};
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_types::SdkConfig;

use crate::Outage;
use crate::runtime::env::{optional, required};

/// The most attempts that the SDK makes at one call.
pub const ATTEMPTS: u32 = 4;

/// Builds the SDK configuration from the variables that Lambda sets, and the SDKs' usual `AWS_ENDPOINT_URL`.
pub fn from_env() -> Result<SdkConfig, Outage> {
    let (id, secret) = (required("AWS_ACCESS_KEY_ID")?, required("AWS_SECRET_ACCESS_KEY")?);
    let credentials = Credentials::new(id, secret, optional("AWS_SESSION_TOKEN"), None, "environment");
    Ok(configure(required("AWS_REGION")?, credentials, optional("AWS_ENDPOINT_URL")))
}

/// Builds the SDK configuration for a local emulator, which accepts any credentials.
pub fn at_endpoint(endpoint: &str) -> SdkConfig {
    let credentials = Credentials::new("local", "local", None, None, "static");
    configure("us-east-1".to_owned(), credentials, Some(endpoint.to_owned()))
}

fn configure(region: String, credentials: Credentials, endpoint: Option<String>) -> SdkConfig {
    // Reading the system's root certificates is slow, and plain HTTP has no use for them.
    let uses_tls = endpoint.as_ref().is_none_or(|endpoint| !endpoint.starts_with("http:"));
    let client = aws_smithy_http_client::Builder::new();
    let client = if uses_tls {
        client.tls_provider(Provider::Rustls(CryptoMode::AwsLc)).build_https()
    } else {
        client.build_http()
    };
    // All the attempts fit within API Gateway's 29 seconds.
    let timeouts = TimeoutConfig::builder()
        .connect_timeout(Duration::from_secs(2))
        .operation_attempt_timeout(Duration::from_secs(6))
        .build();
    let mut config = SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new(region))
        .credentials_provider(SharedCredentialsProvider::new(credentials))
        .http_client(client)
        .retry_config(
            RetryConfig::standard().with_max_attempts(ATTEMPTS).with_initial_backoff(Duration::from_millis(50)),
        )
        .timeout_config(timeouts)
        // Both features cost time on every call, and neither is needed: the credentials never change,
        // and the timeout ends a stalled call.
        .identity_cache(IdentityCache::no_cache())
        .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
    config.set_endpoint_url(endpoint);
    config.build()
}
