//! The program behind `cargo xtask conformance`.
#![forbid(unsafe_code)]

use std::panic::{RefUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Parser;
use marquetry_conformance::variant::{self, Case};
use marquetry_conformance::{corpus, encrypted};

/// Reads and rewrites every file of parquet-testing, and compares the values with an independent source.
#[derive(Parser)]
struct Options {
    /// A copy of the apache/parquet-testing repository.
    folder: PathBuf,
}

fn main() -> Result<ExitCode> {
    let Options { folder } = Options::parse();
    let files = corpus::files(&folder)?;
    let (shredded, encoded) = (variant::shredded_cases(&folder)?, variant::encoded_cases(&folder)?);
    let suites = [
        ("shredded_variant", run(&folder, &shredded, |case| &case.name, Case::check)?),
        ("variant", run(&folder, &encoded, |case| &case.name, Case::check)?),
        ("encrypted", run(&folder, &encrypted::files(&folder)?, |path| path, |path| encrypted::check(path))?),
        ("data", run(&folder, &files, |path| path, |path| corpus::check(path))?),
    ];
    for (name, [passed, failed]) in suites {
        println!("{name}: {passed} passed, {failed} failed");
    }
    let sound = suites.iter().all(|&(_, [passed, failed])| passed > 0 && failed == 0);
    Ok(if sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints a line for each case, and says how many passed and how many failed.
fn run<T: RefUnwindSafe>(
    folder: &Path,
    cases: &[T],
    path: fn(&T) -> &PathBuf,
    check: fn(&T) -> Result<()>,
) -> Result<[usize; 2]> {
    let mut failed = 0;
    for case in cases {
        let name = path(case).strip_prefix(folder)?;
        match catch_unwind(|| check(case)).unwrap_or_else(|_| Err(anyhow!("panicked"))) {
            Ok(()) => println!("ok     {name:?}"),
            Err(error) => {
                failed += 1;
                println!("FAILED {name:?}: {error:#}");
            }
        }
    }
    Ok([cases.len() - failed, failed])
}
