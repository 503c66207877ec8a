//! Runs the real `postern` command in a temporary folder, as an owner would.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use postern::local::DevFile;
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::{Answer, Caller, http};

/// Returns the path of one of the workspace's binaries, in the build folder that the test runs from.
pub fn binary(name: &str) -> PathBuf {
    let path = std::env::current_exe().unwrap().parent().unwrap().with_file_name(name);
    assert!(path.exists(), "`{name}` is not built; run `make test`");
    path
}

/// A command that sees nothing of the user's AWS or Postern settings.
pub(crate) fn isolated(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("AWS_EC2_METADATA_DISABLED", "true").env("AWS_REGION", "us-east-1");
    command.env("AWS_ACCESS_KEY_ID", "test").env("AWS_SECRET_ACCESS_KEY", "test");
    command.env("AWS_ENDPOINT_URL", "http://127.0.0.1:9").stdin(Stdio::null()).kill_on_drop(true);
    command
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub struct Cli {
    pub folder: TempDir,
    pub url: String,
    pub token: String,
}

impl Cli {
    pub(crate) fn new(folder: TempDir, url: String, token: &str) -> Self {
        Self { folder, url, token: token.to_owned() }
    }

    /// Makes a CLI in an empty folder, with no deployment to talk to.
    pub fn alone() -> Self {
        Self::new(tempfile::tempdir().unwrap(), String::new(), "")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// Builds a `postern` command. `line` is split into arguments at spaces; write `~` for a space inside an argument.
    pub fn command(&self, line: &str) -> Command {
        let mut command = isolated(&binary("postern"));
        command.args(line.split(' ').map(|word| word.replace('~', " "))).current_dir(self.folder.path());
        command
            .env("XDG_CONFIG_HOME", self.folder.path())
            .env("POSTERN_URL", &self.url)
            .env("POSTERN_TOKEN", &self.token);
        command
    }

    pub async fn run(&self, line: &str) -> Run {
        self.run_with(line, &[]).await
    }

    pub async fn run_with(&self, line: &str, env: &[(&str, &str)]) -> Run {
        let output = self.command(line).envs(env.iter().copied()).output().await.unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// Runs a command with `--json`, asserts that it succeeds, and returns its output.
    pub async fn json(&self, line: &str) -> Value {
        let run = self.run(&format!("{line} --json")).await;
        assert_eq!(run.code, 0, "{line}: {}", run.stderr);
        serde_json::from_str(&run.stdout).unwrap()
    }

    /// Runs a command that must fail, and returns what it said.
    pub async fn refusal(&self, line: &str) -> String {
        let run = self.run(line).await;
        assert_eq!(run.code, 1, "{line}: {run:?}");
        run.stderr
    }

    pub async fn apply(&self, agent: &str, toml: &str) -> Value {
        self.write(&format!("config/agents/{agent}.toml"), toml);
        self.json("apply config").await
    }

    pub async fn set_secret(&self, name: &str, value: &str) {
        self.write("secret.txt", format!("{value}\r\n"));
        let input = std::fs::File::open(self.folder.path().join("secret.txt")).unwrap();
        assert!(self.command(&format!("secret set {name}")).stdin(input).output().await.unwrap().status.success());
    }

    /// Makes a `known` contact of `ada`, and returns a caller with its key.
    pub async fn caller(&self, name: &str) -> Caller {
        self.caller_with(&format!("--agent ada --name {name}")).await
    }

    pub async fn caller_with(&self, flags: &str) -> Caller {
        let issued = self.json(&format!("key create {flags}")).await;
        let text = |field: &str| issued[field].as_str().unwrap().to_owned();
        Caller { url: self.url.clone(), key: text("key"), key_id: text("id"), contact: text("contact"), http: http() }
    }

    pub fn holder_of(&self, token: &str) -> Caller {
        Caller {
            url: self.url.clone(),
            key: token.to_owned(),
            key_id: String::new(),
            contact: String::new(),
            http: http(),
        }
    }

    /// Sends a GET request with no key.
    pub async fn get(&self, path: &str) -> Answer {
        Answer::to(http().get(format!("{}{path}", self.url))).await
    }

    pub async fn inbox(&self) -> Vec<Value> {
        serde_json::from_value(self.json("inbox list").await).unwrap()
    }

    pub async fn item_for(&self, session: &str) -> Value {
        self.inbox().await.into_iter().find(|item| item["sessionId"] == session).expect("the session is in the inbox")
    }

    /// Builds the command line `inbox VERB ID REST` for the session's inbox item. `answer` is `VERB REST`.
    pub async fn answering(&self, session: &str, answer: &str) -> String {
        let (verb, rest) = answer.split_once(' ').unwrap_or((answer, ""));
        format!("inbox {verb} {} {rest}", self.item_for(session).await["id"].as_str().unwrap()).trim().to_owned()
    }

    pub async fn answer(&self, session: &str, answer: &str) -> Value {
        self.json(&self.answering(session, answer).await).await
    }

    /// Exports the ledger and returns its lines. It also saves the public keys in `jwks.json`, for [`Self::verify`].
    pub async fn export(&self) -> Vec<Value> {
        self.write("jwks.json", self.get("/a2a/.well-known/jwks.json").await.body.to_string());
        self.run("ledger export").await.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub async fn verify(&self, lines: &[Value]) -> Run {
        self.write("ledger.jsonl", lines.iter().map(Value::to_string).collect::<Vec<_>>().join("\n"));
        self.run("ledger verify ledger.jsonl --jwks jwks.json").await
    }

    /// Exports the ledger, asserts that it verifies, and returns the entries of one chain.
    pub async fn chain(&self, chain: &str) -> Vec<Value> {
        let lines = self.export().await;
        let verified = self.verify(&lines).await;
        assert_eq!(verified.code, 0, "{}", verified.stderr);
        lines.into_iter().filter(|line| line["chain"] == chain).collect()
    }

    /// Starts `postern dev` in this folder, and talks to it from then on.
    pub async fn dev(&mut self, flags: &str) -> DevProcess {
        let data = self.folder.path().join(".postern");
        _ = std::fs::remove_file(DevFile::path(&data));
        let [out, log] = ["dev.out", "dev.log"].map(|name| self.folder.path().join(name));
        let mut command = self.command(&format!("dev --port 0 {flags}"));
        command.stdout(std::fs::File::create(&out).unwrap()).stderr(std::fs::File::create(&log).unwrap());
        let mut process = DevProcess { child: command.spawn().unwrap(), out, log };
        while process.printed().is_empty() {
            assert!(process.child.try_wait().unwrap().is_none(), "`postern dev` stopped: {}", process.logged());
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        let ready = DevFile::read(&data).unwrap();
        (self.url, self.token) = (ready.url, ready.admin_key.reveal().to_owned());
        process
    }
}

pub struct DevProcess {
    child: Child,
    out: PathBuf,
    log: PathBuf,
}

impl DevProcess {
    pub fn printed(&self) -> String {
        std::fs::read_to_string(&self.out).unwrap()
    }

    pub fn logged(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    /// Kills the process as `kill -9` does, so that it cannot clean up.
    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }
}
