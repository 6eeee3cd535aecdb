//! Where a column's chunks lie, and where their indexes and bloom filters do.

use std::collections::HashMap;

use marquetry_base::{Bytes, Error, Result};
use marquetry_format::thrift::level2::{self as stored, ChunkForm};
use marquetry_format::thrift::{self, ColumnChunk, ColumnMetaData, KeyValue};

use super::series::Series;
use crate::RowGroup;
use crate::footer::{Pairs, owned_pairs};

pub(super) struct Placement {
    starts: Series,
    stored_sizes: Series,
    uncompressed_sizes: Series,
    dictionary_sizes: Series,
    extra_values: Series,
    form_numbers: Series,
    forms: Vec<(ColumnMetaData<'static>, Option<Pairs>)>,
}

/// Where a chunk's first page starts.
pub(super) fn start(chunk: &ColumnMetaData) -> i64 {
    chunk.dictionary_page_offset.unwrap_or(chunk.data_page_offset)
}

impl Placement {
    pub fn encode(chunks: &[&ColumnMetaData], groups: &[stored::RowGroupSummary], out: &mut Vec<u8>) {
        let (mut forms, mut numbers) = (Vec::new(), HashMap::new());
        let form_numbers = Series::encode(chunks.iter().map(|chunk| {
            let (encodings, encoding_stats) = (chunk.encodings.clone(), chunk.encoding_stats.clone());
            let form = ChunkForm {
                codec: chunk.codec,
                encodings,
                encoding_stats,
                key_values: chunk.key_value_metadata.clone(),
            };
            // Encoding a form only to look it up is slow, and it is seldom needed.
            if forms.last() == Some(&form) {
                return forms.len() as i64 - 1;
            }
            let mut bytes = Vec::new();
            form.encode(&mut bytes);
            *numbers.entry(bytes).or_insert_with(|| {
                forms.push(form);
                forms.len() as i64 - 1
            })
        }));
        let series = |number: &dyn Fn(&ColumnMetaData, &stored::RowGroupSummary) -> i64| {
            Series::encode(chunks.iter().zip(groups).map(|(chunk, group)| number(chunk, group)))
        };
        let placement = stored::Placement {
            starts: series(&|chunk, group| start(chunk).wrapping_sub(group.offset)),
            stored_sizes: series(&|chunk, _| chunk.total_compressed_size),
            uncompressed_sizes: series(&|chunk, _| chunk.total_uncompressed_size),
            dictionary_sizes: series(&|chunk, _| chunk.data_page_offset.wrapping_sub(start(chunk))),
            extra_values: series(&|chunk, group| chunk.num_values.wrapping_sub(group.num_rows)),
            form_numbers,
            forms,
        };
        placement.encode(out);
    }

    /// Each chunk gets a copy of its form, so the file's `bytes_per_chunk` bound the length of a form's lists.
    pub fn decode(bytes: &Bytes, bytes_per_chunk: u64) -> Result<Self> {
        let (stored, _) = stored::Placement::decode(bytes)?;
        let entries = |form: &ChunkForm| {
            form.encodings.len()
                + form.encoding_stats.as_ref().map_or(0, Vec::len)
                + form.key_values.as_ref().map_or(0, Vec::len)
        };
        if stored.forms.iter().any(|form| entries(form) as u64 / 64 > bytes_per_chunk) {
            return Err(Error::damaged("the forms of the chunks are far larger than the file"));
        }
        let form = |ChunkForm { codec, encodings, encoding_stats, key_values }| {
            let pairs = key_values.as_deref().map(|pairs| owned_pairs(bytes, pairs));
            (ColumnMetaData { codec, encodings, encoding_stats, ..ColumnMetaData::default() }, pairs)
        };
        Ok(Self {
            starts: Series::decode(stored.starts),
            stored_sizes: Series::decode(stored.stored_sizes),
            uncompressed_sizes: Series::decode(stored.uncompressed_sizes),
            dictionary_sizes: Series::decode(stored.dictionary_sizes),
            extra_values: Series::decode(stored.extra_values),
            form_numbers: Series::decode(stored.form_numbers),
            forms: stored.forms.into_iter().map(form).collect(),
        })
    }

    /// Its numbers are as unchecked as those of a level 1 footer.
    pub fn chunk(&self, number: usize, group: &RowGroup, r#type: thrift::Type) -> Result<ColumnMetaData<'_>> {
        let form = usize::try_from(self.form_numbers.get(number)).ok().and_then(|form| self.forms.get(form));
        let (form, pairs) = form.ok_or_else(|| Error::damaged("the chunk names a form that its column lacks"))?;
        let start = group.file_offset.unwrap_or(0).wrapping_add(self.starts.get(number));
        let dictionary_size = self.dictionary_sizes.get(number);
        let pairs = pairs.as_ref().map(|it| it.iter().map(|(key, value)| KeyValue { key, value: value.as_deref() }));
        Ok(ColumnMetaData {
            r#type,
            num_values: (group.rows as i64).wrapping_add(self.extra_values.get(number)),
            total_uncompressed_size: self.uncompressed_sizes.get(number),
            total_compressed_size: self.stored_sizes.get(number),
            key_value_metadata: pairs.map(Iterator::collect),
            data_page_offset: start.wrapping_add(dictionary_size),
            dictionary_page_offset: (dictionary_size != 0).then_some(start),
            ..form.clone()
        })
    }
}

/// The offsets and the lengths of column indexes, offset indexes and bloom filters.
pub(super) struct IndexPlaces([[Series; 2]; 3]);

type Place = (Option<i64>, Option<i32>);

impl IndexPlaces {
    pub fn encode(chunks: &[&ColumnChunk], out: &mut Vec<u8>) {
        let places = |place: fn(&ColumnChunk) -> Place| {
            let offsets = Some(Series::encode_optional(chunks.iter().map(|chunk| place(chunk).0))?);
            let lengths = Series::encode_optional(chunks.iter().map(|chunk| place(chunk).1.map(i64::from)));
            Some(stored::Places { offsets, lengths })
        };
        let bloom_filter = |it: &ColumnChunk| {
            it.meta_data.as_ref().map_or((None, None), |it| (it.bloom_filter_offset, it.bloom_filter_length))
        };
        let module = stored::IndexPlaces {
            column_indexes: places(|chunk| (chunk.column_index_offset, chunk.column_index_length)),
            offset_indexes: places(|chunk| (chunk.offset_index_offset, chunk.offset_index_length)),
            bloom_filters: places(bloom_filter),
        };
        module.encode(out);
    }

    pub fn decode(bytes: &Bytes) -> Result<Self> {
        let (stored, _) = stored::IndexPlaces::decode(bytes)?;
        let all = [stored.column_indexes, stored.offset_indexes, stored.bloom_filters].map(Option::unwrap_or_default);
        Ok(Self(all.map(|places| [places.offsets, places.lengths].map(Series::decode))))
    }

    pub fn add_to(&self, chunk: &mut ColumnChunk, row_group: usize) {
        let [column_index, offset_index, bloom_filter] = self.0.each_ref().map(|[offsets, lengths]| {
            // A length that does not fit becomes one that is refused.
            (offsets.optional(row_group), lengths.optional(row_group).map(|length| length.try_into().unwrap_or(-1)))
        });
        (chunk.column_index_offset, chunk.column_index_length) = column_index;
        (chunk.offset_index_offset, chunk.offset_index_length) = offset_index;
        if let Some(metadata) = &mut chunk.meta_data {
            (metadata.bloom_filter_offset, metadata.bloom_filter_length) = bloom_filter;
        }
    }
}
