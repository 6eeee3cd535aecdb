//! Handing opened pages from one reader of a chunk to another that follows it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use marquetry_base::{Bytes, Result};

use super::open::Streams;
use crate::page::Page;

/// Bounds the search for a page, however small they are.
const MOST_PAGES: usize = 64;

/// One end of a relay between the readers of one chunk. It keeps the dictionary page, and the last data pages that the
/// leader has checked and decompressed, so that no other reader need do so again.
#[derive(Clone)]
pub struct Relay {
    shared: Arc<Shared>,
    leads: bool,
}

struct Shared {
    capacity: usize,
    dictionary: OnceLock<Bytes>,
    pages: Mutex<VecDeque<Held>>,
}

struct Held {
    offset: u64,
    len: usize,
    streams: Streams,
}

impl Relay {
    /// The leader's end of a relay that holds at most `capacity` bytes of data pages.
    pub fn new(capacity: usize) -> Self {
        Self {
            shared: Arc::new(Shared { capacity, dictionary: OnceLock::new(), pages: Mutex::default() }),
            leads: true,
        }
    }

    /// The other end.
    #[must_use]
    pub fn follower(&self) -> Self {
        Self { shared: self.shared.clone(), leads: false }
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Held>> {
        self.shared.pages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The dictionary page's bytes, from `open` the first time.
    pub(super) fn dictionary(&self, open: impl FnOnce() -> Result<Bytes>) -> Result<Bytes> {
        let bytes = self.shared.dictionary.get().cloned().map_or_else(open, Ok)?;
        Ok(self.shared.dictionary.get_or_init(|| bytes).clone())
    }

    /// Whether this end should [`put`](Self::put) a page.
    pub(super) fn wants(&self, page: &Page) -> bool {
        self.leads && page.uncompressed_len <= self.shared.capacity
    }

    pub(super) fn put(&self, page: &Page, streams: &Streams) {
        let mut pages = self.lock();
        pages.push_back(Held { offset: page.offset, len: page.uncompressed_len, streams: streams.clone() });
        while pages.len() > MOST_PAGES || pages.iter().map(|held| held.len).sum::<usize>() > self.shared.capacity {
            pages.pop_front();
        }
    }

    pub(super) fn take(&self, page: &Page) -> Option<Streams> {
        let mut pages = (!self.leads).then(|| self.lock())?;
        let place = pages.iter().position(|held| held.offset == page.offset)?;
        pages.remove(place).map(|held| held.streams)
    }
}
