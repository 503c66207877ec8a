//! The data that the first release stored opens, reads as it did, and its waiting work finishes.
//! `tests/releases/README.md` describes the recording.

use std::path::Path;

use postern_tests::{Answer, App, Call, Caller, Script, Upstream, http};
use serde_json::{Value, json};

use crate::{ACCEPTED, COUNTERED, standing};

const RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/releases/0.1.0");

struct Release {
    app: App,
    manifest: Value,
    /// The owner's API, the webhooks and the peers.
    outside: Upstream,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn recorded(file: &str) -> String {
    std::fs::read_to_string(Path::new(RECORDING).join(file)).unwrap()
}

fn outside(url: &str, call: &Call) -> Value {
    match call.line.split([' ', '/']).collect::<Vec<_>>()[..] {
        [_, _, "api", "orders", id, ref rest @ ..] => {
            json!({"id": id.parse::<u8>().unwrap(), "item": "Teapot", "status": if rest.is_empty() { "open" } else { "cancelled" }})
        }
        ["GET", _, "peers", name, ..] => {
            let interface =
                json!({"url": format!("{url}/peers/{name}"), "protocolBinding": "JSONRPC", "protocolVersion": "1.0"});
            json!({"name": name, "supportedInterfaces": [interface], "skills": [{"id": "audit"}]})
        }
        ["POST", _, "peers", name] => {
            let result = if call.json()["method"] == "GetTask" {
                let report = json!({"artifactId": "report", "parts": [{"text": "The report is done."}]});
                json!({"id": "slow-task", "contextId": "slow-task", "status": {"state": "TASK_STATE_COMPLETED"}, "artifacts": [report]})
            } else {
                json!({"message": {"messageId": "reply", "role": "ROLE_AGENT", "parts": [{"text": format!("For: {name} agrees.")}]}})
            };
            json!({"jsonrpc": "2.0", "id": call.json()["id"], "result": result})
        }
        _ => json!({}),
    }
}

/// The first place where `now` lacks or changes something in `then`. A later release may add fields, text forms and ways to sign in.
fn first_loss(then: &Value, now: &Value) -> Option<String> {
    let is_oauth = |way: &Value| ["oauthClient", "oauthCode"].iter().any(|scheme| way.get(scheme).is_some());
    let is_old = |item: &&Value| item["metadata"]["textForm"] != true && !is_oauth(item) && !is_oauth(&item["schemes"]);
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => then.iter().find_map(|(name, then)| {
            let loss = now.get(name).map_or(Some(" is gone".to_owned()), |now| first_loss(then, now));
            Some(format!("/{name}{}", loss?))
        }),
        (Value::Array(then), Value::Array(now)) if then.len() == now.iter().filter(is_old).count() => then
            .iter()
            .zip(now.iter().filter(is_old))
            .enumerate()
            .find_map(|(index, (then, now))| Some(format!("/{index}{}", first_loss(then, now)?))),
        _ => (then != now).then(|| format!(" was {then}, and is {now}")),
    }
}

/// Without the values that differ on each call.
fn settled(name: &str, mut answer: Value) -> Value {
    match name {
        "owner/agents/desk/try" => drop(answer["reply"]["result"]["sessionId"].take()),
        "feed" => answer = text(&answer).lines().filter(|line| !line.starts_with("DTSTAMP")).collect(),
        // A card that has gained a field has another signature, which `cards` checks.
        _ => answer.pointer_mut("/signatures/0/signature").map(Value::take).map_or((), drop),
    }
    answer
}

impl Release {
    async fn open() -> Self {
        let manifest: Value = serde_json::from_str(&recorded("manifest.json")).unwrap();
        let port = |url: &str| text(&manifest[url]).rsplit(':').next().unwrap().parse().unwrap();
        let now = text(&manifest["endedAt"]).parse().unwrap();
        let app = App::reopened(&Path::new(RECORDING).join("data"), port("url"), now).await;
        let server = Upstream::on_port(port("outsideUrl")).await;
        let url = server.url.clone();
        server.script(move |call| Script::Reply(200, outside(&url, call).to_string()));
        Self { app, manifest, outside: server }
    }

    fn caller(&self, name: &str) -> Caller {
        self.app.holder_of(text(&self.manifest["credentials"][name]))
    }

    fn id(&self, session: &str) -> &str {
        text(&self.manifest["sessions"][session]["id"])
    }

    /// The caller who began a session, and the path of its agent.
    fn parties(&self, session: &str) -> (Caller, String) {
        let session = &self.manifest["sessions"][session];
        (self.caller(text(&session["credential"])), format!("/a2a/p/{}", text(&session["agent"])))
    }

    async fn standing(&self, session: &str) -> String {
        let (caller, agent) = self.parties(session);
        standing(&caller.get(&format!("{agent}/tasks/{}", self.id(session))).await.body)
    }

    async fn say(&self, session: &str, words: &str) {
        let (caller, agent) = self.parties(session);
        let message =
            json!({"messageId": words, "role": "ROLE_USER", "taskId": self.id(session), "parts": [{"text": words}]});
        assert_eq!(caller.post_json(&format!("{agent}/message:send"), json!({"message": message})).await.status, 200);
    }

    async fn next_turn(&self, session: &str, mut turn: Value) -> String {
        turn["sessionId"] = self.id(session).into();
        self.parties(session).0.send(turn).await.gist()
    }

    async fn gives_the_same_answers(&self) {
        let answers = self.manifest["answers"].as_array().unwrap();
        assert!(answers.len() > 100);
        for asked in answers {
            let url = format!("{}{}", self.app.url, text(&asked["path"]));
            let mut request = http().request(text(&asked["method"]).parse().unwrap(), url);
            if let Some(name) = asked["credential"].as_str() {
                request = request.bearer_auth(self.caller(name).key);
            }
            if !asked["body"].is_null() {
                request = request.json(&asked["body"]);
            }
            for (header, value) in asked["headers"].as_object().into_iter().flatten() {
                request = request.header(header, text(value));
            }
            let (name, response) = (text(&asked["name"]), request.send().await.unwrap());
            assert_eq!(response.status().as_u16(), asked["status"], "{name}");
            let body = response.text().await.unwrap();
            let answer = serde_json::from_str(&body).unwrap_or(Value::String(body));
            assert_eq!(first_loss(&settled(name, asked["answer"].clone()), &settled(name, answer)), None, "{name}");
        }
        assert!(self.outside.take_lines().is_empty(), "a replay must not reach an upstream");
    }

    async fn finishes_its_jobs(&self) {
        self.app.clock.advance_seconds(60);
        self.app.run_jobs().await;
        let calls = self.outside.take_calls();
        let to = |line: &str| calls.iter().filter(|call| call.line == line).collect::<Vec<_>>();
        assert_eq!((to("POST /push").len(), to("POST /notices").len()), (2, 1));
        let credentials = format!("Bearer {}", text(&self.manifest["push"]["credentials"]));
        assert_eq!(to("POST /push")[0].headers["authorization"], credentials);
        let delegation = format!("/api/a2a/tasks/{}", text(&self.manifest["ids"]["delegation"]));
        assert!(self.caller("owner").get(&delegation).await.body.to_string().contains("The report is done."));

        let retry = format!("/api/owner/v1/dead-letters/{}/retry", text(&self.manifest["ids"]["deadLetter"]));
        assert_eq!(self.caller("admin").post(&retry, "").await.status, 200);
        self.app.run_jobs().await;
        assert_eq!(self.outside.take_lines(), ["POST /push"; 2]);
    }

    async fn finishes_its_proposals(&self) {
        let (booker, haggler) = (self.caller("booker"), self.caller("haggler"));
        // The haggler's window still holds the counter that they were given, and the taken dates are still taken.
        assert_eq!(haggler.book(4500, "2030-09-01").await.gist(), COUNTERED);
        assert_eq!(booker.book(4500, "2030-09-02").await.gist(), ACCEPTED);
        for taken in ["2030-05-01", "2030-08-01"] {
            assert_eq!(booker.book(5000, taken).await.gist(), COUNTERED, "{taken}");
        }

        for session in ["countered", "ownerCountered"] {
            assert!(self.next_turn(session, json!({"accept": true})).await.starts_with("accepted"), "{session}");
        }
        assert_eq!(self.next_turn("needsInfo", json!({"terms": {"city": "Porto"}})).await, ACCEPTED);
        for (session, answer) in [("escalated", "decide accept"), ("held", "approve")] {
            self.app.answer(self.id(session), answer).await;
            assert!(self.standing(session).await.starts_with("COMPLETED"), "{session}");
        }
    }

    async fn finishes_its_requests(&self) {
        self.say("question", "4").await;
        self.say("flow", "Ordered by mistake").await;
        for (session, answer) in [
            ("draft", "approve"),
            ("pendingNotice", "approve"),
            ("knock", "approve --tier trusted"),
            ("write", "confirm"),
            ("question", "confirm"),
            ("flow", "confirm"),
        ] {
            self.app.answer(self.id(session), answer).await;
            self.app.run_jobs().await;
            assert!(self.standing(session).await.starts_with("COMPLETED"), "{session}");
        }
        let writes: Vec<_> =
            self.outside.take_calls().into_iter().filter(|call| call.line.ends_with("cancel")).collect();
        let lines: Vec<_> = writes.iter().map(|call| call.line.as_str()).collect();
        assert_eq!(lines, [8, 4, 9].map(|order| format!("POST /api/orders/{order}/cancel")));
        assert_eq!(writes[0].headers["authorization"], text(&self.manifest["secrets"]["orders-token"]));
        assert_eq!(self.app.inbox().await, [Value::Null; 0]);
    }

    async fn lists_its_persons_work(&self) {
        for (list, field, name) in
            [("auction", "taskId", "auction"), ("tasks", "taskId", "delegation"), ("debates", "sessionId", "debate")]
        {
            let page = self.caller("owner").get(&format!("/api/a2a/{list}")).await;
            assert_eq!(page["items"][0][field], self.manifest["ids"][name], "{}", page.body);
        }
    }

    async fn goes_on_with_its_debate(&self) {
        let (owner, id) = (self.caller("owner"), text(&self.manifest["ids"]["debate"]));
        for _ in 0..2 {
            let turn = owner
                .post_json("/api/a2a/messages", json!({"sessionId": id, "sender": "Owner", "content": "Go on."}))
                .await;
            assert_eq!(turn.status, 200, "{}", turn.body);
        }
        let Answer { body: debate, .. } = owner.get(&format!("/api/a2a/debates/{id}")).await;
        assert_eq!(debate["transcript"].as_array().unwrap().len(), 4, "{debate}");
    }

    /// The release's own export, and then one of today's that must extend the release's checkpoint.
    async fn verifies_its_ledger(&self) {
        for file in ["export.jsonl", "jwks.json", "checkpoint.jws"] {
            self.app.write(&format!("then/{file}"), recorded(file));
        }
        self.app.json("ledger verify then/export.jsonl --jwks then/jwks.json").await;
        self.app.write("now.jsonl", self.app.run("ledger export").await.stdout);
        self.app.json("ledger verify now.jsonl --jwks then/jwks.json --since then/checkpoint.jws").await;
        self.app.write("since.jsonl", self.app.run("ledger export --since then/checkpoint.jws").await.stdout);
        self.app.json("ledger verify since.jsonl --jwks then/jwks.json --since then/checkpoint.jws").await;

        let found = self.app.json("ledger query").await.to_string();
        let then = recorded("export.jsonl");
        let mut entries = then.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["hash"].take());
        assert!(entries.all(|hash| hash.as_str().is_none_or(|hash| found.contains(&format!("\"hash\":\"{hash}")))));
        assert_eq!(self.app.json("history --agent desk").await.as_array().unwrap().last().unwrap()["change"], "create");
    }

    async fn erases_its_contacts(&self) {
        let (app, then) = (&self.app, recorded("export.jsonl"));
        let contacts = app.json("contact list").await;
        let contacts: Vec<_> = contacts.as_array().unwrap().iter().map(|contact| text(&contact["id"])).collect();
        let refused = app.with_worker(app.refusal(&format!("contact erase {} --yes", contacts[0]))).await;
        assert!(refused.contains("postern storage migrate"), "{refused}");
        assert_eq!(app.storage("migrate --yes").await.code, 0);
        for contact in &contacts {
            crate::erasure::erase(app, contact).await;
        }

        let entries = then.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let theirs =
            entries.filter(|entry| entry["actor"]["type"] == "contact" || entry["payload"]["reply"].is_object());
        let salts: Vec<_> = theirs.filter(|entry| entry["agent"].is_string()).map(|mut it| it["salt"].take()).collect();
        assert!(salts.len() > 20);
        let words = ["booker", "haggler", "\"Bo\"", "Teapot", "Lisbon\",\"date", "ROLE_USER"];
        for text in salts.iter().map(text).chain(words) {
            assert_eq!(app.rows_with(text).await, [""; 0], "{text}");
        }
        app.write("erased.jsonl", app.run("ledger export").await.stdout);
        app.json("ledger verify erased.jsonl --jwks then/jwks.json --since then/checkpoint.jws").await;
    }
}

/// It is one test because the recording names two ports.
#[tokio::test]
async fn the_first_releases_data_opens_whole_and_its_waiting_work_finishes() {
    let release = Release::open().await;
    release.gives_the_same_answers().await;
    release.finishes_its_jobs().await;
    release.finishes_its_proposals().await;
    release.finishes_its_requests().await;
    release.lists_its_persons_work().await;
    release.goes_on_with_its_debate().await;
    release.verifies_its_ledger().await;
    release.erases_its_contacts().await;
}
