#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub mod custom;
mod decrypt;
pub mod page;
pub mod read;
pub mod write;

use marquetry_format::schema::Physical;
use marquetry_format::thrift::Encoding;

/// The bytes of one PLAIN value, or `None` for booleans and byte arrays.
pub fn plain_width(physical: Physical) -> Option<usize> {
    match physical {
        Physical::Boolean | Physical::ByteArray => None,
        Physical::Int32 | Physical::Float => Some(4),
        Physical::Int64 | Physical::Double => Some(8),
        Physical::Int96 => Some(12),
        Physical::Fixed(width) => Some(width),
    }
}

/// Whether the format defines `encoding` for values of a type.
pub fn encodes(encoding: Encoding, physical: Physical) -> bool {
    use Physical::*;
    match encoding {
        Encoding::PLAIN | Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => true,
        Encoding::RLE => physical == Boolean,
        Encoding::DELTA_BINARY_PACKED => matches!(physical, Int32 | Int64),
        Encoding::DELTA_LENGTH_BYTE_ARRAY => physical == ByteArray,
        Encoding::DELTA_BYTE_ARRAY => matches!(physical, ByteArray | Fixed(_)),
        Encoding::BYTE_STREAM_SPLIT => matches!(physical, Int32 | Int64 | Float | Double | Fixed(_)),
        Encoding::ALP => matches!(physical, Float | Double),
        _ => false,
    }
}
