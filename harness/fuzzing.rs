//! The parsers and the emulator as the targets in `fuzz/` reach them. A normal build leaves this module out.
//!
//! Each function takes any input. It panics only if its parser does, or if the parser's answer breaks a rule.

use crate::binary::{Contents, code_objects};
use crate::emulator::{
    Allocation, Dispatch, Family, Kernel, Memory, Options, Program, Use, explain, launch, listing,
};
use crate::model::chip::{Table, TargetId};
use crate::model::diagnosis::Diagnosis;
use crate::model::problem::Value;
use crate::model::record::Record;
use crate::results::history;
use crate::suite::{Declaration, Expr, Scope};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// An expression gives a value or a message.
pub fn expression(text: &str) {
    let mut scope = Scope::default();
    scope.set("n", Value::Int(130));
    scope.set("alpha", Value::Float(2.5));
    scope.set("T", Value::Text("f16".into()));
    let message = match text.parse::<Expr>() {
        Ok(expression) => scope.value(&expression).err().map(|error| error.to_string()),
        Err(error) => Some(error.to_string()),
    };
    assert_ne!(message.as_deref(), Some(""));
}

/// An entry of `args` that is accepted has a name, taken from its text.
pub fn argument(text: &str) {
    if let Ok(declared) = Declaration::parse(text) {
        assert!(!declared.name().is_empty() && text.contains(declared.name()));
    }
}

/// A target id that is accepted reads back from its printed form.
pub fn target_id(text: &str) {
    if let Ok(id) = text.parse::<TargetId>() {
        assert_eq!(id.to_string().parse::<TargetId>().ok(), Some(id));
    }
}

/// Any file can be inspected as a library, and opened as a prebuilt `binary`.
pub fn bundle(bytes: &[u8]) {
    let _ = Contents::of("library.so", bytes);
    let _ = code_objects(bytes);
}

/// A run record that opens is the same after it is written and opened again.
pub fn record(text: &str) {
    if let Ok(record) = history::parse::<Record>(text) {
        let written = serde_json::to_string(&record).expect("a record is plain data");
        assert_eq!(history::parse::<Record>(&written).ok(), Some(record));
    }
}

/// A code object is refused, or each of its kernels ends with or without a finding. Gives the number of launches.
pub fn code_object(bytes: &[u8]) -> usize {
    static CHIPS: LazyLock<Table> = LazyLock::new(Table::builtin);
    const BUFFER: u64 = 2 << 40;
    let Some((id, code)) = code_objects(bytes).unwrap_or_default().pop() else { return 0 };
    let Some(processor) = CHIPS.processor(&id.processor) else { return 0 };
    let mut memory = Memory::default();
    let Ok(program) = Program::load(code, processor, 1 << 40, &mut memory).map(Arc::new) else { return 0 };
    memory.insert(Allocation::new("`x`", BUFFER, vec![0x40; 8192], Use::Read));
    let arguments = vec![BUFFER.to_le_bytes().to_vec(); 4];
    let dispatch = Dispatch {
        grid: [100, 1, 1],
        block: [80, 1, 1],
        shared: 0,
        arguments: crate::emulator::Arguments::Listed(arguments),
    };
    let mut launches = 0;
    for kernel in program.kernels.iter().filter_map(|kernel| Kernel::new(&program, &kernel.symbol).ok()) {
        // With the checks off, a wave gets past its first fault. A traced one has its instructions printed.
        for (unchecked, trace) in [(Vec::new(), None), (Diagnosis::ALL.to_vec(), Some(([0; 3], 1)))] {
            let deadline = Some(Instant::now() + Duration::from_millis(100));
            let options = Options { unchecked, deadline, trace, ..Options::default() };
            if let Some(finding) = launch(&kernel, &dispatch, &mut memory, &options).finding {
                assert!(explain(&finding, &kernel, &dispatch, |_| Vec::new()).message.contains("in kernel"));
            }
            launches += 1;
        }
    }
    launches
}

/// Any bytes are a run of instructions in every family.
pub fn machine_code(bytes: &[u8]) {
    for family in Family::ALL {
        assert!(listing(bytes, family).last().map_or(0, |(end, _)| *end) >= bytes.len() as u64);
    }
}
