//! The names of generated objects, which end in a hash of their content.

/// Hex digits, with those swapped out that could spell a word or look like a number.
pub const HASH_ALPHABET: &[u8; 16] = b"gh2k456789mbcdtf";
pub const HASH_LENGTH: usize = 10;

/// The name without a suffix that kustomize could have made.
pub fn without_hash(name: &str) -> Option<&str> {
    let (stem, last) = name.rsplit_once('-')?;
    (last.len() == HASH_LENGTH && last.bytes().all(|b| HASH_ALPHABET.contains(&b))).then_some(stem)
}
