//! Sets up JSON logging. Each request logs one line, and no line holds a header, query or body.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;

pub fn start(writer: impl for<'w> MakeWriter<'w> + Send + Sync + 'static) {
    // The levels are fixed, because below `warn` the AWS SDK and the Lambda runtime log whole requests.
    let levels = Targets::new().with_default(Level::WARN).with_target("postern", Level::INFO);
    let lines = tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false).with_writer(writer);
    tracing_subscriber::registry().with(lines).with(levels).init();
}
