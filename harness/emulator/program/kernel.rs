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
        let name = readable(symbol);
        let missing = || LoadError::NoKernel(name.clone());
        let metadata = program.kernels.iter().find(|kernel| kernel.symbol == symbol).ok_or_else(missing)?;
        let (_, place) =
            program.symbols.iter().find(|(other, _)| *other == metadata.descriptor).ok_or_else(missing)?;
        let bytes =
            program.image.get(place.start as usize..).and_then(<[u8]>::first_chunk).ok_or_else(missing)?;
        let descriptor = Descriptor::read(bytes, place.start, program.family)?;
        let context = Context {
            family: program.family,
            lanes: descriptor.lanes,
            first_accumulator: descriptor.first_accumulator,
            corrects_errors: program.corrects_errors,
        };
        let (program, metadata) = (Arc::clone(program), metadata.clone());
        Ok(Self { program, name, metadata, descriptor, context, routines: Mutex::default() })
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
