//! Signs calls to AWS without a service SDK. Postern makes one call each to S3 and Cognito, whose SDKs are very large.

use std::time::SystemTime;

use aws_credential_types::provider::ProvideCredentials;
use aws_sigv4::http_request::{PayloadChecksumKind, SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_types::SdkConfig;
use postern_domain::tools::HttpCall;

use crate::Outage;

/// Returns the base URL of an AWS service, with no slash at the end.
pub(crate) fn endpoint(aws: &SdkConfig, service: &str) -> String {
    let region = aws.region().map_or("", AsRef::as_ref);
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    aws.endpoint_url()
        .map_or_else(|| format!("https://{service}.{region}.{domain}"), |url| url.trim_end_matches('/').to_owned())
}

pub(crate) async fn signed(aws: &SdkConfig, service: &str, call: HttpCall) -> Result<HttpCall, Outage> {
    signed_in(aws, None, service, call).await
}

/// The part of the role's credentials that a signed call carries.
pub(super) async fn session_token(aws: &SdkConfig) -> Option<String> {
    aws.credentials_provider()?.provide_credentials().await.ok()?.session_token().map(str::to_owned)
}

/// Signs for `region`, or else for the deployment's own.
pub(super) async fn signed_in(
    aws: &SdkConfig,
    region: Option<&str>,
    service: &str,
    mut call: HttpCall,
) -> Result<HttpCall, Outage> {
    let signing = async {
        let identity = aws.credentials_provider().ok_or("no credentials")?.provide_credentials().await?.into();
        let mut settings = SigningSettings::default();
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        let params = SigningParams::builder()
            .identity(&identity)
            .region(region.or(aws.region().map(AsRef::as_ref)).ok_or("no region")?);
        let params = params.name(service).time(SystemTime::now()).settings(settings).build()?.into();
        let headers = call.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let body = SignableBody::Bytes(call.body.as_ref().map_or(&[], |body| &body.0));
        let request = SignableRequest::new(&call.method, &call.url, headers, body)?;
        Ok::<_, Box<dyn std::error::Error + Send + Sync>>(sign(request, &params)?.into_parts().0)
    };
    let additions = signing.await.map_err(|error| Outage::caused_by("signing a call to AWS", &*error))?;
    call.headers.extend(additions.headers().map(|(name, value)| (name.to_owned(), value.to_owned())));
    Ok(call)
}
