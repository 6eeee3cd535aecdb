//! The parts of a file that a seal has sums for.

use std::ops::Range;

use super::{RECORD, word};
use crate::flip::crc32c_of_both;
use crate::{Sum, page_crc};

const IS_PAGE: u32 = 1 << 31;

/// An extent's length and sums. It does not know where it lies, so any thread can make it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    len: u32,
    /// Whether the extent is a page that is not encrypted.
    pub is_page: bool,
    /// The CRC-32 of a page's header, which holds that of its body, or of the whole of any other extent.
    pub crc32: u32,
    /// The CRC-32C of the whole extent.
    pub crc32c: u32,
}

impl Entry {
    /// The most bytes in an extent.
    pub const MAX_LEN: usize = i32::MAX as usize;

    /// For a page whose header holds the CRC of its body. Together they have at most [`MAX_LEN`](Self::MAX_LEN) bytes.
    pub fn page(header: &[u8], body: &[u8]) -> Self {
        let len = Self::narrow(header.len() + body.len());
        Self { len, is_page: true, crc32: page_crc(header), crc32c: crc32c_of_both(header, body) }
    }

    /// For a page whose header is encrypted. It is summed like any other bytes, so that checking it needs no key.
    pub fn encrypted_page(header: &[u8], body: &[u8]) -> Self {
        let mut crc32 = crc32fast::Hasher::new_with_initial(page_crc(header));
        crc32.update(body);
        Self { is_page: false, crc32: crc32.finalize(), ..Self::page(header, body) }
    }

    /// For any other bytes.
    pub fn other(bytes: &[u8]) -> Self {
        Self { len: Self::narrow(bytes.len()), is_page: false, crc32: page_crc(bytes), crc32c: Sum::Crc32c.of(bytes) }
    }

    fn narrow(len: usize) -> u32 {
        assert!(len <= Self::MAX_LEN, "the format's sizes have 31 bits");
        len as u32
    }

    /// The extent's size in bytes.
    pub fn size(&self) -> u64 {
        self.len.into()
    }

    pub(super) fn encode(&self) -> [[u8; 4]; 3] {
        [self.len | if self.is_page { IS_PAGE } else { 0 }, self.crc32, self.crc32c].map(u32::to_le_bytes)
    }

    pub(super) fn decode(record: &[u8; RECORD]) -> Self {
        let first = word(record, 0);
        Self { len: first & !IS_PAGE, is_page: first & IS_PAGE != 0, crc32: word(record, 4), crc32c: word(record, 8) }
    }
}

/// An entry and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// Where it starts in the file.
    pub start: u64,
    /// Its length and sums.
    pub entry: Entry,
}

impl Extent {
    /// Its bytes in the file.
    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.entry.size()
    }
}
