//! The readers of proofs, signed heads and keys, on any bytes. No input may prove anything new.
#![no_main]

use std::sync::LazyLock;

use delegator_fuzz::seed;
use delegator_store::{
    proof::{Proven, PublicKey, SigningKey},
    testing::fuzz,
};

const KEY: &[u8] = include_bytes!("../../delegator-store/tests/formats/2/key.txt");
const HEAD: &[u8] = include_bytes!("../../delegator-store/tests/formats/2/signed-head.txt");
const PROOF: &[u8] = include_bytes!("../../delegator-store/tests/formats/2/proof.json");

static SOUND: LazyLock<(PublicKey, Proven)> = LazyLock::new(|| {
    let key = PublicKey::from_bytes(KEY).unwrap();
    let proven = fuzz::proof(PROOF, &key).unwrap();
    (key, proven)
});

libfuzzer_sys::fuzz_target!(
    init: seed([KEY, HEAD, PROOF, SigningKey::generate().unwrap().expose().as_bytes()].map(Vec::from).into_iter()),
    |input: &[u8]| {
        let (key, sound) = &*SOUND;
        assert!(fuzz::proof(input, key).is_none_or(|proven| proven == *sound));
    }
);
