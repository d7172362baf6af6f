//! The command, as a black box.

mod errors;
mod files;
mod folder;
mod restore;
#[path = "../support/mod.rs"]
mod support;
mod tools;
