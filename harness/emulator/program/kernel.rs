//! One kernel of a loaded code object.

use super::descriptor::Descriptor;
use super::error::LoadError;
use super::loader::{Program, readable};
use super::routine::Routine;
use crate::binary;
use crate::emulator::decode::{Context, Instruction, decode};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

pub struct Kernel {
    pub program: Arc<Program>,
    /// As the source spells it.
    pub name: String,
    pub metadata: binary::Kernel,
    pub descriptor: Descriptor,
    pub context: Context,
    /// By the address that each was decoded from.
    routines: Mutex<HashMap<u32, Arc<Routine>>>,
}

impl Kernel {
    pub fn new(program: &Arc<Program>, symbol: &str) -> Result<Self, LoadError> {
        let missing = || LoadError::NoKernel(readable(symbol));
        let metadata = program.kernels.iter().find(|kernel| kernel.symbol == symbol).ok_or_else(missing)?;
        let (_, place) =
            program.symbols.iter().find(|(other, _)| *other == metadata.descriptor).ok_or_else(missing)?;
        Self::described(program, place.start, metadata)
    }

    /// The kernel whose descriptor is at `address` in the program's image. In bare code it has no name.
    pub fn at(program: &Arc<Program>, address: u64) -> Result<Self, LoadError> {
        if program.kernels.is_empty() {
            return Self::described(program, address, &binary::Kernel::default());
        }
        let mut symbols = program.symbols.iter().filter(|(_, place)| place.start == address);
        let metadata =
            symbols.find_map(|(name, _)| program.kernels.iter().find(|kernel| kernel.descriptor == *name));
        Self::described(
            program,
            address,
            metadata.ok_or_else(|| LoadError::NoKernel(format!("{address:#x}")))?,
        )
    }

    fn described(program: &Arc<Program>, address: u64, metadata: &binary::Kernel) -> Result<Self, LoadError> {
        let name = readable(&metadata.symbol);
        let bytes = program.image.get(address as usize..).and_then(<[u8]>::first_chunk);
        let bytes = bytes.ok_or_else(|| LoadError::NoKernel(name.clone()))?;
        let descriptor = Descriptor::read(bytes, address, program.family)?;
        let context = Context {
            family: program.family,
            lanes: descriptor.lanes,
            first_accumulator: descriptor.first_accumulator,
            corrects_errors: program.corrects_errors,
        };
        let (program, metadata) = (Arc::clone(program), metadata.clone());
        Ok(Self { program, name, metadata, descriptor, context, routines: Mutex::default() })
    }

    /// How many bytes its arguments take, the hidden ones included.
    pub fn argument_bytes(&self) -> usize {
        let ends = self.metadata.arguments.iter().map(|field| field.offset.saturating_add(field.size));
        ends.fold(
            (self.descriptor.argument_bytes as usize).max(4 * self.descriptor.preloaded.end),
            usize::max,
        )
    }

    /// The code that can be reached from `address` without a call or a computed jump.
    pub fn routine(&self, address: u32) -> Arc<Routine> {
        let mut routines = self.routines.lock().expect("decoding does not panic");
        let (Program { image, processor, .. }, registers) =
            (&*self.program, self.descriptor.vector_registers);
        let decoded = || Arc::new(Routine::decode(image, address, self.context, &processor.name, registers));
        Arc::clone(routines.entry(address).or_insert_with(decoded))
    }

    /// Whether the instruction at `address` is part of this kernel, or of a function that it has called.
    pub fn has_decoded(&self, address: u32) -> bool {
        let routines = self.routines.lock().expect("decoding does not panic");
        routines.values().any(|routine| routine.index_of(address).is_some())
    }

    pub fn instruction(&self, address: u32) -> Instruction {
        decode(&self.program.image, address, self.context)
    }
}
