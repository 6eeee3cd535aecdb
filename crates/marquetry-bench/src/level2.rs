//! `--level-2`: Marquetry works at level 2, and the peers on the same table at level 1.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use marquetry::{Bytes, Level, ParquetFile, ReadOptions, WriteOptions, Writer};

use crate::case::Case;

/// A table as level 2's defaults write it.
#[derive(Clone)]
pub struct Copy {
    pub path: PathBuf,
    pub bytes: Bytes,
}

pub fn defaults() -> WriteOptions {
    WriteOptions::new().level(Level::TWO)
}

/// The same work with a copy in `scratch` for Marquetry to read. It keeps the size of the row groups.
pub fn with_copy(case: Case, scratch: &Path) -> Result<Case> {
    let (file, path) = (ParquetFile::from_bytes(case.bytes.clone())?, scratch.join("level2.parquet"));
    let options = defaults().like(&file).row_group_rows(file.footer().row_groups()[0].rows as usize);
    let mut writer = Writer::create(&path, file.schema()?, &options)?;
    file.read(&ReadOptions::new())?.try_for_each(|batch| writer.write(&batch?))?;
    writer.finish()?;
    let (name, bytes) = (format!("{}, level 2", case.name), fs::read(&path)?.into());
    Ok(Case { name, level_2: Some(Copy { path, bytes }), ..case })
}
