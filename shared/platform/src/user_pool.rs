//! Invites a person to a Cognito user pool. It is one call, so it is signed here: Cognito's SDK is very large.

use std::time::{Duration, SystemTime};

use aws_credential_types::provider::ProvideCredentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_types::SdkConfig;
use postern_domain::json;
use postern_domain::tools::HttpCall;
use serde_json::{Value, json};

use crate::Outage;
use crate::outbound::{Outbound, post_json};

const DOING: &str = "inviting a user";

pub struct UserPool {
    pub aws: SdkConfig,
    pub id: String,
}

impl UserPool {
    /// Cognito mails a temporary password. Returns false if the person has signed in before, and needs none.
    pub async fn invite(&self, outbound: &Outbound, email: &str) -> Result<bool, Outage> {
        let attributes = json!([{"Name": "email", "Value": email}, {"Name": "email_verified", "Value": "true"}]);
        let mut input = json!({"UserPoolId": self.id, "Username": email, "UserAttributes": attributes, "DesiredDeliveryMediums": ["EMAIL"]});
        let mut refusal = self.create_user(outbound, &input).await?;
        if refusal.as_deref() == Some("UsernameExistsException") {
            input["MessageAction"] = "RESEND".into();
            refusal = self.create_user(outbound, &input).await?;
        }
        match refusal.as_deref() {
            None => Ok(true),
            Some("UnsupportedUserStateException") => Ok(false),
            Some(other) => Err(Outage::new(DOING, other)),
        }
    }

    /// Returns the name of Cognito's error, if it gives one.
    async fn create_user(&self, outbound: &Outbound, input: &Value) -> Result<Option<String>, Outage> {
        let call = self.signed(input).await.map_err(|error| Outage::caused_by(DOING, &*error))?;
        let response = outbound.send(call, Duration::from_secs(10)).await.map_err(|error| Outage::new(DOING, error))?;
        let body = json::parse(&response.body).unwrap_or_default();
        let name = body["__type"].as_str().and_then(|name| name.rsplit('#').next()).unwrap_or("an unnamed error");
        Ok((response.status != 200).then(|| name.to_owned()))
    }

    async fn signed(&self, input: &Value) -> Result<HttpCall, Box<dyn std::error::Error + Send + Sync>> {
        let region = self.aws.region().ok_or("no region")?.as_ref();
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let url =
            self.aws.endpoint_url().map_or_else(|| format!("https://cognito-idp.{region}.{domain}/"), str::to_owned);
        let body = input.to_string();
        let mut call = post_json(&url, "application/x-amz-json-1.1", body.clone());
        call.headers.push(("x-amz-target".to_owned(), "AWSCognitoIdentityProviderService.AdminCreateUser".to_owned()));

        let identity = self.aws.credentials_provider().ok_or("no credentials")?.provide_credentials().await?.into();
        let params = SigningParams::builder().identity(&identity).region(region).name("cognito-idp");
        let params = params.time(SystemTime::now()).settings(SigningSettings::default()).build()?.into();
        let headers = call.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let request = SignableRequest::new("POST", &url, headers, SignableBody::Bytes(body.as_bytes()))?;
        let (additions, _) = sign(request, &params)?.into_parts();
        call.headers.extend(additions.headers().map(|(name, value)| (name.to_owned(), value.to_owned())));
        Ok(call)
    }
}
