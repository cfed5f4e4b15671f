//! Reading a file that has a limit on its size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The text of the file at `path`. One of over `limit` bytes, a whole number of MiB, is not read to its end.
pub fn read_text(path: &Path, limit: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        let cause = format!("it is over {} MiB, the limit for such a file", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    io::read_to_string(&bytes[..])
}
