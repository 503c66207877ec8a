//! The local stack's OIDC issuer. It has no passwords: whoever can read its key file can be anyone.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use axum::extract::{Query, State};
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use axum::{Json, Router};
use p256::ecdsa::signature::hazmat::PrehashSigner;
use p256::ecdsa::{Signature, SigningKey};
use p256::pkcs8::EncodePublicKey;
use postern_domain::access::Issuer;
use postern_domain::access::oidc::challenge;
use postern_domain::base::ids::uuid;
use postern_domain::base::jws::{Jwks, Jws, Purpose, Unsigned, jwk};
use postern_http::request::cookie;
use postern_platform::locked;
use postern_platform::runtime::clock::Clock;
use postern_platform::upstream::http::is_loopback;
use serde_json::{Value, json};

use super::key_file;

/// Who the local stack signs you in as, unless the config names an owner.
pub const LOCAL_OWNER: &str = "owner@example.com";
const PATH: &str = "/local-issuer";
const CLIENT: &str = "postern-local";
const KEY_ID: &str = "local";
const COOKIE: &str = "postern_local_issuer";
const HOUR: i64 = 3600;

type Fields = HashMap<String, String>;
type Refusal = (StatusCode, &'static str);

pub struct LocalIssuer {
    stack_url: String,
    key: SigningKey,
    jwks: Jwks,
    clock: Arc<dyn Clock>,
    /// The start time, in Unix seconds. Older links and codes are refused, as an earlier run may have used them.
    started: i64,
    /// The links and codes that have been used, and the sign-ins that have been revoked.
    used: Mutex<HashSet<String>>,
}

impl LocalIssuer {
    pub fn open(data: &Path, stack_url: &str, clock: Arc<dyn Clock>) -> Result<Arc<Self>> {
        let key = SigningKey::from_slice(&key_file(data, "issuer.key")?).context("`issuer.key` is damaged")?;
        let keys = jwk(KEY_ID, key.verifying_key().to_public_key_der()?.as_bytes()).into_iter().collect();
        let (stack_url, started) = (stack_url.to_owned(), clock.now().as_second());
        Ok(Arc::new(Self { stack_url, key, jwks: Jwks { keys }, clock, started, used: Mutex::default() }))
    }

    pub fn settings(&self) -> Issuer {
        Issuer::new(&self.url(), CLIENT)
    }

    /// Issues a sign-in token for `user`. A `user` that contains `@` also becomes the token's verified email address.
    pub fn token(&self, user: &str) -> Result<String> {
        let email = user.contains('@').then_some(user);
        self.sign(CLIENT, 12 * HOUR, json!({"sub": user, "email": email, "email_verified": email.is_some()}))
    }

    /// Makes a link that signs one browser in as `user`. It works only once.
    pub fn link(&self, user: &str) -> Result<String> {
        Ok(format!("{}/enter?ticket={}", self.url(), self.sign("link", 24 * HOUR, json!({"sub": user}))?))
    }

    pub fn routes(self: Arc<Self>) -> Router {
        let url = self.url();
        let discovery = json!({
            "issuer": url, "jwks_uri": format!("{url}/jwks.json"),
            "authorization_endpoint": format!("{url}/authorize"), "token_endpoint": format!("{url}/token"),
            "revocation_endpoint": format!("{url}/revoke"), "end_session_endpoint": format!("{url}/leave"),
        });
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(Json(discovery)))
            .route("/jwks.json", get(Json(self.jwks.clone())))
            .route("/enter", get(enter))
            .route("/authorize", get(authorize))
            .route("/token", post(exchange))
            .route("/revoke", post(revoke))
            .route("/leave", get(leave));
        Router::new().nest(PATH, routes.with_state(self))
    }

    fn url(&self) -> String {
        format!("{}{PATH}", self.stack_url)
    }

    /// Signs a JWT that lasts for `seconds`. Links, codes, cookies and tokens each have their own `audience`, so that
    /// one cannot be used as another.
    fn sign(&self, audience: &str, seconds: i64, mut claims: Value) -> Result<String> {
        let now = self.clock.now().as_second();
        (claims["iss"], claims["aud"], claims["jti"]) =
            (json!(self.url()), json!(audience), json!(uuid(postern_platform::random())));
        (claims["iat"], claims["exp"]) = (json!(now), json!(now + seconds));
        let unsigned = Unsigned::new(Purpose("JWT"), KEY_ID, &claims.to_string());
        let signature: Signature = self.key.sign_prehash(&unsigned.digest().0)?;
        Ok(unsigned.with_der_signature(signature.to_der().as_bytes())?.compact())
    }

    fn read(&self, audience: &str, token: &str) -> Option<Value> {
        let (_, payload) = Jws::from_compact(token).ok()?.verify(Purpose("JWT"), &self.jwks).ok()?;
        let claims: Value = serde_json::from_slice(&payload).ok()?;
        (claims["aud"] == audience && claims["exp"].as_i64()? > self.clock.now().as_second()).then_some(claims)
    }

    fn spend(&self, audience: &str, token: &str) -> Option<Value> {
        let claims = self.read(audience, token).filter(|claims| claims["iat"].as_i64() >= Some(self.started))?;
        locked(&self.used).insert(claims["jti"].to_string()).then_some(claims)
    }
}

fn field<'a>(fields: &'a Fields, name: &str) -> &'a str {
    fields.get(name).map_or("", String::as_str)
}

async fn enter(
    State(issuer): State<Arc<LocalIssuer>>,
    Query(query): Query<Fields>,
) -> Result<impl IntoResponse, Refusal> {
    let spent =
        (StatusCode::GONE, "This link has been used, or is too old. `postern token USER --link` prints another.");
    let claims = issuer.spend("link", field(&query, "ticket")).ok_or(spent)?;
    let session = issuer.sign("browser", 720 * HOUR, json!({"sub": claims["sub"]})).map_err(|_| spent)?;
    let cookie = format!("{COOKIE}={session}; Path={PATH}; Max-Age={}; HttpOnly; SameSite=Lax", 720 * HOUR);
    Ok(([(SET_COOKIE, cookie)], Redirect::to("/dashboard/a2a/sign-in")))
}

async fn authorize(
    State(issuer): State<Arc<LocalIssuer>>,
    Query(query): Query<Fields>,
    headers: HeaderMap,
) -> Result<Redirect, Refusal> {
    let unknown = (
        StatusCode::UNAUTHORIZED,
        "First open the link that `postern dev` printed, or one from `postern token USER --link`. Then try again.",
    );
    let person = cookie(&headers, COOKIE).and_then(|session| issuer.read("browser", session)).ok_or(unknown)?;
    let invalid = (StatusCode::BAD_REQUEST, "This needs an S256 `code_challenge`, and a `redirect_uri` on loopback.");
    let redirect = field(&query, "redirect_uri");
    let is_valid = is_loopback(redirect) && field(&query, "code_challenge_method") == "S256";
    let mut back = redirect.parse::<url::Url>().ok().filter(|_| is_valid).ok_or(invalid)?;
    let grant = json!({"sub": person["sub"], "challenge": field(&query, "code_challenge"), "redirect": redirect});
    let code = issuer.sign("code", 60, grant).map_err(|_| invalid)?;
    back.query_pairs_mut().append_pair("code", &code).append_pair("state", field(&query, "state"));
    Ok(Redirect::to(back.as_str()))
}

/// Names the sign-in that a code or a refresh token belongs to. Every token that is renewed from it has the same name.
fn sign_in_of(claims: &Value) -> String {
    claims["sid"].as_str().map_or_else(|| format!("sign-in {}", claims["jti"]), str::to_owned)
}

async fn revoke(State(issuer): State<Arc<LocalIssuer>>, body: String) {
    let form: Fields = url::form_urlencoded::parse(body.as_bytes()).into_owned().collect();
    locked(&issuer.used).extend(issuer.read("refresh", field(&form, "token")).as_ref().map(sign_in_of));
}

async fn leave() -> impl IntoResponse {
    ([(SET_COOKIE, format!("{COOKIE}=; Path={PATH}; Max-Age=0"))], Redirect::to("/dashboard/a2a"))
}

async fn exchange(State(issuer): State<Arc<LocalIssuer>>, body: String) -> Result<Json<Value>, Refusal> {
    let form: Fields = url::form_urlencoded::parse(body.as_bytes()).into_owned().collect();
    let grant = match field(&form, "grant_type") {
        "refresh_token" => issuer
            .read("refresh", field(&form, "refresh_token"))
            .filter(|token| !locked(&issuer.used).contains(&sign_in_of(token))),
        _ => issuer.spend("code", field(&form, "code")).filter(|code| {
            code["challenge"] == challenge(field(&form, "code_verifier"))
                && code["redirect"] == field(&form, "redirect_uri")
        }),
    };
    let tokens = grant.and_then(|grant| {
        let token = issuer.token(grant["sub"].as_str()?).ok()?;
        let refresh =
            issuer.sign("refresh", 720 * HOUR, json!({"sub": grant["sub"], "sid": sign_in_of(&grant)})).ok()?;
        Some(json!({"token_type": "Bearer", "id_token": token, "access_token": token, "refresh_token": refresh}))
    });
    tokens.map(Json).ok_or((StatusCode::BAD_REQUEST, r#"{"error": "invalid_grant"}"#))
}
