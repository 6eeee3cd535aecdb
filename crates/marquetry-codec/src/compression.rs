use std::{fmt, ops::RangeInclusive, str::FromStr};

use marquetry_base::{Error, Result};

use crate::codec::LZO;
use crate::{Codec, Custom, engine};

const CHOICES: &str = "none, snappy, gzip[:N], brotli[:N], lz4 or zstd[:N]";

/// A writer's choice of codec and level. The default is Zstandard at level 1.
///
/// As text it is a name in any case, with an optional level: `snappy`, `zstd:3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compression {
    /// No compression.
    None,
    /// Snappy.
    Snappy,
    /// gzip, at a level from 0 to 9. The bare name means 1.
    Gzip(u32),
    /// Brotli, at a level from 0 to 11. The bare name means 2.
    Brotli(u32),
    /// LZ4, written as `LZ4_RAW`.
    Lz4,
    /// Zstandard, at a level from -131072 to 22, where 0 stands for 3. The bare name means 1.
    Zstd(i32),
    /// An experiment.
    Custom(&'static Custom),
}

impl Default for Compression {
    fn default() -> Self {
        Self::Zstd(1)
    }
}

impl Compression {
    /// The codec to record in the file.
    pub const fn codec(self) -> Codec {
        match self {
            Self::None => Codec::None,
            Self::Snappy => Codec::Snappy,
            Self::Gzip(_) => Codec::Gzip,
            Self::Brotli(_) => Codec::Brotli,
            Self::Lz4 => Codec::Lz4Raw,
            Self::Zstd(_) => Codec::Zstd,
            Self::Custom(custom) => Codec::Custom(custom),
        }
    }

    /// Checks that the level is in range and that this build has the codec.
    pub fn validate(self) -> Result<()> {
        if let Self::Custom(&Custom { name, id, .. }) = self
            && (id == LZO || Codec::from_id(id).is_ok())
        {
            return Err(Error::usage(format!("{name} has the number of one of the format's codecs")));
        }
        self.checked_level()?;
        engine::of(self.codec()).map(drop)
    }

    /// The most bytes that `len` bytes can take once compressed.
    pub fn bound(self, len: usize) -> usize {
        // A codec that this build lacks writes nothing.
        engine::of(self.codec()).map_or(0, |engine| engine.bound(len))
    }

    /// Compresses `input` into the start of `output`, and returns the compressed length.
    ///
    /// `output` must be at least [`bound`](Self::bound) bytes long.
    pub fn compress(self, input: &[u8], output: &mut [u8]) -> Result<usize> {
        let level = self.checked_level()?;
        let engine = engine::of(self.codec())?;
        let (len, bound) = (input.len(), engine.bound(input.len()));
        if output.len() < bound {
            return Err(Error::usage(format!("{self} needs room for {bound} bytes, and has {}", output.len())));
        }
        engine
            .compress(level, input, output)
            .map_err(|reason| Error::limit(format!("{self} cannot compress {len} bytes: {reason}")))
    }

    fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Snappy => "snappy",
            Self::Gzip(_) => "gzip",
            Self::Brotli(_) => "brotli",
            Self::Lz4 => "lz4",
            Self::Zstd(_) => "zstd",
            Self::Custom(custom) => custom.name,
        }
    }

    /// The level and its range, if the codec has levels.
    fn level(self) -> Option<(i64, RangeInclusive<i64>)> {
        match self {
            Self::None | Self::Snappy | Self::Lz4 | Self::Custom(_) => None,
            Self::Gzip(level) => Some((level.into(), 0..=9)),
            Self::Brotli(level) => Some((level.into(), 0..=11)),
            Self::Zstd(level) => Some((level.into(), -131_072..=22)),
        }
    }

    fn checked_level(self) -> Result<i32> {
        match self.level() {
            None => Ok(0),
            Some((level, range)) if range.contains(&level) => Ok(level as i32),
            Some((level, _)) => Err(self.bad_level(level)),
        }
    }

    fn with_level(self, text: &str) -> Result<Self> {
        let chosen = match self {
            Self::None | Self::Snappy | Self::Lz4 | Self::Custom(_) => None,
            Self::Gzip(_) => text.parse().ok().map(Self::Gzip),
            Self::Brotli(_) => text.parse().ok().map(Self::Brotli),
            Self::Zstd(_) => text.parse().ok().map(Self::Zstd),
        };
        let chosen = chosen.ok_or_else(|| self.bad_level(format_args!("{text:?}")))?;
        chosen.checked_level().map(|_| chosen)
    }

    fn bad_level(self, level: impl fmt::Display) -> Error {
        let name = self.name();
        Error::usage(match self.level() {
            Some((_, range)) => format!("{name} takes a level from {} to {}, not {level}", range.start(), range.end()),
            None => format!("{name} takes no level: choose {CHOICES}"),
        })
    }
}

impl FromStr for Compression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, level) = text.split_once(':').map_or((text, None), |(name, level)| (name, Some(level)));
        let named = match name.to_ascii_lowercase().as_str() {
            "none" | "uncompressed" => Self::None,
            "snappy" => Self::Snappy,
            "gzip" => Self::Gzip(1),
            "brotli" => Self::Brotli(2),
            "lz4" | "lz4_raw" => Self::Lz4,
            "zstd" => Self::Zstd(1),
            _ => return Err(Error::usage(format!("unknown compression {name:?}: choose {CHOICES}"))),
        };
        level.map_or(Ok(named), |level| named.with_level(level))
    }
}

impl fmt::Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        self.level().map_or(Ok(()), |(level, _)| write!(f, ":{level}"))
    }
}

/// Any of the format's codecs, at a level that is quick.
#[cfg(feature = "arbitrary")]
impl arbitrary::Arbitrary<'_> for Compression {
    fn arbitrary(input: &mut arbitrary::Unstructured) -> arbitrary::Result<Self> {
        let level = input.int_in_range(1..=3)?;
        input
            .choose(&[
                Self::None,
                Self::Snappy,
                Self::Lz4,
                Self::Zstd(level as i32),
                Self::Gzip(level),
                Self::Brotli(level),
            ])
            .copied()
    }
}
