//! Memory as one host thread sees it during a launch.
//!
//! A view copies each page that it touches, so the memory beneath it stays as it was. Threads thus share nothing that
//! changes, and a launch can be given up and started again.

use super::allocation::{Allocation, Use};
use super::page::{PAGE, Page};
use super::space::Memory;
use crate::emulator::checks::{Filling, Trail, Visitor};
use crate::emulator::ops::Atomic;
use crate::emulator::value::{Origin, Register, Space, Value, each_lane};
use std::ops::Range;

/// Beyond a block's shared memory, a card loads zeros and drops stores. Tensile uses this address for that on purpose,
/// with an instruction's offset added. No overrun gets so far, so every other address outside is still a bug.
const VOID: std::ops::Range<u64> = 0xf0_0000..0xf1_0000;

/// The same access by several lanes.
pub struct Request<'a> {
    pub addresses: &'a [u64; 64],
    pub lanes: u64,
    /// Up to 16.
    pub bytes: usize,
}

/// An address that could not be written.
pub type Refused = u64;

/// The pages that a view has copied, by allocation and then by place.
#[derive(Default)]
pub struct Changes(Vec<Vec<Option<Box<Page>>>>);

pub struct View<'a> {
    pub memory: &'a Memory,
    space: Space,
    changes: Changes,
}

/// Calls a method with the number of bytes as a constant.
macro_rules! sized {
    ($bytes:expr, $view:ident.$method:ident($($argument:expr),*)) => {
        match $bytes {
            1 => $view.$method::<1>($($argument),*),
            2 => $view.$method::<2>($($argument),*),
            4 => $view.$method::<4>($($argument),*),
            8 => $view.$method::<8>($($argument),*),
            12 => $view.$method::<12>($($argument),*),
            _ => $view.$method::<16>($($argument),*),
        }
    };
}

impl Changes {
    #[inline(always)]
    fn pages(&mut self, index: usize, allocation: &Allocation) -> &mut [Option<Box<Page>>] {
        let pages = &mut self.0[index];
        if pages.is_empty() {
            pages.resize_with(allocation.size.div_ceil(PAGE), || None);
        }
        pages
    }

    fn all(&self) -> impl Iterator<Item = (usize, usize, &Page)> {
        self.0.iter().enumerate().flat_map(|(index, pages)| {
            pages.iter().enumerate().filter_map(move |(place, page)| Some((index, place, page.as_deref()?)))
        })
    }

    /// Whether these hold a write to bytes that `other` has touched.
    pub fn clash_with(&self, other: &Self) -> bool {
        let twin = |index: usize, place: usize| other.0[index].get(place)?.as_deref();
        self.all().any(|(index, place, page)| {
            twin(index, place).is_some_and(|twin| page.watch.clashes_with(&twin.watch))
        })
    }

    pub fn apply(self, memory: &mut Memory) {
        self.all().for_each(|(index, place, page)| memory.allocations[index].merge_page(place, page));
    }
}

/// The first `BYTES` of `bytes` as little-endian words.
#[inline(always)]
fn words<const BYTES: usize>(bytes: &[u8]) -> [u32; 4] {
    let mut all = [0; 16];
    all[..BYTES].copy_from_slice(&bytes[..BYTES]);
    bytemuck::cast::<_, [u32; 4]>(all).map(u32::from_le)
}

#[inline(always)]
fn put<const BYTES: usize>(bytes: &mut [u8], words: [u32; 4]) {
    bytes[..BYTES].copy_from_slice(&bytemuck::cast::<_, [u8; 16]>(words.map(u32::to_le))[..BYTES]);
}

/// Groups neighbouring lanes that touch neighbouring bytes of one page, and gives each group's offset in `allocation`.
/// A lane that crosses the end of a page or of the allocation goes to `left`.
#[inline(always)]
fn runs<const BYTES: usize>(
    allocation: &Allocation,
    addresses: &[u64; 64],
    mut lanes: u64,
    left: &mut u64,
) -> impl Iterator<Item = (Range<usize>, usize)> {
    std::iter::from_fn(
        #[inline(always)]
        move || loop {
            let first = each_lane(lanes).next()?;
            let offset = addresses[first].wrapping_sub(allocation.address) as usize;
            let room = allocation.size.saturating_sub(offset).min(PAGE - offset % PAGE) / BYTES;
            let most = room.min((lanes >> first).trailing_ones() as usize);
            let mut count = 1;
            while count < most && addresses[(first + count) % 64] == addresses[first] + (count * BYTES) as u64
            {
                count += 1;
            }
            lanes &= u64::MAX << (first + count - 1) << 1;
            if room > 0 {
                return Some((first..first + count, offset));
            }
            *left |= 1 << first;
        },
    )
}

impl<'a> View<'a> {
    pub fn new(memory: &'a Memory, space: Space) -> Self {
        Self { memory, space, changes: Changes(memory.allocations.iter().map(|_| Vec::new()).collect()) }
    }

    pub fn into_changes(self) -> Changes {
        self.changes
    }

    /// The page that holds one byte, and the byte's place in it.
    fn locate(&mut self, address: u64) -> Option<(&mut Page, usize)> {
        let index = self.memory.find(address)?;
        let allocation = &self.memory.allocations[index];
        let offset = (address - allocation.address) as usize;
        let page = &mut self.changes.pages(index, allocation)[offset / PAGE];
        Some((page.get_or_insert_with(|| allocation.copy_page(offset / PAGE)), offset % PAGE))
    }

    /// One byte of a buffer that the host shares with the running kernel. No check sees this access.
    pub fn host_byte(&mut self, address: u64) -> Option<&mut u8> {
        self.locate(address).map(|(page, offset)| &mut page.bytes[offset])
    }

    fn is_writable(&self, address: u64) -> bool {
        self.memory.containing(address).is_some_and(Allocation::is_watched)
    }

    /// Whether any lane's address lies in memory whose readers are recorded.
    pub fn is_watched(&self, request: &Request) -> bool {
        // Lanes mostly share one allocation, so the last that was found saves a search.
        let mut unwatched = 0..0;
        for address in each_lane(request.lanes).map(|lane| request.addresses[lane]) {
            if !unwatched.contains(&address)
                && let Some(allocation) = self.memory.containing(address)
            {
                if allocation.is_watched() {
                    return true;
                }
                unwatched = allocation.address..allocation.end();
            }
        }
        false
    }

    /// Fills the lanes of `values`, whose bits must all be known. Gives the address furthest from any allocation, if
    /// one lay outside them all.
    pub fn load(&mut self, request: &Request, values: &mut [Value; 4], visitor: &mut Visitor) -> Option<u64> {
        let (mut lanes, mut outside) = (request.lanes, None);
        while let Some(first) = each_lane(lanes).next() {
            if let Some(index) = self.memory.find(request.addresses[first]) {
                lanes =
                    sized!(request.bytes, self.load_whole(index, request.addresses, lanes, values, visitor));
            }
            if lanes >> first & 1 != 0 {
                let missed = self.load_bytes(request, first, values, visitor);
                outside =
                    outside.into_iter().chain(missed).max_by_key(|address| self.memory.distance(*address));
                lanes &= lanes - 1;
            }
        }
        outside
    }

    /// Serves the lanes that read from one page of one allocation, and gives the others.
    fn load_whole<const BYTES: usize>(
        &mut self,
        index: usize,
        addresses: &[u64; 64],
        lanes: u64,
        values: &mut [Value; 4],
        visitor: &mut Visitor,
    ) -> u64 {
        let (allocation, mut left) = (&self.memory.allocations[index], 0);
        let deliver = |values: &mut [Value; 4], lane: usize, words: [u32; 4]| {
            (0..BYTES.div_ceil(4)).for_each(|word| values[word].bits[lane] = words[word]);
        };
        if !allocation.is_watched() {
            let contents = allocation.bytes();
            let mut serve = |lane: usize| {
                let offset = addresses[lane].wrapping_sub(allocation.address) as usize;
                match contents.get(offset..offset.wrapping_add(BYTES)) {
                    Some(bytes) => deliver(values, lane, words::<BYTES>(bytes)),
                    None => left |= 1 << lane,
                }
            };
            match lanes {
                u64::MAX => (0..64).for_each(serve),
                0xffff_ffff => (0..32).for_each(serve),
                _ => each_lane(lanes).for_each(&mut serve),
            }
            return left;
        }
        let pages = self.changes.pages(index, allocation);
        for (run, offset) in runs::<BYTES>(allocation, addresses, lanes, &mut left) {
            let page = pages[offset / PAGE].get_or_insert_with(|| allocation.copy_page(offset / PAGE));
            let start = offset % PAGE;
            page.watch.read(start, run.len() * BYTES, addresses[run.start], visitor);
            let span = start..start + run.len() * BYTES;
            let elements = page.bytes[span.clone()].as_chunks::<BYTES>().0;
            let shadows = page.shadow.unknown[span].as_chunks::<BYTES>().0;
            for (lane, (element, unknown)) in (run.start..).zip(elements.iter().zip(shadows)) {
                deliver(values, lane % 64, words::<BYTES>(element));
                if *unknown != [0; BYTES] {
                    let offset = start + (lane - run.start) * BYTES;
                    for byte in (0..BYTES).filter(|byte| page.shadow.unknown[offset + byte] != 0) {
                        let origin =
                            origin(page, offset + byte, self.space, addresses[lane] + byte as u64, visitor);
                        values[byte / 4].doubt(
                            lane,
                            u32::from(page.shadow.unknown[offset + byte]) << (byte % 4 * 8),
                            origin,
                        );
                    }
                }
            }
        }
        left
    }

    #[cold]
    fn load_bytes(
        &mut self,
        request: &Request,
        lane: usize,
        values: &mut [Value; 4],
        visitor: &mut Visitor,
    ) -> Option<u64> {
        let (space, mut outside) = (self.space, None);
        (0..request.bytes.div_ceil(4)).for_each(|word| values[word].bits[lane] = 0);
        for index in 0..request.bytes {
            let address = request.addresses[lane].wrapping_add(index as u64);
            let (byte, unknown, origin) = match self.locate(address) {
                Some((page, offset)) => {
                    page.watch.read(offset, 1, address, visitor);
                    (
                        page.bytes[offset],
                        page.shadow.unknown[offset],
                        origin(page, offset, space, address, visitor),
                    )
                }
                None if space == Space::Shared && VOID.contains(&address) => (0, 0, Origin::Register),
                None => {
                    let address = *outside.get_or_insert(address);
                    (0xff, 0xff, Origin::load(space, address, visitor.stamp.address, true))
                }
            };
            values[index / 4].bits[lane] |= u32::from(byte) << (index % 4 * 8);
            values[index / 4].doubt(lane, u32::from(unknown) << (index % 4 * 8), origin);
        }
        outside
    }

    /// Stores every byte that can be stored, and gives the first that cannot.
    pub fn store(
        &mut self,
        request: &Request,
        values: &[Value; 4],
        visitor: &mut Visitor,
    ) -> Result<(), Refused> {
        let (mut lanes, mut stored) = (request.lanes, Ok(()));
        while let Some(first) = each_lane(lanes).next() {
            let index = self.memory.find(request.addresses[first]);
            if let Some(index) = index.filter(|index| self.memory.allocations[*index].is_watched()) {
                lanes =
                    sized!(request.bytes, self.store_whole(index, request.addresses, lanes, values, visitor));
            }
            if lanes >> first & 1 != 0 {
                stored = stored.and(self.store_bytes(request, first, values, visitor));
                lanes &= lanes - 1;
            }
        }
        stored
    }

    fn store_whole<const BYTES: usize>(
        &mut self,
        index: usize,
        addresses: &[u64; 64],
        lanes: u64,
        values: &[Value; 4],
        visitor: &mut Visitor,
    ) -> u64 {
        let (allocation, mut left) = (&self.memory.allocations[index], 0);
        let pages = self.changes.pages(index, allocation);
        let used = &values[..BYTES.div_ceil(4)];
        let is_known = used.iter().all(|value| value.doubted & lanes == 0);
        let of_lane = |lane: usize, part: fn(&Value) -> &Register| {
            std::array::from_fn(|word| used.get(word).map_or(0, |value| part(value)[lane]))
        };
        let mut elements = [[0; BYTES]; 64];
        for (lane, element) in elements.iter_mut().enumerate() {
            put::<BYTES>(element, of_lane(lane, |value| &value.bits));
        }
        for (run, offset) in runs::<BYTES>(allocation, addresses, lanes, &mut left) {
            let page = pages[offset / PAGE].get_or_insert_with(|| allocation.copy_page(offset / PAGE));
            let span = offset % PAGE..offset % PAGE + run.len() * BYTES;
            let new = &elements[run.clone()];
            let old = page.bytes[span.clone()].as_chunks_mut::<BYTES>().0;
            let unknown = page.shadow.unknown[span.clone()].as_chunks_mut::<BYTES>().0;
            let mut repeats = 0u32;
            for ((new, old), unknown) in new.iter().zip(&*old).zip(&*unknown) {
                repeats += u32::from((new == old) & (*unknown == [0; BYTES]));
            }
            if is_known && repeats == 0 {
                if let ([new], [old], [unknown]) = (new, &mut *old, &mut *unknown) {
                    (*old, *unknown) = (*new, [0; BYTES]);
                } else {
                    old.copy_from_slice(new);
                    unknown.fill([0; BYTES]);
                }
                page.watch.write(span.start, span.len(), addresses[run.start], true, visitor);
                continue;
            }
            for (lane, offset) in run.zip(span.step_by(BYTES)) {
                let words = [of_lane(lane, |value| &value.bits), of_lane(lane, |value| &value.unknown)];
                write::<BYTES>(page, offset, addresses[lane], words, |word| values[word].origin, visitor);
            }
        }
        left
    }

    #[cold]
    fn store_bytes(
        &mut self,
        request: &Request,
        lane: usize,
        values: &[Value; 4],
        visitor: &mut Visitor,
    ) -> Result<(), Refused> {
        let (is_shared, mut stored) = (self.space == Space::Shared, Ok(()));
        for index in 0..request.bytes {
            let (address, value) = (request.addresses[lane].wrapping_add(index as u64), &values[index / 4]);
            let byte =
                [value.bits[lane], value.unknown[lane]].map(|word| [word >> (index % 4 * 8) & 0xff, 0, 0, 0]);
            match self.is_writable(address).then(|| self.locate(address)).flatten() {
                Some((page, offset)) => write::<1>(page, offset, address, byte, |_| value.origin, visitor),
                None if is_shared && VOID.contains(&address) => {}
                None => stored = stored.and(Err(address)),
            }
        }
        stored
    }

    /// Applies `atomic` lane by lane. `data` holds its two operands, in two words each, and `old` gets what was there.
    /// The addresses must be aligned.
    pub fn update(
        &mut self,
        request: &Request,
        atomic: Atomic,
        data: &[Value; 4],
        old: &mut [Value; 4],
        visitor: &mut Visitor,
    ) -> Result<(), Refused> {
        let (space, size, mut stored) = (self.space, request.bytes, Ok(()));
        let join =
            |words: [u32; 2]| u64::from(words[0]) | if size == 8 { u64::from(words[1]) << 32 } else { 0 };
        for lane in each_lane(request.lanes) {
            let address = request.addresses[lane];
            let is_inside = self.is_writable(address) && self.is_writable(address + size as u64 - 1);
            let place = is_inside.then(|| self.locate(address)).flatten();
            let Some((page, offset)) = place.filter(|(_, offset)| offset + size <= PAGE) else {
                stored = stored.and(Err(address));
                continue;
            };
            let read = |bytes: &[u8]| {
                if size == 8 { words::<8>(&bytes[offset..]) } else { words::<4>(&bytes[offset..]) }
            };
            let (was, was_unknown) = (read(&page.bytes), read(&page.shadow.unknown));
            let held = origin(page, offset, space, address, visitor);
            for word in 0..size / 4 {
                old[word].bits[lane] = was[word];
                old[word].doubt(lane, was_unknown[word], held);
            }
            let operand = |index: usize| match index {
                0..4 => (data[index].bits[lane], data[index].unknown[lane]),
                _ => (was[index - 4], was_unknown[index - 4]),
            };
            let run = |word: &dyn Fn(usize) -> u32| {
                (atomic.run)(join([word(4), word(5)]), join([word(0), word(1)]), join([word(2), word(3)]))
            };
            let new = run(&|index| operand(index).0);
            let mut unknown = 0;
            if (0..6).any(|index| operand(index).1 != 0) {
                for filling in Filling::ALL {
                    unknown |= new ^ run(&|index| filling.apply(operand(index).0, operand(index).1, index));
                }
            }
            let doubted = data.iter().find(|value| value.unknown[lane] != 0 && was_unknown == [0; 4]);
            let source = doubted.map_or(held.computed(), |value| value.origin);
            let origin = |_| if atomic.accumulates { source.computed() } else { source };
            let result = [new, unknown].map(|bits| [bits as u32, (bits >> 32) as u32, 0, 0]);
            match size {
                8 => write::<8>(page, offset, address, result, origin, visitor),
                _ => write::<4>(page, offset, address, result, origin, visitor),
            }
        }
        stored
    }

    /// Whether a store to `address` asks for the launch to start again, with that allocation watched.
    pub fn needs_watching(&self, address: u64) -> bool {
        self.memory.containing(address).is_some_and(|allocation| allocation.usage == Use::Read)
    }
}

fn origin(page: &Page, offset: usize, space: Space, address: u64, visitor: &Visitor) -> Origin {
    let never_written = Origin::load(space, address, visitor.stamp.address, false);
    page.shadow.trail(offset).map_or(never_written, |trail| trail.origin)
}

/// Stores the words `bits`, of which `unknown` is the shadow.
#[inline(always)]
fn write<const BYTES: usize>(
    page: &mut Page,
    offset: usize,
    address: u64,
    [bits, unknown]: [[u32; 4]; 2],
    origin: impl Fn(usize) -> Origin,
    visitor: &mut Visitor,
) {
    // Gives the old bytes and the new ones.
    let exchange = |bytes: &mut [u8; PAGE], words| {
        let mut new = [0; BYTES];
        put::<BYTES>(&mut new, words);
        (std::mem::replace(&mut bytes[offset..][..BYTES].as_chunks_mut().0[0], new), new)
    };
    let (was, is) = exchange(&mut page.bytes, bits);
    let (was_unknown, is_unknown) = exchange(&mut page.shadow.unknown, unknown);
    // Over unwritten bytes, even unknown bits are news.
    let changes = was != is
        || was_unknown != is_unknown
        || (was_unknown != [0; BYTES] && page.shadow.trail(offset).is_none());
    page.watch.write(offset, BYTES, address, changes, visitor);
    if is_unknown != [0; BYTES] {
        for byte in (0..BYTES).filter(|byte| is_unknown[*byte] != 0) {
            let trail = Trail {
                origin: origin(byte / 4),
                stored_by: visitor.stamp.address,
                wave: visitor.stamp.wave,
            };
            page.shadow.set_trail(offset + byte, trail);
        }
    }
}
