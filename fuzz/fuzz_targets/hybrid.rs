//! Runs the `hybrid` target under libFuzzer.
#![no_main]

use marquetry_fuzz::encodings;

libfuzzer_sys::fuzz_target!(|data| encodings::run(encodings::HYBRID, data));
