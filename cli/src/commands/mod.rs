//! Parses the command line and runs the command. The exit code is 0 for success, 1 for failure and 2 for wrong usage.

mod admin_key;
mod apply;
mod auction;
mod audit;
mod bootstrap;
mod card;
mod check;
mod contact;
mod dates;
mod dead_letter;
mod debate;
mod delegate;
mod dev;
mod doctor;
mod grant;
mod guest;
mod history;
mod inbox;
mod init;
mod invitation;
mod key;
mod ledger;
mod link;
mod peer;
mod proposal;
mod pull;
mod review;
mod revisions;
mod schema;
mod secret;
mod send;
mod sign_in;
mod storage;

use std::process::ExitCode;
use std::str::FromStr;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand};
use postern_ledger::verify::Flaw;
use serde_json::json;
use strum::VariantNames;

use crate::config::Faults;
use crate::output::Output;
use crate::stack::StackName;

/// The door where other people's AI agents meet yours.
///
/// Commands reach a deployment through `POSTERN_URL` and `POSTERN_TOKEN`, or else the last
/// `postern login`, or else the local stack in `.postern/dev.json`.
#[derive(Parser)]
#[command(name = "postern", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON in place of a table
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Write a commented starter config
    Init(init::Args),
    /// Check a config, with no deployment or credentials
    Check(check::Folder),
    /// Run the whole stack on this machine
    Dev(dev::Args),
    /// Show what a config changes, and store it
    Apply(apply::Args),
    /// Write what owners have changed in the console into a config's files
    Pull(pull::Args),
    /// List an agent's revisions, with who applied what
    History(history::HistoryArgs),
    /// Bring back an earlier revision of an agent
    Rollback(history::RollbackArgs),
    /// Keys for callers
    #[command(subcommand)]
    Key(key::Command),
    /// Keys for owners and pipelines
    #[command(subcommand)]
    AdminKey(admin_key::Command),
    /// Contacts and their tiers
    #[command(subcommand)]
    Contact(contact::Command),
    /// The codes with which people can connect an assistant
    #[command(subcommand)]
    Invitation(invitation::Command),
    /// The assistants that people have connected by OAuth
    #[command(subcommand)]
    Grant(grant::Command),
    /// What waits for you, and your answers
    #[command(subcommand)]
    Inbox(inbox::Command),
    /// An agent's taken dates
    #[command(subcommand)]
    Dates(dates::Command),
    /// Jobs that the worker has given up
    #[command(subcommand)]
    DeadLetter(dead_letter::Command),
    /// Query, export, seal, verify and prove the ledger
    #[command(subcommand)]
    Ledger(ledger::Command),
    /// Count answers by contact, skill and outcome
    Usage(audit::UsageArgs),
    /// Check an Agent Card's signature
    #[command(subcommand)]
    Card(card::Command),
    /// Credentials for an agent's APIs and the model
    #[command(subcommand)]
    Secret(secret::Command),
    /// Send a message to an agent, as a caller
    Send(send::Args),
    /// Show how a session stands, and which rule or upstream refused it
    Session(review::SessionArgs),
    /// See what an agent would do for a contact, and which rules run. It makes reads, and no write
    Try(review::TryArgs),
    /// List the writes that ran under standing approvals
    Approvals(review::ApprovalsArgs),
    /// Make a link to one task's hosted page
    Link(link::Args),
    /// Pick a peer for a job by sealed bids
    #[command(subcommand)]
    Auction(auction::Command),
    /// Give a job straight to a peer
    Delegate(delegate::Args),
    /// Send a proposal to peers, with a private limit
    Propose(proposal::ProposeArgs),
    /// The proposals that you have sent, and your answers
    #[command(subcommand)]
    Proposal(proposal::Command),
    /// Find other agents, and pin their keys
    #[command(subcommand)]
    Peer(peer::Command),
    /// Tell this network, by mDNS, where an agent is
    Announce(peer::AnnounceArgs),
    /// Test a decision by debate
    #[command(subcommand)]
    Debate(debate::Command),
    /// Sign in to a deployment, in a browser
    Login(sign_in::LoginArgs),
    /// Forget the last sign-in
    Logout,
    /// Print a sign-in token from the local stack's issuer
    Token(sign_in::TokenArgs),
    /// The people who can sign in
    #[command(subcommand)]
    Owner(sign_in::OwnerCommand),
    /// Check a deployment from outside, and say how to mend each fault
    Doctor,
    /// Print the JSON Schema of a config file, for an editor
    Schema(schema::Args),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Make an admin key with AWS credentials
    Bootstrap(StackName),
    /// Migrate and prune a stack's tables with AWS credentials
    #[command(subcommand)]
    Storage(storage::Command),
}

pub async fn main() -> ExitCode {
    let cli = Cli::parse();
    let output = Output { json: cli.json };
    match Box::pin(run(cli.command, output)).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => report(&error, output),
    }
}

async fn run(command: Command, output: Output) -> Result<()> {
    match command {
        Command::Init(args) => init::run(&args, output),
        Command::Check(folder) => check::run(&folder, output),
        Command::Dev(args) => dev::run(args, output).await,
        Command::Apply(args) => apply::run(args, output).await,
        Command::Pull(args) => pull::run(args, output).await,
        Command::History(args) => history::history(args, output).await,
        Command::Rollback(args) => history::rollback(args, output).await,
        Command::Key(command) => key::run(command, output).await,
        Command::AdminKey(command) => admin_key::run(command, output).await,
        Command::Contact(command) => contact::run(command, output).await,
        Command::Invitation(command) => invitation::run(command, output).await,
        Command::Grant(command) => grant::run(command, output).await,
        Command::Inbox(command) => inbox::run(command, output).await,
        Command::Dates(command) => dates::run(command, output).await,
        Command::DeadLetter(command) => dead_letter::run(command, output).await,
        Command::Ledger(command) => ledger::run(command, output).await,
        Command::Usage(args) => audit::usage(args, output).await,
        Command::Card(command) => card::run(command, output).await,
        Command::Secret(command) => secret::run(command, output).await,
        Command::Send(args) => send::run(args, output).await,
        Command::Session(args) => review::session(args, output).await,
        Command::Try(args) => review::try_as(args, output).await,
        Command::Approvals(args) => review::approvals(args, output).await,
        Command::Link(args) => link::run(args, output).await,
        Command::Auction(command) => auction::run(command, output).await,
        Command::Delegate(args) => delegate::run(args, output).await,
        Command::Propose(args) => proposal::propose(args, output).await,
        Command::Proposal(command) => proposal::run(command, output).await,
        Command::Peer(command) => peer::run(command, output).await,
        Command::Announce(args) => peer::announce(args, output).await,
        Command::Debate(command) => debate::run(command, output).await,
        Command::Login(args) => sign_in::login(args, output).await,
        Command::Logout => sign_in::logout(output).await,
        Command::Token(args) => sign_in::token(&args, output),
        Command::Owner(command) => sign_in::owner(command, output).await,
        Command::Doctor => doctor::run(output).await,
        Command::Schema(args) => schema::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "postern", &mut script);
            Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
        }
        Command::Bootstrap(args) => bootstrap::run(args, output).await,
        Command::Storage(command) => storage::run(command, output).await,
    }
}

/// A failure that the command's output already shows, so that `--json` prints no second object for it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Reported(&'static str);

fn report(error: &anyhow::Error, output: Output) -> ExitCode {
    // A broken pipe is not a failure: the reader, such as `head`, has seen enough.
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error:#}");
    if output.json && !error.is::<Reported>() {
        let body = match (error.downcast_ref::<Faults>(), error.downcast_ref::<Flaw>()) {
            (Some(faults), _) => json!({"success": false, "error": "the config has mistakes", "faults": faults}),
            (_, Some(flaw)) => json!({"success": false, "error": flaw.to_string(), "flaw": flaw}),
            _ => json!({"success": false, "error": format!("{error:#}")}),
        };
        _ = output.either(&body, "");
    }
    ExitCode::FAILURE
}

/// Makes a clap parser for an enum, which lists the enum's names in the help and in errors.
fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or("write it as NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
