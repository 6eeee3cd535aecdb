//! Numbers, strings and bytes.

use std::fmt;

use arrow_data::decimal::{DecimalNativeType, write_decimal};
use serde::{Serialize, Serializer};

use crate::output::text::escape;

const INFALLIBLE: &str = "a scalar can always be written to memory";

pub fn boolean(value: bool, out: &mut Vec<u8>) {
    out.extend_from_slice(if value { b"true" } else { b"false" });
}

pub fn integer(value: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// The fewest digits that give the same value back at its own width.
pub fn float(value: impl Into<f64> + Serialize + Copy, out: &mut Vec<u8>) {
    match non_finite(value.into()) {
        Some(name) => string(name, out),
        None => serde_json::to_writer(out, &value).expect(INFALLIBLE),
    }
}

/// The name of a value that JSON has no number for.
pub fn non_finite(value: f64) -> Option<&'static str> {
    match value {
        f64::INFINITY => Some("Infinity"),
        f64::NEG_INFINITY => Some("-Infinity"),
        _ => value.is_nan().then_some("NaN"),
    }
}

pub fn decimal(unscaled: impl DecimalNativeType, scale: i8, out: &mut Vec<u8>) {
    struct Append<'a>(&'a mut Vec<u8>);
    impl fmt::Write for Append<'_> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.extend_from_slice(text.as_bytes());
            Ok(())
        }
    }
    quoted(out, |out| write_decimal(&mut Append(out), unscaled, scale).expect(INFALLIBLE));
}

pub fn string(text: &str, out: &mut Vec<u8>) {
    // Without an early exit, the test is vectorised.
    if text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\')) {
        quoted(out, |out| out.extend_from_slice(text.as_bytes()));
    } else {
        out.extend_from_slice(escape(&serde_json::to_string(text).expect(INFALLIBLE)).as_bytes());
    }
}

pub fn hex(bytes: &[u8], out: &mut Vec<u8>) {
    quoted(out, |out| out.extend(hex_digits(bytes)));
}

/// Takes 16 bytes.
pub fn uuid(bytes: &[u8], out: &mut Vec<u8>) {
    quoted(out, |out| {
        out.extend(hex_digits(&bytes[..4]));
        for part in [4..6, 6..8, 8..10, 10..16] {
            out.push(b'-');
            out.extend(hex_digits(&bytes[part]));
        }
    });
}

fn hex_digits(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.iter().flat_map(|byte| [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]))
}

pub fn quoted(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.push(b'"');
    write(out);
    out.push(b'"');
}

/// Metadata that is usually text: a JSON string if it is UTF-8, and otherwise `{"hex": "…"}`.
pub struct Text<'a>(pub &'a [u8]);

impl Text<'_> {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(escape(&serde_json::to_string(self).expect(INFALLIBLE)).as_bytes());
    }

    fn hex(&self) -> String {
        hex_digits(self.0).map(char::from).collect()
    }
}

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(self.0) {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.collect_map([("hex", self.hex())]),
        }
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match str::from_utf8(self.0) {
            Ok(text) => f.write_str(text),
            Err(_) => write!(f, "0x{}", self.hex()),
        }
    }
}
