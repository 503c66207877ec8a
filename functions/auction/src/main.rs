#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), postern_platform::lambda::Error> {
    postern_service::stream_on_lambda(postern_auction::routes()).await
}
