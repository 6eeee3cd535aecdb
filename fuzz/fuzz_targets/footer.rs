//! Runs the `footer` target under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data| marquetry_fuzz::footer::run(data));
