//! A finished chunk, and what the footer and the page index say of it.

use std::cmp::Ordering;

use marquetry_format::schema::{Column, Order};
use marquetry_format::thrift::{
    self, BoundaryOrder, ColumnIndex, ColumnMetaData, CompressionCodec, Encoding, OffsetIndex, PageEncodingStats,
    PageLocation, PageType, SizeStatistics,
};

use super::statistics::{Bound, Statistics};
use super::{Page, Settings};

/// The pages of a chunk. It does not know where in a file it will lie.
pub struct Chunk {
    column: Column,
    settings: Settings,
    pages: std::vec::IntoIter<Page>,
    sizes: Option<SizeStatistics>,
    /// Its encoded bloom filter, which is not among its [parts](Self::parts).
    pub bloom_filter: Option<Vec<u8>>,
}

/// What a file's footer and page index need of a chunk, once its pages have been written.
pub struct Summary {
    /// Its metadata, but for the path and the bounds.
    metadata: ColumnMetaData<'static>,
    bounds: Option<[Bound; 2]>,
    /// Its encoded column index. Empty if some page has values but no bounds.
    pub column_index: Vec<u8>,
    /// Its encoded offset index, or nothing.
    pub offset_index: Vec<u8>,
}

impl Summary {
    /// Notes where the chunk's bloom filter has been put.
    pub fn place_bloom_filter(&mut self, offset: u64, len: usize) {
        (self.metadata.bloom_filter_offset, self.metadata.bloom_filter_length) =
            (Some(offset as i64), Some(len as i32));
    }

    /// The chunk's metadata for the footer.
    pub fn metadata<'a>(&'a self, path: Vec<&'a [u8]>) -> ColumnMetaData<'a> {
        let mut metadata = ColumnMetaData { path_in_schema: path, ..self.metadata.clone() };
        if let (Some(statistics), Some([min, max])) = (&mut metadata.statistics, &self.bounds) {
            (statistics.min_value, statistics.is_min_value_exact) = (Some(&min.bytes[..]), Some(min.exact));
            (statistics.max_value, statistics.is_max_value_exact) = (Some(&max.bytes[..]), Some(max.exact));
        }
        metadata
    }
}

impl Chunk {
    pub(super) fn new(column: Column, settings: Settings, mut pages: Vec<Page>, sizes: Option<SizeStatistics>) -> Self {
        pages.sort_by_key(|page| page.kind != PageType::DICTIONARY_PAGE);
        Self { column, settings, pages: pages.into_iter(), sizes, bloom_filter: None }
    }

    /// The chunk's bytes, in order.
    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        self.pages().iter().flat_map(Page::parts)
    }

    /// Takes the first page out, so that its memory can go as soon as it is written.
    pub fn pop_page(&mut self) -> Option<Page> {
        self.pages.next()
    }

    fn pages(&self) -> &[Page] {
        self.pages.as_slice()
    }

    /// Describes the chunk as starting at `offset`.
    pub fn summary(&self, offset: u64) -> Summary {
        let has_dictionary = self.pages().first().is_some_and(|page| page.kind == PageType::DICTIONARY_PAGE);
        let (dictionary, data) = self.pages().split_at(has_dictionary.into());
        let data_page_offset = offset as i64 + sum(dictionary, Page::stored_len);
        let mut total = Statistics::default();
        data.iter().for_each(|page| total.merge(&self.column, &page.facts.statistics));
        let metadata = ColumnMetaData {
            r#type: self.column.physical.thrift(),
            encodings: self.encodings(),
            codec: CompressionCodec(self.settings.compression.codec().id()),
            num_values: sum(data, |page| page.facts.entries),
            total_uncompressed_size: sum(self.pages(), |page| page.header.len() + page.uncompressed_len),
            total_compressed_size: sum(self.pages(), Page::stored_len),
            data_page_offset,
            dictionary_page_offset: has_dictionary.then_some(offset as i64),
            statistics: self.settings.statistics.then(|| thrift::Statistics {
                null_count: Some(total.nulls as i64),
                nan_count: (self.column.order() == Order::Float).then_some(total.nans as i64),
                ..thrift::Statistics::default()
            }),
            encoding_stats: Some(self.encoding_stats()),
            size_statistics: self.sizes.clone().filter(|_| self.settings.statistics),
            geospatial_statistics: total.geospatial(&self.column),
            ..ColumnMetaData::default()
        };
        let is_indexed = data.len() > 1 || self.settings.indexes_single_page;
        Summary {
            metadata,
            bounds: total.bounds(&self.column),
            column_index: is_indexed.then(|| self.column_index(data)).flatten().unwrap_or_default(),
            offset_index: if is_indexed { offset_index(data, data_page_offset) } else { Vec::new() },
        }
    }

    fn encodings(&self) -> Vec<Encoding> {
        let mut encodings: Vec<_> = self.pages().iter().map(|page| page.encoding).chain([Encoding::RLE]).collect();
        encodings.sort();
        encodings.dedup();
        encodings
    }

    fn encoding_stats(&self) -> Vec<PageEncodingStats> {
        let alike = self.pages().chunk_by(|a, b| (a.kind, a.encoding) == (b.kind, b.encoding));
        let stats = |pages: &[Page]| PageEncodingStats {
            page_type: pages[0].kind,
            encoding: pages[0].encoding,
            count: pages.len() as i32,
        };
        alike.map(stats).collect()
    }

    fn column_index(&self, pages: &[Page]) -> Option<Vec<u8>> {
        if !self.settings.statistics || self.column.order() == Order::Undefined {
            return None;
        }
        let page_bounds = |page: &Page| match page.facts.statistics.nulls == page.facts.entries as u64 {
            true => Some(None),
            false => page.facts.statistics.bounds(&self.column).map(Some),
        };
        let bounds: Vec<Option<[Bound; 2]>> = pages.iter().map(page_bounds).collect::<Option<_>>()?;
        let side = |side: usize| bounds.iter().map(move |pair| pair.as_ref().map(|pair| &pair[side].bytes[..]));
        let never = |wrong: Ordering| {
            (0..2).all(|index| side(index).flatten().is_sorted_by(|a, b| self.column.compare(a, b) != wrong))
        };
        let counts =
            |count: fn(&Statistics) -> u64| pages.iter().map(|page| count(&page.facts.statistics) as i64).collect();
        let index = ColumnIndex {
            null_pages: bounds.iter().map(Option::is_none).collect(),
            min_values: side(0).map(Option::unwrap_or_default).collect(),
            max_values: side(1).map(Option::unwrap_or_default).collect(),
            boundary_order: match () {
                () if never(Ordering::Greater) => BoundaryOrder::ASCENDING,
                () if never(Ordering::Less) => BoundaryOrder::DESCENDING,
                () => BoundaryOrder::UNORDERED,
            },
            null_counts: Some(counts(|statistics| statistics.nulls)),
            nan_counts: (self.column.order() == Order::Float).then(|| counts(|statistics| statistics.nans)),
            ..ColumnIndex::default()
        };
        let mut out = Vec::new();
        index.encode(&mut out);
        Some(out)
    }
}

fn sum(pages: &[Page], size: impl Fn(&Page) -> usize) -> i64 {
    pages.iter().map(|page| size(page) as i64).sum()
}

fn offset_index(pages: &[Page], mut offset: i64) -> Vec<u8> {
    let (mut first_row_index, mut index, mut out) = (0, OffsetIndex::default(), Vec::new());
    for page in pages {
        let compressed_page_size = page.stored_len() as i32;
        index.page_locations.push(PageLocation { offset, compressed_page_size, first_row_index });
        offset += i64::from(compressed_page_size);
        first_row_index += page.facts.rows as i64;
    }
    index.encode(&mut out);
    out
}
