//! Runs the conformance checks.

use std::path::PathBuf;
use std::process::Command;
use std::{env, process};

use crate::in_workspace;

#[derive(clap::Args)]
pub struct Options {
    /// A copy of apache/parquet-testing [default: $PARQUET_TESTING, else ../shared/data/parquet-testing]
    folder: Option<PathBuf>,
}

pub fn run(options: Options) -> anyhow::Result<()> {
    let named = options.folder.or_else(|| env::var_os("PARQUET_TESTING").map(PathBuf::from));
    let folder = named.unwrap_or_else(|| in_workspace("../shared/data/parquet-testing"));
    // Without `--package`, features are those of the whole workspace, so the build shares the most with its tests.
    let status = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--locked", "--bin", "marquetry-conformance", "--manifest-path"])
        .arg(in_workspace("Cargo.toml"))
        .arg("--")
        .arg(folder)
        .status()?;
    process::exit(status.code().unwrap_or(1))
}
