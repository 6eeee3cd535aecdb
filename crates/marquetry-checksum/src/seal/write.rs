//! Making a seal.

use marquetry_base::{Error, Result};

use super::{BLOCK_ENTRIES, Entry, RECORD, Trailer};
use crate::{Sum, page_crc};

/// Collects the entries of a file's extents, in order and from its first byte.
#[derive(Debug, Default)]
pub struct Sealer {
    table: Vec<u8>,
    /// Where the first extent of each block starts.
    block_starts: Vec<u64>,
    end: u64,
}

impl Sealer {
    /// Adds the next extent.
    pub fn add(&mut self, entry: Entry) {
        if entry.size() == 0 {
            return;
        }
        if self.table.len().is_multiple_of(BLOCK_ENTRIES * RECORD) {
            self.block_starts.push(self.end);
        }
        self.table.extend(entry.encode().as_flattened());
        self.end += entry.size();
    }

    /// How many extents it has been given.
    pub fn extents(&self) -> usize {
        self.table.len() / RECORD
    }

    /// The CRC-32 of the root, if no extent follows.
    pub fn root_crc32(&self) -> u32 {
        page_crc(&self.root())
    }

    fn root(&self) -> Vec<u8> {
        let mut root = Vec::new();
        for (start, block) in self.block_starts.iter().zip(self.table.chunks(BLOCK_ENTRIES * RECORD)) {
            root.extend(start.to_le_bytes());
            root.extend(page_crc(block).to_le_bytes());
        }
        root
    }

    /// The seal, to be written after the last extent and before `tail`: the footer, its length and the magic.
    pub fn finish(self, tail: &[u8]) -> Result<Vec<u8>> {
        let extents = u32::try_from(self.extents()).map_err(|_| Error::limit("a seal has at most 2^32 extents"))?;
        let (root, mut table) = (self.root(), self.table);
        table.extend(&root);
        let (tail_crc32, tail_crc32c) = (page_crc(tail), Sum::Crc32c.of(tail));
        Trailer { extents, start: self.end, root_crc32: page_crc(&root), tail_crc32, tail_crc32c }.encode(&mut table);
        Ok(table)
    }
}
