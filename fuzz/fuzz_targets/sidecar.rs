//! Runs the `sidecar` target under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data| marquetry_fuzz::sidecar::run(data));
