#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), postern_http::lambda::Error> {
    postern_http::lambda::serve(postern_oauth::routes).await
}
