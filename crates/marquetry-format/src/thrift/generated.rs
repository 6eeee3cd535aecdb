// Written by `cargo xtask codegen`. Edit spec-notes/parquet.thrift, not this file.

use super::macros::prelude::*;

structure! { AesGcmCtrV1<'a> {
    1 "aad_prefix" Optional aad_prefix: Option<&'a [u8]>,
    2 "aad_file_unique" Optional aad_file_unique: Option<&'a [u8]>,
    3 "supply_aad_prefix" Optional supply_aad_prefix: Option<bool>,
} }

structure! { AesGcmV1<'a> {
    1 "aad_prefix" Optional aad_prefix: Option<&'a [u8]>,
    2 "aad_file_unique" Optional aad_file_unique: Option<&'a [u8]>,
    3 "supply_aad_prefix" Optional supply_aad_prefix: Option<bool>,
} }

union! { BloomFilterAlgorithm {
    1 "BLOCK" Block(SplitBlockAlgorithm),
} }

union! { BloomFilterCompression {
    1 "UNCOMPRESSED" Uncompressed(Uncompressed),
} }

union! { BloomFilterHash {
    1 "XXHASH" Xxhash(XxHash),
} }

structure! { BloomFilterHeader {
    1 "numBytes" Required num_bytes: i32,
    2 "algorithm" Required algorithm: BloomFilterAlgorithm,
    3 "hash" Required hash: BloomFilterHash,
    4 "compression" Required compression: BloomFilterCompression,
} }

enumeration! { BoundaryOrder {
    UNORDERED = 0,
    ASCENDING = 1,
    DESCENDING = 2,
} }

structure! { BoundingBox {
    1 "xmin" Required xmin: f64,
    2 "xmax" Required xmax: f64,
    3 "ymin" Required ymin: f64,
    4 "ymax" Required ymax: f64,
    5 "zmin" Optional zmin: Option<f64>,
    6 "zmax" Optional zmax: Option<f64>,
    7 "mmin" Optional mmin: Option<f64>,
    8 "mmax" Optional mmax: Option<f64>,
} }

structure! { BsonType {} }

structure! { ColumnChunk<'a> {
    1 "file_path" Optional file_path: Option<&'a [u8]>,
    2 "file_offset" Tolerated file_offset: i64,
    3 "meta_data" Optional meta_data: Option<ColumnMetaData<'a>>,
    4 "offset_index_offset" Optional offset_index_offset: Option<i64>,
    5 "offset_index_length" Optional offset_index_length: Option<i32>,
    6 "column_index_offset" Optional column_index_offset: Option<i64>,
    7 "column_index_length" Optional column_index_length: Option<i32>,
    8 "crypto_metadata" Optional crypto_metadata: Option<ColumnCryptoMetaData<'a>>,
    9 "encrypted_column_metadata" Optional encrypted_column_metadata: Option<&'a [u8]>,
} }

union! { ColumnCryptoMetaData<'a> {
    1 "ENCRYPTION_WITH_FOOTER_KEY" EncryptionWithFooterKey(EncryptionWithFooterKey),
    2 "ENCRYPTION_WITH_COLUMN_KEY" EncryptionWithColumnKey(EncryptionWithColumnKey<'a>),
} }

structure! { ColumnIndex<'a> {
    1 "null_pages" Required null_pages: Vec<bool>,
    2 "min_values" Required min_values: Vec<&'a [u8]>,
    3 "max_values" Required max_values: Vec<&'a [u8]>,
    4 "boundary_order" Required boundary_order: BoundaryOrder,
    5 "null_counts" Optional null_counts: Option<Vec<i64>>,
    6 "repetition_level_histograms" Optional repetition_level_histograms: Option<Vec<i64>>,
    7 "definition_level_histograms" Optional definition_level_histograms: Option<Vec<i64>>,
    8 "nan_counts" Optional nan_counts: Option<Vec<i64>>,
} }

structure! { ColumnMetaData<'a> {
    1 "type" Required r#type: Type,
    2 "encodings" Required encodings: Vec<Encoding>,
    3 "path_in_schema" Tolerated path_in_schema: Vec<&'a [u8]>,
    4 "codec" Required codec: CompressionCodec,
    5 "num_values" Required num_values: i64,
    6 "total_uncompressed_size" Required total_uncompressed_size: i64,
    7 "total_compressed_size" Required total_compressed_size: i64,
    8 "key_value_metadata" Optional key_value_metadata: Option<Vec<KeyValue<'a>>>,
    9 "data_page_offset" Required data_page_offset: i64,
    10 "index_page_offset" Optional index_page_offset: Option<i64>,
    11 "dictionary_page_offset" Optional dictionary_page_offset: Option<i64>,
    12 "statistics" Optional statistics: Option<Statistics<'a>>,
    13 "encoding_stats" Optional encoding_stats: Option<Vec<PageEncodingStats>>,
    14 "bloom_filter_offset" Optional bloom_filter_offset: Option<i64>,
    15 "bloom_filter_length" Optional bloom_filter_length: Option<i32>,
    16 "size_statistics" Optional size_statistics: Option<SizeStatistics>,
    17 "geospatial_statistics" Optional geospatial_statistics: Option<GeospatialStatistics>,
} }

union! { ColumnOrder {
    1 "TYPE_ORDER" TypeOrder(TypeDefinedOrder),
    2 "IEEE_754_TOTAL_ORDER" Ieee754TotalOrder(IEEE754TotalOrder),
    3 "INT96_TIMESTAMP_ORDER" Int96TimestampOrder(Int96TimestampOrder),
} }

enumeration! { CompressionCodec {
    UNCOMPRESSED = 0,
    SNAPPY = 1,
    GZIP = 2,
    LZO = 3,
    BROTLI = 4,
    LZ4 = 5,
    ZSTD = 6,
    LZ4_RAW = 7,
} }

enumeration! { ConvertedType {
    UTF8 = 0,
    MAP = 1,
    MAP_KEY_VALUE = 2,
    LIST = 3,
    ENUM = 4,
    DECIMAL = 5,
    DATE = 6,
    TIME_MILLIS = 7,
    TIME_MICROS = 8,
    TIMESTAMP_MILLIS = 9,
    TIMESTAMP_MICROS = 10,
    UINT_8 = 11,
    UINT_16 = 12,
    UINT_32 = 13,
    UINT_64 = 14,
    INT_8 = 15,
    INT_16 = 16,
    INT_32 = 17,
    INT_64 = 18,
    JSON = 19,
    BSON = 20,
    INTERVAL = 21,
} }

structure! { DataPageHeader<'a> {
    1 "num_values" Required num_values: i32,
    2 "encoding" Required encoding: Encoding,
    3 "definition_level_encoding" Required definition_level_encoding: Encoding,
    4 "repetition_level_encoding" Required repetition_level_encoding: Encoding,
    5 "statistics" Optional statistics: Option<Statistics<'a>>,
} }

structure! { DataPageHeaderV2<'a> {
    1 "num_values" Required num_values: i32,
    2 "num_nulls" Required num_nulls: i32,
    3 "num_rows" Required num_rows: i32,
    4 "encoding" Required encoding: Encoding,
    5 "definition_levels_byte_length" Required definition_levels_byte_length: i32,
    6 "repetition_levels_byte_length" Required repetition_levels_byte_length: i32,
    7 "is_compressed" Optional is_compressed: Option<bool>,
    8 "statistics" Optional statistics: Option<Statistics<'a>>,
} }

structure! { DateType {} }

structure! { DecimalType {
    1 "scale" Required scale: i32,
    2 "precision" Required precision: i32,
} }

structure! { DictionaryPageHeader {
    1 "num_values" Required num_values: i32,
    2 "encoding" Required encoding: Encoding,
    3 "is_sorted" Optional is_sorted: Option<bool>,
} }

enumeration! { EdgeInterpolationAlgorithm {
    SPHERICAL = 0,
    VINCENTY = 1,
    THOMAS = 2,
    ANDOYER = 3,
    KARNEY = 4,
} }

enumeration! { Encoding {
    PLAIN = 0,
    PLAIN_DICTIONARY = 2,
    RLE = 3,
    BIT_PACKED = 4,
    DELTA_BINARY_PACKED = 5,
    DELTA_LENGTH_BYTE_ARRAY = 6,
    DELTA_BYTE_ARRAY = 7,
    RLE_DICTIONARY = 8,
    BYTE_STREAM_SPLIT = 9,
    ALP = 10,
} }

union! { EncryptionAlgorithm<'a> {
    1 "AES_GCM_V1" AesGcmV1(AesGcmV1<'a>),
    2 "AES_GCM_CTR_V1" AesGcmCtrV1(AesGcmCtrV1<'a>),
} }

structure! { EncryptionWithColumnKey<'a> {
    1 "path_in_schema" Required path_in_schema: Vec<&'a [u8]>,
    2 "key_metadata" Optional key_metadata: Option<&'a [u8]>,
} }

structure! { EncryptionWithFooterKey {} }

structure! { EnumType {} }

enumeration! { FieldRepetitionType {
    REQUIRED = 0,
    OPTIONAL = 1,
    REPEATED = 2,
} }

structure! { FileCryptoMetaData<'a> {
    1 "encryption_algorithm" Required encryption_algorithm: EncryptionAlgorithm<'a>,
    2 "key_metadata" Optional key_metadata: Option<&'a [u8]>,
} }

structure! { FileMetaData<'a> {
    1 "version" Required version: i32,
    2 "schema" Required schema: Vec<SchemaElement<'a>>,
    3 "num_rows" Required num_rows: i64,
    4 "row_groups" Required row_groups: Vec<RowGroup<'a>>,
    5 "key_value_metadata" Optional key_value_metadata: Option<Vec<KeyValue<'a>>>,
    6 "created_by" Optional created_by: Option<&'a [u8]>,
    7 "column_orders" Optional column_orders: Option<Vec<ColumnOrder>>,
    8 "encryption_algorithm" Optional encryption_algorithm: Option<EncryptionAlgorithm<'a>>,
    9 "footer_signing_key_metadata" Optional footer_signing_key_metadata: Option<&'a [u8]>,
} }

structure! { FileType {} }

structure! { Float16Type {} }

structure! { GeographyType<'a> {
    1 "crs" Optional crs: Option<&'a [u8]>,
    2 "algorithm" Optional algorithm: Option<EdgeInterpolationAlgorithm>,
} }

structure! { GeometryType<'a> {
    1 "crs" Optional crs: Option<&'a [u8]>,
} }

structure! { GeospatialStatistics {
    1 "bbox" Optional bbox: Option<BoundingBox>,
    2 "geospatial_types" Optional geospatial_types: Option<Vec<i32>>,
} }

structure! { IEEE754TotalOrder {} }

structure! { IndexPageHeader {} }

structure! { Int96TimestampOrder {} }

structure! { IntType {
    1 "bitWidth" Required bit_width: i8,
    2 "isSigned" Required is_signed: bool,
} }

structure! { JsonType {} }

structure! { KeyValue<'a> {
    1 "key" Required key: &'a [u8],
    2 "value" Optional value: Option<&'a [u8]>,
} }

structure! { ListType {} }

union! { LogicalType<'a> {
    1 "STRING" String(StringType),
    2 "MAP" Map(MapType),
    3 "LIST" List(ListType),
    4 "ENUM" Enum(EnumType),
    5 "DECIMAL" Decimal(DecimalType),
    6 "DATE" Date(DateType),
    7 "TIME" Time(TimeType),
    8 "TIMESTAMP" Timestamp(TimestampType),
    10 "INTEGER" Integer(IntType),
    11 "UNKNOWN" Unknown(NullType),
    12 "JSON" Json(JsonType),
    13 "BSON" Bson(BsonType),
    14 "UUID" Uuid(UUIDType),
    15 "FLOAT16" Float16(Float16Type),
    16 "VARIANT" Variant(VariantType),
    17 "GEOMETRY" Geometry(GeometryType<'a>),
    18 "GEOGRAPHY" Geography(GeographyType<'a>),
    19 "FILE" File(FileType),
} }

structure! { MapType {} }

structure! { MicroSeconds {} }

structure! { MilliSeconds {} }

structure! { NanoSeconds {} }

structure! { NullType {} }

structure! { OffsetIndex {
    1 "page_locations" Required page_locations: Vec<PageLocation>,
    2 "unencoded_byte_array_data_bytes" Optional unencoded_byte_array_data_bytes: Option<Vec<i64>>,
} }

structure! { PageEncodingStats {
    1 "page_type" Required page_type: PageType,
    2 "encoding" Required encoding: Encoding,
    3 "count" Required count: i32,
} }

structure! { PageHeader<'a> {
    1 "type" Required r#type: PageType,
    2 "uncompressed_page_size" Required uncompressed_page_size: i32,
    3 "compressed_page_size" Required compressed_page_size: i32,
    4 "crc" Optional crc: Option<i32>,
    5 "data_page_header" Optional data_page_header: Option<DataPageHeader<'a>>,
    6 "index_page_header" Optional index_page_header: Option<IndexPageHeader>,
    7 "dictionary_page_header" Optional dictionary_page_header: Option<DictionaryPageHeader>,
    8 "data_page_header_v2" Optional data_page_header_v2: Option<DataPageHeaderV2<'a>>,
} }

structure! { PageLocation {
    1 "offset" Required offset: i64,
    2 "compressed_page_size" Required compressed_page_size: i32,
    3 "first_row_index" Required first_row_index: i64,
} }

enumeration! { PageType {
    DATA_PAGE = 0,
    INDEX_PAGE = 1,
    DICTIONARY_PAGE = 2,
    DATA_PAGE_V2 = 3,
} }

structure! { RowGroup<'a> {
    1 "columns" Required columns: Vec<ColumnChunk<'a>>,
    2 "total_byte_size" Required total_byte_size: i64,
    3 "num_rows" Required num_rows: i64,
    4 "sorting_columns" Optional sorting_columns: Option<Vec<SortingColumn>>,
    5 "file_offset" Optional file_offset: Option<i64>,
    6 "total_compressed_size" Optional total_compressed_size: Option<i64>,
    7 "ordinal" Optional ordinal: Option<i16>,
} }

structure! { SchemaElement<'a> {
    1 "type" Optional r#type: Option<Type>,
    2 "type_length" Optional type_length: Option<i32>,
    3 "repetition_type" Optional repetition_type: Option<FieldRepetitionType>,
    4 "name" Required name: &'a [u8],
    5 "num_children" Optional num_children: Option<i32>,
    6 "converted_type" Optional converted_type: Option<ConvertedType>,
    7 "scale" Optional scale: Option<i32>,
    8 "precision" Optional precision: Option<i32>,
    9 "field_id" Optional field_id: Option<i32>,
    10 "logicalType" Optional logical_type: Option<LogicalType<'a>>,
} }

structure! { SizeStatistics {
    1 "unencoded_byte_array_data_bytes" Optional unencoded_byte_array_data_bytes: Option<i64>,
    2 "repetition_level_histogram" Optional repetition_level_histogram: Option<Vec<i64>>,
    3 "definition_level_histogram" Optional definition_level_histogram: Option<Vec<i64>>,
} }

structure! { SortingColumn {
    1 "column_idx" Required column_idx: i32,
    2 "descending" Required descending: bool,
    3 "nulls_first" Required nulls_first: bool,
} }

structure! { SplitBlockAlgorithm {} }

structure! { Statistics<'a> {
    1 "max" Optional max: Option<&'a [u8]>,
    2 "min" Optional min: Option<&'a [u8]>,
    3 "null_count" Optional null_count: Option<i64>,
    4 "distinct_count" Optional distinct_count: Option<i64>,
    5 "max_value" Optional max_value: Option<&'a [u8]>,
    6 "min_value" Optional min_value: Option<&'a [u8]>,
    7 "is_max_value_exact" Optional is_max_value_exact: Option<bool>,
    8 "is_min_value_exact" Optional is_min_value_exact: Option<bool>,
    9 "nan_count" Optional nan_count: Option<i64>,
} }

structure! { StringType {} }

structure! { TimeType {
    1 "isAdjustedToUTC" Required is_adjusted_to_utc: bool,
    2 "unit" Required unit: TimeUnit,
} }

union! { TimeUnit {
    1 "MILLIS" Millis(MilliSeconds),
    2 "MICROS" Micros(MicroSeconds),
    3 "NANOS" Nanos(NanoSeconds),
} }

structure! { TimestampType {
    1 "isAdjustedToUTC" Required is_adjusted_to_utc: bool,
    2 "unit" Required unit: TimeUnit,
} }

enumeration! { Type {
    BOOLEAN = 0,
    INT32 = 1,
    INT64 = 2,
    INT96 = 3,
    FLOAT = 4,
    DOUBLE = 5,
    BYTE_ARRAY = 6,
    FIXED_LEN_BYTE_ARRAY = 7,
} }

structure! { TypeDefinedOrder {} }

structure! { UUIDType {} }

structure! { Uncompressed {} }

structure! { VariantType {
    1 "specification_version" Optional specification_version: Option<i8>,
} }

structure! { XxHash {} }
