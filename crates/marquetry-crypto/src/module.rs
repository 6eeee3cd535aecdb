//! What a module is, and how it is framed.

use marquetry_base::{Error, Result};

pub(crate) type Nonce = [u8; 12];
pub(crate) type Tag = [u8; 16];

/// The bytes of the length that a stored module starts with.
pub(crate) const LENGTH: usize = 4;

/// Which part of a file or of a chunk some bytes are. They decrypt only as the module that they were encrypted as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Module {
    pub(crate) kind: u8,
    ordinals: [u8; 8],
    len: u8,
}

impl Module {
    /// The footer.
    pub const FOOTER: Self = Self::of(0);
    /// A chunk's metadata.
    pub const COLUMN_METADATA: Self = Self::of(1);
    /// A dictionary's header and page.
    pub const DICTIONARY: [Self; 2] = [Self::of(5), Self::of(3)];
    /// A column index.
    pub const COLUMN_INDEX: Self = Self::of(6);
    /// An offset index.
    pub const OFFSET_INDEX: Self = Self::of(7);
    /// A bloom filter's header and bits.
    pub const BLOOM_FILTER: [Self; 2] = [Self::of(8), Self::of(9)];

    const fn of(kind: u8) -> Self {
        Self { kind, ordinals: [0; 8], len: 0 }
    }

    /// The header and the page of the data page with this number in its chunk. A dictionary is not counted.
    pub fn data_page(number: usize) -> Result<[Self; 2]> {
        let [low, high] = ordinal(number, "data pages in a chunk")?;
        Ok([4, 2].map(|kind| Self { kind, ordinals: [low, high, 0, 0, 0, 0, 0, 0], len: 2 }))
    }

    /// A module of a later level. Its AAD ends with both ordinals, each as 4 little-endian bytes.
    ///
    /// # Panics
    ///
    /// If `kind` is below 10, as those of level 1 are.
    pub const fn other(kind: u8, [first, second]: [u32; 2]) -> Self {
        assert!(kind >= 10, "level 1 has this module type");
        Self { kind, ordinals: (first as u64 | (second as u64) << 32).to_le_bytes(), len: 8 }
    }

    pub(crate) fn ordinals(&self) -> &[u8] {
        &self.ordinals[..self.len.into()]
    }

    pub(crate) fn is_page(self) -> bool {
        matches!(self.kind, 2 | 3)
    }

    pub(crate) fn name(self) -> &'static str {
        match self.kind {
            0 => "footer",
            1 => "chunk's metadata",
            2 | 3 => "page",
            4 | 5 => "page header",
            6 => "column index",
            7 => "offset index",
            8 | 9 => "bloom filter",
            _ => "module",
        }
    }
}

pub(crate) fn ordinal(number: usize, counted: &str) -> Result<[u8; 2]> {
    let narrow = i16::try_from(number).map(i16::to_le_bytes);
    narrow.map_err(|_| Error::limit(format!("encryption allows at most 32,768 {counted}")))
}

/// How many bytes the stored module that `bytes` start with says that it has, counting its length. This is unchecked.
pub fn first_module_len(bytes: &[u8]) -> Option<u64> {
    bytes.first_chunk().map(|len| u64::from(u32::from_le_bytes(*len)) + LENGTH as u64)
}
