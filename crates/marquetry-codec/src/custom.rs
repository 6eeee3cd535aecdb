//! Codecs that the format does not have.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::engine::{Engine, Written};

/// The two directions of an experimental codec.
pub trait Compressor: Sync {
    /// The most bytes that `len` bytes can take once compressed.
    fn bound(&self, len: usize) -> usize;

    /// Compresses `input` into the start of `output`, which has [room](Self::bound). Gives the length, or a reason.
    fn compress(&self, input: &[u8], output: &mut [u8]) -> Result<usize, String>;

    /// Decompresses all of `input`, which may be damaged, into `output`, which has the size that the page claims.
    /// Gives the length, or a reason.
    fn decompress(&self, input: &[u8], output: &mut [u8]) -> Result<usize, String>;
}

/// An experimental codec. Its name and its number are its identity.
#[derive(Clone, Copy)]
pub struct Custom {
    /// Its name in messages.
    pub name: &'static str,
    /// Its number in Parquet's metadata.
    pub id: i32,
    /// What does the work.
    pub compressor: &'static dyn Compressor,
}

impl Engine for Custom {
    fn bound(&self, len: usize) -> usize {
        self.compressor.bound(len)
    }

    fn compress(&self, _level: i32, input: &[u8], output: &mut [u8]) -> Written {
        let len = self.compressor.compress(input, output)?;
        if len > output.len() { Err(format!("it claims {len} bytes, which is over its bound")) } else { Ok(len) }
    }

    fn decompress(&self, input: &[u8], output: &mut [u8]) -> Written {
        self.compressor.decompress(input, output)
    }
}

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.id) == (other.name, other.id)
    }
}

impl Eq for Custom {}

impl Hash for Custom {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.name, self.id).hash(state);
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Custom").field("name", &self.name).field("id", &self.id).finish_non_exhaustive()
    }
}
