//! A file that gets its name only when it is whole.

use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// The sink of [`Writer::create`](crate::Writer::create): a hidden temporary file, removed unless the writer finishes.
#[derive(Debug)]
pub struct PendingFile {
    temporary: Option<NamedTempFile>,
    path: PathBuf,
    replace: bool,
    /// The bytes that the disk has not been asked to take yet.
    unhanded: Range<u64>,
}

impl PendingFile {
    pub(super) fn create(path: &Path, replace: bool) -> io::Result<Self> {
        // Writing through a link replaces its target and keeps the link.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let old = fs::metadata(&path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it exists and is not a regular file"));
        }
        if old.is_some() && !replace {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "the file exists"));
        }
        let mut options = fs::File::options();
        options.write(true).create_new(true);
        // A file that replaces a private one must never be open to others.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, if old.is_some() { 0o600 } else { 0o666 });
        let temporary = tempfile::Builder::new()
            .prefix(".marquetry-")
            .suffix(".tmp")
            .make_in(folder_of(&path), |name| options.open(name))?;
        if let Some(old) = old {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self { temporary: Some(temporary), path, replace, unhanded: 0..0 })
    }

    pub(super) fn commit(&mut self) -> io::Result<()> {
        let temporary = self.temporary.take().ok_or_else(committed)?;
        temporary.as_file().sync_all()?;
        if self.replace { temporary.persist(&self.path) } else { temporary.persist_noclobber(&self.path) }?;
        // The new name survives a crash only once its folder is synced.
        #[cfg(unix)]
        fs::File::open(folder_of(&self.path))?.sync_all()?;
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn committed() -> io::Error {
    io::Error::other("the file is finished")
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let file = self.temporary.as_mut().ok_or_else(committed)?.as_file_mut();
        let count = file.write(bytes)?;
        self.unhanded.end += count as u64;
        if self.unhanded.end - self.unhanded.start >= 2 << 20 {
            // This advice starts the write-back without waiting for it, so the final sync has little left to do.
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(
                file,
                self.unhanded.start,
                (self.unhanded.end - self.unhanded.start).try_into().ok(),
                rustix::fs::Advice::DontNeed,
            );
            self.unhanded.start = self.unhanded.end;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
