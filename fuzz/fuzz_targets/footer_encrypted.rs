//! Runs the `footer_encrypted` target under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data| marquetry_fuzz::footer::run_with_keys(data));
