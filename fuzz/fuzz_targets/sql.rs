//! Runs the `sql` target under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|data| marquetry_fuzz::sql::run(data));
