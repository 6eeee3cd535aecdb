//! An open file.

use std::path::Path;
use std::sync::Arc;

use arrow_schema::SchemaRef;
use marquetry_base::{Bytes, Error, Pool, Result, Source};
use marquetry_footer::Footer;

use crate::input::Input;
use crate::{ReadOptions, Reader};

/// A Parquet file whose footer has been read. Clones share it, and any number of reads can run at once.
#[derive(Clone)]
pub struct ParquetFile {
    pub(crate) input: Input,
    footer: Arc<Footer>,
    name: Option<Arc<str>>,
}

impl ParquetFile {
    /// Opens the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name: Arc<str> = path.as_ref().to_string_lossy().into();
        let input = Input::open(path.as_ref()).map_err(Error::from);
        input.and_then(|input| Self::new(input, Some(name.clone()))).map_err(|error| error.in_file(name))
    }

    /// Opens a file that is in memory.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        Self::new(Input::Memory(bytes.into()), None)
    }

    fn new(input: Input, name: Option<Arc<str>>) -> Result<Self> {
        let footer = Arc::new(Footer::open(&*input.source(&Pool::default()))?);
        Ok(Self { input, footer, name })
    }

    /// The number of rows.
    pub fn rows(&self) -> u64 {
        self.footer.rows()
    }

    /// The Arrow schema of a read with default options.
    pub fn schema(&self) -> Result<SchemaRef> {
        Ok(self.read(&ReadOptions::new())?.schema())
    }

    /// Starts a read. No page is fetched before the first batch is asked for.
    pub fn read(&self, options: &ReadOptions) -> Result<Reader> {
        Reader::new(self.clone(), options).map_err(|error| self.locate(error))
    }

    /// The file's own metadata, for tools that inspect it.
    pub fn footer(&self) -> &Footer {
        &self.footer
    }

    /// The file's bytes, for tools that inspect it.
    pub fn source(&self) -> Arc<dyn Source> {
        self.input.source(&Pool::default())
    }

    /// Names this file in an error, if it has a name.
    pub fn locate(&self, error: Error) -> Error {
        self.name.iter().fold(error, Error::in_file)
    }
}

impl std::fmt::Debug for ParquetFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ParquetFile").field("name", &self.name).field("rows", &self.rows()).finish()
    }
}
