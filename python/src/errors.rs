//! The library's errors as Python's exceptions.

use denoise_image::Error;
use denoise_image::cli::embedded;
use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyOverflowError, PyRuntimeError, PyValueError};

pyo3::create_exception!(
    denoise_image,
    DeviceError,
    PyRuntimeError,
    "There is no fitting GPU or software driver, or it has failed."
);

pub fn to_python(error: anyhow::Error) -> PyErr {
    let message = embedded::message(&error);
    match error.downcast_ref() {
        Some(Error::NoAdapter | Error::DeviceLost(_) | Error::Driver(_)) => {
            DeviceError::new_err(message)
        }
        Some(Error::OutOfMemory) => PyMemoryError::new_err(message),
        Some(Error::Overflow(_)) => PyOverflowError::new_err(message),
        Some(Error::Read { .. } | Error::Write { .. }) => PyOSError::new_err(message),
        _ if error.is::<std::io::Error>() => PyOSError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
