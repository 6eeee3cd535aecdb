//! Finding the keys of a file that is being read.

use std::collections::HashMap;

use marquetry_base::Result;

use crate::Key;

/// Which key a read needs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct KeyRequest<'a> {
    /// The dotted path of the column, or `None` for the footer's key.
    pub column: Option<&'a str>,
    /// What the writer recorded of the key, if anything. It comes from the file, and may be false.
    pub metadata: &'a [u8],
}

/// A source of keys, such as a client of a key service.
pub trait KeyRetriever: Send + Sync {
    /// The key, or `None` if it is not to be had. An open file asks once for each column, when that is first needed.
    fn retrieve(&self, request: KeyRequest<'_>) -> Result<Option<Key>>;
}

/// Keys that are at hand. A key is looked for by its metadata, and then by what it protects.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct KeyRing {
    by_metadata: HashMap<Vec<u8>, Key>,
    by_column: HashMap<String, Key>,
    footer: Option<Key>,
}

impl KeyRing {
    /// One with no keys.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the footer's key.
    pub fn footer(self, key: Key) -> Self {
        Self { footer: Some(key), ..self }
    }

    /// Adds the key of a column, or of all the columns of a nested field, by its dotted name.
    pub fn column(mut self, name: impl Into<String>, key: Key) -> Self {
        self.by_column.insert(name.into(), key);
        self
    }

    /// Adds the key for whatever a file records this metadata for.
    pub fn named(mut self, metadata: impl Into<Vec<u8>>, key: Key) -> Self {
        self.by_metadata.insert(metadata.into(), key);
        self
    }
}

impl KeyRetriever for KeyRing {
    fn retrieve(&self, request: KeyRequest<'_>) -> Result<Option<Key>> {
        let by_use = || match request.column {
            None => self.footer.as_ref(),
            path => std::iter::successors(path, |path| Some(path.rsplit_once('.')?.0))
                .find_map(|name| self.by_column.get(name)),
        };
        Ok(self.by_metadata.get(request.metadata).or_else(by_use).cloned())
    }
}
