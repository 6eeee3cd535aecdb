//! The file that a command writes.

use std::path::{Path, PathBuf};

use clap::Args;
use marquetry::{Error, Location, PendingFile, Result, WriteOptions};

#[derive(Args)]
pub struct Target {
    /// The Parquet file to write: a path or a URL
    #[arg(value_name = "OUT")]
    pub path: PathBuf,
    /// Replace OUT if it exists
    #[arg(long)]
    force: bool,
    /// Also write a Hadoop sidecar, .OUT.crc
    #[arg(long)]
    sidecar: bool,
}

impl Target {
    /// Refuses a path that `is_input`, or that exists and may not be replaced. After it, Ctrl-C leaves nothing behind.
    pub fn prepare(&self, is_input: impl Fn(&Location) -> bool) -> Result<()> {
        #[cfg(unix)]
        super::interrupt::abandon_on_signal()?;
        let location = Location::from(&self.path);
        let refusal = if self.path == Path::new("-") {
            "OUT must be a file, not standard output"
        } else if is_input(&location) && (!location.is_local() || self.path.is_file()) {
            "OUT is the same file as IN, and an input is never changed"
        } else if !self.force && !self.path.to_string_lossy().ends_with('/') && location.is_file()? {
            "the file exists; --force replaces it"
        } else {
            return Ok(());
        };
        Err(Error::usage(refusal).in_file(location))
    }

    pub fn options(&self) -> WriteOptions {
        WriteOptions::new().replace(self.force).sidecar(self.sidecar)
    }

    /// Gives the file its name once `fill` has written all of it.
    pub fn write<T>(&self, inputs: &[&Path], fill: impl FnOnce(&mut PendingFile) -> Result<T>) -> Result<T> {
        let is_same = |input: &Path, out: &Location| match out.is_local() {
            true => same_file::is_same_file(input, out.name()).unwrap_or(false),
            false => Location::from(input).name() == out.name(),
        };
        self.prepare(|out| inputs.iter().any(|input| is_same(input, out)))?;
        let write = || {
            let mut file = PendingFile::create(&self.path, &self.options())?;
            let filled = fill(&mut file)?;
            Ok(file.commit().map(|()| filled)?)
        };
        write().map_err(|error: Error| error.in_file(Location::from(&self.path)))
    }
}
