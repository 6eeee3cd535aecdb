//! Reading the rows of several files, and saying afterwards what was skipped.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use arrow_array::RecordBatch;
use clap::Args;
use marquetry::{Dataset, DatasetReader, Error, Explain, Location, Predicate, ReadOptions, Result};

use super::Overrides;
use crate::output::text::escape;

#[derive(Args)]
pub struct Rows {
    /// Files, folders, globs or URLs
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only the rows for which this is true, such as "price >= 0.5 AND wood IN ('oak', 'yew')"
    #[arg(long = "where", value_name = "SQL", allow_hyphen_values = true)]
    filter: Option<String>,
    /// Say on standard error what each level of pruning skipped
    #[arg(long)]
    explain: bool,
    /// Go on after a damaged file, and say on standard error what was left out
    #[arg(long)]
    skip_damaged: bool,
}

impl Rows {
    pub fn is_filtered(&self) -> bool {
        self.filter.is_some()
    }

    pub fn read(&self, options: ReadOptions, overrides: Overrides) -> Result<Scan> {
        let filter = self.filter.as_deref().map(str::parse::<Predicate>).transpose()?;
        let dataset =
            Dataset::open(&self.paths)?.skip_damaged(self.skip_damaged).map_inputs(move |input| overrides.apply(input));
        Ok(Scan(dataset.read(&filter.into_iter().fold(options, ReadOptions::filter))?.into()))
    }

    pub fn report(&self, scan: &Scan) -> Result<()> {
        let (reader, mut out) = (scan.reader(), io::stderr());
        for skipped in reader.skipped() {
            writeln!(out, "marq: skipped after {} rows: {}", skipped.rows_given, escape(&skipped.error.to_string()))?;
        }
        if self.explain {
            write_explanation(reader.explain(), &mut out)?;
        }
        Ok(())
    }
}

/// A reader that whoever prints its batches can also ask where they came from.
pub struct Scan(Mutex<DatasetReader>);

impl Scan {
    pub fn reader(&self) -> std::sync::MutexGuard<'_, DatasetReader> {
        self.0.lock().expect("a panic ends the command")
    }

    pub fn batches(&self) -> impl Iterator<Item = Result<RecordBatch>> {
        std::iter::from_fn(|| self.reader().next())
    }

    /// Names the file of a row of the last batch, and the row's number among those that the file gave.
    pub fn locate(&self, error: Error, row: u64) -> Error {
        match self.reader().current_file() {
            Some((path, first)) => error.context(format_args!("row {}", row - first)).in_file(path.display()),
            None => error,
        }
    }
}

fn write_explanation(it: Explain, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "files:       {}; skipped {} by partition, {} by statistics",
        it.files, it.files_by_partition, it.files_by_statistics
    )?;
    writeln!(
        out,
        "row groups:  {}; skipped {} by statistics, {} by bloom filter, {} by dictionary",
        it.row_groups, it.row_groups_by_statistics, it.row_groups_by_bloom_filter, it.row_groups_by_dictionary
    )?;
    writeln!(
        out,
        "rows:        {}; skipped {} by page index; {} returned",
        it.rows, it.rows_by_page_index, it.rows_returned
    )
}

/// The files of each argument in turn.
pub fn expand(arguments: &[PathBuf]) -> Result<Vec<Location>> {
    Ok(Dataset::open(arguments)?.locations().cloned().collect())
}
