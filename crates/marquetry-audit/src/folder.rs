//! Files on disk, and the sidecars beside them.

use std::io;
use std::path::{Path, PathBuf};

use marquetry::{Input, Result};
use marquetry_checksum::sidecar;
use walkdir::WalkDir;

use crate::{Fault, Part, Report, VerifyOptions, verify};

/// Verifies the file at `path`. One that is gone but has left its sidecar is damaged.
pub fn verify_path(path: &Path, options: &VerifyOptions) -> Result<Report> {
    verify_path_with(path, |input| input, options)
}

/// The same, after passing the file through `prepare`, which may give it keys.
pub fn verify_path_with(path: &Path, prepare: impl FnOnce(Input) -> Input, options: &VerifyOptions) -> Result<Report> {
    if !path.exists() && sidecar::path_for(path).is_file() {
        let fault = Fault::damage(Part::Sidecar, "the file is gone, and only its Hadoop sidecar is left", None);
        return Ok(Report::new(vec![fault], false, 0, Vec::new()));
    }
    verify(&prepare(Input::open(path)?), options)
}

/// The data files under `folder` that are gone but have left a sidecar. As in Hadoop, a name that starts with `_` or
/// `.` is not data.
pub fn orphaned_sidecars(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_hidden = |path: &Path| matches!(path.file_name().unwrap_or_default().as_encoded_bytes(), [b'_' | b'.', ..]);
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut gone = Vec::new();
    for entry in entries.filter_entry(|it| it.depth() == 0 || !(it.file_type().is_dir() && is_hidden(it.path()))) {
        let file = sidecar::file_for(entry.map_err(io::Error::from)?.path());
        gone.extend(file.filter(|file| !is_hidden(file) && !file.exists()));
    }
    Ok(gone)
}
