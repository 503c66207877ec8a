//! What A2A's callers do: discover an agent, knock, send, and follow their tasks.

pub mod discovery;
pub mod follow;
pub mod knocks;
pub mod messages;
mod new_requests;
pub mod push;
pub mod push_configs;
pub mod streams;
pub mod task_lists;
