//! The decision log: JSON lines in `<home>/log`, without credentials or file contents.

mod read;
mod record;

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Seek, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

pub use self::record::{Outcome, Record, VERSION};
use super::edit::{Access, unwritable};
use super::home::Home;
use crate::finding::Finding;
use crate::limits;

/// This machine's log.
#[derive(Clone, Debug)]
pub struct Log {
    folder: PathBuf,
    file_bytes: u64,
}

impl Log {
    /// The log of a home. Nothing is opened until it is used.
    pub fn of(home: &Home) -> Self {
        Self { folder: home.apx.join("log"), file_bytes: limits::LOG_FILE_BYTES }
    }

    /// The same log, with a new file started at another size than [`limits::LOG_FILE_BYTES`].
    pub fn rotating_at(self, file_bytes: u64) -> Self {
        Self { file_bytes, ..self }
    }

    /// Masks a record and adds it. A failure is for the caller to report, and changes no verdict.
    pub fn append(&self, record: Record) -> Result<(), Finding> {
        let line = record.into_line().map_err(io::Error::from);
        line.and_then(|line| self.write(&line)).map_err(|error| unwritable(&self.file(0), &error))
    }

    /// The current file for 0, and ever older ones after it.
    fn file(&self, age: usize) -> PathBuf {
        self.folder.join(if age == 0 {
            "decisions.jsonl".to_owned()
        } else {
            format!("decisions.{age}.jsonl")
        })
    }

    fn write(&self, line: &[u8]) -> io::Result<()> {
        let mut options = OpenOptions::new();
        options.append(true).create(true).mode(0o600).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY);
        let mut file = match options.open(self.file(0)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Access::Private.create_folder(&self.folder)?;
                options.open(self.file(0))?
            }
            file => file?,
        };
        // One write in append mode needs no lock. If it falls short, a second could land in another's line.
        if file.write(line)? < line.len() {
            return Err(ErrorKind::StorageFull.into());
        }
        if file.stream_position()? >= self.file_bytes { self.rotate() } else { Ok(()) }
    }

    /// Files are only renamed, so a writer that has one open still adds to the log.
    fn rotate(&self) -> io::Result<()> {
        let lock = File::open(&self.folder)?;
        // Whoever holds the lock is rotating or opening the files; a decision does not wait for either.
        if lock.try_lock().is_err()
            || !fs::metadata(self.file(0)).is_ok_and(|file| file.len() >= self.file_bytes)
        {
            return Ok(());
        }
        for age in (1..limits::LOG_FILES).rev() {
            match fs::rename(self.file(age - 1), self.file(age)) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}
