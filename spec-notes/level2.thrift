// The footer of Marquetry's level 2 draft, revision 1. level2.md says where each struct lies and how it is checked.
// Types that are not defined here are those of parquet.thrift. `cargo xtask codegen` turns this file into bindings too.
//
// A "module number" is the number of an extent of the seal.
// A "series" is a list<i64> that gives one number for each row group. It holds differences: the first from 0, and each
// other from the number before. Differences of zero at its end are left out: for four row groups, [5, 2] means 5, 7, 7,
// 7, and an absent series is all zeros.
// An "optional series" is a series in which, once the differences are summed, 0 means no number and n + 1 means n.

// Says where every module is.
struct Root {
  // The CRC-32 of the seal's root, with its bits taken as signed like those of a page's.
  1: required i32 seal_crc
  2: required string schema_name
  // The top-level fields, and the leaves.
  3: required i32 num_fields
  4: required i32 num_columns
  // The first of `num_buckets` SchemaBucket modules.
  5: required i64 schema
  6: required i32 num_buckets
  // A RowGroups module.
  7: required i64 row_groups
  // A Metadata module.
  8: required i64 metadata
  // Another, which a reader of only some fields may take instead, together with the `key_values` of those fields.
  9: optional i64 brief_metadata
  // Each of these is the first of `num_columns` modules: Placement, ColumnStatistics and IndexPlaces.
  10: required i64 placement
  11: optional i64 statistics
  12: optional i64 indexes
  13: optional list<Extension> extensions
  // The level whose rules chose the encodings of the pages, if it is lower than the file's.
  14: optional i8 pages_level
}

// A module that this revision does not define. A reader that does not know a required one must refuse the file.
struct Extension {
  1: required string name
  2: required i64 module
  3: required bool is_required
}

// ---- The schema ----

// The top-level fields whose name's unsigned CRC-32, modulo `num_buckets`, is this bucket's number.
struct SchemaBucket {
  1: required list<Field> fields
}

struct Field {
  // Its place among the top-level fields, and that of its first leaf among all leaves.
  1: required i32 position
  2: required i32 first_column
  // The field itself and all below it, depth first.
  3: required list<Node> nodes
  4: optional list<KeyValue> key_values
}

// A group has `num_children`. A leaf has `type`, and may have `order` and `key`.
struct Node {
  1: required string name
  2: required FieldRepetitionType repetition
  3: optional Type type
  4: optional i32 type_length
  5: optional i32 num_children
  6: optional i32 field_id
  7: optional NodeType logical_type
  8: optional ColumnOrder order
  // Present if the column is encrypted. Its `path_in_schema` is empty.
  9: optional ColumnCryptoMetaData key
}

union NodeType {
  1: LogicalType STANDARD
  2: MonthsDaysMillis INTERVAL
}

// Twelve bytes: months, days and milliseconds, each an unsigned little-endian 32-bit integer. It has no order.
struct MonthsDaysMillis {}

// ---- The file ----

struct RowGroups {
  1: required list<RowGroupSummary> row_groups
}

struct RowGroupSummary {
  1: required i64 num_rows
  // Where its first chunk starts.
  2: required i64 offset
  // The sizes of its chunks together, with their page headers.
  3: required i64 uncompressed_size
  4: required i64 stored_size
  5: optional list<SortingColumn> sorting_columns
}

struct Metadata {
  1: optional string created_by
  2: optional list<KeyValue> key_values
}

// ---- One column ----

// All that reading its chunks takes.
struct Placement {
  // A series: where the chunk starts, counted from its row group's `offset`.
  1: optional list<i64> starts
  // Series: the chunk's sizes, with its page headers.
  2: optional list<i64> stored_sizes
  3: optional list<i64> uncompressed_sizes
  // A series: the stored bytes before the first data page, which are the dictionary page if there are any.
  4: optional list<i64> dictionary_sizes
  // A series: how many more values than rows the chunk has, counting nulls and empty lists.
  5: optional list<i64> extra_values
  // A series of places in `forms`.
  6: optional list<i64> form_numbers
  7: required list<ChunkForm> forms
}

// What many chunks of a column have in common.
struct ChunkForm {
  1: required CompressionCodec codec
  2: required list<Encoding> encodings
  3: optional list<PageEncodingStats> encoding_stats
  4: optional list<KeyValue> key_values
}

// Each number has the meaning of its namesake in Statistics or SizeStatistics.
struct ColumnStatistics {
  // Optional series.
  1: optional list<i64> null_counts
  2: optional list<i64> nan_counts
  3: optional list<i64> distinct_counts
  4: optional Bounds mins
  5: optional Bounds maxes
  // An optional series.
  6: optional list<i64> unencoded_byte_array_data_bytes
  7: optional Histograms repetition_level_histograms
  8: optional Histograms definition_level_histograms
  9: optional list<ChunkGeospatialStatistics> geospatial
}

// One PLAIN value for each chunk that has one, in the column's order.
struct Bounds {
  // An optional series: how many of `bytes` are the chunk's.
  1: optional list<i64> lengths
  2: required binary bytes
  // An optional series: 1 if the bound is one of the values, and 0 if it is not.
  3: optional list<i64> is_exact
}

struct Histograms {
  // An optional series: how many of `counts` are the chunk's.
  1: optional list<i64> lengths
  2: required list<i64> counts
}

struct ChunkGeospatialStatistics {
  1: required i32 row_group
  2: required GeospatialStatistics statistics
}

// Where each chunk's ColumnIndex, OffsetIndex and bloom filter lie. They are as at level 1.
struct IndexPlaces {
  1: optional Places column_indexes
  2: optional Places offset_indexes
  3: optional Places bloom_filters
}

// Optional series. Offsets count from the start of the file, and a bloom filter's length includes its header.
struct Places {
  1: optional list<i64> offsets
  2: optional list<i64> lengths
}
