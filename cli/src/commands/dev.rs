//! `postern dev`: runs the whole stack on this machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use postern_api::access::NewAdminKey;
use postern_domain::access::Credential;
use postern_domain::agent::edit::would_undo;
use postern_domain::base::egress::Egress;
use postern_domain::base::ids::AgentId;
use postern_domain::base::public_url::PublicUrl;
use postern_platform::runtime::clock::SystemClock;
use postern_platform::runtime::logs;
use postern_platform::settings::{self, Settings};
use postern_platform::upstream::model::Model;
use postern_service::access::admin_keys;
use postern_service::access::admins::{self, Owner};
use postern_service::worker::Worker;
use postern_service::{App, Error};

use super::apply::{Options, apply, undone_edits};
use super::check::{pin, report_warnings};
use super::secret::report_unset_secrets;
use super::{assignment, guest};
use crate::client::Client;
use crate::config;
use crate::files::{read_text, write_private};
use crate::local::{self, DEFAULT_DATA_DIR, DevFile, LOCAL_OWNER, LocalAws, LocalIssuer};
use crate::output::{Output, inert};

#[derive(clap::Args)]
pub struct Args {
    /// Where the database, the keys and `dev.json` are kept
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA_DIR)]
    data: PathBuf,
    /// The loopback port; 0 picks a free one
    #[arg(long, default_value_t = 7878)]
    port: u16,
    /// A config folder to apply at the start
    #[arg(long, value_name = "DIR")]
    config: Option<PathBuf>,
    /// A value for `${NAME}` in the config
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment, requires = "config")]
    vars: Vec<(String, String)>,
    /// Make a guest key for this agent, and print a request to try
    #[arg(long = "try", value_name = "AGENT", requires = "config")]
    try_agents: Vec<AgentId>,
    /// The agent whose card is served at `/.well-known/`
    #[arg(long, value_name = "AGENT", env = settings::DEFAULT_AGENT)]
    default_agent: Option<AgentId>,
    /// The private ranges that callers' webhooks may be in, or `none` [default: loopback]
    #[arg(long, value_name = "RANGES", env = settings::EGRESS_ALLOW)]
    egress_allow: Option<Egress>,
    /// Resolve and dial nothing outside loopback
    #[arg(long)]
    offline: bool,
    /// Rename `WWW-Authenticate` in answers, as API Gateway does
    #[arg(long)]
    remap_headers: bool,
    /// Sign with a new key from now on. The old ones stay in the JWKS
    #[arg(long)]
    rotate_key: bool,
}

pub async fn run(args: Args, output: Output) -> Result<()> {
    logs::start(std::io::stderr);
    let model = settings::model_from_env()?.map(Arc::new);
    ensure!(
        !args.offline || model.as_deref().is_none_or(Model::is_on_loopback),
        "`--offline` cannot reach the model; unset POSTERN_MODEL"
    );
    let (listener, url) = local::listen(args.port).await?;
    let vars = std::iter::once(("LOCAL_URL".to_owned(), url.clone())).chain(args.vars.clone()).collect();
    let config = args.config.as_ref().map(|folder| config::load(folder, &vars, &[])).transpose()?.unwrap_or_default();

    let mut cloud = LocalAws::start(&args.data, args.rotate_key).await?;
    // `dev.json` tells other commands that the stack is ready, so remove one that a killed run left behind.
    _ = std::fs::remove_file(DevFile::path(&args.data));

    let public_url: PublicUrl = url.parse()?;
    let provisioned = cloud.provision(public_url.clone()).await?;
    let issuer = LocalIssuer::open(&args.data, &url, Arc::new(SystemClock))?;
    let other_issuer = settings::issuer_from_env()?;
    let uses_own_issuer = other_issuer.is_none();
    let settings = Settings {
        user_pool: provisioned.user_pool.clone().filter(|_| uses_own_issuer),
        issuer: Some(other_issuer.unwrap_or_else(|| issuer.settings())),
        default_agent: args.default_agent,
        model,
        offline: args.offline,
        storage_format: settings::storage_format_from_env()?,
        max_streams: settings::max_streams_from_env()?,
        egress: args.egress_allow.unwrap_or(provisioned.egress.clone()),
        ..provisioned
    };
    let aws = cloud.sdk_config();
    let app = App::new(settings, &aws, Arc::new(SystemClock));
    let worker = tokio::spawn(cloud.job_queue()?.feed(Worker::new(app.clone(), &aws, cloud.worker_settings())));
    let admin_key = admin_key(&app, &args.data).await?;
    let routes = postern_http::serving(local::routes(), app).merge(local::sample_api()).merge(issuer.clone().routes());
    let routes =
        if args.remap_headers { routes.layer(axum::middleware::map_response(local::remap_headers)) } else { routes };
    let server = tokio::spawn(local::serve(listener, routes));

    let client = Client::new(public_url.clone(), admin_key.clone())?;
    let mut config = pin(&client, config, &args.config.unwrap_or_default(), &vars).await?;
    report_warnings(&config, &args.vars);
    // The stack must start even so, since `pull` needs it.
    let undone = undone_edits(&client, &config, Options::default()).await?;
    let edited: Vec<_> = config.agents.extract_if(.., |id, _| undone.contains_key(id)).collect();
    for (id, settings) in &undone {
        eprintln!("warning: the file of `{id}` is not applied: {}", inert(&would_undo(settings)));
    }
    apply(&client, &config, Options::default()).await?;
    config.agents.extend(edited);
    guest::introduce_peers(&client, &public_url, &config).await?;
    report_unset_secrets(&client, &config).await?;
    let mut banner = vec![format!("\nPostern is running at {public_url}. Ctrl-C stops it.\n")];
    for agent in &args.try_agents {
        banner.push(guest::invitation(&client, &public_url, agent, &config.agents).await?);
    }
    if args.try_agents.is_empty() {
        banner.push("Make a key with `postern key create --agent AGENT --name NAME`.\n".to_owned());
    }
    banner.extend(guest::auction(&config).filter(|_| !args.try_agents.is_empty()));
    if uses_own_issuer {
        let owner = config
            .agents
            .values()
            .flat_map(|agent| &agent.config.owners)
            .next()
            .map_or(LOCAL_OWNER, |owner| owner.trim());
        banner.push(format!("The console, as {owner}. This link works once:\n\n  {}\n", issuer.link(owner)?));
    }
    let ready = DevFile { url, admin_key, aws_endpoint: cloud.endpoint.clone() };
    ready.write(&args.data)?;
    output.either(&ready, &banner.join("\n"))?;

    tokio::select! {
        stopped = server => stopped??,
        stopped = worker => stopped??,
        interrupted = tokio::signal::ctrl_c() => interrupted?,
    }
    Ok(std::fs::remove_file(DevFile::path(&args.data))?)
}

/// Returns the admin key that an earlier run saved. Makes and saves a new one if there is none, or it was revoked.
async fn admin_key(app: &App, data: &Path) -> Result<Credential> {
    let path = data.join("admin.key");
    if let Ok(saved) = read_text(&path).map(|text| Credential::presented(&text)) {
        match admins::admit(app, Some(&saved)).await {
            Err(Error::Unauthenticated(_)) => {}
            admitted => return Ok(admitted.map(|_| saved)?),
        }
    }
    let new = NewAdminKey { name: "postern dev".to_owned(), read_only: false };
    let issued = admin_keys::create(app, &Owner::bootstrapping(), &new).await?;
    write_private(&path, issued.key.reveal().as_bytes())?;
    Ok(issued.key)
}
