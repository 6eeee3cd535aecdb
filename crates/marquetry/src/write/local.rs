//! Local files and folders that get their names only when they are whole.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use marquetry_checksum::sidecar;
use tempfile::{NamedTempFile, TempDir};

use super::WriteOptions;
use super::pending::committed;
use super::unfinished::Unfinished;
use crate::location::{Draft, DraftFolder};

/// A hidden temporary file, which is removed unless it is committed.
#[derive(Debug)]
pub(super) struct LocalFile {
    temporary: Option<NamedTempFile>,
    path: PathBuf,
    /// The path as it was given, which may be a link to `path`.
    given: PathBuf,
    replace: bool,
    sidecar: Option<(sidecar::Builder, BufWriter<NamedTempFile>)>,
    /// The bytes that the disk has not been asked to take yet.
    unhanded: Range<u64>,
    _unfinished: Unfinished,
}

impl LocalFile {
    pub fn create(path: &Path, options: &WriteOptions) -> io::Result<Self> {
        let (given, replace) = (std::path::absolute(path)?, options.replace);
        // Writing through a link replaces its target and keeps the link.
        let path = given.canonicalize().unwrap_or_else(|_| given.clone());
        let old = fs::metadata(&path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it exists and is not a regular file"));
        }
        if old.is_some() && !replace {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "the file exists"));
        }
        let ((temporary, sidecar), _unfinished) = Unfinished::begin(|| {
            let sidecar = options.sidecar.then(|| temporary_beside(&given, old.as_ref())).transpose()?;
            let temporary = temporary_beside(&path, old.as_ref())?;
            let names: Vec<_> = sidecar.iter().chain([&temporary]).map(|file| file.path().to_owned()).collect();
            io::Result::Ok(((temporary, sidecar), || names.into_iter().for_each(|name| drop(fs::remove_file(name)))))
        })?;
        let sidecar = sidecar.map(|file| (sidecar::Builder::default(), BufWriter::new(file)));
        Ok(Self { temporary: Some(temporary), path, given, replace, sidecar, unhanded: 0..0, _unfinished })
    }

    fn rename(&self, temporary: NamedTempFile, sidecar: Option<NamedTempFile>) -> io::Result<()> {
        // The old sidecar goes first and the new one comes last, so a crash in between leaves none that is stale.
        if self.replace || !self.path.exists() {
            for stale in [&self.given, &self.path].map(|path| sidecar::path_for(path)) {
                stale.is_file().then(|| fs::remove_file(&stale)).transpose()?;
            }
        }
        if self.replace { temporary.persist(&self.path) } else { temporary.persist_noclobber(&self.path) }?;
        sidecar.map(|file| file.persist(sidecar::path_for(&self.given))).transpose()?;
        // The new name survives a crash only once its folder is synced.
        #[cfg(unix)]
        fs::File::open(folder_of(&self.path))?.sync_all()?;
        Ok(())
    }
}

impl Draft for LocalFile {
    fn commit(&mut self) -> io::Result<()> {
        let temporary = self.temporary.take().ok_or_else(committed)?;
        temporary.as_file().sync_all()?;
        let sidecar = self.sidecar.take().map(|(builder, mut file)| {
            file.write_all(&builder.finish())?;
            let file = file.into_inner()?;
            file.as_file().sync_all().map(|()| file)
        });
        let sidecar = sidecar.transpose()?;
        Unfinished::commit(|| self.rename(temporary, sidecar))?
    }
}

/// A hidden file with the permissions of the one that it will replace.
fn temporary_beside(path: &Path, old: Option<&fs::Metadata>) -> io::Result<NamedTempFile> {
    let mut options = fs::File::options();
    options.write(true).create_new(true);
    // A file that replaces a private one must never be open to others.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if old.is_some() { 0o600 } else { 0o666 });
    let temporary = tempfile::Builder::new()
        .prefix(".marquetry-")
        .suffix(".tmp")
        .make_in(folder_of(path), |name| options.open(name))?;
    old.map(|old| temporary.as_file().set_permissions(old.permissions())).transpose()?;
    Ok(temporary)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

impl Write for LocalFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let file = self.temporary.as_mut().ok_or_else(committed)?.as_file_mut();
        let count = file.write(bytes)?;
        if let Some((builder, sidecar)) = &mut self.sidecar {
            builder.update(&bytes[..count]);
            sidecar.write_all(&builder.take())?;
        }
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

/// A hidden temporary folder, which is removed unless it is committed.
#[derive(Debug)]
pub(crate) struct LocalFolder {
    temporary: TempDir,
    path: PathBuf,
    _unfinished: Unfinished,
}

impl LocalFolder {
    pub fn create(path: &Path) -> crate::Result<Self> {
        let path = std::path::absolute(path)?;
        if path.exists() && !fs::read_dir(&path).is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(crate::dataset::occupied());
        }
        let (temporary, _unfinished) = Unfinished::begin(|| {
            let temporary = tempfile::Builder::new().prefix(".marquetry-").tempdir_in(folder_of(&path))?;
            let name = temporary.path().to_owned();
            io::Result::Ok((temporary, || drop(fs::remove_dir_all(name))))
        })?;
        Ok(Self { temporary, path, _unfinished })
    }

    /// The temporary folder itself is private, and this one has the usual permissions.
    fn root(&self) -> PathBuf {
        self.temporary.path().join("data")
    }
}

impl DraftFolder for LocalFolder {
    fn create(&self, path: &Path, options: &WriteOptions) -> io::Result<Box<dyn Draft>> {
        let path = self.root().join(path);
        Unfinished::commit(|| fs::create_dir_all(folder_of(&path)))??;
        Ok(Box::new(LocalFile::create(&path, options)?))
    }

    fn commit(&mut self) -> io::Result<()> {
        Unfinished::commit(|| fs::rename(self.root(), &self.path))?
    }
}
