//! A JSON-RPC call or another agent's answer, in either version, as far as the tool that its words are routed to.

use std::sync::LazyLock;

use a2a::{ListTasksRequest, Message, PartContent, TaskPushNotificationConfig};
use postern_domain::a2a::{Operation, Version, protojson, v03};
use postern_domain::access::{Mode, Tier, Tiers};
use postern_domain::agent::Catalog;
use postern_domain::auction::Bid;
use postern_domain::base::digest::Digest;
use postern_domain::base::json;
use postern_domain::controls::Action;
use postern_domain::request::{Ask, Event, Facts, Request, State};
use postern_domain::router::Route;
use serde_json::json;

use crate::openapi_import::import;

static SHOP: LazyLock<Catalog> =
    LazyLock::new(|| import(include_str!("../../../examples/agents/shop/orders.yaml")).unwrap());

pub fn check(input: &[u8]) -> Option<()> {
    let mut body = json::parse(input).ok()?;
    if let Some(result) = body.get("result") {
        let (new, old) = (protojson::event(result.clone()), protojson::event(v03::up_event(result.clone())));
        let event = new.or(old).ok()?;
        let facts = Facts { now: jiff::Timestamp::UNIX_EPOCH, tier: Tier::Trusted, mode: Mode::Auto, is_full: false };
        let working = Request { state: State::Submitted { expires_at: facts.now }, ..Request::default() };
        assert!(working.apply(Event::BackendSaid(&event), &facts).is_ok(), "a backend's event is never refused");
        v03::down_event(json!(event), true);
        return Some(());
    }
    let (operation, version) = Operation::named(body["method"].as_str()?)?;
    let params = body["params"].take();
    let params = if version == Version::V03 { v03::up_params(operation, params) } else { params };
    match operation {
        Operation::ListTasks => protojson::read::<ListTasksRequest>(params).ok().map(drop),
        Operation::CreateTaskPushNotificationConfig => {
            protojson::read::<TaskPushNotificationConfig>(params).ok().map(drop)
        }
        _ => protojson::send_message(params).ok().map(|request| hear(&request.message)),
    }
}

fn hear(message: &Message) {
    let stored: Message = serde_json::from_str(&json::write(message)).unwrap();
    assert_eq!(Digest::of_json(json!(stored)), Digest::of_json(json!(message)), "the ledger would not keep it whole");
    _ = (Action::find(message), Bid::find(&message.parts));

    // Each part stands for a turn, so that answers to the router's questions are read too.
    let (toolbox, mut request) = (SHOP.toolbox(&Tiers::default().of(Tier::Trusted)), Request::default());
    for part in message.parts.iter().filter(|part| !matches!(part.content, PartContent::Raw(_))).take(4) {
        let ask = Ask::read_leniently(&Message { parts: vec![part.clone()], ..message.clone() });
        request.words =
            if request.words.is_empty() { ask.words.clone() } else { format!("{}\n{}", request.words, ask.words) };
        match request.route_without_words(&ask, &toolbox).unwrap_or_else(|| toolbox.route(&ask.words)) {
            Route::NoFit => return,
            Route::Ask(_, decision) => request.decision = Some(decision),
            Route::Ready(tool, decision) => {
                assert!(
                    tool.http_call(&decision.arguments).is_none_or(|call| call.is_ok()),
                    "a call that is ready cannot be made"
                );
                return;
            }
        }
    }
}
