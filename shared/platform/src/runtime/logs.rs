//! JSON logs: one line a request, and no header, query or body in any of them.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;

pub fn start(writer: impl for<'w> MakeWriter<'w> + Send + Sync + 'static) {
    // Not adjustable: below `warn`, the AWS SDK and the Lambda runtime log whole requests.
    let levels = Targets::new().with_default(Level::WARN).with_target("postern", Level::INFO);
    let lines = tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false).with_writer(writer);
    tracing_subscriber::registry().with(lines).with(levels).init();
}
