//! Writing the modules, the seal and the root.

use marquetry_base::{Error, Limits, Result};
use marquetry_checksum::seal::{Entry, Sealer};
use marquetry_compat::Level;
use marquetry_crypto::{Cipher, Encryptor};
use marquetry_format::schema::Schema;
use marquetry_format::thrift::level2::{self as stored, Metadata, Root, RowGroupSummary, RowGroups};
use marquetry_format::thrift::{ColumnChunk, ColumnMetaData, FileMetaData, RowGroup};

use super::placement::{IndexPlaces, Placement, start};
use super::statistics::ColumnStatistics;
use super::store::identity;
use super::{MOST_EMPTY_CHUNKS, schema, tail};
use crate::encrypt;

/// What a level 2 footer can hold and a `FileMetaData` cannot.
#[derive(Clone, Debug, Default)]
pub struct Extras<'a> {
    /// The level whose rules chose the encodings of the pages, if it was a lower one.
    pub pages_level: Option<Level>,
    /// A pair of the key-value metadata that a reader of some fields need not fetch.
    pub divided: Option<Divided<'a>>,
    /// Modules that the draft does not define.
    pub extensions: Vec<Extension>,
}

/// What each top-level field needs of a large value in the key-value metadata.
#[derive(Clone, Debug)]
pub struct Divided<'a> {
    /// The value's key.
    pub key: &'a [u8],
    /// For each field, its share if it has one.
    pub values: Vec<Option<Vec<u8>>>,
}

/// A module that the draft does not define.
#[derive(Clone, Debug)]
pub struct Extension {
    /// What it is known by.
    pub name: String,
    /// Whether a reader that does not know it must refuse the file.
    pub is_required: bool,
    /// Its content.
    pub bytes: Vec<u8>,
}

/// Appends all that follows the indexes of a level 2 file. `sealer` has been given every extent so far.
///
/// Each chunk of `metadata` has its dictionary page first, and is as for a plain file.
pub fn write_modular(
    metadata: &FileMetaData,
    extras: &Extras,
    sealer: Sealer,
    encryptor: Option<&Encryptor>,
    out: &mut Vec<u8>,
) -> Result<()> {
    let schema = Schema::from_elements_within(
        &metadata.schema,
        &Limits::new().schema_depth(Limits::DEEPEST).columns(usize::MAX),
    )?;
    let columns = schema.columns().len();
    let groups = metadata.row_groups.iter().map(|group| summary(group, columns)).collect::<Result<Vec<_>>>()?;
    if groups.iter().filter(|group| group.num_rows == 0).count() * columns > MOST_EMPTY_CHUNKS {
        return Err(Error::unsupported(format!("level 2 allows at most {MOST_EMPTY_CHUNKS} chunks with no rows")));
    }
    let chunks = |column: usize| metadata.row_groups.iter().map(move |group| &group.columns[column]);
    let described = |column| chunks(column).flat_map(|chunk| &chunk.meta_data).collect::<Vec<_>>();
    let footer_key = encryptor.map(Encryptor::footer);
    let mut modules = Modules { sealer, out, footer_key: footer_key.as_ref() };

    // What a read needs least comes first, so that one fetch of the file's end is likely to have the rest.
    let any = |has: fn(&ColumnChunk) -> bool| metadata.row_groups.iter().flat_map(|group| &group.columns).any(has);
    let indexes = any(has_index)
        .then(|| modules.section(columns, |column, out| IndexPlaces::encode(&chunks(column).collect::<Vec<_>>(), out)));
    let statistics = any(has_statistics).then_some(modules.next());
    for column in statistics.map_or(0..0, |_| 0..columns) {
        let own_key = encryptor.and_then(|encryptor| encryptor.column(column));
        modules
            .add(own_key.as_ref().or(footer_key.as_ref()), |out| ColumnStatistics::encode(&described(column), out))?;
    }
    let extensions = extras.extensions.iter().map(|it| {
        // An extent cannot be empty.
        let module = modules.section(1, |_, out| out.extend([0].iter().chain(&it.bytes)))?;
        Ok(stored::Extension { name: it.name.as_bytes(), module, is_required: it.is_required })
    });
    let extensions = Some(extensions.collect::<Result<Vec<_>>>()?).filter(|all| !all.is_empty());
    let mut notes = Metadata { created_by: metadata.created_by, key_values: metadata.key_value_metadata.clone() };
    let all_notes = modules.section(1, |_, out| notes.encode(out))?;
    let brief_metadata = extras.divided.as_ref().map(|divided| {
        notes.key_values.iter_mut().for_each(|pairs| pairs.retain(|pair| pair.key != divided.key));
        modules.section(1, |_, out| notes.encode(out))
    });
    let placement = modules.section(columns, |column, out| Placement::encode(&described(column), &groups, out))?;
    let buckets = schema::buckets(&schema, metadata, extras.divided.as_ref(), encryptor)?;
    let row_groups = RowGroups { row_groups: groups };
    let mut root = Root {
        seal_crc: 0,
        schema_name: metadata.schema[0].name,
        num_fields: schema.fields().len() as i32,
        num_columns: columns as i32,
        schema: modules.section(buckets.len(), |number, out| buckets[number].encode(out))?,
        num_buckets: buckets.len() as i32,
        row_groups: modules.section(1, |_, out| row_groups.encode(out))?,
        metadata: all_notes,
        brief_metadata: brief_metadata.transpose()?,
        placement,
        statistics,
        indexes: indexes.transpose()?,
        extensions,
        pages_level: extras.pages_level.map(|level| level.number() as i8),
    };
    root.seal_crc = modules.sealer.root_crc32().cast_signed();
    let mut plain = Vec::new();
    root.encode(&mut plain);
    let root = encryptor.map(|encryptor| encrypt::enclose(&plain, encryptor)).transpose()?.unwrap_or(plain);
    let tail = tail::around(&root, encryptor.is_some())?;
    modules.out.extend(modules.sealer.finish(&tail)?);
    modules.out.extend(tail);
    Ok(())
}

fn summary(group: &RowGroup, columns: usize) -> Result<RowGroupSummary> {
    let is_here = |chunk: &&ColumnChunk| chunk.file_path.is_none_or(<[u8]>::is_empty);
    let chunks: Vec<&ColumnMetaData> = group.columns.iter().filter(is_here).flat_map(|it| &it.meta_data).collect();
    if chunks.len() != columns || group.columns.len() != columns {
        return Err(Error::unsupported("at level 2 each row group has a chunk for each column, in the file itself"));
    }
    Ok(RowGroupSummary {
        num_rows: group.num_rows,
        offset: chunks.first().map_or(0, |first| start(first)),
        uncompressed_size: chunks.iter().map(|chunk| chunk.total_uncompressed_size).sum(),
        stored_size: chunks.iter().map(|chunk| chunk.total_compressed_size).sum(),
        sorting_columns: group.sorting_columns.clone(),
    })
}

fn has_index(chunk: &ColumnChunk) -> bool {
    let bloom_filter = chunk.meta_data.as_ref().and_then(|it| it.bloom_filter_offset);
    chunk.column_index_offset.or(chunk.offset_index_offset).or(bloom_filter).is_some()
}

fn has_statistics(chunk: &ColumnChunk) -> bool {
    let has = |it: &ColumnMetaData| {
        it.statistics.is_some() || it.size_statistics.is_some() || it.geospatial_statistics.is_some()
    };
    chunk.meta_data.as_ref().is_some_and(has)
}

struct Modules<'a> {
    sealer: Sealer,
    out: &'a mut Vec<u8>,
    footer_key: Option<&'a Cipher>,
}

impl Modules<'_> {
    fn next(&self) -> i64 {
        self.sealer.extents() as i64
    }

    /// Adds modules under the footer's key, and gives the number of the first.
    fn section(&mut self, count: usize, encode: impl Fn(usize, &mut Vec<u8>)) -> Result<i64> {
        let first = self.next();
        (0..count).try_for_each(|index| self.add(self.footer_key, |out| encode(index, out))).map(|()| first)
    }

    fn add(&mut self, cipher: Option<&Cipher>, encode: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        let start = self.out.len();
        encode(self.out);
        if let Some(cipher) = cipher {
            let plain = self.out.split_off(start);
            self.out.extend(cipher.encrypt(identity(self.next() as u64), &plain)?);
        }
        if self.out.len() - start > Entry::MAX_LEN {
            return Err(Error::limit("a module of the footer is over 2 GiB"));
        }
        self.sealer.add(Entry::other(&self.out[start..]));
        Ok(())
    }
}
