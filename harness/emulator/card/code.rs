//! Finds the kernel that a packet names, among the code objects that the runtime has put into the card's memory.

use super::space::Mapping;
use crate::emulator::memory::Lent;
use crate::emulator::program::{Kernel, LoadError, Program};
use crate::model::chip::Processor;
use object::{Object, ObjectSection};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

/// The most kernels that stay decoded. Libraries' tests launch thousands, each only a few times.
const KERNELS_KEPT: usize = 256;
const LARGEST_FILE: u64 = 1 << 30;

/// A kernel, and what its launches have shown.
pub struct Loaded {
    pub kernel: Kernel,
    /// The words of its arguments that have pointed to memory which it stored to.
    pub outputs: Mutex<Vec<usize>>,
}

impl Loaded {
    /// HIP copies and fills with kernels of its own, and ROCr with bare code.
    pub fn is_runtimes(&self) -> bool {
        self.kernel.name.is_empty() || self.kernel.name.starts_with("__amd_rocclr_")
    }
}

#[derive(Default)]
pub struct Code {
    /// By the address of the mapping that each fills.
    programs: BTreeMap<u64, Arc<Program>>,
    /// By the address of their descriptors.
    kernels: HashMap<u64, Arc<Loaded>>,
}

impl Code {
    /// The kernel whose descriptor is at `address`, which lies in `mapping`.
    pub fn kernel(
        &mut self,
        address: u64,
        mapping: &Mapping,
        processor: &Processor,
    ) -> Result<Arc<Loaded>, LoadError> {
        if let Some(loaded) = self.kernels.get(&address) {
            return Ok(Arc::clone(loaded));
        }
        if let Entry::Vacant(place) = self.programs.entry(mapping.address) {
            if mapping.size > LARGEST_FILE {
                return Err(LoadError::Segments(LARGEST_FILE));
            }
            let mut image = vec![0; mapping.size as usize];
            mapping.region.read(0, &mut image);
            place.insert(Arc::new(Program::resident(image, processor, mapping.address)?));
        }
        if self.kernels.len() == KERNELS_KEPT {
            self.kernels.clear();
        }
        let kernel = Kernel::at(&self.programs[&mapping.address], address - mapping.address)?;
        let loaded = Arc::new(Loaded { kernel, outputs: Mutex::default() });
        self.kernels.insert(address, Arc::clone(&loaded));
        Ok(loaded)
    }

    /// Drops the code in memory that is being unmapped.
    pub fn forget(&mut self, addresses: Range<u64>) {
        if self.programs.extract_if(addresses.clone(), |_, _| true).count() > 0 {
            self.kernels.retain(|address, _| !addresses.contains(address));
        }
    }
}

/// The list in which ROCr tells debuggers where each code object came from. Only that file has source lines.
pub struct Origins {
    /// The process's memory, and the address of its `r_debug`.
    pub process: Arc<File>,
    pub list: u64,
}

impl Origins {
    const MOST_LISTED: usize = 100_000;

    fn word(&self, address: u64) -> Option<u64> {
        let mut bytes = [0; 8];
        self.process.read_exact_at(&mut bytes, address).ok().map(|()| u64::from_le_bytes(bytes))
    }

    /// The file that `program` was loaded from, if it can still be read and has the same code.
    pub fn file_of(&self, program: &Program) -> Option<Vec<u8>> {
        // A `link_map` starts with its base, its name, its dynamic section and the next in the list.
        let next = |entry: &u64| self.word(entry.wrapping_add(24));
        let mut entries = std::iter::successors(self.word(self.list + 8), next).take(Self::MOST_LISTED);
        let entry = entries.find(|entry| self.word(*entry) == Some(program.base))?;
        let mut name = vec![0; 4096];
        self.process.read_at(&mut name, self.word(entry + 8)?).ok()?;
        let file = self.read(std::ffi::CStr::from_bytes_until_nul(&name).ok()?.to_str().ok()?)?;
        let elf = object::File::parse(&*file).ok()?;
        let text = elf.section_by_name(".text")?;
        let is_same = program.image.get(text.address() as usize..)?.starts_with(text.data().ok()?);
        is_same.then_some(file)
    }

    /// Reads `file://PATH#offset=N&size=N` or `memory://PID#offset=N&size=N`.
    fn read(&self, uri: &str) -> Option<Vec<u8>> {
        let (place, range) = uri.split_once('#').unwrap_or((uri, ""));
        let number = |key: &str| {
            let text = range.split('&').find_map(|pair| pair.strip_prefix(key))?;
            text.strip_prefix("0x").map_or(text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
        };
        let file = match place.strip_prefix("file://") {
            Some(path) => {
                File::open(&*percent_encoding::percent_decode_str(path).decode_utf8().ok()?).ok()?
            }
            None => self.process.try_clone().ok()?,
        };
        let size = number("size=").or_else(|| Some(file.metadata().ok()?.len()))?;
        let mut bytes = vec![0; Some(size).filter(|size| *size <= LARGEST_FILE)? as usize];
        file.read_exact_at(&mut bytes, number("offset=").unwrap_or(0)).ok().map(|()| bytes)
    }
}
