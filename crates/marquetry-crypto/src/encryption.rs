//! What a writer chooses, and the ciphers of one file that follow from it.

use std::ops::Range;
use std::sync::Arc;

use marquetry_base::Result;

use crate::cipher::File;
use crate::{Algorithm, Cipher, Key, Scheme, aes};

/// How files are to be encrypted.
#[derive(Clone, Debug)]
#[must_use]
pub struct Encryption {
    footer_key: Key,
    columns: Vec<(String, Protection)>,
    others: Protection,
    algorithm: Algorithm,
    has_plaintext_footer: bool,
    aad_prefix: Option<Vec<u8>>,
    stores_aad_prefix: bool,
}

/// What protects a column.
#[derive(Clone, Debug)]
pub enum Protection {
    /// The footer's key.
    FooterKey,
    /// A key of its own.
    Key(Key),
    /// Nothing. Its pages are neither secret nor authenticated.
    Plaintext,
}

impl Encryption {
    /// Encrypts the footer and every column with this key and AES-GCM.
    pub fn new(footer_key: Key) -> Self {
        Self {
            footer_key,
            columns: Vec::new(),
            others: Protection::FooterKey,
            algorithm: Algorithm::default(),
            has_plaintext_footer: false,
            aad_prefix: None,
            stores_aad_prefix: true,
        }
    }

    /// What protects a column, or all the columns of a nested field, by its dotted name. The narrowest name decides.
    pub fn column(mut self, name: impl Into<String>, protection: Protection) -> Self {
        self.columns.push((name.into(), protection));
        self
    }

    /// What protects the columns that are not named: by default, the footer's key.
    pub fn other_columns(self, others: Protection) -> Self {
        Self { others, ..self }
    }

    /// The algorithm.
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Signs the footer and does not encrypt it, so that readers without keys can read the plaintext columns. They also
    /// see the schema, the sizes and the key-value metadata, but no statistics of an encrypted column.
    pub fn plaintext_footer(self, has_plaintext_footer: bool) -> Self {
        Self { has_plaintext_footer, ..self }
    }

    /// Binds the file to an identity, such as its table and partition, that a reader can insist on.
    pub fn aad_prefix(self, prefix: impl Into<Vec<u8>>) -> Self {
        Self { aad_prefix: Some(prefix.into()), ..self }
    }

    /// Whether the AAD prefix is stored, in the clear. By default it is. Otherwise readers must supply it.
    pub fn store_aad_prefix(self, stores_aad_prefix: bool) -> Self {
        Self { stores_aad_prefix, ..self }
    }

    /// The names that were given to [`column`](Self::column), in order.
    pub fn column_names(&self) -> Vec<&str> {
        self.columns.iter().map(|(name, _)| &**name).collect()
    }
}

/// The ciphers of one file that is being written.
#[derive(Debug)]
pub struct Encryptor {
    options: Encryption,
    columns: Vec<Protection>,
    file_id: [u8; 16],
    file: Arc<File>,
}

impl Encryptor {
    /// For a new file with this many columns. `named` has those that each of the
    /// [names](Encryption::column_names) stands for.
    pub fn new(options: Encryption, columns: usize, named: &[Range<usize>]) -> Result<Self> {
        assert_eq!(named.len(), options.columns.len(), "each name has its columns");
        let mut named: Vec<_> = named.iter().zip(&options.columns).collect();
        named.sort_by_key(|(range, (name, _))| (std::cmp::Reverse(range.len()), name.len()));
        let mut columns = vec![options.others.clone(); columns];
        named.into_iter().for_each(|(range, (_, protection))| columns[range.clone()].fill(protection.clone()));
        let file_id = aes::random()?;
        let aad = [options.aad_prefix.as_deref().unwrap_or_default(), &file_id].concat();
        let file = Arc::new(File { algorithm: options.algorithm, aad, allows_unauthenticated_pages: false });
        let encryptor = Self { options, columns, file_id, file };
        // Too many columns are refused before any byte is written.
        (0..encryptor.columns.len()).try_for_each(|column| encryptor.chunk(0, column).map(drop))?;
        Ok(encryptor)
    }

    /// What the file is to state in the clear.
    pub fn scheme(&self) -> Scheme<'_> {
        let Encryption { algorithm, ref aad_prefix, stores_aad_prefix, .. } = self.options;
        Scheme {
            algorithm,
            aad_prefix: aad_prefix.as_deref().filter(|_| stores_aad_prefix),
            needs_aad_prefix: aad_prefix.is_some() && !stores_aad_prefix,
            file_id: &self.file_id,
        }
    }

    /// Whether the footer is signed and not encrypted.
    pub fn has_plaintext_footer(&self) -> bool {
        self.options.has_plaintext_footer
    }

    /// What the file is to record of the footer's key.
    pub fn footer_key_metadata(&self) -> Option<&[u8]> {
        self.options.footer_key.metadata()
    }

    /// What protects a column.
    pub fn protection(&self, column: usize) -> &Protection {
        &self.columns[column]
    }

    /// The cipher with the footer's key.
    pub fn footer(&self) -> Cipher {
        Cipher::new(&self.options.footer_key, &self.file)
    }

    /// The cipher with a column's key, which may be the footer's, unless the column is plaintext.
    pub fn column(&self, column: usize) -> Option<Cipher> {
        match self.protection(column) {
            Protection::FooterKey => Some(self.footer()),
            Protection::Key(key) => Some(Cipher::new(key, &self.file)),
            Protection::Plaintext => None,
        }
    }

    /// The same, bound to one chunk.
    pub fn chunk(&self, row_group: usize, column: usize) -> Result<Option<Cipher>> {
        self.column(column).map(|cipher| cipher.for_chunk(row_group, column)).transpose()
    }
}
