//! How much a file may ask of its reader.

use crate::{Error, Result};

/// How much a file may ask of its reader. The defaults are above what real files need; a service that opens
/// strangers' files can lower them. A refusal is a [`Kind::Limit`](crate::Kind::Limit) error that names its limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most bytes in a footer, which at level 2 includes its modules: 1 GiB.
    pub footer_bytes: u64,
    /// The most nodes on the path to a column: 128. It cannot be raised above [`DEEPEST`](Self::DEEPEST).
    pub schema_depth: usize,
    /// The most columns in a file: 1,000,000. An empty group counts as one.
    pub columns: usize,
    /// The most bytes in a page that is read, stored or decompressed: 2 GiB, which is all that the format can state.
    pub page_bytes: u64,
    /// The budget of a read's [`Pool`](crate::Pool): 8 GiB, or 1 GiB where addresses have 32 bits.
    pub memory_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            footer_bytes: 1 << 30,
            schema_depth: 128,
            columns: 1_000_000,
            page_bytes: 2 << 30,
            memory_bytes: usize::try_from(8u64 << 30).unwrap_or(1 << 30),
        }
    }
}

impl Limits {
    /// The deepest schema that can be read at all, because a level is one byte.
    pub const DEEPEST: usize = u8::MAX as usize;

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets [`footer_bytes`](#structfield.footer_bytes).
    #[must_use]
    pub fn footer_bytes(self, footer_bytes: u64) -> Self {
        Self { footer_bytes, ..self }
    }

    /// Sets [`schema_depth`](#structfield.schema_depth).
    #[must_use]
    pub fn schema_depth(self, schema_depth: usize) -> Self {
        Self { schema_depth, ..self }
    }

    /// Sets [`columns`](#structfield.columns).
    #[must_use]
    pub fn columns(self, columns: usize) -> Self {
        Self { columns, ..self }
    }

    /// Sets [`page_bytes`](#structfield.page_bytes).
    #[must_use]
    pub fn page_bytes(self, page_bytes: u64) -> Self {
        Self { page_bytes, ..self }
    }

    /// Sets [`memory_bytes`](#structfield.memory_bytes).
    #[must_use]
    pub fn memory_bytes(self, memory_bytes: usize) -> Self {
        Self { memory_bytes, ..self }
    }

    /// Refuses a footer of too many bytes.
    pub fn check_footer(&self, bytes: u64) -> Result<()> {
        check(bytes, self.footer_bytes, "bytes in the footer", "--footer-limit (Limits::footer_bytes)")
    }

    /// Refuses a path of too many nodes.
    #[inline]
    pub fn check_depth(&self, nodes: usize) -> Result<()> {
        if nodes > Self::DEEPEST {
            return Err(Error::limit(format!(
                "the schema nests more than {} deep, the most there can be",
                Self::DEEPEST
            )));
        }
        let way = "--depth-limit (Limits::schema_depth)";
        check(nodes as u64, self.schema_depth as u64, "or more levels of nesting in the schema", way)
    }

    /// Refuses too many columns.
    pub fn check_columns(&self, count: usize) -> Result<()> {
        check(count as u64, self.columns as u64, "columns", "--column-limit (Limits::columns)")
    }

    /// Refuses a page of too many bytes.
    #[inline]
    pub fn check_page(&self, bytes: u64) -> Result<()> {
        check(bytes, self.page_bytes, "bytes in a page", "--page-limit (Limits::page_bytes)")
    }
}

#[inline]
fn check(found: u64, most: u64, what: &str, way: &str) -> Result<()> {
    if found <= most { Ok(()) } else { Err(refusal(found, most, what, way)) }
}

#[cold]
pub(crate) fn refusal(found: u64, most: u64, what: &str, way: &str) -> Error {
    Error::limit(format!("{found} {what} would pass the limit of {most}; raise it with {way}"))
}

/// An empty vector with room for `len` elements, or an error where the allocator would end the process.
#[inline]
pub fn try_with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    vector.try_reserve_exact(len).map_err(|_| out_of_memory(len.saturating_mul(size_of::<T>())))?;
    Ok(vector)
}

#[cold]
fn out_of_memory(bytes: usize) -> Error {
    Error::limit(format!("the system refused {bytes} bytes of memory; raise the process's own memory limit"))
}
