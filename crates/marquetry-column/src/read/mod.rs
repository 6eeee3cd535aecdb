//! Reading a chunk. For each page: checksum or decrypt, decompress, levels, values. For each batch: nesting and nulls.

mod chunk;
mod levels;
mod nesting;
mod open;
mod relay;
mod select;
mod single;
mod values;

use std::ops::Range;
use std::sync::Arc;

use marquetry_base::{Buffer, Bytes, Limits, Pool, Result, Source};
use marquetry_checksum::Policy;
use marquetry_codec::Codec;
use marquetry_compat::Quirks;
use marquetry_crypto::Cipher;
use marquetry_format::schema::{Column, Physical};
use marquetry_kernels::Bitmap;

pub use chunk::ChunkReader;
pub use relay::Relay;
pub use single::{PageDecoder, Tally};

use crate::custom::Claim;
use crate::plain_width;

/// How to read a column, decided once for all its chunks.
#[derive(Clone)]
pub struct Plan {
    /// The column.
    pub column: Column,
    /// The structs and lists around its values, outermost first. With the leaf they add up to the column's levels.
    pub nesting: Vec<Nest>,
    /// The form that its values are wanted in.
    pub form: Form,
    /// Whether a batch that lies wholly in dictionary pages is given as [`Values::Codes`].
    pub keep_codes: bool,
    /// Whether a batch of byte arrays that lies wholly in PLAIN pages is given as [`Values::Joined`].
    pub join: bool,
    /// What to do about page checksums.
    pub checksums: Policy,
    /// The known faults of the file's writer.
    pub quirks: Quirks,
    /// The numbers that the file gives to experimental encodings.
    pub claims: Vec<Claim>,
    /// Where buffers come from.
    pub pool: Pool,
    /// Of these, the size of a page applies.
    pub limits: Limits,
}

impl Plan {
    /// The default plan for a top-level column that is not repeated: values as stored, checksums verified.
    pub fn flat(column: Column) -> Self {
        Self {
            form: Form::stored(column.physical),
            column,
            nesting: Vec::new(),
            keep_codes: false,
            join: false,
            checksums: Policy::default(),
            quirks: Quirks::default(),
            claims: Vec::new(),
            pool: Pool::default(),
            limits: Limits::default(),
        }
    }

    fn stored_width(&self) -> usize {
        Form::stored(self.column.physical).width()
    }
}

/// A struct or a list on the way from a row to a column's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub struct Nest {
    /// Whether it can be null.
    pub optional: bool,
    /// Whether it is a list.
    pub repeated: bool,
}

/// Turns PLAIN values, which need not be aligned, into as many values of another form, or refuses one.
pub type Convert = Arc<dyn Fn(&[u8], &mut [u8]) -> Result<()> + Send + Sync>;

/// The form in which values are given.
#[derive(Clone)]
pub enum Form {
    /// Booleans, as bits.
    Bits,
    /// Values of one width.
    Fixed {
        /// The bytes of a value, after any conversion.
        width: usize,
        /// Applied to a dictionary once, and to other values as they are decoded.
        convert: Option<Convert>,
    },
    /// Byte arrays, as views.
    Views {
        /// Whether they must be UTF-8.
        text: bool,
    },
}

impl Form {
    /// The form that changes and checks nothing.
    pub fn stored(physical: Physical) -> Self {
        match plain_width(physical) {
            Some(width) => Self::Fixed { width, convert: None },
            None if physical == Physical::Boolean => Self::Bits,
            None => Self::Views { text: false },
        }
    }

    /// The bytes that a value takes. A boolean takes one in a dictionary.
    pub fn width(&self) -> usize {
        match self {
            Self::Bits => 1,
            Self::Fixed { width, .. } => *width,
            Self::Views { .. } => 16,
        }
    }
}

/// Where a chunk lies, and what the footer says of it.
#[derive(Clone)]
pub struct Chunk {
    /// The file.
    pub source: Arc<dyn Source>,
    /// The chunk's bytes in it.
    pub range: Range<u64>,
    /// Its compression.
    pub codec: Codec,
    /// Its number of values, counting nulls and empty lists.
    pub entries: u64,
    /// Its row group's number of rows.
    pub rows: u64,
    /// Its cipher, if it is encrypted.
    pub cipher: Option<Cipher>,
}

/// Some rows of a column.
pub struct Batch {
    /// One for each [`Nest`] of the plan.
    pub shapes: Vec<Shape>,
    /// The number of slots for values.
    pub len: usize,
    /// Which slots hold a value, unless all do. The others hold zeros.
    pub present: Option<Bitmap>,
    /// The slots.
    pub values: Values,
}

/// The slots of a struct or a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// Their number.
    pub len: usize,
    /// Which are not null, unless none is.
    pub validity: Option<Bitmap>,
    /// For a list, `len + 1` rising 32-bit offsets into the next depth's slots, from 0 to their number.
    pub offsets: Option<Bytes>,
}

/// Decoded values.
pub enum Values {
    /// Booleans.
    Bits(Bitmap),
    /// Values of one width.
    Fixed(Buffer),
    /// Views, and the buffers that they point into.
    Views(Buffer, Vec<Bytes>),
    /// The 32-bit length of each byte array, and all of them back to back.
    Joined(Buffer, Buffer),
    /// 32-bit codes, each within the dictionary unless its slot is empty.
    Codes(Buffer, Arc<Dictionary>),
}

/// A chunk's dictionary, in the plan's [`Form`].
pub struct Dictionary {
    /// The number of entries.
    pub len: usize,
    /// The entries.
    pub entries: Bytes,
    /// Whether the entries are still as stored, because converting them would outgrow the cache.
    unconverted: bool,
    /// Buffer 0 of the entries, if they are views.
    pub data: Bytes,
}
