//! Ids, names and levels.

use marquetry_base::Kind;
use marquetry_codec::{Codec, Compression};

#[test]
fn ids_are_those_of_the_specification() {
    let names = ["UNCOMPRESSED", "SNAPPY", "GZIP", "BROTLI", "LZ4", "ZSTD", "LZ4_RAW"];
    for (id, name) in [0, 1, 2, 4, 5, 6, 7].into_iter().zip(names) {
        let codec = Codec::from_id(id).unwrap();
        assert_eq!((codec.id(), codec.to_string().as_str()), (id, name));
    }
    for (id, words) in [(3, "LZO"), (8, "codec 8"), (-1, "codec -1")] {
        let error = Codec::from_id(id).unwrap_err();
        assert!(error.kind() == Kind::Unsupported && error.message().contains(words), "{error}");
    }
}

#[test]
fn names_parse_in_any_case_and_print_back() {
    for (text, expected) in [
        ("none", Compression::None),
        ("Uncompressed", Compression::None),
        ("SNAPPY", Compression::Snappy),
        ("gzip", Compression::Gzip(1)),
        ("gzip:9", Compression::Gzip(9)),
        ("brotli", Compression::Brotli(2)),
        ("brotli:11", Compression::Brotli(11)),
        ("lz4", Compression::Lz4),
        ("LZ4_RAW", Compression::Lz4),
        ("zstd", Compression::default()),
        ("Zstd:-5", Compression::Zstd(-5)),
    ] {
        assert_eq!(text.parse::<Compression>().unwrap(), expected);
        assert_eq!(expected.to_string().parse::<Compression>().unwrap(), expected);
    }
}

#[test]
fn bad_names_and_levels_list_the_choices() {
    for (text, words) in [
        ("lzo", "\"lzo\": choose none, snappy"),
        ("", "choose none, snappy"),
        ("snappy:1", "snappy takes no level"),
        ("gzip:10", "from 0 to 9, not 10"),
        ("gzip:-1", "from 0 to 9"),
        ("brotli:12", "from 0 to 11"),
        ("zstd:23", "to 22"),
        ("zstd:", "to 22"),
    ] {
        let error = text.parse::<Compression>().unwrap_err();
        assert!(error.kind() == Kind::Usage && error.message().contains(words), "{error}");
    }
    assert_eq!(Compression::Gzip(u32::MAX).validate().unwrap_err().kind(), Kind::Usage);
    assert_eq!(Compression::Brotli(12).compress(b"", &mut [0; 4096]).unwrap_err().kind(), Kind::Usage);
}

#[test]
fn a_codec_is_there_exactly_when_its_feature_is_on() {
    for (feature, on) in [
        ("snappy", cfg!(feature = "snappy")),
        ("gzip", cfg!(feature = "gzip")),
        ("brotli", cfg!(feature = "brotli")),
        ("lz4", cfg!(feature = "lz4")),
        ("zstd", cfg!(feature = "zstd")),
    ] {
        let compression: Compression = feature.parse().unwrap();
        assert_eq!(compression.validate().is_ok(), on);
        let error = compression.codec().decompress(b"junk", &mut [0; 9]).unwrap_err();
        assert_eq!(error.kind(), if on { Kind::Damaged } else { Kind::Unsupported });
        assert_eq!(error.message().contains(&format!("feature \"{feature}\"")), !on);
    }
}
