//! Reading input that has a limit on its size, which is a whole number of MiB.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// All that `source` has. One of over `limit` bytes is not read to its end.
pub fn read_bytes(source: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        let cause = format!("it is over {} MiB, the limit for such a file", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path, limit: usize) -> io::Result<String> {
    io::read_to_string(&read_bytes(File::open(path)?, limit)?[..])
}
