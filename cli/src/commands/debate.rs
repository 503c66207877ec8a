//! `postern debate`: holds a debate turn by turn, shows it, and records the person's decision.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Value, json};

use crate::client::Client;
use crate::http::send;
use crate::output::{Output, inert};

const NO_REMARK: &str = "Go on.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Hold a debate. At a terminal it pauses after each turn, so that you can interject
    Start {
        topic: String,
        /// [default: 3, or one for each participant]
        #[arg(long)]
        turns: Option<usize>,
        /// A role or a peer's name [default: proposer, critic and judge]
        #[arg(long = "with", value_name = "PARTICIPANT")]
        participants: Vec<String>,
    },
    /// Call one more turn
    Next {
        session: String,
        /// What you say first
        remark: Option<String>,
    },
    /// List your debates, latest first
    List,
    /// Print the transcript, the summary and your decision
    Show { session: String },
    /// Record your decision, apart from the transcript
    Decide {
        session: String,
        decision: String,
        #[arg(long)]
        reason: Option<String>,
    },
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let client = Client::for_person().await?;
    match command {
        Command::Start { topic, turns, participants } => {
            let body = json!({"topic": topic, "turns": turns, "participants": (!participants.is_empty()).then_some(participants)});
            hold(&client, send(client.door(Method::POST, &["debates"])?.json(&body)).await?, output).await
        }
        Command::Next { session, remark } => {
            // Check that the debate exists, because a turn with an unknown id would begin a new one.
            read(&client, &session).await?;
            let turn = take_turn(&client, &session, remark.as_deref().unwrap_or_default()).await?;
            Ok(output.either(&turn, &spoken(&turn["turn"], &turn["sender"], &turn["reply"]))?)
        }
        Command::List => {
            let columns =
                [("session", "/sessionId"), ("changed", "/updatedAt"), ("turns", "/turn"), ("topic", "/topic")];
            Ok(output.table(&client.list_own(&["debates"]).await?, &columns, "You have held no debate.")?)
        }
        Command::Show { session } => {
            let debate = read(&client, &session).await?;
            let turns = list(&debate["transcript"]).flat_map(|turn| {
                let remark = &turn["remark"];
                let remark = (remark["content"] != NO_REMARK)
                    .then(|| spoken(&turn["turn"], &remark["sender"], &remark["content"]));
                remark.into_iter().chain([spoken(&turn["turn"], &turn["speaker"], &turn["reply"])])
            });
            Ok(output.either(&debate, &turns.chain([summary(&debate)]).collect::<Vec<_>>().join("\n"))?)
        }
        Command::Decide { session, decision, reason } => {
            let request = client.door(Method::POST, &["debates", &session, "decision"])?;
            let recorded: Value = send(request.json(&json!({"decision": decision, "reason": reason}))).await?;
            Ok(output.either(&recorded, "Your decision is recorded.")?)
        }
    }
}

async fn hold(client: &Client, mut last: Value, output: Output) -> Result<()> {
    let session = last["sessionId"].as_str().context("the server named no session")?.to_owned();
    eprintln!("Debate {session}");
    while !last["next"].is_null() {
        let mut remark = String::new();
        if io::stdin().is_terminal() && last["turn"] != 0 {
            eprint!("Interject, or press Enter to go on (Ctrl-D stops): ");
            if io::stdin().read_line(&mut remark)? == 0 {
                break;
            }
        }
        eprintln!("{} is speaking...", text(&last["next"]));
        let turn = take_turn(client, &session, &remark).await;
        last = turn.with_context(|| format!("`postern debate next {session}` goes on from here"))?;
        if !output.json {
            output.either(&last, &spoken(&last["turn"], &last["sender"], &last["reply"]))?;
        }
    }
    let debate = read(client, &session).await?;
    Ok(output.either(&debate, &summary(&debate))?)
}

async fn read(client: &Client, session: &str) -> Result<Value> {
    send(client.door(Method::GET, &["debates", session])?).await
}

async fn take_turn(client: &Client, session: &str, remark: &str) -> Result<Value> {
    let content = Some(remark.trim()).filter(|remark| !remark.is_empty()).unwrap_or(NO_REMARK);
    send(
        client
            .door(Method::POST, &["messages"])?
            .json(&json!({"sender": "person", "content": content, "sessionId": session})),
    )
    .await
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    inert(value.as_str().unwrap_or_default())
}

/// Formats one turn. The words are indented, so that a participant cannot fake the heading of another turn.
fn spoken(turn: &Value, speaker: &Value, reply: &Value) -> String {
    let lines: Vec<_> = reply.as_str().unwrap_or_default().lines().map(|line| format!("  {}", inert(line))).collect();
    format!("Turn {turn}, {}:\n{}\n", text(speaker), lines.join("\n"))
}

fn summary(debate: &Value) -> String {
    let side = |word: &Value| {
        format!(
            "{} ({}, turn {})",
            text(&word["speaker"]),
            word["stance"].as_str().unwrap_or("no clear side"),
            word["turn"]
        )
    };
    let summary = &debate["summary"];
    let verdict = summary
        .get("verdict")
        .filter(|verdict| !verdict.is_null())
        .map(|verdict| format!("Verdict: {}", side(verdict)));
    let label = if verdict.is_some() { "Dissent" } else { "Unjudged" };
    let dissent = list(&summary["dissent"]).map(|word| format!("{label}: {}", side(word)));
    let decision = match &debate["decision"] {
        Value::Null => {
            format!("Record your decision with `postern debate decide {} TEXT`.", text(&debate["sessionId"]))
        }
        decided => format!("Your decision: {}", text(&decided["decision"])),
    };
    verdict.into_iter().chain(dissent).chain([decision]).collect::<Vec<_>>().join("\n")
}
