use std::ops::Range;

use bytes::Bytes;

use crate::{Error, Result};

/// Random access to the bytes of one file.
pub trait Source: Send + Sync {
    /// The file's length in bytes.
    fn size(&self) -> u64;

    /// Exactly the bytes of `range`, or an error.
    fn read(&self, range: Range<u64>) -> Result<Bytes>;

    /// Whether a read may cost a round trip, so that it is worth working out what to [`expect`](Self::expect).
    fn is_remote(&self) -> bool {
        false
    }

    /// Announces ranges that will be read in about this order. It is a hint: any read may follow, or none.
    fn expect(&self, _ranges: &[Range<u64>]) {}

    /// Announces a pass over the whole file.
    fn expect_all(&self) {
        self.expect(std::slice::from_ref(&(0..self.size())));
    }
}

impl Source for Bytes {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        if range.start > range.end || range.end > self.size() {
            let message = format!("bytes {range:?} lie outside the file's {} bytes", self.len());
            return Err(Error::damaged(message).at_offset(range.start));
        }
        Ok(self.slice(range.start as usize..range.end as usize))
    }
}
