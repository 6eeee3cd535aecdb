//! The footer of the level 2 draft.

// Written by `cargo xtask codegen`. Edit spec-notes/level2.thrift, not this file.

use super::generated::*;
use super::macros::prelude::*;

structure! { Bounds<'a> {
    1 "lengths" Optional lengths: Option<Vec<i64>>,
    2 "bytes" Required bytes: &'a [u8],
    3 "is_exact" Optional is_exact: Option<Vec<i64>>,
} }

structure! { ChunkForm<'a> {
    1 "codec" Required codec: CompressionCodec,
    2 "encodings" Required encodings: Vec<Encoding>,
    3 "encoding_stats" Optional encoding_stats: Option<Vec<PageEncodingStats>>,
    4 "key_values" Optional key_values: Option<Vec<KeyValue<'a>>>,
} }

structure! { ChunkGeospatialStatistics {
    1 "row_group" Required row_group: i32,
    2 "statistics" Required statistics: GeospatialStatistics,
} }

structure! { ColumnStatistics<'a> {
    1 "null_counts" Optional null_counts: Option<Vec<i64>>,
    2 "nan_counts" Optional nan_counts: Option<Vec<i64>>,
    3 "distinct_counts" Optional distinct_counts: Option<Vec<i64>>,
    4 "mins" Optional mins: Option<Bounds<'a>>,
    5 "maxes" Optional maxes: Option<Bounds<'a>>,
    6 "unencoded_byte_array_data_bytes" Optional unencoded_byte_array_data_bytes: Option<Vec<i64>>,
    7 "repetition_level_histograms" Optional repetition_level_histograms: Option<Histograms>,
    8 "definition_level_histograms" Optional definition_level_histograms: Option<Histograms>,
    9 "geospatial" Optional geospatial: Option<Vec<ChunkGeospatialStatistics>>,
} }

structure! { Extension<'a> {
    1 "name" Required name: &'a [u8],
    2 "module" Required module: i64,
    3 "is_required" Required is_required: bool,
} }

structure! { Field<'a> {
    1 "position" Required position: i32,
    2 "first_column" Required first_column: i32,
    3 "nodes" Required nodes: Vec<Node<'a>>,
    4 "key_values" Optional key_values: Option<Vec<KeyValue<'a>>>,
} }

structure! { Histograms {
    1 "lengths" Optional lengths: Option<Vec<i64>>,
    2 "counts" Required counts: Vec<i64>,
} }

structure! { IndexPlaces {
    1 "column_indexes" Optional column_indexes: Option<Places>,
    2 "offset_indexes" Optional offset_indexes: Option<Places>,
    3 "bloom_filters" Optional bloom_filters: Option<Places>,
} }

structure! { Metadata<'a> {
    1 "created_by" Optional created_by: Option<&'a [u8]>,
    2 "key_values" Optional key_values: Option<Vec<KeyValue<'a>>>,
} }

structure! { MonthsDaysMillis {} }

structure! { Node<'a> {
    1 "name" Required name: &'a [u8],
    2 "repetition" Required repetition: FieldRepetitionType,
    3 "type" Optional r#type: Option<Type>,
    4 "type_length" Optional type_length: Option<i32>,
    5 "num_children" Optional num_children: Option<i32>,
    6 "field_id" Optional field_id: Option<i32>,
    7 "logical_type" Optional logical_type: Option<NodeType<'a>>,
    8 "order" Optional order: Option<ColumnOrder>,
    9 "key" Optional key: Option<ColumnCryptoMetaData<'a>>,
} }

union! { NodeType<'a> {
    1 "STANDARD" Standard(LogicalType<'a>),
    2 "INTERVAL" Interval(MonthsDaysMillis),
} }

structure! { Placement<'a> {
    1 "starts" Optional starts: Option<Vec<i64>>,
    2 "stored_sizes" Optional stored_sizes: Option<Vec<i64>>,
    3 "uncompressed_sizes" Optional uncompressed_sizes: Option<Vec<i64>>,
    4 "dictionary_sizes" Optional dictionary_sizes: Option<Vec<i64>>,
    5 "extra_values" Optional extra_values: Option<Vec<i64>>,
    6 "form_numbers" Optional form_numbers: Option<Vec<i64>>,
    7 "forms" Required forms: Vec<ChunkForm<'a>>,
} }

structure! { Places {
    1 "offsets" Optional offsets: Option<Vec<i64>>,
    2 "lengths" Optional lengths: Option<Vec<i64>>,
} }

structure! { Root<'a> {
    1 "seal_crc" Required seal_crc: i32,
    2 "schema_name" Required schema_name: &'a [u8],
    3 "num_fields" Required num_fields: i32,
    4 "num_columns" Required num_columns: i32,
    5 "schema" Required schema: i64,
    6 "num_buckets" Required num_buckets: i32,
    7 "row_groups" Required row_groups: i64,
    8 "metadata" Required metadata: i64,
    9 "brief_metadata" Optional brief_metadata: Option<i64>,
    10 "placement" Required placement: i64,
    11 "statistics" Optional statistics: Option<i64>,
    12 "indexes" Optional indexes: Option<i64>,
    13 "extensions" Optional extensions: Option<Vec<Extension<'a>>>,
    14 "pages_level" Optional pages_level: Option<i8>,
} }

structure! { RowGroupSummary {
    1 "num_rows" Required num_rows: i64,
    2 "offset" Required offset: i64,
    3 "uncompressed_size" Required uncompressed_size: i64,
    4 "stored_size" Required stored_size: i64,
    5 "sorting_columns" Optional sorting_columns: Option<Vec<SortingColumn>>,
} }

structure! { RowGroups {
    1 "row_groups" Required row_groups: Vec<RowGroupSummary>,
} }

structure! { SchemaBucket<'a> {
    1 "fields" Required fields: Vec<Field<'a>>,
} }
