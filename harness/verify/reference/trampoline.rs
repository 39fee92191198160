//! Builds a C++ reference into a library, and loads it.

use crate::model::status::Fault;
use crate::toolchain::compile::{Cache, HostCompiler, Key, run_compiler};
use libloading::Library;
use std::ffi::{CStr, OsString, c_char, c_void};
use std::path::{Path, PathBuf};

const SOURCE: &str = include_str!("trampoline.cpp");

/// No contraction, so that a reference gives the same bits on every host.
const FLAGS: &[&str] =
    &["-std=c++20", "-O2", "-ffp-contract=off", "-fPIC", "-shared", "-Wl,-z,defs", "-pthread"];

type Describe = unsafe extern "C" fn() -> *const c_char;
type Call = unsafe extern "C" fn(*const *const c_void) -> *const c_char;

/// A loaded reference.
pub struct Trampoline {
    /// Each parameter's type as `args` spells it, with a `*` after a pointer's.
    pub parameters: Vec<String>,
    call: Call,
    _library: Library,
}

impl Trampoline {
    pub fn build(source: &Path, function: &str, include: &[PathBuf], cache: &Cache) -> Result<Self, Fault> {
        let host = HostCompiler::find()?;
        let key = Key::new("reference").with(&(host.identity(), SOURCE, FLAGS, function)).with_source(
            source,
            include,
            &[],
            host.surroundings(),
        );
        let artifact = cache.get_or_build(&key, |folder| {
            let (unit, library) = (folder.join("trampoline.cpp"), folder.join("reference.so"));
            std::fs::write(&unit, SOURCE).map_err(Fault::error)?;
            let mut command = host.command();
            command.args(FLAGS).arg(format!("-DWAVECHECK_FUNCTION={function}"));
            command
                .args(include.iter().map(|folder| OsString::from_iter(["-I".as_ref(), folder.as_os_str()])));
            run_compiler(command.arg("-include").arg(source).arg(unit).arg("-o").arg(&library))?;
            std::fs::read(library).map_err(Fault::error)
        })?;
        Self::load(&artifact.path).map_err(|error| Fault::error(format!("did not load: {error}")))
    }

    #[allow(unsafe_code)]
    fn load(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: the library is the suite's own code, which a worker exists to run. Both symbols come
        // from trampoline.cpp with these types, and the text is static and ends in a null.
        unsafe {
            let library = Library::new(path)?;
            let text = CStr::from_ptr(library.get::<Describe>(b"wavecheck_parameters")?());
            let parameters = text.to_string_lossy().split_whitespace().map(str::to_owned).collect();
            Ok(Self { parameters, call: *library.get::<Call>(b"wavecheck_call")?, _library: library })
        }
    }

    /// Calls the function with the low bytes of each word as one argument. Returns what it threw, if anything.
    ///
    /// # Safety
    /// There must be a word for each parameter, holding a value of its type. Pointers must be valid for
    /// the arrays that `args` declares.
    #[allow(unsafe_code)]
    #[must_use]
    pub unsafe fn call(&self, words: &[u64]) -> Option<String> {
        let arguments: Vec<*const c_void> =
            words.iter().map(|word| std::ptr::from_ref(word).cast()).collect();
        // SAFETY: the caller vouches for the arguments, and the trampoline catches every exception.
        let thrown = unsafe { (self.call)(arguments.as_ptr()) };
        if thrown.is_null() {
            return None;
        }
        // SAFETY: it is the trampoline's own string, which lasts until this thread calls again.
        Some(unsafe { CStr::from_ptr(thrown) }.to_string_lossy().into_owned())
    }
}
