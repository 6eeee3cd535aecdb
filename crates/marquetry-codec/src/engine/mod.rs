//! One adapter for each compression library. Those that can reuse their state keep it for each thread.

#[cfg(feature = "brotli")]
mod brotli;
#[cfg(feature = "gzip")]
mod gzip;
#[cfg(feature = "lz4")]
mod lz4;
#[cfg(feature = "snappy")]
mod snappy;
#[cfg(feature = "zstd")]
mod zstd;

use marquetry_base::{Error, Result};

use crate::Codec;

/// The number of bytes written to the start of the output, or the reason for failing.
pub(crate) type Written = Result<usize, String>;

pub(crate) trait Engine {
    /// The room that `compress` may need for `len` bytes.
    fn bound(&self, len: usize) -> usize;

    /// The caller has checked the level and the room.
    fn compress(&self, level: i32, input: &[u8], output: &mut [u8]) -> Written;

    /// A length that `input` cannot decompress to more than, found without decompressing it.
    fn most(&self, _input: &[u8]) -> usize {
        usize::MAX
    }

    /// Fails unless all of `input` is used. The caller checks that `output` is full.
    fn decompress(&self, input: &[u8], output: &mut [u8]) -> Written;
}

/// The engine of a codec, if this build has it.
pub(crate) fn of(codec: Codec) -> Result<&'static dyn Engine> {
    macro_rules! behind {
        ($feature:literal, $engine:expr) => {
            cfg_select! {
                feature = $feature => Ok(&$engine),
                _ => Err($feature),
            }
        };
    }
    let engine: Result<&dyn Engine, &str> = match codec {
        Codec::None => Ok(&Uncompressed),
        Codec::Snappy => behind!("snappy", snappy::Snappy),
        Codec::Gzip => behind!("gzip", gzip::Gzip),
        Codec::Brotli => behind!("brotli", brotli::Brotli),
        Codec::Lz4Legacy => behind!("lz4", lz4::Lz4::AnyFraming),
        Codec::Zstd => behind!("zstd", zstd::Zstd),
        Codec::Custom(custom) => Ok(custom),
        Codec::Lz4Raw => behind!("lz4", lz4::Lz4::Block),
    };
    engine.map_err(|feature| Error::unsupported(format!("the {codec} codec needs the Cargo feature \"{feature}\"")))
}

struct Uncompressed;

impl Engine for Uncompressed {
    fn most(&self, input: &[u8]) -> usize {
        input.len()
    }

    fn bound(&self, len: usize) -> usize {
        len
    }

    fn compress(&self, _level: i32, input: &[u8], output: &mut [u8]) -> Written {
        self.decompress(input, output)
    }

    fn decompress(&self, input: &[u8], output: &mut [u8]) -> Written {
        output.get_mut(..input.len()).ok_or_else(|| format!("it holds {}", input.len()))?.copy_from_slice(input);
        Ok(input.len())
    }
}
