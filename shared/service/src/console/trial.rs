//! Shows an owner what their agent would do. It decides as for a contact, or a new one of some tier, and commits nothing.

use a2a::Part;
use postern_api::sessions::{Trial, TrialResult, TrialStage};
use postern_domain::access::{Contact, Mode, Origin, Tier};
use postern_domain::base::ids::{AgentId, ContactId, SessionId};
use postern_domain::base::invalid::Invalid;
use postern_domain::represent::rules::{self, RULES};
use postern_domain::represent::{Negotiation, Proposal, Standing};
use postern_domain::request::{Ask, Event, RelayOptions, Request, State, Turn};
use postern_domain::session::{InboxItem, Session};
use postern_platform::random;
use serde_json::json;

use crate::access::admins::Owner;
use crate::access::gates::Caller;
use crate::represent::proposals::{self, refusal};
use crate::represent::words;
use crate::session::changes::SessionEdit;
use crate::session::incoming::user_message;
use crate::{App, Error, access, agent, request};

/// The stages of a decision, each as its name and what it found.
type Trace = Vec<(String, String)>;

pub async fn run(
    app: &App,
    _: &Owner,
    id: &AgentId,
    Trial { tier, contact, words, proposal }: Trial,
) -> Result<TrialResult, Error> {
    let contact = stand_in(app, id, tier, contact).await?;
    let (agent, now) = (agent::loaded(app, id).await?, app.clock.now());

    let mut session = Session::open(SessionId::new(random()), contact.id.clone(), Request::default().into(), 0, now);
    let caller = Caller::without_scopes(agent, contact);
    let trace = match (words, proposal) {
        (Some(words), None) => {
            let ask = Ask::read(&user_message(None, None, vec![Part::text(words)]))
                .map_err(|fault| Invalid { field: "words".to_owned(), ..fault })?;
            match Box::pin(words::opening(app, &caller, &ask)).await? {
                Some(turn) => try_out_proposal(app, &caller, &mut session, &turn).await?,
                None => Box::pin(try_out_request(app, &caller, &mut session, &ask)).await?,
            }
        }
        (None, Some(body)) => {
            let proposal = Proposal::read(&body).map_err(|fault| fault.under("proposal"))?;
            try_out_proposal(app, &caller, &mut session, &proposal).await?
        }
        _ => return Err(Invalid::new("words", "or `proposal` must say what to try", "give one of them").into()),
    };
    let last = trace.len();
    Ok(TrialResult {
        trace: (1..)
            .zip(trace)
            .map(|(place, (step, detail))| TrialStage { step, detail, decided: place == last })
            .collect(),
        reply: session.status().as_task(),
        decision: session.request().and_then(|request| request.decision.clone()),
        draft: InboxItem::about(&session, &caller.contact).and_then(|item| item.draft),
        recommendation: session.question.map(|question| question.recommendation),
    })
}

/// The contact to try as: one of the agent's own, or a new one of some tier.
pub(super) async fn stand_in(
    app: &App,
    id: &AgentId,
    tier: Option<Tier>,
    contact: Option<ContactId>,
) -> Result<Contact, Error> {
    let contact = match (tier, contact) {
        (Some(tier), None) => {
            Contact::new(ContactId::fresh(id, random()), "A trial", tier, Origin::Knocked, app.clock.now())
        }
        (None, Some(contact)) if contact.agent() == *id => access::contact(app, &contact).await?.value,
        _ => {
            return Err(Invalid::new(
                "tier",
                "or one of this agent's contacts must say who to try as",
                "give `tier` or `contact`",
            )
            .into());
        }
    };
    if contact.tier == Tier::Blocked {
        return Err(Invalid::new("tier", "is refused at the door", "try `unknown`, `known` or `trusted`").into());
    }
    Ok(contact)
}

async fn try_out_proposal(
    app: &App,
    caller: &Caller,
    session: &mut Session,
    proposal: &Proposal,
) -> Result<Trace, Error> {
    let said = Negotiation::hear(None, proposal, caller.agent.config.represent.as_ref()).map_err(refusal)?;
    let judged = proposals::judge(app, &caller.agent, &caller.contact, &caller.prefetched, &said, rules::judge).await?;
    judged.show_in(session, app.clock.now());
    if said.only_words && session.question.is_none() {
        return Ok(vec![("Words".to_owned(), "They are read back. No rule runs until the caller agrees.".to_owned())]);
    }
    if judged.decision.negotiation.standing == Standing::Held {
        return Ok(vec![(
            "Rule 1".to_owned(),
            "The contact is unknown, so it waits until you approve them.".to_owned(),
        )]);
    }
    let (last, outcome) = (judged.rule(), json!(session.reply())["outcome"].take());
    let stage = |(number, rule): (u8, &str)| {
        let found = if number == last { outcome.as_str().unwrap_or_default() } else { "passed" };
        (format!("Rule {number}"), format!("{rule}: {}.", found.replace('_', " ")))
    };
    Ok((1..=last).zip(RULES).map(stage).collect())
}

async fn try_out_request(
    app: &App,
    Caller { agent, contact, .. }: &Caller,
    session: &mut Session,
    ask: &Ask,
) -> Result<Trace, Error> {
    let turn =
        Turn { ask, for_backend: agent.config.backend().map(|_| (1, RelayOptions::default())), is_deferred: false };
    let mut edit = SessionEdit::new(session.clone());
    request::handle(app, agent, contact, &mut edit, Event::Opened(turn)).await?;
    *session = edit.session;
    let Request { state, decision, .. } = session.request().cloned().unwrap_or_default();
    let rules = agent.config.tiers.of(contact.tier);
    let tools = agent::offer(app, agent, agent.config.who(contact)).await?.tools().count();
    let mode = if rules.mode == Mode::Auto { "auto" } else { "ask" };
    let mut trace = vec![(
        "Tier",
        format!("A contact who is {} is in mode {mode}, and may use {tools} of the skills.", contact.tier),
    )];
    if state != State::Held {
        trace.push(("Route", decision.map_or_else(|| "No skill was chosen.".to_owned(), |decision| decision.why)));
    }
    trace.extend(edit.trace.lines.into_iter().map(|line| ("Rules", line)));
    let outcome = match state {
        State::Approved(_) => "A standing approval covers it, within the day's cap. A trial runs no write.",
        State::Held => "It waits until you approve the contact.",
        State::WithOwner { .. } => "It comes to your inbox.",
        State::Asked { .. } => "The caller is asked for more.",
        State::Unconfirmed(_) => "It is a write, so it waits for a person. A trial runs none.",
        State::Flowing { .. } => "The flow starts. A trial takes none of its steps.",
        State::Relayed { .. } => "It goes to the backend. A trial sends nothing there.",
        State::Completed(..) => "It is answered at once.",
        State::Failed(..) => "It fails.",
        _ => "It is turned down.",
    };
    trace.push(("Outcome", outcome.to_owned()));
    Ok(trace.into_iter().map(|(step, detail)| (step.to_owned(), detail)).collect())
}
