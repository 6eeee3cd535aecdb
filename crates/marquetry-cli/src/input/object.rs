//! An object's bytes as a file's.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use marquetry::{Input, Source};

/// It expects to be read from start to end, and so fetches ahead.
pub struct ObjectReader {
    source: Arc<dyn Source>,
    position: u64,
}

impl ObjectReader {
    pub fn new(input: &Input) -> Self {
        Self { source: input.expecting_all(), position: 0 }
    }
}

impl Read for ObjectReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.position.min(self.source.size());
        let end = self.source.size().min(start + buffer.len().min(4 << 20) as u64);
        let bytes = self.source.read(start..end).map_err(io::Error::other)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for ObjectReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(step) => self.source.size().checked_add_signed(step),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
