//! What a caller can choose about a write.

use arrow_schema::SortOptions;
use marquetry_base::Bytes;
use marquetry_codec::Compression;
use marquetry_column::write::{PageVersion, Settings};
use marquetry_compat::{Feature, Level, Target, describes_old_bytes};

use super::Encoding;
use crate::experiment::{Chosen, Experiment};
use crate::schema::hint;
use crate::{DeployedReader, Encryption, FileAlgorithm, ParquetFile};

/// Options for a [`Writer`](crate::Writer).
#[derive(Clone, Debug)]
#[must_use]
pub struct WriteOptions {
    pub(super) settings: Settings,
    pub(super) target: Target,
    /// `None` leaves the choice to the target.
    pub(super) compression: Option<Compression>,
    pub(super) encodings: Vec<(String, Encoding)>,
    pub(super) experiments: Chosen,
    key_values: Vec<(Bytes, Option<Bytes>)>,
    pub(super) arrow_schema: bool,
    pub(super) row_group_rows: usize,
    pub(super) row_group_bytes: usize,
    pub(super) threads: usize,
    pub(crate) replace: bool,
    pub(super) bloom_filters: Vec<String>,
    pub(super) sorting: Vec<(String, SortOptions)>,
    pub(super) seal: bool,
    pub(crate) sidecar: bool,
    pub(super) file_checksums: Vec<FileAlgorithm>,
    /// `None` until the caller has chosen, which may be to write plaintext.
    pub(super) encryption: Option<Option<Encryption>>,
    pub(super) is_from_decrypted: bool,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            target: Target::default(),
            compression: None,
            encodings: Vec::new(),
            experiments: Chosen::default(),
            key_values: Vec::new(),
            arrow_schema: true,
            row_group_rows: 1 << 20,
            row_group_bytes: 128 << 20,
            threads: 0,
            replace: true,
            bloom_filters: Vec::new(),
            sorting: Vec::new(),
            seal: true,
            sidecar: false,
            file_checksums: Vec::new(),
            encryption: None,
            is_from_decrypted: false,
        }
    }
}

impl WriteOptions {
    /// Zstandard level 1, dictionaries, V1 pages with checksums, statistics, a page index and a seal, on all cores.
    pub fn new() -> Self {
        Self::default()
    }

    /// For rewriting `file`: keeps the key-value metadata that an Arrow schema cannot hold, and records an Arrow schema
    /// only if `file` has one, so that other readers see the types that they saw before.
    ///
    /// If `file` is encrypted and was opened with keys, the writer insists on a choice of [encryption](Self::encryption).
    pub fn like(mut self, file: &ParquetFile) -> Self {
        self.is_from_decrypted |= file.footer().is_encrypted() && file.input.keys().is_some();
        let is_text = |bytes: &[u8]| str::from_utf8(bytes).is_ok();
        let pairs = file.footer().key_values().iter();
        self.key_values
            .extend(pairs.filter(|(key, value)| !(is_text(key) && value.as_deref().is_some_and(is_text))).cloned());
        self.arrow_schema(hint::find(file.footer()).is_some())
    }

    /// The file's compatibility level: 1 by default. The writer refuses what needs a higher one.
    ///
    /// Level 2 is a draft that only Marquetry reads. There each chunk gets the encoding that suits a sample of it, and
    /// the default compression is Zstandard level 3, for the pages that gain enough from it.
    pub fn level(mut self, level: Level) -> Self {
        self.target.level = level;
        self
    }

    /// Opts in to a feature that the level does not require of readers. An encoding is then used in each chunk that
    /// has outgrown its dictionary or gains nothing from one, and is smaller for it.
    pub fn allow(mut self, feature: Feature) -> Self {
        self.target.opt_ins.push(feature);
        self
    }

    /// Readers that must be able to read the file. The writer [allows](Self::allow) itself the features that they share,
    /// and refuses a type or an option that one of them lacks.
    pub fn readable_by(mut self, readers: impl IntoIterator<Item = DeployedReader>) -> Self {
        self.target.readers.extend(readers);
        self
    }

    /// Encrypts the file, or with `None` says that plaintext is meant.
    pub fn encryption(self, encryption: impl Into<Option<Encryption>>) -> Self {
        Self { encryption: Some(encryption.into()), ..self }
    }

    /// The compression of pages.
    pub fn compression(self, compression: Compression) -> Self {
        Self { compression: Some(compression), ..self }
    }

    /// The encoding of a column, or of all the columns of a nested field, by its dotted name.
    pub fn encoding(mut self, column: impl Into<String>, encoding: Encoding) -> Self {
        self.encodings.push((column.into(), encoding));
        self
    }

    /// Uses an experiment wherever it can go. A codec takes the place of the [compression](Self::compression). An
    /// encoding takes each column that it suits, but for those with an [encoding](Self::encoding) of their own and
    /// ordered dictionaries. Where two experiments want a column, the later has it.
    pub fn experiment(mut self, experiment: &'static Experiment) -> Self {
        self.experiments.0.push((experiment, None));
        self
    }

    /// Uses an experimental encoding or codec for one column, or for all the columns of a nested field.
    pub fn experiment_in(mut self, column: impl Into<String>, experiment: &'static Experiment) -> Self {
        self.experiments.0.push((experiment, Some(column.into())));
        self
    }

    /// Gives a column, or each column of a nested field, a bloom filter that is sized from each chunk's distinct values.
    pub fn bloom_filter(mut self, column: impl Into<String>) -> Self {
        self.bloom_filters.push(column.into());
        self
    }

    /// Records that each row group is sorted by this top-level column, after any that were given before. The writer does
    /// not sort: it refuses a row that is out of order.
    pub fn sorted_by(mut self, column: impl Into<String>, order: SortOptions) -> Self {
        self.sorting.push((column.into(), order));
        self
    }

    /// The layout of data pages.
    pub fn page_version(mut self, version: PageVersion) -> Self {
        self.settings.page_version = version;
        self
    }

    /// The most rows in a page: 32,768 by default.
    pub fn page_rows(mut self, rows: usize) -> Self {
        self.settings.page_rows = rows.max(1);
        self
    }

    /// The size before compression at which a page is cut: 1 MiB by default, and at most 256 MiB.
    pub fn page_bytes(mut self, bytes: usize) -> Self {
        self.settings.page_bytes = bytes.clamp(1, 256 << 20);
        self
    }

    /// The size at which a chunk's dictionary gives way to PLAIN: 1 MiB by default, and at most 256 MiB.
    pub fn dictionary_bytes(mut self, bytes: usize) -> Self {
        self.settings.dictionary_bytes = bytes.min(256 << 20);
        self
    }

    /// Whether pages get a CRC. By default they do, unless they have a GCM tag. Without CRCs there is no seal either.
    pub fn checksums(mut self, checksums: bool) -> Self {
        self.settings.checksums = checksums;
        self
    }

    /// Whether the file gets a seal, which puts its footer, page headers and indexes under checksums. By default it does.
    pub fn seal(self, seal: bool) -> Self {
        Self { seal, ..self }
    }

    /// Whether [`Writer::create`](crate::Writer::create) also writes a Hadoop sidecar. An old one is removed either way.
    pub fn sidecar(self, sidecar: bool) -> Self {
        Self { sidecar, ..self }
    }

    /// Computes a checksum of the whole file, for [`Writer::finish_with_checksums`](crate::Writer::finish_with_checksums).
    pub fn file_checksum(mut self, algorithm: FileAlgorithm) -> Self {
        self.file_checksums.push(algorithm);
        self
    }

    /// Whether chunks get statistics and a column index. By default they do.
    pub fn statistics(mut self, statistics: bool) -> Self {
        self.settings.statistics = statistics;
        self
    }

    /// The most rows in a row group: 1,048,576 by default.
    pub fn row_group_rows(self, rows: usize) -> Self {
        Self { row_group_rows: rows.max(1), ..self }
    }

    /// The size after compression at which a row group ends early: 128 MiB by default. This bounds the writer's memory.
    pub fn row_group_bytes(self, bytes: usize) -> Self {
        Self { row_group_bytes: bytes, ..self }
    }

    /// Adds key-value metadata, besides that of the Arrow schema. Neither part has to be UTF-8.
    pub fn key_value(mut self, key: impl Into<Bytes>, value: Option<Bytes>) -> Self {
        self.key_values.push((key.into(), value));
        self
    }

    /// Whether to record the Arrow schema as `ARROW:schema`, which some types need to come back. By default it is.
    pub fn arrow_schema(self, arrow_schema: bool) -> Self {
        Self { arrow_schema, ..self }
    }

    /// How many threads encode. 0, the default, is one for each core. A plain file does not depend on it.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Whether [`Writer::create`](crate::Writer::create) may replace an existing file. By default it may.
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// Keys that describe how an older file's values were stored are dropped: they would be false of these.
    pub(super) fn key_values(&self, schema: &arrow_schema::Schema) -> Vec<(Bytes, Option<Bytes>)> {
        let keeps = |key: &[u8], value: Option<&[u8]>| key != hint::KEY.as_bytes() && !describes_old_bytes(key, value);
        let mut metadata = schema.metadata().clone();
        metadata.retain(|key, value| keeps(key.as_bytes(), Some(value.as_bytes())));
        let own = metadata.iter().filter(|(key, _)| self.key_values.iter().all(|(given, _)| given != key.as_bytes()));
        let mut pairs: Vec<_> = own.map(|(key, value)| (key.clone().into(), Some(value.clone().into()))).collect();
        pairs.extend(self.key_values.iter().filter(|(key, value)| keeps(key, value.as_deref())).cloned());
        if self.arrow_schema {
            let schema = arrow_schema::Schema::new_with_metadata(schema.fields().clone(), metadata);
            pairs.push((hint::KEY.into(), Some(hint::write(&schema).into())));
        }
        pairs
    }
}
