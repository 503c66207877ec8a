/// Replaces glibc's allocator, which scatters the thousands of small allocations that a turn makes.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), postern_http::lambda::Error> {
    postern_http::lambda::serve(postern_represent::routes).await
}
