//! One allocation as it stands between launches: its bytes, and which of their bits are unknown.

use super::bytes::{Bytes, Lent};
use super::page::{PAGE, Page, Shadow};
use crate::emulator::checks::{Trail, Watch};
use crate::emulator::value::Origin;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

/// What lent memory holds until it is written. As a float it is NaN, so a result that was never stored shows.
const BLANK: [u8; PAGE] = [0xff; PAGE];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// A store to it is a fault.
    Constant,
    /// It is expected to be only read, so reads are not recorded. A store starts the launch again, as `Written`.
    Read,
    Written,
    /// As `Written`, and no byte of it is known until it is stored.
    Unwritten,
}

/// What becomes of unknown bits that were stored.
#[derive(Clone, Copy)]
pub enum Review {
    /// They count as written from now on.
    Known,
    /// They count as if nothing had ever been stored there.
    NeverWritten,
    From(Origin),
}

pub struct Allocation {
    /// As a message names it, such as `` `x` ``.
    pub name: String,
    pub address: u64,
    pub size: usize,
    /// The buffer that it is all or part of. Messages count bytes from its start.
    pub buffer: Range<u64>,
    pub usage: Use,
    bytes: Bytes,
    /// The pages that differ from what `usage` says, with their shadows unless every bit is known.
    stored: BTreeMap<usize, Option<Box<Shadow>>>,
    /// The pages that have got unknown bits since the last review.
    unreviewed: BTreeSet<usize>,
}

/// The unknown bits in a run of bytes that lies in one page.
pub(super) struct Doubt {
    address: u64,
    run: Range<usize>,
    shadow: Shadow,
}

impl Allocation {
    pub fn new(name: impl Into<String>, address: u64, bytes: Vec<u8>, usage: Use) -> Self {
        Self::of(name.into(), address, bytes.len(), Bytes::Own(bytes), usage)
    }

    /// The first `size` bytes of `memory`.
    pub fn lent(name: String, address: u64, size: usize, memory: Arc<dyn Lent>, usage: Use) -> Self {
        let is_indirect = memory.direct().is_none() && usage == Use::Read;
        Self::of(name, address, size, Bytes::Lent(memory), if is_indirect { Use::Written } else { usage })
    }

    fn of(name: String, address: u64, size: usize, bytes: Bytes, usage: Use) -> Self {
        let (buffer, stored, unreviewed) = (address..address + size as u64, BTreeMap::new(), BTreeSet::new());
        Self { name, address, size, buffer, usage, bytes, stored, unreviewed }
    }

    pub fn end(&self) -> u64 {
        self.address + self.size as u64
    }

    /// Empty for lent memory that this process cannot address, which is always watched.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        self.bytes.direct().and_then(|bytes| bytes.get(..self.size)).unwrap_or_default()
    }

    /// Whether a launch works on copies of its pages.
    pub fn is_watched(&self) -> bool {
        matches!(self.usage, Use::Written | Use::Unwritten)
    }

    fn page_size(&self, page: usize) -> usize {
        PAGE.min(self.size - page * PAGE)
    }

    fn is_untouched(&self, page: usize) -> bool {
        self.usage == Use::Unwritten && !self.stored.contains_key(&page)
    }

    /// Lent memory can be huge, so it is filled with `BLANK` only where it is used.
    fn is_blank(&self, page: usize) -> bool {
        matches!(self.bytes, Bytes::Lent(_)) && self.is_untouched(page)
    }

    fn shadow(&self, page: usize) -> Shadow {
        match self.stored.get(&page) {
            Some(Some(shadow)) => (**shadow).clone(),
            _ => Shadow::unknown_up_to(if self.is_untouched(page) { self.page_size(page) } else { 0 }),
        }
    }

    /// The shadow of a page that is about to be written in part.
    fn open_page(&mut self, page: usize) -> Shadow {
        if self.is_blank(page) {
            self.bytes.write(page * PAGE, &BLANK[..self.page_size(page)]);
        }
        self.shadow(page)
    }

    fn keep_shadow(&mut self, page: usize, shadow: Option<Shadow>) {
        let shadow = shadow.filter(|shadow| !shadow.is_clear()).map(Box::new);
        if shadow.as_ref().is_some_and(|shadow| shadow.has_trails() || self.usage != Use::Unwritten) {
            self.unreviewed.insert(page);
        }
        if shadow.is_some() || self.usage == Use::Unwritten {
            self.stored.insert(page, shadow);
        } else {
            self.stored.remove(&page);
        }
    }

    #[cold]
    pub(super) fn copy_page(&self, index: usize) -> Box<Page> {
        let mut page = Box::new(Page { bytes: BLANK, shadow: self.shadow(index), watch: Watch::new(PAGE) });
        if !self.is_blank(index) {
            self.bytes.read(index * PAGE, &mut page.bytes[..self.page_size(index)]);
        }
        page
    }

    /// Takes over what was written in a copy of a page.
    pub(super) fn merge_page(&mut self, index: usize, page: &Page) {
        let mut shadow = None;
        for run in page.watch.written() {
            let shadow = shadow.get_or_insert_with(|| self.open_page(index));
            self.bytes.write(index * PAGE + run.start, &page.bytes[run.clone()]);
            shadow.take_over(run.start, &page.shadow, run);
        }
        if shadow.is_some() {
            self.keep_shadow(index, shadow);
        }
    }

    /// Each page that `count` bytes from `address` lie in, and their run in it.
    fn pages(&self, address: u64, count: usize) -> impl Iterator<Item = (usize, Range<usize>)> + use<> {
        let start = (address - self.address) as usize;
        let run = move |page: usize| start.saturating_sub(page * PAGE)..PAGE.min(start + count - page * PAGE);
        (start / PAGE..(start + count).div_ceil(PAGE)).map(move |page| (page, run(page)))
    }

    /// Writes as the host would. What does not fit is dropped.
    pub fn overwrite(&mut self, address: u64, bytes: &[u8]) {
        let bytes = &bytes[..bytes.len().min((self.end() - address) as usize)];
        for (page, run) in self.pages(address, bytes.len()) {
            let mut shadow = (run.len() < self.page_size(page)).then(|| self.open_page(page));
            shadow.iter_mut().for_each(|shadow| shadow.unknown[run.clone()].fill(0));
            self.keep_shadow(page, shadow);
        }
        self.bytes.write((address - self.address) as usize, bytes);
    }

    /// Reads as a copy engine would, which takes unknown bits along.
    pub(super) fn read(&self, address: u64, into: &mut [u8]) -> Vec<Doubt> {
        self.bytes.read((address - self.address) as usize, into);
        let mut doubts = Vec::new();
        for (page, run) in self.pages(address, into.len()) {
            let start = self.address + (page * PAGE + run.start) as u64;
            if self.is_blank(page) {
                into[(start - address) as usize..][..run.len()].copy_from_slice(&BLANK[run.clone()]);
            }
            if self.is_untouched(page) || self.stored.get(&page).is_some_and(Option::is_some) {
                doubts.push(Doubt { address: start, run, shadow: self.shadow(page) });
            }
        }
        doubts
    }

    /// Puts bits into doubt that were just copied here, from `shift` bytes below.
    pub(super) fn doubt(&mut self, doubt: &Doubt, shift: u64) {
        self.watch();
        let mut from = doubt.run.start;
        for (page, run) in self.pages(doubt.address.wrapping_add(shift), doubt.run.len()) {
            let mut shadow = self.shadow(page);
            shadow.take_over(run.start, &doubt.shadow, from..from + run.len());
            from += run.len();
            self.keep_shadow(page, Some(shadow));
        }
    }

    /// Makes it ready for a launch that stores to it.
    pub fn watch(&mut self) {
        if self.usage == Use::Read {
            self.usage = Use::Written;
        }
    }

    /// If every bit is known, lets later launches read it unwatched, which is quicker.
    pub fn settle(&mut self) {
        let is_covered = self.usage == Use::Written || self.stored.len() == self.size.div_ceil(PAGE);
        if self.is_watched()
            && is_covered
            && self.bytes.direct().is_some()
            && self.stored.values().all(Option::is_none)
        {
            self.stored.clear();
            self.usage = Use::Read;
        }
    }

    /// Has `judge` decide on each word that has got unknown bits since the last review.
    pub fn review(&mut self, mut judge: impl FnMut(u64, Option<Trail>) -> Review) {
        for page in std::mem::take(&mut self.unreviewed) {
            let (mut shadow, start) = (self.shadow(page), self.address + (page * PAGE) as u64);
            shadow.review(|offset, trail| match judge(start + offset as u64, trail) {
                Review::Known => None,
                Review::NeverWritten => Some(None),
                Review::From(origin) => Some(trail.map(|trail| Trail { origin, ..trail })),
            });
            self.keep_shadow(page, Some(shadow));
        }
        self.unreviewed.clear();
    }

    /// The same for every word with unknown bits that has been stored to.
    pub fn review_all(&mut self, judge: impl FnMut(u64, Option<Trail>) -> Review) {
        self.unreviewed.extend(self.stored.keys());
        self.review(judge);
    }

    pub fn needs_review(&self) -> bool {
        !self.unreviewed.is_empty()
    }

    /// The address of each byte in which a kernel has stored unknown bits.
    pub fn tainted(&self) -> impl Iterator<Item = (u64, Trail)> {
        let shadows = self.stored.iter().filter_map(|(page, shadow)| Some((page * PAGE, shadow.as_deref()?)));
        shadows.flat_map(move |(start, shadow)| {
            let unknown = (0..PAGE).filter(|offset| shadow.unknown[*offset] != 0);
            unknown.filter_map(move |offset| {
                Some((self.address + (start + offset) as u64, shadow.trail(offset)?))
            })
        })
    }

    pub(super) fn distance(&self, address: u64) -> u64 {
        self.address.saturating_sub(address).max(address.saturating_sub(self.end()))
    }
}
