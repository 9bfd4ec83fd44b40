//! The Claude codec, on damaged transcripts.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    delegator_fuzz::codec::play(&delegator_adapters::provider::Claude, input);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    delegator_fuzz::mutate::transcript(data, size, max_size, seed)
});
