//! The `postern` command, and the local stack behind `postern dev`.

mod client;
pub mod commands;
mod config;
mod files;
mod http;
pub mod local;
mod login;
mod output;
