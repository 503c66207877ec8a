/// A turn makes thousands of small allocations, which glibc scatters.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), postern_http::lambda::Error> {
    postern_http::lambda::serve_streaming(postern_message::routes).await
}
