//! Runs debates. A turn is committed only after its participant has spoken, so a failure uses up no turn.

use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

use postern_api::people::{NewDebate, NewDecision};
use postern_domain::access::User;
use postern_domain::base::audit::{Actor, Draft, Event};
use postern_domain::base::chains;
use postern_domain::base::dates::days_after;
use postern_domain::base::digest::Digest;
use postern_domain::base::ids::{SessionId, uuid};
use postern_domain::base::invalid::{Invalid, at_most, filled};
use postern_domain::base::page::Page;
use postern_domain::base::text::excerpt;
use postern_domain::debate::{
    Briefing, Call, Debate, Decision, MAX_CONTENT_CHARS, MAX_TOPIC_CHARS, MAX_TURNS, Participant, Turn,
};
use postern_domain::peer_tasks::{Outcome, Progress, RETENTION_DAYS};
use postern_platform::random;
use postern_platform::store::{Commit, Etag, Stored, layout};
use serde_json::{Value, json};

use crate::app::retry::{Attempt, until_committed};
use crate::peer_tasks::ask::ask_until;
use crate::upstream::a2a_client::{self, Unready};
use crate::upstream::{self};
use crate::{App, Error};

/// How often one call may ask a speaker. An overtaken call must ask the next speaker afresh, which costs a model call.
const MAX_TRIES: u8 = 3;
const PEER_TIMEOUT: Duration = Duration::from_mins(1);

/// A loaded debate, with the version of the stored item that a commit of it will replace.
struct Loaded {
    debate: Debate,
    read: Option<Etag>,
}

enum Found {
    Loaded(Box<Loaded>),
    /// No live debate has this id. Holds the version of the expired one that is still stored there, if any.
    Free(Option<Etag>),
}

pub async fn open(
    app: &App,
    user: &User,
    NewDebate { topic, turns, participants }: NewDebate,
) -> Result<Debate, Error> {
    filled(MAX_TOPIC_CHARS, "topic", &topic)?;
    let chain = SessionId::new(random());
    let mut debate = Debate::open(chain.clone(), Some(chain.to_string()), user.id, topic, app.clock.now());
    if let Some(written) = participants {
        debate.participants = Participant::read_all(&written, &a2a_client::peers(app).await?)?;
    }
    debate.turn_limit = turns.unwrap_or(debate.participants.len().max(3));
    if !(1..=MAX_TURNS).contains(&debate.turn_limit) {
        return Err(Invalid::new("turns", "is out of range", format!("give 1 to {MAX_TURNS}")).into());
    }
    if app.settings.model.is_none() && debate.participants.iter().any(|participant| participant.peer.is_none()) {
        return Err(Error::NoModel);
    }
    Ok(until_committed(|| commit_opening(app, user, Loaded { debate: debate.clone(), read: None })).await?.debate)
}

pub async fn list(app: &App, user: &User, after: Option<&str>) -> Result<Page<Debate>, Error> {
    let mut page = app.store.debates_of(user.id, after).await?;
    // The index lags, and the id of a debate that has expired may be someone else's by now.
    page.items.retain(|debate| debate.user == user.id && is_kept(app, debate));
    Ok(page)
}

fn is_kept(app: &App, debate: &Debate) -> bool {
    app.clock.now() < days_after(debate.updated_at, RETENTION_DAYS)
}

pub async fn get(app: &App, user: &User, id: &str) -> Result<(Debate, Option<Decision>), Error> {
    let debate = own_debate(app, user, id).await?.debate;
    let decision = app.store.get(&layout::decision(&debate.chain)).await?;
    Ok((debate, decision.map(|stored| stored.value)))
}

/// Has the next participant speak, and returns the debate with this call's turn at the end of its transcript.
pub async fn take_turn(app: &App, user: &User, call: &Call, key: Option<&str>) -> Result<Debate, Error> {
    let (key, tries) = (key.map(Digest::of), AtomicU8::new(0));
    let turn = || async {
        let Attempt::Done(mut loaded) = found_or_claimed(app, user, call).await? else {
            return Ok(Attempt::Overtaken);
        };
        let debate = &mut loaded.debate;
        if let Some(earlier) = debate.transcript.iter().find(|turn| key.is_some() && turn.key == key).cloned() {
            if earlier.remark != call.remark {
                return Err(Error::reused("Idempotency-Key"));
            }
            debate.transcript.truncate(earlier.turn);
            return Ok(Attempt::Done(loaded));
        }
        if tries.fetch_add(1, Ordering::Relaxed) == MAX_TRIES {
            return Err(Error::conflict(
                "other calls kept taking this turn; wait for each answer before you call again",
            ));
        }
        let is_over = || {
            Error::conflict(format!(
                "this debate has had its {} turns; record your decision, or start another",
                debate.turn_limit
            ))
        };
        let speaker = debate.next_speaker().ok_or_else(is_over)?;
        let reply = Box::pin(hear(app, speaker, Briefing::new(debate, speaker, &call.remark))).await?;
        let (speaker, timestamp) = (speaker.name.clone(), app.clock.now());
        let turn =
            Turn { turn: debate.transcript.len() + 1, remark: call.remark.clone(), speaker, reply, key, timestamp };
        let payload = json!(turn);
        debate.transcript.push(turn);
        commit_debate(app, user, loaded, (Event::DebateTurn, payload), None).await
    };
    Ok(until_committed(|| Box::pin(turn())).await?.debate)
}

/// Records the person's decision, replacing any earlier one. The ledger keeps both.
pub async fn decide(
    app: &App,
    user: &User,
    id: &str,
    NewDecision { decision, reason }: NewDecision,
) -> Result<Decision, Error> {
    filled(MAX_CONTENT_CHARS, "decision", &decision)?;
    at_most(MAX_CONTENT_CHARS, "reason", reason.as_deref().unwrap_or_default())?;
    until_committed(|| async {
        let loaded = own_debate(app, user, id).await?;
        let (after_turn, timestamp) = (loaded.debate.transcript.len(), app.clock.now());
        let decision = Decision { decision: decision.clone(), reason: reason.clone(), after_turn, timestamp };
        let committed =
            commit_debate(app, user, loaded, (Event::DecisionRecorded, json!(decision)), Some(decision.clone()))
                .await?;
        Ok(committed.map(|_| decision))
    })
    .await
}

async fn own_debate(app: &App, user: &User, id: &str) -> Result<Loaded, Error> {
    match look_up(app, user, id).await? {
        Found::Loaded(loaded) => Ok(*loaded),
        Found::Free(_) => Err(Error::NoSession),
    }
}

async fn look_up(app: &App, user: &User, id: &str) -> Result<Found, Error> {
    match app.store.get(&layout::debate(id)).await? {
        Some(Stored { value: debate, etag }) if is_kept(app, &debate) => {
            if debate.user != user.id {
                return Err(Error::Forbidden("this session is another person's; choose another id".to_owned()));
            }
            Ok(Found::Loaded(Box::new(Loaded { debate, read: Some(etag) })))
        }
        expired => Ok(Found::Free(expired.map(|stored| stored.etag))),
    }
}

/// Loads the debate, or opens it if its id is new. The id is claimed before anyone speaks, so that if two people race
/// for it, the loser is refused and gets no turn.
async fn found_or_claimed(app: &App, user: &User, call: &Call) -> Result<Attempt<Loaded>, Error> {
    let found = match &call.session_id {
        Some(id) => look_up(app, user, id).await?,
        None => Found::Free(None),
    };
    match found {
        Found::Loaded(loaded) => Ok(Attempt::Done(*loaded)),
        Found::Free(_) if app.settings.model.is_none() => Err(Error::NoModel),
        Found::Free(read) => {
            let debate = Debate::open(
                SessionId::new(random()),
                call.session_id.clone(),
                user.id,
                call.topic.clone(),
                app.clock.now(),
            );
            commit_opening(app, user, Loaded { debate, read }).await
        }
    }
}

async fn hear(app: &App, speaker: &Participant, briefing: Briefing) -> Result<String, Error> {
    let failed =
        |why: &str| Error::UpstreamFailed(format!("`{}` could not speak: {why}; no turn was used", speaker.name));
    let said = match &speaker.peer {
        None if app.settings.model.is_none() => return Err(Error::NoModel),
        None => upstream::consult(app, &briefing.for_model()).await.map_err(|unsure| failed(unsure.0))?,
        Some(name) => hear_peer(app, name, &briefing, failed).await?,
    };
    match said.trim() {
        "" => Err(failed("its answer was empty")),
        said => Ok(excerpt(said, MAX_CONTENT_CHARS)),
    }
}

async fn hear_peer(
    app: &App,
    name: &str,
    briefing: &Briefing,
    failed: impl Fn(&str) -> Error,
) -> Result<String, Error> {
    let until = tokio::time::Instant::now() + PEER_TIMEOUT;
    let asking = async {
        let client = a2a_client::peer_named(app, name, PEER_TIMEOUT).await?;
        let answer = ask_until(app, name, &client, (uuid(random()), briefing.for_peer()), until).await?;
        if let a2a::StreamResponse::Task(task) = &answer
            && !task.status.state.is_terminal()
        {
            // Cancel the peer's unfinished task, because nobody will come back for it.
            _ = client.cancel(&task.id).await;
        }
        Ok(Outcome::of(answer))
    };
    match Box::pin(asking).await {
        Ok(Outcome { status: Progress::Completed, text, .. }) => Ok(text),
        Ok(Outcome { status: Progress::Pending, .. }) => Err(failed("the peer leaves such messages to its owner")),
        Ok(_) => Err(failed("the peer did not complete its task")),
        Err(Unready::Outage(outage)) => Err(outage.into()),
        Err(unready) => Err(failed(&format!("the peer {unready}"))),
    }
}

async fn commit_opening(app: &App, user: &User, loaded: Loaded) -> Result<Attempt<Loaded>, Error> {
    let Debate { session_id, topic, turn_limit, participants, .. } = &loaded.debate;
    let payload = json!({"sessionId": session_id, "topic": topic, "turns": turn_limit, "participants": participants});
    commit_debate(app, user, loaded, (Event::DebateOpened, payload), None).await
}

async fn commit_debate(
    app: &App,
    user: &User,
    Loaded { mut debate, read }: Loaded,
    (event, payload): (Event, Value),
    decision: Option<Decision>,
) -> Result<Attempt<Loaded>, Error> {
    debate.updated_at = app.clock.now();
    let draft = Draft {
        chain: chains::session(&debate.chain),
        agent: None,
        actor: Actor::User(user.subject.clone()),
        event,
        payload,
    };
    let entry = debate.head.append(draft, debate.updated_at, random());
    let mut commit = Commit::new(&entry);
    // A one-off turn has no session id, and is recorded only in the ledger.
    if let Some(id) = &debate.session_id {
        let expires = days_after(debate.updated_at, RETENTION_DAYS);
        commit.put(layout::debate(id), &debate, read.as_ref());
        // The decision is rewritten with each turn, so that it expires together with its debate.
        let (read, earlier) = match event {
            Event::DebateOpened => (None, None),
            _ => app.store.get_to_replace(&layout::decision(&debate.chain)).await?,
        };
        if let Some(decision) = decision.or(earlier) {
            commit.put(layout::decision(&debate.chain).until(expires), &decision, read.as_ref());
        }
    }
    Ok(Attempt::of(
        Box::pin(app.store.commit(commit)).await?,
        Loaded { debate, read: Some(Etag::after(read.as_ref())) },
    ))
}
