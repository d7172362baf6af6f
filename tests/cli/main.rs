//! The command, as a black box.

#[path = "../formats/build.rs"]
#[allow(dead_code, reason = "the tests of the formats use the rest")]
mod build;
mod errors;
mod files;
mod folder;
mod restore;
mod stacks;
#[path = "../support/mod.rs"]
mod support;
mod tools;
