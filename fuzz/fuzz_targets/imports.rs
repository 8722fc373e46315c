#![no_main]

#[expect(dead_code, reason = "each target takes one reader")]
#[path = "../../tests/fuzzed/readers.rs"]
mod readers;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| readers::imports(bytes));
