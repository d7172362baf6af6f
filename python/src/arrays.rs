//! Between NumPy's arrays and the library's samples.

use denoise_image::Samples;
use denoise_image::cli::embedded::Given;
use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyIterator;
use std::io::{self, Read};

/// NumPy's name of the type, the shape, and an iterator over runs of the bytes in C order. The runs
/// are views where the array allows that, so any layout is copied only once.
#[derive(FromPyObject)]
pub struct Array(String, Vec<usize>, Py<PyIterator>);

pub struct Runs {
    runs: Py<PyIterator>,
    /// The run that is under way, and how much of it has been read.
    begun: Option<(Py<PyAny>, usize)>,
}

impl Array {
    pub fn into_stream(self) -> Given<Runs> {
        Given { dtype: self.0, shape: self.1, bytes: Runs { runs: self.2, begun: None } }
    }

    pub fn copied(self) -> PyResult<Given<Vec<u8>>> {
        let (Given { dtype, shape, bytes: mut runs }, mut bytes) = (self.into_stream(), Vec::new());
        runs.read_to_end(&mut bytes)?;
        Ok(Given { dtype, shape, bytes })
    }
}

impl Runs {
    fn fill(&mut self, python: Python, target: &mut [u8]) -> PyResult<usize> {
        if self.begun.is_none() {
            let next = self.runs.bind(python).clone().next().transpose()?;
            self.begun = next.map(|run| (run.unbind(), 0));
        }
        let Some((run, used)) = self.begun.take() else { return Ok(0) };
        let view: PyReadonlyArray1<u8> = run.bind(python).extract()?;
        let mut rest = &view.as_slice()?[used..];
        let count = rest.read(target)?;
        self.begun = (!rest.is_empty()).then(|| (run.clone_ref(python), used + count));
        Ok(count)
    }
}

impl Read for Runs {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        Ok(Python::attach(|python| self.fill(python, target))?)
    }
}

/// NumPy takes the samples over, without a copy.
pub fn to_numpy(
    python: Python<'_>,
    (shape, samples): (Vec<usize>, Samples),
) -> PyResult<Bound<'_, PyAny>> {
    macro_rules! of_types {
        ($($name:ident),*) => {
            match samples {
                $(Samples::$name(values) => Ok(values.into_pyarray(python).reshape(shape)?.into_any()),)*
                _ => Err(PyTypeError::new_err("NumPy lacks the result's sample type")),
            }
        };
    }
    of_types!(U8, I8, U16, I16, U32, I32, F32, F64)
}
