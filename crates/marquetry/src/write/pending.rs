//! A file or an object that gets its name only when it is whole.

use std::io::{self, Write};

use marquetry_base::Result;

use super::WriteOptions;
use super::local::LocalFile;
use crate::Location;
use crate::location::{Draft, to_io};

/// The sink of [`Writer::create`](crate::Writer::create): a hidden temporary file or an upload, which is removed unless
/// the writer finishes.
#[derive(Debug)]
pub struct PendingFile(pub(crate) Box<dyn Draft>);

impl PendingFile {
    /// Starts a file at a path or a URL, for tools that write one themselves. Of the options, `replace` and `sidecar`
    /// apply.
    pub fn create(location: impl Into<Location>, options: &WriteOptions) -> io::Result<Self> {
        Self::start(&location.into(), options).map_err(to_io)
    }

    pub(super) fn start(location: &Location, options: &WriteOptions) -> Result<Self> {
        Ok(Self(match location.remote()? {
            Some(remote) => remote.create(options)?,
            None => Box::new(LocalFile::create(location.name(), options)?),
        }))
    }

    /// Makes the file durable and gives it its name.
    pub fn commit(&mut self) -> io::Result<()> {
        self.0.commit()
    }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub(crate) fn committed() -> io::Error {
    io::Error::other("the file is finished, or has failed")
}
