#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), postern_platform::runtime::lambda::Error> {
    postern_service::http::stream_on_lambda(postern_debate::routes()).await
}
