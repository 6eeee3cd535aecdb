//! Runs the `round_trip` target under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data| marquetry_fuzz::round_trip::run(data));
