//! Many files as one table.

mod hive;
mod paths;
mod read;
mod unify;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use marquetry_base::{Error, Result};

pub use read::{DatasetReader, Skipped};
pub use write::DatasetWriter;

use crate::{Decryption, Input, ParquetFile, ReadOptions};

/// Files that are read as one table, in a stable order. Folders named `key=value` add a column.
#[derive(Clone)]
pub struct Dataset {
    parts: Arc<[Part]>,
    prepare: Arc<dyn Fn(Input) -> Input + Send + Sync>,
    keys: Option<Decryption>,
    skips_damaged: bool,
}

struct Part {
    path: PathBuf,
    /// The keys and values of the folders between the root that was given and the file.
    partitions: Vec<(String, Option<String>)>,
}

impl Dataset {
    /// Lists files, folders and globs, each in turn and sorted by path. It opens no file.
    ///
    /// Names that start with `_` or `.` are passed over unless a glob spells that character.
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut parts = Vec::new();
        for path in paths {
            let (root, files) = paths::list(path.as_ref()).map_err(|error| error.in_file(path.as_ref().display()))?;
            let part =
                |path: PathBuf| Part { partitions: hive::partitions(path.strip_prefix(&root).unwrap_or(&path)), path };
            parts.extend(files.into_iter().map(part));
        }
        if parts.is_empty() {
            return Err(Error::usage("a dataset needs at least one path"));
        }
        Ok(Self { parts: parts.into(), prepare: Arc::new(|input| input), keys: None, skips_damaged: false })
    }

    /// Its files, in order.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.parts.iter().map(|part| &*part.path)
    }

    /// Goes on after a file that is damaged, and lists it in [`DatasetReader::skipped`]. By default the read fails.
    #[must_use]
    pub fn skip_damaged(self, skips_damaged: bool) -> Self {
        Self { skips_damaged, ..self }
    }

    /// Gives each file these keys, as [`Input::with_keys`] does.
    #[must_use]
    pub fn with_keys(self, keys: impl Into<Decryption>) -> Self {
        Self { keys: Some(keys.into()), ..self }
    }

    /// Passes each file through `prepare` before it is opened, such as [`Input::ignore_sidecar`].
    #[must_use]
    pub fn map_inputs(self, prepare: impl Fn(Input) -> Input + Send + Sync + 'static) -> Self {
        Self { prepare: Arc::new(prepare), ..self }
    }

    /// Starts a read. It first reads the footer of each file that its partition values do not rule out, so that a
    /// conflict of types is found before any row is given. Row groups, rows and row numbers are those of each file.
    pub fn read(&self, options: &ReadOptions) -> Result<DatasetReader> {
        DatasetReader::new(self.clone(), options)
    }

    fn open_part(&self, number: usize) -> Result<ParquetFile> {
        let input = Input::open(&self.parts[number].path)?;
        ParquetFile::new((self.prepare)(self.keys.iter().cloned().fold(input, Input::with_keys)))
    }
}

impl std::fmt::Debug for Dataset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Dataset").field("files", &self.parts.len()).finish_non_exhaustive()
    }
}
