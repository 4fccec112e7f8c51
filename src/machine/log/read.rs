//! Reads the log a line at a time, from either end.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Log, Record, VERSION};
use crate::finding::{Finding, Severity};
use crate::limits;
use crate::machine::files::{about, open, unreadable};

/// How every record starts.
const START: &str = "{\"version\":";
const BLOCK_BYTES: u64 = 64 << 10;

impl Log {
    /// Every record, oldest first. A line that cannot be read is a warning in its place, and the rest follow.
    pub fn records(&self) -> Result<impl Iterator<Item = Result<Record, Finding>> + use<>, Finding> {
        Ok(self.open_all()?.into_iter().rev().flat_map(|(path, file)| {
            let mut failed = false;
            let lines = BufReader::new(file).split(b'\n');
            let lines = lines.take_while(move |line| !std::mem::replace(&mut failed, line.is_err()));
            lines.zip(1..).flat_map(move |(line, number)| match line {
                Ok(line) => {
                    let (fault, record) = parse(&line);
                    fault.map(|fault| Err(skipped(&path, number, &fault))).into_iter().chain(record.map(Ok))
                }
                Err(error) => Some(Err(unreadable(&path, &error))).into_iter().chain(None),
            })
        }))
    }

    /// The newest record that `wanted` accepts. Only as much of the log is read as lies after it.
    pub fn newest(&self, mut wanted: impl FnMut(&Record) -> bool) -> Result<Option<Record>, Finding> {
        for (path, file) in self.open_all()? {
            let found = last_line(&file, |line| parse(line).1.filter(&mut wanted));
            if let Some(record) = found.map_err(|error| unreadable(&path, &error))? {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// The files, newest first. They are opened together, so that a rotation cannot repeat or hide one.
    fn open_all(&self) -> Result<Vec<(PathBuf, File)>, Finding> {
        let present = |path: &Path| match open(path) {
            Ok(file) => Ok(Some(file)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(unreadable(path, &error)),
        };
        let Some(lock) = present(&self.folder)? else { return Ok(Vec::new()) };
        lock.lock_shared().map_err(|error| unreadable(&self.folder, &error))?;
        let mut files = Vec::new();
        for path in (0..limits::LOG_FILES).map(|age| self.file(age)) {
            // A log that was linked to a device to be rid of it holds nothing.
            let file = present(&path)?.filter(|file| file.metadata().is_ok_and(|file| file.is_file()));
            files.extend(file.map(|file| (path, file)));
        }
        Ok(files)
    }
}

/// What is wrong with a line, and the record in it. There can be both: a torn line has no line end, so the
/// next record is written straight after it.
fn parse(line: &[u8]) -> (Option<String>, Option<Record>) {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let line = String::from_utf8_lossy(line);
    let record =
        |text: &str| serde_json::from_str(text).ok().filter(|record: &Record| record.version == VERSION);
    let whole = record(&line);
    if whole.is_some() || line.trim().is_empty() {
        return (None, whole);
    }
    match serde_json::from_str(&line) {
        Ok(Header { version }) if version != VERSION => {
            (Some(format!("has format version `{version}`, and this apx reads {VERSION}")), None)
        }
        _ => {
            let mut starts = line.rmatch_indices(START).take(limits::NESTING);
            (Some("is torn or damaged".to_owned()), starts.find_map(|(at, _)| record(line.get(at..)?)))
        }
    }
}

fn skipped(path: &Path, line: usize, fault: &str) -> Finding {
    let message = format!("line {line} of `{}` {fault}", path.display());
    Finding { severity: Severity::Warning, ..about(path, "bad-log-line", message, "it is skipped") }
}

/// What `find` makes of the last line that it accepts.
fn last_line<T>(file: &File, mut find: impl FnMut(&[u8]) -> Option<T>) -> io::Result<Option<T>> {
    let mut end = file.metadata()?.len();
    // The part of a line whose start is in a block that has not been read yet.
    let mut tail = Vec::new();
    while end > 0 {
        let start = end.saturating_sub(BLOCK_BYTES.max(tail.len() as u64));
        let mut block = vec![0; (end - start) as usize];
        file.read_exact_at(&mut block, start)?;
        block.append(&mut tail);
        let mut lines = block.split(|byte| *byte == b'\n');
        if start > 0 {
            tail = lines.next().unwrap_or_default().to_vec();
        }
        if let Some(found) = lines.rev().find_map(&mut find) {
            return Ok(Some(found));
        }
        end = start;
    }
    Ok(None)
}
