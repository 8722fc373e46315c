#![no_main]

#[expect(dead_code, reason = "each target takes one reader")]
#[path = "../../tests/fuzzed/readers.rs"]
mod readers;
#[path = "../../tests/fuzzed/sources.rs"]
mod sources;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| readers::tables(bytes));
