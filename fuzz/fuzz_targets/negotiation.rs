//! Runs the `negotiation` target under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data| marquetry_fuzz::negotiation::run(data));
