//! A file, and the work that its name and metadata ask for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use arrow_schema::DataType;
use marquetry::{Bytes, Compression, Encoding, Predicate};
use marquetry_codec::Codec;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::basic::Type;
use parquet::file::metadata::ColumnChunkMetaData;

use crate::level2;

/// The rows of a streamed batch, and of a batch given to a writer.
pub const BATCH_ROWS: usize = 8192;

/// The Arrow form of strings.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// The table has none to choose for.
    NoStrings,
    Views,
    Offsets,
}

impl Form {
    /// Its name in file names and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoStrings => "",
            Self::Views => "views",
            Self::Offsets => "offsets",
        }
    }
}

/// One input of the benchmark.
#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub path: PathBuf,
    pub bytes: Bytes,
    pub rows: usize,
    pub row_groups: usize,
    /// The fields to read, if not all. Such a file is not written.
    pub columns: Option<Vec<String>>,
    /// The rows to read, as SQL and parsed. `rows` then counts those that pass.
    pub filter: Option<(&'static str, Predicate)>,
    /// The forms that an engine may choose from.
    pub forms: Vec<Form>,
    pub compression: Compression,
    /// The top-level columns that must be written in an encoding other than the default.
    pub encodings: BTreeMap<String, Encoding>,
    pub v2_pages: bool,
    /// Set if `bytes` are encrypted, as writes then are too: the same pages without encryption, for the floor.
    pub plain_twin: Option<Bytes>,
    /// Set if Marquetry reads this instead, and writes level 2.
    pub level_2: Option<level2::Copy>,
}

impl Case {
    /// Loads the file. Its metadata comes from arrow-rs, so that the work does not depend on the code under test.
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let words: Vec<&str> = name.split(['-', '_', '.']).collect();
        let bytes = Bytes::from(std::fs::read(path)?);
        let file = ArrowReaderMetadata::load(&bytes, Default::default())?;
        let (fields, row_groups) = (file.schema().fields(), file.metadata().row_groups());
        let Some(chunks) = row_groups.first().map(|group| group.columns()).filter(|chunks| !chunks.is_empty()) else {
            bail!("it has no column chunks");
        };

        let spread = (0..3).map(|step| fields[step * (fields.len() - 1) / 2].name().clone());
        let mut spread: Vec<String> = spread.collect();
        spread.dedup();
        let both = [Form::Views, Form::Offsets];
        let forms = match both.into_iter().find(|form| name.contains(form.name())) {
            _ if !fields.iter().any(|field| has_strings(field.data_type())) => vec![Form::NoStrings],
            Some(form) => vec![form],
            None => both.to_vec(),
        };
        let flat = chunks.iter().filter(|chunk| chunk.column_path().parts().len() == 1);
        let encodings = flat.filter_map(|chunk| Some((chunk.column_path().string(), encoding(chunk, &words)?)));
        Ok(Self {
            path: path.to_owned(),
            rows: row_groups.iter().map(|group| group.num_rows() as usize).sum(),
            row_groups: row_groups.len(),
            columns: name.starts_with("wide").then_some(spread),
            filter: None,
            forms,
            compression: compression(chunks[0].compression_codec() as i32)?,
            encodings: encodings.collect(),
            // Only the name counts. PyArrow writes V2 pages by default, and that must not rule out other peers.
            v2_pages: words.contains(&"v2"),
            plain_twin: None,
            level_2: None,
            bytes,
            name,
        })
    }
}

fn has_strings(data_type: &DataType) -> bool {
    use DataType::*;
    match data_type {
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView => true,
        List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _) => has_strings(item.data_type()),
        Struct(fields) => fields.iter().any(|field| has_strings(field.data_type())),
        _ => false,
    }
}

fn compression(codec: i32) -> Result<Compression> {
    Ok(match Codec::from_id(codec)? {
        Codec::None => Compression::None,
        Codec::Snappy => Compression::Snappy,
        Codec::Gzip => Compression::Gzip(1),
        Codec::Brotli => Compression::Brotli(1),
        Codec::Lz4Legacy | Codec::Lz4Raw => Compression::Lz4,
        Codec::Zstd => Compression::Zstd(1),
        Codec::Custom(custom) => Compression::Custom(custom),
    })
}

/// Default writers use PLAIN and RLE too, so those are required only where the name says so.
fn encoding(chunk: &ColumnChunkMetaData, words: &[&str]) -> Option<Encoding> {
    let used: Vec<Encoding> = chunk.encodings().filter_map(|encoding| encoding.to_string().parse().ok()).collect();
    if words.contains(&"plain") {
        Some(Encoding::Plain)
    } else if chunk.column_type() == Type::BOOLEAN && (words.contains(&"rle") || words.contains(&"v2")) {
        Some(Encoding::Rle)
    } else if used.contains(&Encoding::Dictionary) {
        None
    } else {
        used.into_iter().find(|encoding| !matches!(encoding, Encoding::Plain | Encoding::Rle))
    }
}
