//! Vectors and matrices in files: NPY, or text as spreadsheets save it.

use super::{Matrix, csv};
use crate::io::{self, Safeguards};
use crate::{Error, Result};
use npyz::{WriteOptions, WriterBuilder};
use std::io::{Read, Write};
use std::path::Path;

const NPY_SIGNATURE: &[u8] = b"\x93NUMPY";

/// How to read a text file whose layout is ambiguous.
#[derive(Debug, Clone, Default)]
pub struct Reading {
    /// Take only the column with this heading, or this number from 1.
    pub column: Option<String>,
    /// Commas are decimal marks, and do not separate values.
    pub has_decimal_commas: bool,
}

/// The numbers of a file.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Array {
    /// The length of each axis. Text has two: its rows and its columns.
    pub shape: Vec<usize>,
    /// In C order.
    pub values: Vec<f64>,
    /// Whether it was text, whose columns may be anything.
    pub is_text: bool,
    /// The lines of a text, from 1, that were taken for titles and headings.
    pub heading_lines: Vec<u64>,
    /// The lines that were passed over although a value may be missing there: the blank ones in a
    /// single column, and words below the heading. A user should be told.
    pub doubtful_lines: Vec<u64>,
}

impl Array {
    /// Reads NPY or CSV. The content decides which.
    ///
    /// # Errors
    /// [`Error::Read`], with the cause, or [`Error::InvalidOption`] for a column of an NPY file.
    pub fn read(path: impl AsRef<Path>, reading: &Reading) -> Result<Self> {
        let path = path.as_ref();
        let failed = |cause: String| Error::Read { path: path.into(), cause };
        let text = || -> std::io::Result<Option<Vec<u8>>> {
            let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
            Read::by_ref(&mut file).take(NPY_SIGNATURE.len() as u64).read_to_end(&mut bytes)?;
            if bytes == NPY_SIGNATURE {
                return Ok(None);
            }
            file.read_to_end(&mut bytes).map(|_| Some(bytes))
        };
        let text = text().map_err(|error| failed(error.to_string()))?;
        let array = match &text {
            Some(bytes) => csv::parse(bytes, reading).map_err(failed)?,
            None if reading.column.is_some() => {
                let cause =
                    format!("{} is NPY, and only text has columns to choose from", path.display());
                return Err(Error::InvalidOption(cause));
            }
            None => {
                let (shape, values) = io::read_array(path)?;
                Self::of_numbers(shape, values)
            }
        };
        array.unless_empty().map_err(failed)
    }

    /// From bytes in C order. `dtype` is NumPy's name, such as `<f8`.
    ///
    /// # Errors
    /// [`Error::InvalidImage`] if the numbers are not real, or there are none.
    pub fn from_bytes(dtype: &str, shape: &[usize], bytes: &[u8]) -> Result<Self> {
        let values = io::values_from_bytes(dtype, shape, bytes).map_err(|cause| cause.to_string());
        let array = values.and_then(|values| Self::of_numbers(shape.into(), values).unless_empty());
        array.map_err(Error::InvalidImage)
    }

    fn of_numbers(shape: Vec<usize>, values: Vec<f64>) -> Self {
        Self { shape, values, is_text: false, heading_lines: vec![], doubtful_lines: vec![] }
    }

    fn unless_empty(self) -> Result<Self, String> {
        let is_empty = self.values.is_empty() || self.shape.is_empty();
        if is_empty { Err("it holds no vector".into()) } else { Ok(self) }
    }

    /// Whether it is one row or one column.
    pub fn is_vector(&self) -> bool {
        self.shape.len() <= 2 && self.shape.contains(&self.values.len())
    }

    /// Has a row for each index of the first axis.
    ///
    /// # Errors
    /// If a value is not finite.
    pub fn into_matrix(self) -> Result<Matrix> {
        Matrix::new(self.shape[0], self.values.len() / self.shape[0], self.values)
    }

    /// As [`Array::into_matrix`], but a single column is one vector too.
    ///
    /// # Errors
    /// If a value is not finite.
    pub fn into_vectors(self) -> Result<Matrix> {
        if self.is_vector() {
            Matrix::new(1, self.values.len(), self.values)
        } else {
            self.into_matrix()
        }
    }

    /// Whether `path` ends in `.npy` or `.csv`.
    pub fn is_writable(path: impl AsRef<Path>) -> bool {
        ["npy", "csv"].iter().any(|wanted| has_extension(path.as_ref(), wanted))
    }

    /// Writes NPY or CSV, as the extension says. The file appears whole or not at all. CSV has a
    /// line for each index of the first axis, and digits enough to give the same numbers back.
    ///
    /// # Errors
    /// [`Error::Write`], with the cause.
    pub fn write(path: impl AsRef<Path>, shape: &[usize], values: &[f64]) -> Result<()> {
        Self::write_with(path, shape, values, &Safeguards::default())
    }

    /// As [`Array::write`], but limits what is replaced and who may read the file.
    ///
    /// # Errors
    /// [`Error::Write`], with the cause.
    pub fn write_with(
        path: impl AsRef<Path>,
        shape: &[usize],
        values: &[f64],
        safeguards: &Safeguards,
    ) -> Result<()> {
        let path = path.as_ref();
        safeguards.write(path, |file| {
            if has_extension(path, "npy") {
                let shape: Vec<_> = shape.iter().map(|&length| length as u64).collect();
                let options = WriteOptions::<f64>::new().default_dtype().shape(&shape);
                let mut writer = options.writer(file).begin_nd()?;
                writer.extend(values.iter().copied())?;
                return Ok(writer.finish()?);
            }
            if !Self::is_writable(path) {
                return Err("its name must end in .npy or .csv".into());
            }
            let width: usize = shape.iter().skip(1).product();
            for (value, number) in values.iter().zip(1_usize..) {
                write!(file, "{value:?}{}", if number.is_multiple_of(width) { '\n' } else { ',' })?;
            }
            Ok(())
        })
    }
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}
