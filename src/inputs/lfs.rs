//! The pointer files of Git LFS.

use bstr::ByteSlice;

/// Whether `bytes` are what git checks out in place of a file while LFS is not set up.
pub fn is_lfs_pointer(bytes: &[u8]) -> bool {
    lfs_object_id(bytes).is_some()
}

/// The SHA-256 of the file that a pointer stands for. The specification bounds a pointer's size, and
/// puts `version` first; the second address is that of pre-release versions.
pub fn lfs_object_id(bytes: &[u8]) -> Option<&[u8]> {
    let versions =
        ["version https://git-lfs.github.com/spec/v1", "version https://hawser.github.com/spec/v1"];
    (bytes.len() < 1024 && versions.iter().any(|line| bytes.starts_with(line.as_bytes())))
        .then(|| bytes.lines().find_map(|line| line.strip_prefix(b"oid sha256:")))?
}
