//! The encodings that a caller can ask for.

use std::fmt;
use std::str::FromStr;

use marquetry_base::{Error, Result};
use marquetry_format::thrift;

/// An encoding of values. Those after `Rle` are opt-in, because not every reader knows them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub enum Encoding {
    /// `RLE_DICTIONARY` where a dictionary pays, and otherwise `PLAIN`.
    #[default]
    Dictionary,
    /// `PLAIN`.
    Plain,
    /// `RLE`, for booleans.
    Rle,
    /// `DELTA_BINARY_PACKED`, for integers.
    DeltaBinaryPacked,
    /// `DELTA_LENGTH_BYTE_ARRAY`, for strings and binary values.
    DeltaLengthByteArray,
    /// `DELTA_BYTE_ARRAY`, for strings and binary values, fixed-size ones too.
    DeltaByteArray,
    /// `BYTE_STREAM_SPLIT`, for numbers and fixed-size binary values.
    ByteStreamSplit,
    /// `ALP`, for floats of 32 and 64 bits.
    Alp,
}

const ENCODINGS: [(Encoding, thrift::Encoding); 8] = [
    (Encoding::Dictionary, thrift::Encoding::RLE_DICTIONARY),
    (Encoding::Plain, thrift::Encoding::PLAIN),
    (Encoding::Rle, thrift::Encoding::RLE),
    (Encoding::DeltaBinaryPacked, thrift::Encoding::DELTA_BINARY_PACKED),
    (Encoding::DeltaLengthByteArray, thrift::Encoding::DELTA_LENGTH_BYTE_ARRAY),
    (Encoding::DeltaByteArray, thrift::Encoding::DELTA_BYTE_ARRAY),
    (Encoding::ByteStreamSplit, thrift::Encoding::BYTE_STREAM_SPLIT),
    (Encoding::Alp, thrift::Encoding::ALP),
];

impl Encoding {
    pub(super) fn thrift(self) -> thrift::Encoding {
        ENCODINGS[self as usize].1
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.thrift().fmt(f)
    }
}

/// The specification's names in any case. `dictionary` and `plain_dictionary` also stand for `rle_dictionary`.
impl FromStr for Encoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let upper = name.to_ascii_uppercase().replace('-', "_");
        let names = ENCODINGS.map(|(encoding, _)| encoding.to_string());
        match names.iter().position(|known| *known == upper) {
            Some(index) => Ok(ENCODINGS[index].0),
            None if ["DICTIONARY", "PLAIN_DICTIONARY"].contains(&&*upper) => Ok(Self::Dictionary),
            None => Err(Error::usage(format!("\"{name}\" cannot be written; the encodings are {}", names.join(", ")))),
        }
    }
}
