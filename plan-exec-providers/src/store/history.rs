//! A file of lines that only grows. A line counts once its line break is there.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::FileExt;

use camino::Utf8Path;

use super::PATIENCE;
use crate::disk::{Lock, if_present};

/// Does nothing if the run has been removed: a late line must not bring its directory back.
pub(super) fn append(path: &Utf8Path, lines: &str) -> io::Result<()> {
    let Some(lock) = if_present(Lock::acquire(path, PATIENCE))? else { return Ok(()) };
    let file = lock.file();
    let length = file.metadata()?.len();
    let end = end_of_last_line(file, length)?;
    // A crash or a full disk cut the last line short, and it would spoil the next.
    if end < length {
        file.set_len(end)?;
    }
    file.write_all_at(lines.as_bytes(), end)
}

pub(super) fn read(path: &Utf8Path, from: usize) -> io::Result<Vec<String>> {
    let Some(file) = if_present(File::open(path))? else { return Ok(Vec::new()) };
    let mut reader = BufReader::new(file);
    let mut lines = Vec::new();
    let mut line = Vec::new();
    for number in 0.. {
        line.clear();
        reader.read_until(b'\n', &mut line)?;
        let Some(text) = line.strip_suffix(b"\n") else { break };
        if number >= from {
            lines.push(String::from_utf8_lossy(text).into_owned());
        }
    }
    Ok(lines)
}

fn end_of_last_line(file: &File, mut end: u64) -> io::Result<u64> {
    let mut buffer = [0; 512];
    while end > 0 {
        let start = end.saturating_sub(buffer.len() as u64);
        let block = &mut buffer[..(end - start) as usize];
        file.read_exact_at(block, start)?;
        if let Some(index) = block.iter().rposition(|&byte| byte == b'\n') {
            return Ok(start + index as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}
