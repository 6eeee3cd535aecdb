//! Writing a chunk: intern and take statistics, cut pages between rows, encode, compress, encrypt, checksum.

mod choice;
mod chunk;
mod dictionary;
mod finished;
mod geospatial;
mod page;
mod sizes;
mod statistics;
mod values;

use marquetry_codec::Compression;
use marquetry_encoding::ByteArrays;
use marquetry_format::bloom;
use marquetry_format::thrift::Encoding;
use marquetry_kernels::Bitmap;

pub use chunk::ChunkWriter;
pub use finished::{Chunk, Summary};
pub use page::Page;

use crate::custom::ValueEncoding;

/// The layout of data pages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub enum PageVersion {
    /// Levels are compressed with the values. Every reader knows it.
    #[default]
    V1,
    /// Levels are not compressed, and values only where that makes them smaller.
    V2,
}

/// How a column is written.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The encoding of values. `RLE_DICTIONARY` gives way to `PLAIN` where a dictionary does not pay.
    pub encoding: Encoding,
    /// Encodings that take the place of `PLAIN` behind a dictionary, where a sample of the chunk is smaller in them.
    pub alternatives: [Option<Encoding>; 2],
    /// Whether those also take the place of a dictionary that pays, where they do better still.
    pub contests_dictionary: bool,
    /// The experiment that `encoding` stands for, if it is not one of the format's.
    pub custom: Option<&'static dyn ValueEncoding>,
    /// The compression of pages.
    pub compression: Compression,
    /// Whether Zstandard leaves as it is a page that it would make less than about an eighth smaller, so that it reads faster.
    pub skips_small_gains: bool,
    /// The layout of data pages.
    pub page_version: PageVersion,
    /// A page is cut once it has this many rows,
    pub page_rows: usize,
    /// or this many bytes before compression.
    pub page_bytes: usize,
    /// A dictionary takes no more values once it has this many bytes.
    pub dictionary_bytes: usize,
    /// Whether pages get a CRC.
    pub checksums: bool,
    /// Whether chunks get statistics and a column index.
    pub statistics: bool,
    /// Whether a chunk of one data page gets a page index, which then only repeats its metadata.
    pub indexes_single_page: bool,
    /// Whether chunks get a bloom filter. Those of booleans never do.
    pub bloom_filter: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            encoding: Encoding::RLE_DICTIONARY,
            alternatives: [None; 2],
            contests_dictionary: false,
            custom: None,
            compression: Compression::default(),
            skips_small_gains: false,
            page_version: PageVersion::default(),
            page_rows: 32 << 10,
            page_bytes: 1 << 20,
            dictionary_bytes: 1 << 20,
            checksums: true,
            statistics: true,
            indexes_single_page: true,
            bloom_filter: false,
        }
    }
}

/// Whole rows of a column.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    /// How many rows.
    pub count: usize,
    /// A level for each entry; empty if the column is not repeated.
    pub repetition: &'a [u8],
    /// A level for each entry; may be empty if each entry has a value.
    pub definition: &'a [u8],
    /// The values, without nulls.
    pub values: Values<'a>,
}

/// Dense values of a column's physical type.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    /// BOOLEAN.
    Bits(&'a Bitmap),
    /// The bits of INT32 or FLOAT.
    Words32(&'a [u32]),
    /// The bits of INT64 or DOUBLE.
    Words64(&'a [u64]),
    /// BYTE_ARRAY, or FIXED_LEN_BYTE_ARRAY or INT96 of the column's width.
    Bytes(ByteArrays<'a>),
    /// Codes that [`ChunkWriter::adopt`] gave, while the chunk [has its dictionary](ChunkWriter::has_dictionary).
    Codes(&'a [u32]),
}

impl Values<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Bits(bits) => bits.len(),
            Self::Words32(words) | Self::Codes(words) => words.len(),
            Self::Words64(words) => words.len(),
            Self::Bytes(arrays) => arrays.views().len(),
        }
    }

    fn add_hashes(&self, hashes: &mut Vec<u64>) {
        match self {
            Self::Bits(_) | Self::Codes(_) => {}
            Self::Words32(words) => hashes.extend(words.iter().map(|word| bloom::hash(&word.to_le_bytes()))),
            Self::Words64(words) => hashes.extend(words.iter().map(|word| bloom::hash(&word.to_le_bytes()))),
            Self::Bytes(arrays) => hashes.extend(arrays.iter().map(bloom::hash)),
        }
    }

    /// About how many bytes the values take as PLAIN.
    pub fn plain_len(&self) -> usize {
        match self {
            Self::Bits(bits) => bits.len() / 8,
            Self::Words32(words) | Self::Codes(words) => size_of_val(*words),
            Self::Words64(words) => size_of_val(*words),
            Self::Bytes(arrays) => arrays.total_len() + 4 * self.len(),
        }
    }
}
