//! Invites a person to a Cognito user pool.

use std::time::Duration;

use aws_types::SdkConfig;
use postern_domain::base::json;
use serde_json::{Value, json};

use crate::Outage;
use crate::upstream::http::{Outbound, post};
use crate::upstream::sigv4;

const SERVICE: &str = "cognito-idp";
const DOING: &str = "inviting a user";

pub struct UserPool {
    pub aws: SdkConfig,
    pub id: String,
}

impl UserPool {
    /// Has Cognito email a temporary password. Returns false if the person has signed in before, and so needs none.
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
        let mut call =
            post(&format!("{}/", sigv4::endpoint(&self.aws, SERVICE)), "application/x-amz-json-1.1", input.to_string());
        call.headers.push(("x-amz-target".to_owned(), "AWSCognitoIdentityProviderService.AdminCreateUser".to_owned()));
        let call = sigv4::signed(&self.aws, SERVICE, call).await?;
        let response = outbound.send(call, Duration::from_secs(10)).await.map_err(|error| Outage::new(DOING, error))?;
        let body = json::parse(&response.body).unwrap_or_default();
        let name = body["__type"].as_str().and_then(|name| name.rsplit('#').next()).unwrap_or("an unnamed error");
        Ok((response.status != 200).then(|| name.to_owned()))
    }
}
