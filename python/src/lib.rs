//! The native part of the Python package. It passes options on as the command's own words, so that
//! their parsing, checks and JSON exist once.

mod arrays;
mod errors;

use arrays::{Array, to_numpy};
use denoise_image::cli::embedded::{self, Call};
use denoise_image::{Error, Progress, StackCalibration, cli};
use errors::to_python;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// The words of a command line, and the arrays that stand in for the files that it names.
type Request = (Vec<OsString>, HashMap<PathBuf, Array>);

fn call_of((words, arrays): Request) -> PyResult<Call> {
    let arrays = arrays.into_iter().map(|(name, array)| Ok((name, array.copied()?)));
    Ok(Call { words, arrays: arrays.collect::<PyResult<_>>()? })
}

/// Set it from another thread to end a job.
#[pyclass(frozen)]
struct Cancel(Arc<AtomicBool>);

#[pymethods]
impl Cancel {
    #[new]
    fn new() -> Self {
        Self(Arc::default())
    }

    fn set(&self) {
        self.0.store(true, Relaxed);
    }
}

#[pyclass(frozen)]
struct Engine {
    engine: Mutex<denoise_image::Engine>,
    #[pyo3(get)]
    adapter: String,
}

impl Engine {
    /// Runs `job` without the GIL. A device that it loses is opened again for the next one.
    fn run<T: Send>(
        &self,
        python: Python,
        cancel: &Cancel,
        job: impl FnOnce(&mut denoise_image::Engine) -> anyhow::Result<T> + Send,
    ) -> PyResult<T> {
        let result = python.detach(|| {
            let engine = &mut *self.engine.lock().unwrap_or_else(PoisonError::into_inner);
            engine.cancel_on(cancel.0.clone());
            let result = job(engine);
            if let Err(Some(Error::DeviceLost(_))) = result.as_ref().map_err(|e| e.downcast_ref())
                && let Ok(fresh) = engine.reopen()
            {
                *engine = fresh;
            }
            result
        });
        result.map_err(to_python)
    }
}

#[pymethods]
impl Engine {
    #[new]
    fn new(python: Python, words: Vec<OsString>) -> PyResult<Self> {
        let engine = python.detach(|| embedded::open(words)).map_err(to_python)?;
        Ok(Self { adapter: engine.adapter().name.clone(), engine: engine.into() })
    }

    /// The arrays that were asked for by their names, and the JSON.
    fn restore<'py>(
        &self,
        python: Python<'py>,
        cancel: &Cancel,
        job: (Array, Request),
        whole: Option<&[u8]>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(HashMap<&'static str, Bound<'py, PyAny>>, String)> {
        let whole = whole.map(rmp_serde::from_slice::<StackCalibration>).transpose();
        let whole = whole.map_err(|error| PyValueError::new_err(error.to_string()))?;
        let (call, fault) = (call_of(job.1)?, Mutex::new(None));
        let observer = |now: Progress| {
            let Some(progress) = &progress else { return };
            if let Err(error) = Python::attach(|python| progress.call1(python, (now.fraction,))) {
                fault.lock().unwrap().get_or_insert(error);
                cancel.set();
            }
        };
        let answer = self.run(python, cancel, |engine| {
            embedded::restore(engine, call, job.0.into_stream(), whole.as_ref(), &observer)
        });
        let answer = fault.into_inner().unwrap().map_or(answer, Err)?;
        let arrays =
            answer.arrays.into_iter().map(|(name, array)| Ok((name, to_numpy(python, array)?)));
        Ok((arrays.collect::<PyResult<_>>()?, answer.json.to_string()))
    }

    /// What `restore` takes as `whole`, and the halo and the step of each axis.
    fn calibrate(
        &self,
        python: Python,
        cancel: &Cancel,
        sample: Array,
        request: Request,
    ) -> PyResult<(Vec<u8>, Vec<[usize; 2]>)> {
        let call = call_of(request)?;
        self.run(python, cancel, |engine| {
            let (whole, axes) = embedded::calibrate(engine, call, sample.into_stream())?;
            let cuts = axes.iter().map(|axis| [whole.halo(axis.kind), whole.step(axis.kind)]);
            Ok((rmp_serde::to_vec_named(&whole)?, cuts.collect()))
        })
    }

    /// Runs `solve`, `learn` or `psf`. Returns its array, if it has one, and the JSON.
    fn subcommand<'py>(
        &self,
        python: Python<'py>,
        cancel: &Cancel,
        request: Request,
    ) -> PyResult<(Option<Bound<'py, PyAny>>, String)> {
        let call = call_of(request)?;
        let mut answer = self.run(python, cancel, |engine| embedded::subcommand(engine, call))?;
        let array = answer.arrays.pop().map(|(_, array)| to_numpy(python, array));
        Ok((array.transpose()?, answer.json.to_string()))
    }
}

/// The letters of the axes, as stated or as the shape alone suggests them.
#[pyfunction]
fn axes_of(shape: Vec<usize>, stated: Option<&str>) -> PyResult<String> {
    let axes = || denoise_image::io::Axes::of_shape(&shape, stated.map(str::parse).transpose()?);
    axes().map(|axes| axes.to_string()).map_err(|error| to_python(error.into()))
}

/// Runs the command, and returns its exit status.
#[pyfunction]
fn command(python: Python, words: Vec<OsString>) -> u8 {
    python.detach(|| cli::run(words))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::errors::DeviceError;
    #[pymodule_export]
    use super::{Cancel, Engine, axes_of, command};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn start() {
        // SAFETY: Python's threads change the environment only with the GIL, which is held here.
        unsafe { super::cli::quieten_driver() };
    }
}
