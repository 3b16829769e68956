#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| drench::fuzz::substitution(text));
