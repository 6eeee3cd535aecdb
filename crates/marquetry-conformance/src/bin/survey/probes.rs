//! The probes of each feature.

use marquetry::{Compression, Feature, PageVersion};
use marquetry_format::schema::Physical::{self, *};
use marquetry_format::schema::{Annotation, Unit};
use marquetry_format::thrift::*;

use crate::edits::{self, UNASSIGNED, odd_chunk, odd_metadata};
use crate::file::Probe;
use crate::shape::Shape;
use crate::types::{self, FIXED, bare, marked, text};

/// A file that every reader must read, or else its driver is broken.
pub fn control() -> Probe {
    Probe::new(None, bare(Int32))
}

/// The probes of a feature.
pub fn of(feature: Feature) -> Vec<Probe> {
    use Feature as F;
    let in_plain = |shapes: &[Shape]| shapes.iter().map(|shape| Probe::new(feature, shape.clone())).collect::<Vec<_>>();
    // A reader may convert the entries of a dictionary in another way than plain values.
    let of_types = |shapes: &[Shape]| {
        let coded = |probe: Probe| probe.with(|probe| probe.settings.encoding = Encoding::RLE_DICTIONARY);
        in_plain(shapes).into_iter().flat_map(|probe| [probe.clone(), coded(probe)]).collect()
    };
    let base = Probe::new(feature, bare(Int32).optional());
    let changed = |change: &dyn Fn(&mut Probe)| vec![base.clone().with(change)];
    let compressed = |compression| changed(&|probe| probe.settings.compression = compression);
    let footer = |edit_footer| vec![Probe { edit_footer, ..base.clone() }];
    let pages = |edit_page, edit_footer| vec![Probe { edit_page, edit_footer, ..base.clone() }];
    let encoded = |encoding, types: &[Physical]| encoded(feature, encoding, types);
    match feature {
        F::Plain => in_plain(&[bare(Boolean), bare(Int32), bare(Double), text(Annotation::String).optional()]),
        F::Rle => in_plain(&[bare(Int32).optional(), bare(Int32).list()]),
        F::RleBooleans => encoded(Encoding::RLE, &[Boolean]),
        F::DictionaryFallback => encoded(Encoding::PLAIN, &[Int64, ByteArray]),
        F::RleDictionary => encoded(Encoding::RLE_DICTIONARY, &[Int64, ByteArray]),
        F::PlainDictionary => changed(&|probe| {
            (probe.settings.encoding, probe.edit_page) = (Encoding::RLE_DICTIONARY, edits::old_names);
        }),
        F::BitPacked => changed(&|probe| probe.edit_page = edits::bit_packed_levels),
        F::DeltaBinaryPacked => encoded(Encoding::DELTA_BINARY_PACKED, &[Int32, Int64]),
        F::DeltaLengthByteArray => encoded(Encoding::DELTA_LENGTH_BYTE_ARRAY, &[ByteArray]),
        F::DeltaByteArray => encoded(Encoding::DELTA_BYTE_ARRAY, &[ByteArray]),
        F::DeltaByteArrayFixed => encoded(Encoding::DELTA_BYTE_ARRAY, &[FIXED]),
        F::ByteStreamSplit => encoded(Encoding::BYTE_STREAM_SPLIT, &[Float, Double]),
        F::ByteStreamSplitWider => encoded(Encoding::BYTE_STREAM_SPLIT, &[Int32, Int64]),
        F::ByteStreamSplitFixed => encoded(Encoding::BYTE_STREAM_SPLIT, &[FIXED]),
        F::Alp => encoded(Encoding::ALP, &[Float, Double]),
        F::UnknownEncoding => changed(&|probe| probe.edit_page = edits::unknown_encoding),

        F::PageV2 => ([Encoding::PLAIN, Encoding::RLE_DICTIONARY].into_iter())
            .flat_map(|encoding| encoded(encoding, &[Int64]))
            .map(|probe| probe.with(|it| it.settings.page_version = PageVersion::V2))
            .map(|probe| probe.with(|it| it.settings.compression = Compression::Snappy))
            .collect(),
        F::UnknownPageType => changed(&|probe| probe.edit_page = edits::unknown_page_type),

        F::Snappy => compressed(Compression::Snappy),
        F::Gzip => compressed(Compression::Gzip(1)),
        F::Brotli => compressed(Compression::Brotli(2)),
        F::Zstd => compressed(Compression::Zstd(1)),
        F::Lz4Raw => compressed(Compression::Lz4),
        F::Lz4Legacy => changed(&|probe| {
            (probe.settings.compression, probe.edit_page) = (Compression::Lz4, edits::hadoop_frame);
            probe.edit_footer = |footer, _| odd_metadata(footer).codec = CompressionCodec::LZ4;
        }),
        F::Lzo => pages(edits::lzo, |footer, _| odd_metadata(footer).codec = CompressionCodec::LZO),
        F::UnknownCodec => pages(
            |_, body| edits::scramble(body),
            |footer, _| odd_metadata(footer).codec = CompressionCodec(UNASSIGNED.into()),
        ),

        F::Int96 => of_types(&[types::int96()]),
        F::FixedBinary => of_types(&[bare(FIXED)]),
        F::Unsigned => of_types(&types::unsigned()),
        F::Decimal => of_types(&[types::decimal64(), types::decimal::<16>(38)]),
        F::WideDecimal => of_types(&[types::decimal::<26>(60)]),
        F::Time => of_types(&[Unit::Millis, Unit::Micros].map(types::time_of_day)),
        F::NanosecondTime => of_types(&[types::time_of_day(Unit::Nanos)]),
        F::NanosecondTimestamp => of_types(&[true, false].map(types::nanosecond_timestamp)),
        F::Interval => of_types(&[types::interval()]),
        F::Null => in_plain(&[marked(Int32, Some(Annotation::Null)).absent()]),
        F::Enum => of_types(&[text(Annotation::Enum)]),
        F::Json => of_types(&[types::json()]),
        F::Bson => of_types(&[types::bson()]),
        F::Uuid => of_types(&[types::uuid()]),
        F::Float16 => of_types(&[types::float16()]),
        F::Variant => of_types(&[false, true].map(types::variant)),
        F::Geometry => of_types(&[types::points(Annotation::Geometry { crs: None })]),
        F::Geography => of_types(&[types::points(Annotation::Geography { crs: None, algorithm: None })]),
        F::File => of_types(&[types::file()]),
        F::Lists => of_types(&[bare(Double).list(), text(Annotation::String).list()]),
        F::DeepNesting => of_types(&[bare(Int32).list().list(), types::pair().list()]),
        F::UnknownLogicalType => {
            footer(|footer, _| footer.schema[2].logical_type = Some(LogicalType::Unrecognized(UNASSIGNED.into())))
        }
        F::MisplacedLogicalType => {
            footer(|footer, _| footer.schema[2].logical_type = Some(LogicalType::Uuid(UUIDType)))
        }

        F::PageChecksums => changed(&|probe| probe.settings.checksums = true),
        F::PageIndex => changed(&|probe| probe.page_index = true),
        F::BloomFilter => footer(edits::bloom_filter),
        F::SizeStatistics => footer(edits::size_statistics),
        F::NanCounts => in_plain(&[bare(Double)]),
        F::NewColumnOrder => {
            let probe = |edit_footer| Probe { edit_footer, ..Probe::new(feature, bare(Double)) };
            vec![
                probe(|footer, _| edits::order(footer, ColumnOrder::Ieee754TotalOrder(IEEE754TotalOrder))),
                probe(|footer, _| edits::order(footer, ColumnOrder::Unrecognized(UNASSIGNED.into()))),
            ]
        }
        // Without the logical type, which would hide what a reader makes of the statistics.
        F::GeospatialStatistics => vec![Probe::new(feature, bare(ByteArray)).with(|probe| {
            probe.edit_footer = |footer, _| {
                let (bbox, geospatial_types) = (Some(BoundingBox::default()), Some(vec![1]));
                odd_metadata(footer).geospatial_statistics = Some(GeospatialStatistics { bbox, geospatial_types });
            }
        })],
        F::UnknownField => changed(&|probe| probe.edit_file = edits::unknown_field),
        F::UnknownVersion => footer(|footer, _| footer.version = UNASSIGNED.into()),

        F::Encryption => vec![Probe { edit_footer: edits::encrypt_odd, edit_file: edits::sign, ..base }],
        F::EncryptedFooter => changed(&|probe| probe.edit_file = edits::encrypt_footer),
        F::LaterMagic => vec![
            Probe { edit_file: |file| edits::magic(file, b"PAR2"), ..base.clone() },
            Probe { edit_file: |file| edits::magic(file, b"PAR9"), ..base },
        ],
        F::ModularFooter => changed(&|probe| probe.edit_file = edits::to_level_2),
        F::NoPathInSchema => changed(&|probe| probe.edit_file = edits::remove_path),
        F::NoConvertedTypes => [text(Annotation::String), types::microsecond_timestamp(), bare(Int32).list()]
            .into_iter()
            .chain(types::unsigned())
            .map(|shape| Probe { edit_footer: edits::remove_converted_types, ..Probe::new(feature, shape) })
            .collect(),
        F::NoDeprecatedBounds => footer(|footer, _| {
            let statistics = odd_chunk(footer).meta_data.iter_mut().flat_map(|chunk| &mut chunk.statistics);
            statistics.for_each(|statistics| (statistics.min, statistics.max) = (None, None));
        }),
        _ => Vec::new(),
    }
}

/// Each type alone, and then with nulls and in lists after dictionary pages, as the writer lays out a fallback.
fn encoded(feature: Feature, encoding: Encoding, types: &[Physical]) -> Vec<Probe> {
    let of_type = |&physical: &Physical| {
        let value = if physical == ByteArray { text(Annotation::String) } else { bare(physical) };
        let falls_back = !matches!(feature, Feature::RleBooleans | Feature::RleDictionary | Feature::PageV2);
        let always = feature == Feature::DictionaryFallback;
        [(value.clone(), always), (value.clone().optional(), falls_back), (value.list(), falls_back)]
    };
    let probe = |(shape, after_dictionary)| {
        Probe { after_dictionary, ..Probe::new(feature, shape) }.with(|probe| probe.settings.encoding = encoding)
    };
    types.iter().flat_map(of_type).map(probe).collect()
}
