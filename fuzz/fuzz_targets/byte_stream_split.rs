//! Runs the `byte_stream_split` target under libFuzzer.
#![no_main]

use marquetry_fuzz::encodings;

libfuzzer_sys::fuzz_target!(|data| encodings::run(encodings::BYTE_STREAM_SPLIT, data));
