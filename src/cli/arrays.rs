//! Arrays in memory that stand in for files, where another language calls the command's code.

use denoise_image::io::{self, Shelf, Shelved, Stack};
use denoise_image::linear::{self, Array};
use denoise_image::{Error, Result};
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

/// An array in C order.
pub struct Given<B> {
    /// NumPy's name of its type, such as `<u2`.
    pub dtype: String,
    pub shape: Vec<usize>,
    pub bytes: B,
}

impl<B: Read> Given<B> {
    pub(super) fn into_stack(self, reading: &io::Reading) -> Result<Stack<Shelved>> {
        Stack::from_array_bytes((&self.dtype, &self.shape), self.bytes, reading)
    }
}

/// By the names that a command line has for them. Any other name is that of a file.
#[derive(Default)]
pub struct Arrays(HashMap<PathBuf, Given<Vec<u8>>>);

impl FromIterator<(PathBuf, Given<Vec<u8>>)> for Arrays {
    fn from_iter<I: IntoIterator<Item = (PathBuf, Given<Vec<u8>>)>>(arrays: I) -> Self {
        Self(arrays.into_iter().collect())
    }
}

impl Arrays {
    pub(super) fn has(&self, name: &Path) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn stack(&self, name: &Path, reading: &io::Reading) -> Result<Stack<Shelved>> {
        match self.0.get(name) {
            Some(Given { dtype, shape, bytes }) => {
                Stack::from_array_bytes((dtype, shape), &bytes[..], reading)
                    .map_err(|error| named(name, error))
            }
            None => Stack::read_onto(name, reading, &Shelf::default()),
        }
    }

    pub(super) fn table(&self, name: &Path, reading: &linear::Reading) -> Result<Array> {
        match self.0.get(name) {
            Some(Given { dtype, shape, bytes }) => {
                Array::from_bytes(dtype, shape, bytes).map_err(|error| named(name, error))
            }
            None => Array::read(name, reading),
        }
    }
}

fn named(name: &Path, error: Error) -> Error {
    Error::InvalidImage(format!("cannot use {}: {error}", name.display()))
}
