//! Which ranges of a remote file to ask for, when, and how long to keep them. It does no I/O.

use std::collections::BTreeMap;
use std::ops::Range;

/// The most bytes in one request.
const BLOCK: u64 = 4 << 20;
/// Ranges that are this near share a request.
const GAP: u64 = 64 << 10;
/// How far fetching runs ahead of reading.
const AHEAD: u64 = 64 << 20;
/// The most bytes that are held, whether they are on their way, unread or read.
const HELD: u64 = 192 << 20;

/// The most that one announcement covers, since a server can claim any size. The rest is fetched as it is read.
const FORESEEN: u64 = 1 << 40;

/// Disjoint ranges of a file, each of which is one request. `T` stands for a request that has been started.
pub(super) struct Blocks<T> {
    by_start: BTreeMap<u64, Block<T>>,
    /// The starts of the announced blocks, by turn.
    turns: BTreeMap<u64, u64>,
    /// The starts of the blocks that are held, by the time of their last use.
    uses: BTreeMap<u64, u64>,
    announced: u64,
    clock: u64,
    held: u64,
    unread: u64,
}

struct Block<T> {
    end: u64,
    /// How many bytes had been announced before it, if it was announced.
    turn: Option<u64>,
    /// Whether it has not been read since it was announced. Only then is it fetched ahead.
    is_due: bool,
    held: Option<Held<T>>,
}

struct Held<T> {
    request: T,
    used: u64,
    is_read: bool,
}

/// Starts a request. It is told whether a reader is waiting.
pub(super) type Start<'a, T> = &'a dyn Fn(Range<u64>, bool) -> T;

impl<T: Clone> Blocks<T> {
    pub fn new() -> Self {
        let (by_start, turns, uses) = Default::default();
        Self { by_start, turns, uses, announced: 0, clock: 0, held: 0, unread: 0 }
    }

    /// Gives the ranges their turns, and starts on the first.
    pub fn announce(&mut self, ranges: impl Iterator<Item = Range<u64>>, start: Start<T>) {
        let mut joined: Vec<Range<u64>> = Vec::new();
        for range in ranges.filter(|range| !range.is_empty()) {
            match joined.last_mut() {
                Some(last) if (last.start..=last.end.saturating_add(GAP)).contains(&range.start) => {
                    last.end = last.end.max(range.end)
                }
                _ => joined.push(range),
            }
        }
        let (first_new, mut first) = (self.announced, None);
        let joined = joined.into_iter().scan(FORESEEN, |left, range| {
            let len = (range.end - range.start).min(*left);
            *left -= len;
            Some(range.start..range.start + len)
        });
        for range in joined.flat_map(|range| self.cover(range)).collect::<Vec<_>>() {
            let block = self.by_start.get_mut(&range.start).expect("it has been covered");
            if block.turn.is_none() {
                block.turn = Some(self.announced);
                self.turns.insert(self.announced, range.start);
                self.announced += range.end - range.start;
            }
            (block.is_due, first) = (true, first.or(block.turn));
        }
        self.run_ahead(first.filter(|_| self.announced == first_new).unwrap_or(first_new), start);
        self.trim();
    }

    /// The requests that hold `range`, in order. Reading a block that is due starts those whose turns follow.
    pub fn read(&mut self, range: Range<u64>, start: Start<T>) -> Vec<(Range<u64>, T)> {
        let (mut requests, mut reached) = (Vec::new(), None);
        for range in self.cover(range) {
            self.hold(range.start, |range| start(range, true));
            let block = self.by_start.get_mut(&range.start).expect("it has been covered");
            let held = block.held.as_mut().expect("it has just been held");
            if !std::mem::replace(&mut held.is_read, true) {
                self.unread -= range.end - range.start;
            }
            if std::mem::take(&mut block.is_due) {
                reached = reached.max(block.turn);
            }
            requests.push((range, held.request.clone()));
        }
        reached.into_iter().for_each(|turn| self.run_ahead(turn, start));
        self.trim();
        requests
    }

    /// Lets go of a block's request. An announced block keeps its place, and is fetched whole if it is needed again.
    pub fn release(&mut self, start: u64) {
        let Some(block) = self.by_start.get_mut(&start) else { return };
        if let Some(held) = block.held.take() {
            self.uses.remove(&held.used);
            self.held -= block.end - start;
            self.unread -= if held.is_read { 0 } else { block.end - start };
        }
        if block.turn.is_none() {
            self.by_start.remove(&start);
        }
    }

    /// The blocks that overlap `range`, with new ones where there were none.
    fn cover(&mut self, range: Range<u64>) -> Vec<Range<u64>> {
        let (mut blocks, mut at) = (Vec::new(), range.start);
        while at < range.end {
            let around = self.by_start.range(..=at).next_back().map(|(start, block)| *start..block.end);
            let block = around.filter(|block| block.end > at).unwrap_or_else(|| {
                let next = self.by_start.range(at..range.end).next().map_or(range.end, |(start, _)| *start);
                let end = at + (next - at).div_ceil((next - at).div_ceil(BLOCK));
                self.by_start.insert(at, Block { end, turn: None, is_due: false, held: None });
                at..end
            });
            at = block.end;
            blocks.push(block);
        }
        blocks
    }

    /// Blocks that were announced and are then passed over count as unread until they grow old, so they have some room.
    fn run_ahead(&mut self, turn: u64, start: Start<T>) {
        let due = self.turns.range(turn..turn + AHEAD).map(|(_, start)| *start);
        for block in
            due.filter(|start| self.by_start[start].is_due && self.by_start[start].held.is_none()).collect::<Vec<_>>()
        {
            if self.unread >= AHEAD + AHEAD / 2 {
                return;
            }
            self.hold(block, |range| start(range, false));
        }
    }

    /// Makes a block the one that was used last, and starts it if need be.
    fn hold(&mut self, start: u64, request: impl FnOnce(Range<u64>) -> T) {
        let block = self.by_start.get_mut(&start).expect("the block exists");
        let held = block.held.get_or_insert_with(|| {
            self.held += block.end - start;
            self.unread += block.end - start;
            Held { request: request(start..block.end), used: 0, is_read: false }
        });
        self.clock += 1;
        self.uses.remove(&std::mem::replace(&mut held.used, self.clock));
        self.uses.insert(self.clock, start);
    }

    /// Lets go of the blocks that were used longest ago, until few enough are held.
    fn trim(&mut self) {
        while let Some((_, &oldest)) = self.uses.first_key_value().filter(|_| self.held > HELD) {
            self.release(oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn near_ranges_share_a_request_and_nothing_is_asked_for_twice() {
        let (asked, mut blocks) = (RefCell::new(Vec::new()), Blocks::new());
        let start = |range, _| asked.borrow_mut().push(range);
        blocks.announce([0..10, 20..30, 2 * GAP..3 * GAP].into_iter(), &start);
        assert_eq!(blocks.read(5..40, &start), [(0..30, ()), (30..40, ())]);
        assert_eq!(*asked.borrow(), [0..30, 2 * GAP..3 * GAP, 30..40]);
    }

    #[test]
    fn each_pass_is_fetched_once_ahead_of_its_reader_in_bounded_memory() {
        let (size, half, asked, mut blocks) = (10 * HELD, 5 * HELD, RefCell::new(Vec::new()), Blocks::new());
        let start = |_, is_awaited: bool| asked.borrow_mut().push(is_awaited);
        for (parts, jumps) in [([0..half, half..size], 0), ([half..size, 0..half], 1)] {
            blocks.announce(std::iter::once(0..size), &start);
            for offset in parts.into_iter().flat_map(|part| part.step_by(1 << 20)) {
                blocks.read(offset..offset + (1 << 20), &start);
                assert!(blocks.held <= HELD);
            }
            let asked = asked.take();
            // After a jump, the blocks that were fetched for the start have made way.
            assert_eq!(asked.len() as u64, (size + jumps * AHEAD) / BLOCK);
            assert_eq!(asked.iter().filter(|is_awaited| **is_awaited).count() as u64, 2 * jumps);
        }
    }
}
