//! The command line.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use marquetry::{Compression, Error, Experiment, Feature, Input, Level, ReadOptions, Result, WriteOptions};
use marquetry_base::escape;

use crate::measure::lowest_level;
use crate::{Setup, compare};

/// Writes and reads each file's table in memory, with and without the experiments, and checks every value.
#[derive(Parser)]
#[command(after_help = "Exit status: 0 all values are exact, 1 a value differs, 2 the comparison could not be made.")]
struct Command {
    /// Parquet files.
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Only these columns.
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    columns: Option<Vec<String>>,
    /// Only the first rows of each file.
    #[arg(long, value_name = "N")]
    rows: Option<u64>,
    /// The level of both sides. By default, the lowest that admits the experiments.
    #[arg(long, value_name = "N")]
    level: Option<u8>,
    /// The codec of both sides, unless the experiment is one: none, snappy, gzip[:N], brotli[:N], lz4 or zstd[:N].
    #[arg(long, value_name = "CODEC")]
    compression: Option<Compression>,
    /// Encodings that the baseline may take where they pay, such as delta-binary-packed.
    #[arg(long, value_delimiter = ',', value_name = "FEATURE,...")]
    allow: Vec<Feature>,
    /// Each time is the best of this many.
    #[arg(long, default_value = "3", value_name = "N")]
    rounds: NonZero<usize>,
    /// How many threads write and read. 0 is one for each core.
    #[arg(long, default_value_t = 1, value_name = "N")]
    threads: usize,
    /// Keep the prototype's files in this folder, under their inputs' names. No file is replaced.
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
}

/// Compares `experiments` with the baseline on the files that the program's arguments name, and prints a table for each.
pub fn main(experiments: &[&'static Experiment]) -> ExitCode {
    if cfg!(debug_assertions) {
        eprintln!("warning: the times of a debug build mean little; use `cargo run --release`");
    }
    run(experiments, std::env::args_os(), &mut io::stdout())
}

/// As [`main`], with these arguments, of which the first is the program's name, and with the tables going to `out`.
pub fn run(
    experiments: &[&'static Experiment],
    arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>,
    out: &mut dyn Write,
) -> ExitCode {
    let command = match Command::try_parse_from(arguments) {
        Ok(command) => command,
        Err(error) => return ExitCode::from(error.print().map_or(2, |()| error.exit_code() as u8)),
    };
    let (mut differs, mut failed) = (false, false);
    for path in &command.files {
        match command.compare(experiments, path, out) {
            Ok(is_exact) => differs |= !is_exact,
            Err(error) if error.io().is_some_and(is_closed_pipe) => {
                failed = true;
                break;
            }
            Err(error) => {
                eprintln!("error: {}", escape(&error.in_file(path.display()).to_string()));
                failed = true;
            }
        }
    }
    ExitCode::from(if differs { 1 } else { 2 * u8::from(failed) })
}

fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

impl Command {
    /// Says whether every value of the file is exact.
    fn compare(&self, experiments: &[&'static Experiment], path: &Path, out: &mut dyn Write) -> Result<bool> {
        let level = self.level.map_or(Ok(lowest_level(experiments)), Level::new)?;
        let options = self.compression.into_iter().fold(WriteOptions::new().level(level), WriteOptions::compression);
        let options = self.allow.iter().copied().fold(options, WriteOptions::allow);
        let setup = Setup { options, rounds: self.rounds.get(), threads: self.threads, ..Setup::new(experiments) };

        // What matters is how values are stored, and not the Arrow layout that their writer had.
        let read = ReadOptions::new().arrow_schema(false).limit(self.rows.unwrap_or(u64::MAX));
        let reader = setup.open(Input::open(path)?)?.read(&self.columns.iter().fold(read, ReadOptions::columns))?;
        let (schema, batches) = (reader.schema(), reader.collect::<Result<Vec<_>>>()?);
        let comparison = compare(&schema, &batches, &setup)?;

        let rows: usize = batches.iter().map(|batch| batch.num_rows()).sum();
        writeln!(out, "{}: {rows} rows, level {level}", escape(&path.to_string_lossy()))?;
        experiments.iter().try_for_each(|it| writeln!(out, "{}", it.declaration()))?;
        writeln!(out, "{comparison}")?;
        if let Some((folder, name)) = self.save.as_ref().zip(path.file_name()) {
            let saved = folder.join(name);
            let save =
                || fs::create_dir_all(folder).and_then(|()| fs::File::create_new(&saved)?.write_all(&comparison.file));
            save().map_err(|error| Error::from(error).in_file(saved.display()))?;
        }
        Ok(comparison.is_exact())
    }
}
