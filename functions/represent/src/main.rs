/// A turn makes thousands of small allocations, which glibc scatters.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), postern_platform::runtime::lambda::Error> {
    postern_service::http::run_on_lambda(postern_represent::routes()).await
}
