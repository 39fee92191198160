//! The one interpreter of this process, which starts when a suite first needs it. `serve.py` is the other end.

use crate::model::problem::PythonFunction;
use crate::support::process::ending;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Names the interpreter.
pub const VARIABLE: &str = "WAVECHECK_PYTHON";

/// For a script's imports, which do not count towards a case's timeout. PyTorch's can take a minute from a cold disk.
const LOADING_LIMIT: Duration = Duration::from_secs(300);

const CHOOSE: &str = "`python` in wavecheck.toml, or WAVECHECK_PYTHON, chooses the interpreter";

/// Each message continues a sentence that has named the function.
#[derive(Debug, thiserror::Error)]
pub enum PythonError {
    #[error("needs Python, and `{program}` cannot be started: {cause}\n{CHOOSE}")]
    NoInterpreter { program: String, cause: io::Error },
    #[error("{0}")]
    Failed(String),
    #[error("{0}\n{CHOOSE}")]
    MissingModule(String),
    #[error("had not returned when the case's time ran out; `timeout` sets the limit")]
    Timeout,
    #[error("was still being imported after {} s", LOADING_LIMIT.as_secs())]
    LoadingTimeout,
    #[error("did not return, since Python {0}")]
    Died(String),
    #[error("could not be given its arrays: {0}")]
    Memory(#[from] io::Error),
}

#[derive(Deserialize)]
pub struct Parameter {
    /// `None` stands for `**keywords`.
    pub name: Option<String>,
    pub is_required: bool,
}

/// A dense array in the memory that both processes share.
#[derive(Serialize)]
pub struct Slot<'a> {
    pub name: &'a str,
    /// Such as `f64` or `u8`.
    pub dtype: &'a str,
    pub shape: &'a [usize],
    pub offset: u64,
}

#[derive(Serialize)]
pub struct Call<'a> {
    /// The file that holds the slots.
    pub memory: PathBuf,
    pub values: BTreeMap<&'a str, serde_json::Value>,
    pub inputs: Vec<Slot<'a>>,
    /// Each has room for f64.
    pub outputs: Vec<Slot<'a>>,
    /// For a fill's `rng`.
    pub seed: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reply<T> {
    Done(T),
    Failed(String),
    MissingModule(String),
}

struct Interpreter {
    child: Child,
    socket: BufReader<UnixStream>,
}

struct State {
    interpreter: Option<Interpreter>,
    deadline: Option<Instant>,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State { interpreter: None, deadline: None });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls must have returned by this long from now.
pub fn allow(limit: Duration) {
    state().deadline = Instant::now().checked_add(limit);
}

/// Imports the function's script, unless that has been done.
pub fn parameters(function: &PythonFunction) -> Result<Vec<Parameter>, PythonError> {
    state().ask(function, None, Some(LOADING_LIMIT)).map_err(|error| match error {
        PythonError::Timeout => PythonError::LoadingTimeout,
        other => other,
    })
}

/// Says of each output whether it now holds its slot's type. One that does not fit into that holds f64.
pub fn call(function: &PythonFunction, call: &Call) -> Result<Vec<bool>, PythonError> {
    let mut state = state();
    let left = state.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    state.ask(function, Some(call), left)
}

impl State {
    fn ask<T: DeserializeOwned>(
        &mut self,
        function: &PythonFunction,
        call: Option<&Call>,
        limit: Option<Duration>,
    ) -> Result<T, PythonError> {
        let PythonFunction { source, function, include, .. } = function;
        let request = json!({ "source": source, "function": function, "include": include, "call": call });
        let mut interpreter = self.interpreter.take().map_or_else(Interpreter::start, Ok)?;
        let reply = interpreter.exchange(&request, limit).map_err(|error| interpreter.end(&error))?;
        self.interpreter = Some(interpreter);
        match reply {
            Reply::Done(answer) => Ok(answer),
            Reply::Failed(message) => Err(PythonError::Failed(message)),
            Reply::MissingModule(message) => Err(PythonError::MissingModule(message)),
        }
    }
}

impl Interpreter {
    fn start() -> Result<Self, PythonError> {
        let program = std::env::var_os(VARIABLE).filter(|name| !name.is_empty()).unwrap_or("python3".into());
        let started = UnixStream::pair().and_then(|(ours, theirs)| {
            // `-B` leaves no `__pycache__` in the user's project, and `-u` loses no output when the worker is killed.
            let flags = ["-B", "-u", "-c", include_str!("serve.py")];
            let child = Command::new(&program).args(flags).stdin(OwnedFd::from(theirs)).spawn()?;
            Ok(Self { child, socket: BufReader::new(ours) })
        });
        started.map_err(|cause| PythonError::NoInterpreter {
            program: program.to_string_lossy().into_owned(),
            cause,
        })
    }

    fn exchange<T: DeserializeOwned>(
        &mut self,
        request: &serde_json::Value,
        limit: Option<Duration>,
    ) -> io::Result<T> {
        self.socket.get_ref().set_read_timeout(limit.map(|limit| limit.max(Duration::from_millis(1))))?;
        self.socket.get_ref().write_all(format!("{request}\n").as_bytes())?;
        let mut line = String::new();
        self.socket.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }

    fn end(&mut self, error: &io::Error) -> PythonError {
        // One that has closed its socket is exiting already, and keeps its own status.
        let _ = self.child.kill();
        match self.child.wait() {
            _ if error.kind() == ErrorKind::WouldBlock => PythonError::Timeout,
            status => PythonError::Died(status.map_or_else(|error| format!("was lost: {error}"), ending)),
        }
    }
}
