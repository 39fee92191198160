//! What is passed to the C++ runtime and comes back. It mirrors runtime/interface.h, which explains the fields.

use crate::model::diagnosis::Diagnosis;
use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::ops::Range;

pub type EntryPoint = unsafe extern "C" fn(*const *mut c_void);

#[repr(C)]
pub struct Piece {
    pub offset: usize,
    pub packed: usize,
    pub size: usize,
}

#[repr(C)]
pub struct Span<'a> {
    name: *const c_char,
    begin: usize,
    size: usize,
    element: u32,
    watched: bool,
    pieces: *const Piece,
    piece_count: usize,
    borrows: PhantomData<&'a CStr>,
}

impl<'a> Span<'a> {
    pub fn new(name: &'a CStr, addresses: Range<usize>, element: u32, watched: bool) -> Self {
        let (begin, size) = (addresses.start, addresses.len());
        Self {
            name: name.as_ptr(),
            begin,
            size,
            element,
            watched,
            pieces: std::ptr::null(),
            piece_count: 0,
            borrows: PhantomData,
        }
    }

    pub fn in_pieces(self, pieces: &'a [Piece]) -> Self {
        Self { pieces: pieces.as_ptr(), piece_count: pieces.len(), ..self }
    }
}

#[repr(C)]
pub struct Spans<'a> {
    items: *const Span<'a>,
    count: usize,
}

impl<'a> From<&'a Vec<Span<'a>>> for Spans<'a> {
    fn from(spans: &'a Vec<Span<'a>>) -> Self {
        Self { items: spans.as_ptr(), count: spans.len() }
    }
}

#[repr(C)]
pub struct Slots<'a> {
    pub spans: Spans<'a>,
    pub base: usize,
    pub shift: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Ignored {
    missing_wait: bool,
    out_of_bounds: bool,
    shared_race: bool,
    global_race: bool,
    unwritten: bool,
}

impl Ignored {
    pub fn of(unchecked: &[Diagnosis]) -> Self {
        Self {
            missing_wait: unchecked.contains(&Diagnosis::MissingWait),
            out_of_bounds: unchecked.contains(&Diagnosis::OutOfBounds),
            shared_race: unchecked.contains(&Diagnosis::SharedRace),
            global_race: unchecked.contains(&Diagnosis::GlobalRace),
            unwritten: unchecked.contains(&Diagnosis::Unwritten),
        }
    }
}

#[repr(C)]
pub struct Request<'a> {
    pub entry: EntryPoint,
    pub arguments: *const *mut c_void,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: u32,
    pub shared_limit: u32,
    pub wave: u32,
    pub flushes_subnormals: bool,
    pub flushes_arithmetic: bool,
    pub ignored: Ignored,
    pub lockstep: bool,
    pub seed: u64,
    pub backwards: bool,
    pub first_block: u64,
    pub buffers: Slots<'a>,
    pub shared: Slots<'a>,
    pub variables: Spans<'a>,
    pub unchecked: Spans<'a>,
    pub loops: *const [usize; 2],
    pub loop_count: usize,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Outcome(u32);

impl Outcome {
    pub const DONE: Self = Self(0);
    pub const NEEDS_LOCKSTEP: Self = Self(1);
    pub const FAIL: Self = Self(2);
    pub const CRASH: Self = Self(3);
}

#[repr(C)]
pub struct Place {
    depth: usize,
    calls: [usize; 32],
}

impl Place {
    /// Return addresses, outermost first.
    pub fn calls(&self) -> &[usize] {
        &self.calls[..self.depth]
    }
}

#[repr(C)]
pub struct Report {
    pub outcome: Outcome,
    pub block: u64,
    message: [u8; 1024],
    pub here: Place,
    pub there: Place,
}

impl Report {
    pub fn blank() -> Self {
        let nowhere = || Place { depth: 0, calls: [0; 32] };
        Self { outcome: Outcome::DONE, block: 0, message: [0; 1024], here: nowhere(), there: nowhere() }
    }

    pub fn message(&self) -> String {
        CStr::from_bytes_until_nul(&self.message).unwrap_or_default().to_string_lossy().into_owned()
    }
}
