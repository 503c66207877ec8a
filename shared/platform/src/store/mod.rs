//! The two DynamoDB tables. [`layout`] says where each thing is kept, and [`Commit`] is how it changes.

pub mod audit;
mod chunks;
mod commit;
mod console_lists;
mod format;
mod index;
mod jobs;
pub mod layout;
mod ledger;
mod migration;
mod own_chunks;
mod queue;
mod rate;
mod read;
mod record;
pub mod records;
mod removal;
mod resend;
mod row;
mod slots;
mod task_lists;
mod timeline;
mod tree;
mod unknown;

use aws_types::SdkConfig;

pub use commit::{Commit, Committed};
pub use console_lists::SessionsOf;
pub use format::Format;
pub use index::{Index, STATE_INDEXES};
pub use ledger::PayloadWas;
pub use migration::{Migrated, Pruned};
pub use queue::QUEUED_LEAVES_AT_ONCE;
pub use rate::Block;
pub use read::{BATCH_ITEMS, Batch, Extent, PrefetchedItems};
pub use record::Record;
pub use row::{EXPIRES, Etag, PARTITION_KEY, SORT_KEY, Stored};
pub use slots::HeldSlot;
pub use task_lists::{Listed, TaskFilter};
pub use timeline::LEDGER_INDEXES;
pub use tree::BATCHES_AT_ONCE;

#[derive(Debug, Clone)]
pub struct Tables {
    pub state: String,
    pub ledger: String,
}

impl Tables {
    /// The names that a stack gives its tables.
    pub fn of_stack(stack: &str) -> Self {
        Self { state: format!("{stack}-state"), ledger: format!("{stack}-ledger") }
    }
}

pub struct Store {
    dynamo: aws_sdk_dynamodb::Client,
    tables: Tables,
    format: Format,
}

impl Store {
    pub fn new(aws: &SdkConfig, tables: Tables, format: Format) -> Self {
        Self { dynamo: aws_sdk_dynamodb::Client::new(aws), tables, format }
    }
}
