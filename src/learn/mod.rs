//! Models learned from examples.
