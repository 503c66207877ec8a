use std::process::ExitCode;

#[tokio::main]
async fn main() -> ExitCode {
    postern::commands::main().await
}
