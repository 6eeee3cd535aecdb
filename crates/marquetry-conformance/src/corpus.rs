//! The checks on a parquet-testing folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use marquetry::{Kind, ParquetFile, ReadOptions, SimdLevel, WriteOptions};
use walkdir::WalkDir;

use crate::{geospatial, oracle, ours, peer};

/// The `.parquet` files anywhere under `folder/data`. Encrypted files have another extension.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    with_extension(folder, "parquet")
}

pub(crate) fn with_extension(folder: &Path, wanted: &str) -> Result<Vec<PathBuf>> {
    let data = folder.join("data");
    let entries = WalkDir::new(&data).sort_by_file_name().into_iter().map(|entry| Ok(entry?.into_path()));
    let mut paths: Vec<_> = entries.collect::<Result<_>>().context("cannot list the parquet-testing folder")?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == wanted));
    ensure!(!paths.is_empty(), "there are no .{wanted} files under {data:?}");
    Ok(paths)
}

/// Checks one file. This changes the vector level of the whole process.
pub fn check(path: &Path) -> Result<()> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let file = ParquetFile::open(path)?;
    match oracle::damaged_pages(&name) {
        [] => check_sound(&name, path, &file),
        pages => each_way(|options| check_damaged(&file, options, pages)),
    }
}

fn check_sound(name: &str, path: &Path, file: &ParquetFile) -> Result<()> {
    let expected = oracle::rows(name, path).context("no oracle")?;
    each_way(|options| ours::read(file, options)?.check(&expected))?;
    let table = ours::read(file, &ReadOptions::new())?;
    if let Some(listed) = oracle::listed_rows(name, path, &table.schema)? {
        table.check(&listed).context("against the CSV")?;
    }
    geospatial::check(file, &table)?;
    let rewritten = ours::write(&table, &WriteOptions::new().like(file)).context("rewriting")?;
    drop(table);
    peer::read(&rewritten).and_then(|table| table.check(&expected)).context("arrow-rs reading our rewrite")
}

/// A whole read must name one of the damaged pages, and a read of one column its own.
fn check_damaged(file: &ParquetFile, options: &ReadOptions, pages: &[(&str, usize)]) -> Result<()> {
    let refuses = |options: &ReadOptions, pages: &[(&str, usize)]| {
        let Err(error) = ours::read(file, options) else { bail!("a damaged page was read") };
        let place = error.place();
        let named = place.column.as_deref().zip(place.page).is_some_and(|page| pages.contains(&page));
        ensure!(error.kind() == Kind::Damaged && named, "expected damage in one of {pages:?}, but got: {error}");
        Ok(())
    };
    refuses(options, pages)?;
    pages.iter().try_for_each(|&(column, page)| refuses(&options.clone().columns([column]), &[(column, page)]))
}

/// Runs `check` at each vector level, with one thread and with several.
pub(crate) fn each_way(check: impl Fn(&ReadOptions) -> Result<()>) -> Result<()> {
    for level in SimdLevel::supported() {
        level.force();
        for threads in [1, 4] {
            check(&ReadOptions::new().threads(threads)).with_context(|| format!("{level}, threads = {threads}"))?;
        }
    }
    Ok(())
}
