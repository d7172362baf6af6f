//! The command, as a black box.

mod batches;
#[path = "../formats/build.rs"]
#[allow(dead_code, reason = "the tests of the formats use the rest")]
mod build;
mod errors;
mod files;
mod folder;
mod interruptions;
mod models;
mod provenance;
mod report;
mod restore;
mod stacks;
#[path = "../support/mod.rs"]
mod support;
mod tools;
mod volumes;
mod zarr;
