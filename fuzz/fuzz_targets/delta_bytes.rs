//! Runs the `delta_bytes` target under libFuzzer.
#![no_main]

use marquetry_fuzz::encodings;

libfuzzer_sys::fuzz_target!(|data| encodings::run(encodings::DELTA_BYTES, data));
