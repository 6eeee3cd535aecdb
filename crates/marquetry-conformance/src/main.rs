//! The program behind `cargo xtask conformance`.
#![forbid(unsafe_code)]

use std::panic::catch_unwind;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Parser;
use marquetry_conformance::corpus;

/// Reads and rewrites every file of parquet-testing, and compares the values with an independent source.
#[derive(Parser)]
struct Options {
    /// A copy of the apache/parquet-testing repository.
    folder: PathBuf,
}

fn main() -> Result<ExitCode> {
    let Options { folder } = Options::parse();
    let files = corpus::files(&folder)?;
    let mut failed = 0;
    for path in &files {
        let name = path.strip_prefix(&folder)?;
        match catch_unwind(|| corpus::check(path)).unwrap_or_else(|_| Err(anyhow!("panicked"))) {
            Ok(()) => println!("ok     {name:?}"),
            Err(error) => {
                failed += 1;
                println!("FAILED {name:?}: {error:#}");
            }
        }
    }
    println!("{} passed, {failed} failed", files.len() - failed);
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
