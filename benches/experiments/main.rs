//! Reproduces the published experiments.

fn main() {}
