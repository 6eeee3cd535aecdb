//! What the footer's key-value metadata says of the stored bytes.

use crate::{Declaration, hive, spark};

pub(crate) type KeyValues<'k, 'v> = [(&'k [u8], Option<&'v [u8]>)];

const AVRO_SCHEMA: &[u8] = b"parquet.avro.schema";
const OLD_AVRO_SCHEMA: &[u8] = b"avro.schema";

/// The Avro types that a rewrite may store differently. Avro's reader takes their layout from its schema.
const RESHAPED_AVRO_TYPES: [&str; 3] = ["\"array\"", "\"decimal\"", "\"INT96\""];

/// The time zone in which timestamps were moved to the Julian calendar, if the footer tells.
pub fn legacy_time_zone<'a>(key_values: &[(&[u8], Option<&'a [u8]>)]) -> Option<&'a str> {
    text_of(key_values, spark::TIME_ZONE).or_else(|| hive::time_zone(key_values))
}

/// Whether a writer that re-encodes a file's values must drop this footer entry, because it would be false of the
/// new file. The worst are those that would make the next reader rebase old dates again.
pub fn describes_old_bytes(key: &[u8], value: Option<&[u8]>) -> bool {
    let text = || String::from_utf8_lossy(value.unwrap_or_default());
    match key {
        spark::LEGACY_DATE_TIME | spark::LEGACY_INT96 | spark::TIME_ZONE | hive::LEGACY_ZONE_RULES => true,
        spark::VERSION => spark::implies_julian(&text()),
        // When true, these are as true of the new file.
        hive::PROLEPTIC_DATES | b"parquet.proto.writeSpecsCompliant" => !is_true(&text()),
        AVRO_SCHEMA | OLD_AVRO_SCHEMA => RESHAPED_AVRO_TYPES.iter().any(|name| text().contains(name)),
        // Who wrote the pages, where they were cut, and the offset of an index that lay among them.
        b"writer.model.name" | b"original.created.by" | b"content_defined_chunking" | b"distinct_index_offset" => true,
        _ => key == Declaration::KEY.as_bytes(),
    }
}

/// Whether a key lists the file's columns for a reader that trusts it, so that it is false of a projection.
pub fn lists_columns(key: &[u8]) -> bool {
    matches!(key, spark::SCHEMA | AVRO_SCHEMA | OLD_AVRO_SCHEMA)
}

pub(crate) fn text_of<'a>(key_values: &KeyValues<'_, 'a>, wanted: &[u8]) -> Option<&'a str> {
    str::from_utf8(key_values.iter().find(|&&(key, _)| key == wanted)?.1?).ok()
}

/// As Java parses a boolean.
pub(crate) fn is_true(text: &str) -> bool {
    text.eq_ignore_ascii_case("true")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_entries_about_the_old_bytes_are_dropped() {
        for (key, value, dropped) in [
            ("parquet.avro.schema", r#"{"fields":[{"name":"a","type":{"type":"array","items":"int"}}]}"#, true),
            ("avro.schema", r#"{"fields":[{"name":"a","type":{"type":"bytes","logicalType":"decimal"}}]}"#, true),
            ("parquet.avro.schema", r#"{"fields":[{"name":"a","type":{"type":"fixed","name":"INT96"}}]}"#, true),
            ("parquet.avro.schema", r#"{"fields":[{"name":"arrays","type":"int"}]}"#, false),
            ("parquet.proto.writeSpecsCompliant", "false", true),
            ("parquet.proto.writeSpecsCompliant", "true", false),
            ("parquet.proto.descriptor", "name: \"Trip\"", false),
            ("writer.model.name", "avro", true),
            ("original.created.by", "parquet-mr version 1.8.1", true),
            ("content_defined_chunking", "{}", true),
            ("distinct_index_offset", "4096", true),
            ("geo", "{}", false),
            ("pandas", "{}", false),
            ("iceberg.schema", "{}", false),
        ] {
            assert_eq!(describes_old_bytes(key.as_bytes(), Some(value.as_bytes())), dropped, "{key} {value}");
        }
    }

    #[test]
    fn embedded_schemas_list_columns() {
        assert!(lists_columns(spark::SCHEMA) && lists_columns(AVRO_SCHEMA) && !lists_columns(spark::VERSION));
    }
}
