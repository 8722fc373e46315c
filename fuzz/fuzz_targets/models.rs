#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| treec_fuzz::check_model_file(bytes));
