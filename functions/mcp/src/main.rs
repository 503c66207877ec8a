#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), postern_platform::lambda::Error> {
    postern_service::run_on_lambda(postern_mcp::routes()).await
}
