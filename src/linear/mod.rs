//! Signals, and problems with a dense matrix.
