//! Remembers who last touched each byte of a page, and picks out the accesses that might race.

use super::{Kind, Stamp, Stamps};
use crate::emulator::decode::Scope;

/// Marks on a write's number. A silent store left memory as it was.
const SILENT: u32 = 1 << 31;
/// A store over its own wave's atomic, as when it gives up a lock.
const UNLOCKS: u32 = 1 << 30;
const NUMBER: u32 = UNLOCKS - 1;

/// The stamps of the last write, and of two reads since then by different waves. After atomics, the second place
/// keeps the plain store that came before them, since each later atomic must follow that too.
#[derive(Clone, Copy, Default, PartialEq)]
struct Cell {
    write: u32,
    reads: [u32; 2],
}

/// An earlier access to the same bytes, that neither program order nor a barrier puts first.
#[derive(Clone, Copy, Debug)]
pub struct Suspect {
    pub stamp: u32,
    pub address: u64,
    pub was_silent: bool,
    pub unlocked: bool,
    /// The present access changes the bytes.
    pub changes: bool,
}

/// The access that is being made.
pub struct Visitor<'a> {
    pub stamps: &'a Stamps,
    pub stamp: &'a Stamp,
    pub id: u32,
    /// Others can race with it. That is not so for a load of a flag, which expects their writes.
    pub is_recorded: bool,
    suspects: &'a mut Vec<Suspect>,
    /// The last cell that gave no suspect, and what became of it, for an access that leaves the bytes as they are and
    /// for one that changes them. Most of an access's cells are equal. A read and a write update a cell differently, so
    /// a visitor must serve only one of them.
    last: [Option<(Cell, Cell)>; 2],
}

impl<'a> Visitor<'a> {
    pub fn new(
        stamps: &'a Stamps,
        stamp: &'a Stamp,
        id: u32,
        is_recorded: bool,
        suspects: &'a mut Vec<Suspect>,
    ) -> Self {
        Self { stamps, stamp, id, is_recorded, suspects, last: [None; 2] }
    }

    /// Meets the store that atomics have hidden, before it learns anything from them. Gives the store to keep.
    fn last_store(&mut self, cell: &Cell, address: u64) -> u32 {
        let stamps = self.stamps;
        let is_store =
            |marked: u32| stamps.get(marked & NUMBER).is_some_and(|stamp| stamp.kind == Kind::Store);
        if is_store(cell.reads[1]) {
            self.meet(cell.reads[1], address, true);
            return cell.reads[1];
        }
        if is_store(cell.write) && cell.write & UNLOCKS == 0 { cell.write & NUMBER } else { 0 }
    }

    #[inline(always)]
    fn meet(&mut self, marked: u32, address: u64, changes: bool) {
        let Some(other) = self.stamps.get(marked & NUMBER) else { return };
        let own = self.stamp;
        let is_ordered = (other.wave == own.wave && other.kind != Kind::Delivery)
            || (other.wave.block == own.wave.block && other.barrier < own.passed);
        // An atomic passes on what its forerunners released, even to its own wave, as when that arrives last and spins.
        let continues = matches!(other.kind, Kind::Atomic { .. })
            && match own.kind {
                Kind::Atomic { .. } => other.releases,
                kind => kind == Kind::Load && own.scope != Scope::Wave,
            };
        if (!is_ordered || continues) && marked & NUMBER != self.id {
            let (was_silent, unlocked) = (marked & SILENT != 0, marked & UNLOCKS != 0);
            self.suspects.push(Suspect { stamp: marked & NUMBER, address, was_silent, unlocked, changes });
        }
    }
}

/// A cell stands for 16 bytes, until an access needs a finer grain.
pub struct Watch {
    cells: Vec<Cell>,
    shift: u32,
}

impl Watch {
    pub fn new(bytes: usize) -> Self {
        Self { cells: vec![Cell::default(); bytes / 16], shift: 4 }
    }

    #[cold]
    fn refine(&mut self, shift: u32) {
        let split = self.shift - shift;
        self.cells = (0..self.cells.len() << split).map(|index| self.cells[index >> split]).collect();
        self.shift = shift;
    }

    /// Has `update` change each cell of a span, given its address. Equal cells in a row cost one call.
    #[inline(always)]
    fn update(
        &mut self,
        offset: usize,
        bytes: usize,
        address: u64,
        changes: bool,
        visitor: &mut Visitor,
        update: impl Fn(Cell, u64, &mut Visitor) -> Cell,
    ) {
        if (offset | bytes) & ((1 << self.shift) - 1) != 0 {
            self.refine((offset | bytes).trailing_zeros());
        }
        let (shift, kind) = (self.shift, usize::from(changes));
        for (index, cell) in self.cells[offset >> shift..(offset + bytes) >> shift].iter_mut().enumerate() {
            match visitor.last[kind] {
                Some((before, after)) if before == *cell => *cell = after,
                _ => {
                    let (before, suspects) = (*cell, visitor.suspects.len());
                    let after = update(before, address + (index << shift) as u64, visitor);
                    *cell = after;
                    visitor.last[kind] = (visitor.suspects.len() == suspects).then_some((before, after));
                }
            }
        }
    }

    #[inline(always)]
    pub fn read(&mut self, offset: usize, bytes: usize, address: u64, visitor: &mut Visitor) {
        self.update(
            offset,
            bytes,
            address,
            false,
            visitor,
            #[inline(always)]
            |mut cell, address, visitor| {
                visitor.meet(cell.write, address, false);
                if !visitor.is_recorded {
                    return cell;
                }
                let own = visitor.stamp.wave;
                if let Some(last) = visitor.stamps.get(cell.reads[0]).filter(|last| last.wave != own) {
                    // A reader from another block is the one that no barrier can put first, so it stays.
                    let is_foreign = |stamp: &Stamp| stamp.wave.block != own.block;
                    if is_foreign(last) || !visitor.stamps.get(cell.reads[1]).is_some_and(is_foreign) {
                        cell.reads[1] = cell.reads[0];
                    }
                }
                cell.reads[0] = visitor.id;
                cell
            },
        );
    }

    #[inline(always)]
    pub fn write(&mut self, offset: usize, bytes: usize, address: u64, changes: bool, visitor: &mut Visitor) {
        let is_atomic = matches!(visitor.stamp.kind, Kind::Atomic { .. });
        self.update(
            offset,
            bytes,
            address,
            changes,
            visitor,
            #[inline(always)]
            |cell, address, visitor| {
                let kept = if is_atomic && changes { visitor.last_store(&cell, address) } else { 0 };
                visitor.meet(cell.write, address, changes);
                let own =
                    visitor.stamps.get(cell.write & NUMBER).filter(|last| last.wave == visitor.stamp.wave);
                if changes {
                    let unlocks = own.is_some_and(|last| matches!(last.kind, Kind::Atomic { .. }));
                    visitor.meet(cell.reads[0], address, true);
                    visitor.meet(cell.reads[1], address, true);
                    Cell { write: visitor.id | if unlocks { UNLOCKS } else { 0 }, reads: [0, kept] }
                } else if own.is_none() && visitor.stamp.kind == Kind::Store {
                    // This is no race. But `clashes_with` counts it, so one thread must see the readers too.
                    cell.reads.into_iter().for_each(|read| visitor.meet(read, address, false));
                    Cell { write: visitor.id | SILENT, ..cell }
                } else {
                    cell
                }
            },
        );
    }

    fn cell(&self, offset: usize) -> Cell {
        self.cells[offset >> self.shift]
    }

    /// The runs of bytes that were written.
    pub fn written(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let mut start = 0;
        self.cells.chunk_by(|a, b| (a.write == 0) == (b.write == 0)).filter_map(move |run| {
            let bytes = start..start + (run.len() << self.shift);
            start = bytes.end;
            (run[0].write != 0).then_some(bytes)
        })
    }

    /// Whether `other`, a watch on another copy of the page, saw an access to bytes that this one saw written.
    pub fn clashes_with(&self, other: &Self) -> bool {
        let mut written = self.written().flat_map(|run| run.step_by(1 << self.shift.min(other.shift)));
        written.any(|offset| other.cell(offset).write != 0 || other.cell(offset).reads[0] != 0)
    }
}
