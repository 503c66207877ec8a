//! `postern doctor`: checks a deployment from outside, and says how to mend each fault.

mod discovery;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use postern_api::operations::{CheckedAgent, CheckedUpstream, Checks, UnreadableItems, UpstreamKind};
use postern_domain::access::oidc::{Endpoints, discovery_url};
use postern_domain::agent::card::signing;
use postern_domain::base::jws::Jwks;
use postern_domain::base::text::listed;
use serde::Serialize;
use serde_json::{Value, json};

use super::Reported;
use crate::client::Client;
use crate::http::{http_client, open, send};
use crate::output::{Output, inert};

/// How far the worker may fall behind before that is a fault. It allows for several one-minute sweeps.
const MAX_LAG_SECONDS: i64 = 300;

#[derive(Serialize)]
struct Finding {
    check: String,
    ok: bool,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<&'static str>,
}

struct Doctor {
    client: Client,
    /// A client that sends no credentials.
    stranger: reqwest::Client,
    findings: Vec<Finding>,
}

pub async fn run(output: Output) -> Result<()> {
    let client = Client::from_env().await?;
    let mut doctor = Doctor { stranger: http_client(client.url().origin())?, client, findings: Vec::new() };
    Box::pin(doctor.examine()).await;

    let line = |Finding { check, ok, detail, remedy, warning }: &Finding| {
        let warning = warning.map(|warning| format!("\n      Warning: {warning}.")).unwrap_or_default();
        let remedy = remedy.map(|remedy| format!("\n      To mend it: {remedy}.")).unwrap_or_default();
        format!("{:4}  {check}: {}{warning}{remedy}", if *ok { "ok" } else { "FAIL" }, inert(detail))
    };
    let faults = doctor.findings.iter().filter(|finding| !finding.ok).count();
    let text = doctor.findings.iter().map(line).collect::<Vec<_>>().join("\n");
    output.either(&json!({"success": faults == 0, "checks": doctor.findings}), &text)?;
    ensure!(faults == 0, Reported("the deployment has faults"));
    Ok(())
}

impl Doctor {
    /// Records the result of one check, and returns whether it passed.
    fn note(&mut self, check: &str, result: Result<String>, remedy: &'static str) -> bool {
        let ok = result.is_ok();
        let detail = result.unwrap_or_else(|error| format!("{error:#}"));
        self.findings.push(Finding {
            check: check.to_owned(),
            ok,
            detail,
            remedy: (!ok).then_some(remedy),
            warning: None,
        });
        ok
    }

    fn get(&self, path: &str) -> reqwest::RequestBuilder {
        self.stranger.get(format!("{}{path}", self.client.url()))
    }

    async fn examine(&mut self) {
        let health = send::<Value>(self.get("/healthz")).await.map(|health| format!("version {}", health["version"]));
        if !self.note("reach", health, "set POSTERN_URL to the stack's `Url`, with its stage or base path") {
            return;
        }
        let jwks = send::<Jwks>(self.get("/a2a/.well-known/jwks.json")).await;
        let (keys, jwks) = match jwks {
            Ok(jwks) => (Ok(format!("{} published", jwks.keys.len())), jwks),
            Err(error) => (Err(error), Jwks { keys: Vec::new() }),
        };
        self.note(
            "signing keys",
            keys,
            "see the card function's log: each key must be an enabled P-256 key that its role may read",
        );
        self.note(
            "auth",
            self.strangers_are_refused().await,
            "route these paths to Postern's own functions, with no cache or added credentials in front",
        );
        self.note(
            "sign-in",
            self.sign_in().await,
            "set `Issuer` to the URL in your tokens' `iss`, and `Audience` to the client's id",
        );

        let checks = self.client.post::<Checks>("checks", &json!({})).await;
        let remedy =
            "set POSTERN_TOKEN to an admin key from `postern bootstrap`; on a 503, see the owner function's log";
        let checks = match checks {
            Ok(checks) => checks,
            Err(error) => {
                self.note("admin key", Err(error), remedy);
                return;
            }
        };
        self.note(
            "streaming",
            self.streaming().await,
            "set the route's transfer mode to STREAM, and turn off buffering in any proxy or CDN in front",
        );
        self.inside(&checks);
        self.storage(&checks);
        if let Some(unreadable) = &checks.unreadable {
            self.stored_data(unreadable);
        }
        for agent in &checks.agents {
            self.agent(agent, &jwks).await;
            self.upstreams(&format!("{}: ", agent.id), &agent.upstreams);
        }
        self.upstreams("", &checks.peers);
    }

    fn upstreams(&mut self, prefix: &str, upstreams: &[CheckedUpstream]) {
        for CheckedUpstream { kind, name, ok, detail } in upstreams {
            let remedy = match kind {
                UpstreamKind::Api => {
                    "check its `base_url` and `include`, and renew its secret with `postern secret set`"
                }
                UpstreamKind::Mcp => {
                    "check its `url` and secret, or read `postern apply --dry-run` and apply its change"
                }
                UpstreamKind::Agent => {
                    "check that its URL serves an Agent Card, and its secret; `postern peer add URL` prints new `keys`"
                }
                UpstreamKind::Notices => "mend `[notify]` or its receiver, then see `postern dead-letter list`",
                UpstreamKind::Calendar => {
                    "check the feed's address, then `postern apply` to read it again; until then its dates are yours to accept"
                }
                UpstreamKind::Other => "see the detail",
            };
            self.note(
                &format!("{prefix}{name}"),
                if *ok { Ok(detail.clone()) } else { Err(anyhow::anyhow!("{detail}")) },
                remedy,
            );
        }
    }

    async fn strangers_are_refused(&self) -> Result<String> {
        for path in [
            "/api/owner/v1/agents",
            "/api/a2a/v1/represent/none",
            "/api/a2a/auction/none",
            "/api/a2a/debates/none",
            "/a2a/v1/stream-check",
        ] {
            let status = self.get(path).send().await?.status();
            ensure!(status == 401, "`{path}` answers {status} with no key, and not 401");
        }
        Ok("each function refuses a call with no key".to_owned())
    }

    async fn sign_in(&self) -> Result<String> {
        let settings: Value = send(self.get("/api/owner/v1/sign-in")).await?;
        let issuer = settings["issuer"].as_str().unwrap_or_default();
        ensure!(settings["clientId"].is_string(), "no client is named");
        send::<Endpoints>(http_client(issuer)?.get(discovery_url(issuer)))
            .await
            .with_context(|| format!("`{issuer}` is no OIDC issuer"))?;
        Ok(format!("through {issuer}"))
    }

    async fn streaming(&self) -> Result<String> {
        let asked = Instant::now();
        let mut response = open(self.client.authorized(self.get("/a2a/v1/stream-check"))).await?;
        let first = response.chunk().await?.unwrap_or_default();
        let (waited, has_both) = (asked.elapsed(), String::from_utf8_lossy(&first).matches("data:").count() > 1);
        response.bytes().await?;
        ensure!(
            !has_both && asked.elapsed() > waited + Duration::from_millis(200),
            "two events that were sent a second apart came together"
        );
        Ok("events arrive as they are sent".to_owned())
    }

    fn inside(
        &mut self,
        Checks { backlog, worker_answered, seconds_since_sweep, has_model, model_fault, .. }: &Checks,
    ) {
        let unless =
            |fault: Option<String>, fine: &str| fault.map_or_else(|| Ok(fine.to_owned()), |fault| bail!(fault));
        let unanswered = (!worker_answered).then(|| "a job was not taken in 15 s".to_owned());
        self.note(
            "worker",
            unless(unanswered, "it took a job"),
            "check that the job pipe is running and the queue's trigger is enabled, then the worker's log",
        );
        let lag = backlog.sealing_lag_seconds.max(backlog.overdue_job_seconds);
        let behind = match seconds_since_sweep {
            None => Some("none has finished yet, which on a new stack takes a minute".to_owned()),
            Some(seconds) if *seconds > MAX_LAG_SECONDS => Some(format!("none has finished for {seconds} s")),
            Some(_) => (lag > MAX_LAG_SECONDS).then(|| format!("an entry or a job has waited {lag} s")),
        };
        self.note(
            "sweep",
            unless(behind, "sealing and retries are up to date"),
            "check that the worker's one-minute schedule is enabled, then its log",
        );
        let fine = if *has_model {
            "it answered"
        } else {
            "none is set, so debates among personas, prose bars and knowledge are off"
        };
        self.note(
            "model",
            unless(model_fault.clone(), fine),
            "check `Model`, `ModelUrl` and the secret in `ModelSecret`, or that Bedrock grants this model here",
        );
    }

    fn storage(&mut self, Checks { storage_format, index_lag_seconds, .. }: &Checks) {
        let Some((format, lag)) = storage_format.zip(*index_lag_seconds) else { return };
        let index = if lag > MAX_LAG_SECONDS {
            Err(anyhow::anyhow!("`ledger query` and `usage` are {lag} s behind"))
        } else {
            Ok(format!("it is written in format {format}, and its index is up to date"))
        };
        let remedy = "wait while the worker indexes an older ledger; if the lag does not shrink, see its log";
        self.note("ledger", index, remedy);
        if let Some(finding) = self.findings.last_mut().filter(|_| format == 1) {
            finding.warning = Some("format 1 costs twice the writes, and cannot be erased; set `StorageFormat` to 2");
        }
    }

    fn stored_data(&mut self, unreadable: &[UnreadableItems]) {
        if unreadable.is_empty() {
            self.note("stored data", Ok("this version can use all of it".to_owned()), "");
        }
        for UnreadableItems { agent, is_config, count, problems } in unreadable {
            let (what, remedy) = if *is_config {
                (
                    "config",
                    "deploy the later version again, or run `postern apply` with files that this version's `postern check` passes",
                )
            } else {
                (
                    "stored data",
                    "deploy the later version again; until then these are refused, left out of lists, and cannot be changed or revoked",
                )
            };
            let check = agent.as_ref().map_or_else(|| what.to_owned(), |agent| format!("{agent}: {what}"));
            let more = Some(count - problems.len()).filter(|more| *more > 0).map(|more| format!("; and {more} more"));
            self.note(&check, Err(anyhow::anyhow!("{}{}", problems.join("; "), more.unwrap_or_default())), remedy);
        }
    }

    async fn agent(&mut self, agent: &CheckedAgent, jwks: &Jwks) {
        let CheckedAgent { id, unset_secrets, .. } = agent;
        let card = self.card(agent).await;
        let signed = card.and_then(|card| Ok(format!("signed by {}", signing::verify(&card, jwks)?)));
        self.note(
            &format!("{id}: card"),
            signed,
            "serve cards unaltered and uncached, and keep a retired key in `OtherSigningKeyArns`",
        );
        self.note(
            &format!("{id}: URLs"),
            self.urls(agent).await,
            "set `PublicUrl` to the address that callers use, and map that domain to the API",
        );
        let url = agent.card["supportedInterfaces"][0]["url"].as_str().unwrap_or_default();
        self.note(
            &format!("{id}: OAuth"),
            discovery::follow(url).await,
            "route `/.well-known/` and `/oauth/` to the oauth function, at the address on the card",
        );
        if let Some(finding) = self.findings.last_mut() {
            finding.warning = discovery::warning(url);
        }
        if agent.has_edits {
            self.findings.push(Finding {
                check: format!("{id}: config"),
                ok: true,
                detail: "an owner has changed it in the console".to_owned(),
                remedy: None,
                warning: Some("run `postern pull`, and apply the files, so that they say what is deployed"),
            });
        }
        if !unset_secrets.is_empty() {
            self.note(
                &format!("{id}: secrets"),
                Err(anyhow::anyhow!("not set: {}", listed(unset_secrets))),
                "run `postern secret set NAME` for each",
            );
        }
    }

    async fn card(&self, agent: &CheckedAgent) -> Result<Value> {
        let request = self.get(&format!("/a2a/p/{}/.well-known/agent-card.json", agent.id));
        if agent.is_public {
            return send(request).await;
        }
        let status = request.send().await?.status();
        ensure!(status == 401, "a card that needs a key answers {status} with none");
        Ok(agent.card.clone())
    }

    /// Checks that the agent's A2A and MCP endpoints, at the address on its card, answer 401 to a call with no key.
    async fn urls(&self, agent: &CheckedAgent) -> Result<String> {
        let url = agent.card["supportedInterfaces"][0]["url"].as_str().unwrap_or_default();
        for door in [url.to_owned(), url.replacen("/a2a/p/", "/mcp/p/", 1)] {
            let response = http_client(&door)?.post(&door).json(&json!({})).send().await;
            let status = response.with_context(|| format!("`{door}` cannot be reached"))?.status();
            ensure!(status == 401, "`{door}` answers {status} with no key, and not 401");
        }
        Ok(url.to_owned())
    }
}
