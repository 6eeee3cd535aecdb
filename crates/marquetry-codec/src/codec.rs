use std::fmt;

use marquetry_base::{Error, Result};

use crate::{Custom, engine};

/// The id of LZO, which the format defines and this crate lacks.
pub(crate) const LZO: i32 = 3;

/// How a column chunk's pages are compressed, as a file records it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Codec {
    /// Stored as they are.
    None,
    /// A bare Snappy block.
    Snappy,
    /// One or more gzip members.
    Gzip,
    /// A Brotli stream.
    Brotli,
    /// The deprecated `LZ4`, in any of the three framings that writers gave it. Read only.
    Lz4Legacy,
    /// One or more Zstandard frames.
    Zstd,
    /// A bare LZ4 block.
    Lz4Raw,
    /// An experiment.
    Custom(&'static Custom),
}

impl Codec {
    /// The codec with this id in Parquet's metadata. LZO and unknown ids are unsupported.
    pub fn from_id(id: i32) -> Result<Self> {
        let all = [Self::None, Self::Snappy, Self::Gzip, Self::Brotli, Self::Lz4Legacy, Self::Zstd, Self::Lz4Raw];
        all.into_iter().find(|codec| codec.id() == id).ok_or_else(|| match id {
            LZO => Error::unsupported("the LZO codec"),
            _ => Error::unsupported(format!("unknown codec {id}")),
        })
    }

    /// The id in Parquet's metadata.
    pub const fn id(self) -> i32 {
        match self {
            Self::None => 0,
            Self::Snappy => 1,
            Self::Gzip => 2,
            Self::Brotli => 4,
            Self::Lz4Legacy => 5,
            Self::Zstd => 6,
            Self::Lz4Raw => 7,
            Self::Custom(custom) => custom.id,
        }
    }

    /// Refuses a length that `input` cannot decompress to, before room is made for it. Up to a few megabytes are
    /// believed, since [`decompress`](Self::decompress) then finds out cheaply.
    pub fn check_len(self, input: &[u8], len: usize) -> Result<()> {
        if len <= 4 << 20 || len <= engine::of(self)?.most(input) {
            return Ok(());
        }
        Err(Error::damaged(format!("{} bytes of {self} data cannot give the expected {len}", input.len())))
    }

    /// Decompresses the whole of `input` into the whole of `output`, whose old contents do not matter.
    ///
    /// Any other size, or spare input, is damage. Empty input for empty output needs no codec and always succeeds.
    pub fn decompress(self, input: &[u8], output: &mut [u8]) -> Result<()> {
        if input.is_empty() && output.is_empty() {
            return Ok(());
        }
        let expected = output.len();
        let reason = match engine::of(self)?.decompress(input, output) {
            Ok(len) if len == expected => return Ok(()),
            Ok(len) => format!("it holds {len}"),
            Err(reason) => reason,
        };
        Err(Error::damaged(format!("the {self} data does not give the expected {expected} bytes: {reason}")))
    }
}

/// The codec's name in the specification.
impl fmt::Display for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::None => "UNCOMPRESSED",
            Self::Snappy => "SNAPPY",
            Self::Gzip => "GZIP",
            Self::Brotli => "BROTLI",
            Self::Lz4Legacy => "LZ4",
            Self::Zstd => "ZSTD",
            Self::Lz4Raw => "LZ4_RAW",
            Self::Custom(custom) => custom.name,
        })
    }
}
