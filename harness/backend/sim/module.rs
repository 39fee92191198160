//! A built kernel, loaded into this process with the runtime that it links.
//!
//! The kernel is the user's native code. It is checked as it runs, and the worker process contains
//! what the checks miss.

use super::flags::Build;
use super::interface::{EntryPoint, Ignored, Place, Report, Request, Slots, Span};
use super::symbols::{Symbols, Variable};
use super::toolchain::Toolchain;
use crate::backend::{Arguments, lines};
use crate::model::status::Fault;
use crate::plan::Launch;
use crate::toolchain::compile::{Artifact, Layout};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The size of the runtime's storage for dynamic shared memory, less room to overrun it.
const MOST_SHARED_KIB: u32 = 1024;

/// A lock on the C++ runtime, whose state is global.
pub struct Exclusive {
    _guard: MutexGuard<'static, ()>,
}

impl Exclusive {
    pub fn take() -> Self {
        static RUNTIME: Mutex<()> = Mutex::new(());
        Self { _guard: RUNTIME.lock().unwrap_or_else(PoisonError::into_inner) }
    }
}

/// The order in which blocks and waves run.
#[derive(Clone, Copy)]
pub struct Order {
    pub seed: u64,
    /// Whether to take the order that the seed picks from its end.
    pub backwards: bool,
}

/// How one launch is to be run.
pub struct Settings {
    pub order: Order,
    pub first_block: Option<u64>,
    pub flushes_arithmetic: bool,
    pub ignored: Ignored,
}

/// One build of a program. The function pointers are valid while `_library` is loaded.
pub struct Module {
    path: PathBuf,
    pub build: Build,
    symbols: Symbols,
    base: usize,
    entries: Vec<EntryPoint>,
    find_anchor: extern "C" fn() -> *mut c_void,
    launch: unsafe extern "C" fn(*const Request, *mut Report),
    take_output: extern "C" fn() -> *const c_char,
    _library: Library,
}

#[allow(unsafe_code)]
impl Module {
    pub fn load(artifact: &Artifact, build: Build, kernels: usize, _: &Exclusive) -> Result<Self, Fault> {
        let symbols = Symbols::read(&artifact.bytes)?;
        // SAFETY: loading runs the constructors of the user's own source, which is what was asked for.
        let library =
            unsafe { Library::open(Some(&artifact.path), RTLD_NOW | RTLD_LOCAL) }.map_err(unloadable)?;
        // SAFETY: these are the types in runtime/interface.h and include/simulator/language.h.
        unsafe {
            let find_anchor: extern "C" fn() -> *mut c_void = function(&library, "wavecheck_find_anchor")?;
            let entries = (0..kernels).map(|index| function(&library, &format!("wavecheck_entry_{index}")));
            Ok(Self {
                path: artifact.path.clone(),
                build,
                base: find_anchor as usize - symbols.find_anchor,
                symbols,
                entries: entries.collect::<Result<_, _>>()?,
                find_anchor,
                launch: function(&library, "wavecheck_launch")?,
                take_output: function(&library, "wavecheck_take_output")?,
                _library: library,
            })
        }
    }

    /// Runs one launch, which `limits::check` and the signature check have passed.
    pub fn launch(
        &self,
        toolchain: &Toolchain,
        launch: &Launch,
        (addresses, buffers): (&[u64], Slots),
        settings: &Settings,
        _: &Exclusive,
    ) -> Report {
        let processor = &toolchain.target.processor;
        let arguments = Arguments::pack(&launch.pass, addresses);
        let pointers = arguments.pointers();
        // Each thread of this process has its own copy of the shared variables.
        let shared_base = (self.find_anchor)() as usize - self.symbols.anchor;
        let (shared, variables) =
            (spans(&self.symbols.shared, shared_base), spans(&self.symbols.variables, self.base));
        let unchecked: Vec<Span> = (self.symbols.unchecked.iter().map(|range| shifted(range, self.base)))
            .chain(self.symbols.shared_guards.iter().map(|range| shifted(range, shared_base)))
            .chain(
                pointers
                    .iter()
                    .zip(&launch.pass)
                    .map(|(at, pass)| shifted(&(0..Layout::of(pass).size), at.addr())),
            )
            .map(|range| Span::new(c"", range, 0, false))
            .collect();
        let loops: Vec<[usize; 2]> =
            self.symbols.loops.iter().map(|ends| ends.map(|end| self.base + end)).collect();
        let request = Request {
            entry: self.entries[launch.kernel],
            arguments: pointers.as_ptr(),
            grid: launch.grid,
            block: launch.block,
            dynamic_shared: launch.shared,
            shared_limit: processor.shared_kib.min(MOST_SHARED_KIB) * 1024,
            wave: processor.wave,
            flushes_subnormals: processor.flushes_subnormals,
            lockstep: self.build == Build::Lockstep,
            flushes_arithmetic: settings.flushes_arithmetic,
            ignored: settings.ignored,
            seed: settings.order.seed,
            backwards: settings.order.backwards,
            first_block: settings.first_block.unwrap_or(u64::MAX),
            buffers,
            shared: Slots {
                spans: (&shared).into(),
                base: shared_base,
                shift: toolchain.shared_slot().ilog2(),
            },
            variables: (&variables).into(),
            unchecked: (&unchecked).into(),
            loops: loops.as_ptr(),
            loop_count: loops.len(),
        };
        let mut report = Report::blank();
        // SAFETY: all that the request points to outlives the call, and no other thread is in the runtime.
        unsafe { (self.launch)(&raw const request, &raw mut report) };
        report
    }

    /// What kernels have printed since the last call.
    pub fn take_output(&self, _: &Exclusive) -> String {
        // SAFETY: the runtime returns a C string that lasts until the next launch.
        unsafe { CStr::from_ptr((self.take_output)()) }.to_string_lossy().into_owned()
    }

    /// The bytes of all `__device__` variables.
    pub fn variables(&self, exclusive: &Exclusive) -> Vec<u8> {
        let mut saved = Vec::new();
        self.each_variable(exclusive, |bytes| saved.extend_from_slice(bytes));
        saved
    }

    /// Puts back what `variables` returned.
    pub fn restore(&self, mut saved: &[u8], exclusive: &Exclusive) {
        self.each_variable(exclusive, |bytes| {
            bytes.copy_from_slice(saved.split_off(..bytes.len()).expect("each was saved"));
        });
    }

    fn each_variable(&self, _: &Exclusive, mut visit: impl FnMut(&mut [u8])) {
        for Variable { offsets, .. } in &self.symbols.variables {
            let start = std::ptr::with_exposed_provenance_mut(self.base + offsets.start);
            // SAFETY: the symbol lies in a writable section of the loaded library, and no kernel is running.
            visit(unsafe { std::slice::from_raw_parts_mut(start, offsets.len()) });
        }
    }

    /// The user's source lines at `place`, innermost first.
    pub fn lines(&self, place: &Place, toolchain: &Toolchain) -> Vec<String> {
        // A return address belongs to the instruction after the call.
        let calls: Vec<u64> =
            place.calls().iter().map(|call| call.wrapping_sub(self.base + 1) as u64).collect();
        lines::of(&std::fs::read(&self.path).unwrap_or_default(), &calls, |file| {
            toolchain.headers.iter().any(|folder| file.starts_with(folder))
        })
    }
}

/// # Safety
///
/// `F` must be the type of a pointer to the function `name`.
#[allow(unsafe_code)]
unsafe fn function<F: Copy>(library: &Library, name: &str) -> Result<F, Fault> {
    // SAFETY: the caller vouches for the type.
    Ok(*unsafe { library.get::<F>(name) }.map_err(unloadable)?)
}

fn unloadable(error: libloading::Error) -> Fault {
    let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
    match cause.split_once("undefined symbol: ") {
        Some((_, symbol)) => Fault::error(format!(
            "it uses `{}`, which neither its source nor the simulator defines",
            super::symbols::demangled(symbol)
        )),
        None => Fault::error(format!("cannot load the built kernel: {cause}")),
    }
}

fn shifted(range: &Range<usize>, base: usize) -> Range<usize> {
    base + range.start..base + range.end
}

fn spans(variables: &[Variable], base: usize) -> Vec<Span<'_>> {
    variables
        .iter()
        .map(|variable| Span::new(&variable.name, shifted(&variable.offsets, base), 0, true))
        .collect()
}
