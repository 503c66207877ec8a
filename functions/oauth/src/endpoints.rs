//! The endpoints that a client calls by itself: registration, tokens and revocation.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::WWW_AUTHENTICATE;
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;
use postern_api::oauth::{IssuedTokens, RegisteredClient};
use postern_domain::access::Credential;
use postern_domain::oauth::{ClientMetadata, Parameters, Refusal};
use postern_http::error::{respond, status_of};
use postern_http::extract::{Shared, Unread};
use postern_http::openapi::{Describe, Operation, Raw};
use postern_http::request::{basic, read_bytes};
use postern_service::Error;
use postern_service::oauth::tokens::{self, Sender};
use postern_service::oauth::{Failure, clients};
use serde_json::json;

pub struct Registering;

impl Describe for Registering {
    fn describe(operation: &mut Operation<'_>) {
        operation.creates::<RegisteredClient>();
        operation.fails_with::<Refusal>();
    }
}

pub async fn register_client(app: Shared, metadata: Unread<ClientMetadata>) -> Raw<Registering> {
    let registered = async {
        let metadata =
            metadata.read().await.map_err(|error| Refusal::new("invalid_client_metadata", error.to_string()))?;
        clients::register(&app, &metadata).await
    };
    Raw::new(registered.await.map(|client| (StatusCode::CREATED, Json(client))).map_err(refused))
}

pub struct Issuing;

impl Describe for Issuing {
    fn describe(operation: &mut Operation<'_>) {
        let optional = [
            "client_id",
            "client_secret",
            "code",
            "code_verifier",
            "redirect_uri",
            "refresh_token",
            "resource",
            "scope",
        ];
        operation.takes_form(&["grant_type"], &optional);
        operation.gives::<IssuedTokens>();
        operation.fails_with::<Refusal>();
    }
}

pub async fn get_token(app: Shared, request: Request) -> Raw<Issuing> {
    let issued = async {
        // OAuth has a client percent-encode both halves of this header.
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (id, secret) = basic(request.headers())
            .map(|(id, secret)| (decoded(&id), Credential::presented(&decoded(secret.reveal()))))
            .unzip();
        let form = form(request).await?;
        let sender = Sender {
            id: id.or_else(|| form.get("client_id").map(str::to_owned)),
            secret: secret.or_else(|| form.get("client_secret").map(Credential::presented)),
        };
        tokens::issue(&app, &sender, &form).await
    };
    Raw::new(issued.await.map(Json).map_err(refused))
}

pub struct Revoking;

impl Describe for Revoking {
    fn describe(operation: &mut Operation<'_>) {
        operation.takes_form(&["token"], &[]);
        operation.gives::<serde_json::Map<String, serde_json::Value>>();
        operation.fails_with::<Refusal>();
    }
}

pub async fn revoke_token(app: Shared, request: Request) -> Raw<Revoking> {
    let revoked = async { tokens::revoke(&app, &form(request).await?).await };
    Raw::new(Box::pin(revoked).await.map(|()| Json(json!({}))).map_err(refused))
}

pub async fn form(request: Request) -> Result<Parameters, Failure> {
    Ok(Parameters::parse(&read_bytes(request.into_body()).await?)?)
}

/// Answers in OAuth's own form. Only what will not mend is `invalid_grant`, on which a client drops its tokens.
fn refused(failure: Failure) -> Response {
    match failure {
        Failure::Refused(refusal) if refusal.error == "invalid_client" => {
            (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Basic realm=\"postern\"")], Json(refusal)).into_response()
        }
        Failure::Refused(refusal) => (StatusCode::BAD_REQUEST, Json(refusal)).into_response(),
        Failure::Other(error) => {
            let (status, code) = match error {
                Error::Forbidden(_) => (StatusCode::BAD_REQUEST, "invalid_grant"),
                Error::Invalid(_) | Error::TooLarge => (status_of(&error), "invalid_request"),
                Error::NoAgent => (StatusCode::BAD_REQUEST, "invalid_target"),
                _ => (status_of(&error), "temporarily_unavailable"),
            };
            respond(&error, status, json!(Refusal::new(code, error.to_string())))
        }
    }
}
