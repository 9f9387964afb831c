//! Kaldi's archives. A forked process shares its parent's place in every open file, so each class
//! knows whose files it has.

use std::ops::ControlFlow::{Break, Continue};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ndarray::{Ix1, Ix2};
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use trainyard_io::kaldi::{self, Compression, Encoding, Object};
use trainyard_io::sequences::strip_specifier;

use crate::arrays::Numbers;
use crate::error::{Error, Result};
use crate::threads;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Reader>()?;
    module.add_class::<Script>()?;
    module.add_class::<Writer>()?;
    module.add_function(wrap_pyfunction!(read_object, module)?)
}

/// Only without the GIL, or two threads could each hold what the other waits for.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn check_process(owner: u32, what: &str) -> Result<()> {
    if owner == std::process::id() {
        return Ok(());
    }
    Err(Error::value(format!("this {what} was opened before a fork; open another in this process")))
}

fn to_array(py: Python<'_>, object: Object) -> Result<Bound<'_, PyAny>> {
    Ok(match object {
        Object::Matrix(matrix) => matrix.into_pyarray(py).into_any(),
        Object::DoubleMatrix(matrix) => matrix.into_pyarray(py).into_any(),
        Object::Vector(values) => values.into_pyarray(py).into_any(),
        Object::DoubleVector(values) => values.into_pyarray(py).into_any(),
        Object::Ints(values) => {
            PyArray1::from_iter(py, values.into_iter().map(i64::from)).into_any()
        }
        _ => return Err(Error::value("this kind of object has no array")),
    })
}

fn open(path: &Path) -> Result<kaldi::Reader> {
    Ok(kaldi::Reader::open(strip_specifier(path))?)
}

#[pyfunction]
fn read_object(py: Python<'_>, path: PathBuf) -> Result<Bound<'_, PyAny>> {
    to_array(py, py.detach(|| kaldi::read_object(path))?)
}

#[pyclass(frozen, module = "trainyard._core.feeding")]
struct Reader {
    entries: Mutex<kaldi::Reader>,
    process: u32,
}

#[pymethods]
impl Reader {
    #[new]
    fn new(py: Python, path: PathBuf) -> Result<Self> {
        Ok(Self { entries: py.detach(|| open(&path))?.into(), process: std::process::id() })
    }

    fn __iter__(this: Bound<Self>) -> Bound<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> Result<Option<(String, Bound<'py, PyAny>)>> {
        py.check_signals()?;
        check_process(self.process, "reader")?;
        let entry = py.detach(|| lock(&self.entries).next()).transpose()?;
        entry.map(|(key, object)| Ok((key, to_array(py, object)?))).transpose()
    }
}

/// The entries, and the process whose files are open.
#[pyclass(frozen, module = "trainyard._core.feeding")]
struct Script(Mutex<(kaldi::Script, u32)>);

impl Script {
    fn with<R>(&self, action: impl FnOnce(&mut kaldi::Script) -> R) -> R {
        let ((script, owner), process) = (&mut *lock(&self.0), std::process::id());
        if std::mem::replace(owner, process) != process {
            script.close_files();
        }
        action(script)
    }
}

#[pymethods]
impl Script {
    #[new]
    fn new(py: Python, path: PathBuf) -> Result<Self> {
        let script = threads::run(py, Some(1), |stop| {
            Ok(open(&path)?.into_script(|| if stop.is_set() { Break(()) } else { Continue(()) })?)
        })?;
        Ok(Self((script, std::process::id()).into()))
    }

    fn keys(&self, py: Python) -> Vec<String> {
        py.detach(|| self.with(|script| script.keys().map(str::to_owned).collect()))
    }

    fn lengths(&self, py: Python) -> Result<Vec<usize>> {
        threads::run(py, Some(1), |stop| {
            self.with(|script| {
                let indices = 0..script.keys().len();
                indices.map(|index| stop.check().and_then(|()| Ok(script.length(index)?))).collect()
            })
        })
    }

    fn read<'py>(&self, py: Python<'py>, index: usize) -> Result<Bound<'py, PyAny>> {
        to_array(py, py.detach(|| self.with(|script| script.read(index)))?)
    }
}

#[pyclass(frozen, module = "trainyard._core.feeding")]
struct Writer {
    /// Nothing once it is committed or discarded.
    open: Mutex<Option<kaldi::Writer>>,
    process: u32,
}

#[pymethods]
impl Writer {
    #[new]
    fn new(py: Python, ark: PathBuf, scp: Option<PathBuf>, encoding: &str) -> Result<Self> {
        let encoding = match encoding {
            "binary" => Encoding::Binary,
            "text" => Encoding::Text,
            "compressed" => Encoding::Compressed(Compression::Auto),
            "CM" => Encoding::Compressed(Compression::Quantiles),
            "CM2" => Encoding::Compressed(Compression::TwoBytes),
            "CM3" => Encoding::Compressed(Compression::OneByte),
            other => {
                let known = "'binary', 'text', 'compressed', 'CM', 'CM2' or 'CM3'";
                return Err(Error::value(format!("encoding must be {known}, not '{other}'")));
            }
        };
        // It would become the name of a file.
        let mut paths = std::iter::once(&ark).chain(&scp);
        if let Some(path) = paths.find(|&path| strip_specifier(path) != *path) {
            let advice = "give the plain paths of the ark and the scp, and any encoding=";
            return Err(Error::value(format!("{path:?} is a Kaldi specifier; {advice}")));
        }
        let writer = py.detach(|| match scp {
            Some(scp) => kaldi::Writer::with_script(ark, scp, encoding),
            None => kaldi::Writer::create(ark, encoding),
        })?;
        Ok(Self { open: Some(writer).into(), process: std::process::id() })
    }

    fn write(&self, key: &str, array: &Bound<PyAny>) -> Result<()> {
        let (py, array) = (array.py(), Numbers::new(array, "an entry")?);
        match array.shape().len() {
            1 if !array.is_float() => {
                // Every integer that is too large stays so as a float.
                let held = array.hold::<f64, Ix1>()?;
                let values = held.view();
                if let Some(value) = values.iter().find(|&&value| f64::from(value as i32) != value)
                {
                    return Err(Error::value(format!("{key}: {value} does not fit in 32 bits")));
                }
                let values = Vec::from_iter(values.iter().map(|&value| value as i32));
                self.put(py, |writer| writer.write_ints(key, &values))
            }
            _ if array.is_double() || !array.is_float() => {
                self.write_floats::<f64>(py, key, &array)
            }
            _ => self.write_floats::<f32>(py, key, &array),
        }
    }

    fn commit(&self, py: Python) -> Result<()> {
        check_process(self.process, "writer")?;
        py.detach(|| Ok(lock(&self.open).take().ok_or_else(closed)?.commit()?))
    }

    fn discard(&self, py: Python) {
        if self.process == std::process::id() {
            py.detach(|| drop(lock(&self.open).take()));
        }
    }
}

impl Writer {
    fn write_floats<F>(&self, py: Python, key: &str, array: &Numbers) -> Result<()>
    where
        F: trainyard_io::Float + numpy::Element,
    {
        if array.shape().len() == 1 {
            let values = array.hold::<F, Ix1>()?.view().to_vec();
            return self.put(py, |writer| writer.write_vector(key, &values));
        }
        let matrix = array.hold::<F, Ix2>()?;
        self.put(py, |writer| writer.write_matrix(key, matrix.view()))
    }

    fn put(
        &self,
        py: Python,
        write: impl FnOnce(&mut kaldi::Writer) -> trainyard_io::Result<()> + Send,
    ) -> Result<()> {
        check_process(self.process, "writer")?;
        let written =
            py.detach(|| Ok::<_, Error>(write(lock(&self.open).as_mut().ok_or_else(closed)?)?));
        written.map_err(|error| {
            let error = PyErr::from(error);
            // Part of the entry may be in the file, which must then never be committed.
            if error.is_instance_of::<PyOSError>(py) {
                self.discard(py);
            }
            error.into()
        })
    }
}

impl Drop for Writer {
    /// A child must not remove the files that its parent is still writing.
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(std::mem::take(&mut self.open));
        }
    }
}

fn closed() -> Error {
    Error::value("the writer is closed")
}
