//! Development tasks, run as `cargo xtask`. They link no workspace crate, so they work while one is broken.
#![forbid(unsafe_code)]

mod bench;
mod codegen;
mod conformance;
mod fuzz;
mod idl_diff;
mod survey;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{self, Command};

use clap::Parser;

/// Marquetry's development tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time Marquetry beside its peers.
    Bench(bench::Options),
    /// Regenerate the Thrift bindings of marquetry-format.
    Codegen(codegen::Options),
    /// Compare what Marquetry reads from the files of parquet-testing with an independent source.
    Conformance(conformance::Options),
    /// Seed the fuzz targets and run them, under AddressSanitizer by default.
    Fuzz(fuzz::Options),
    /// List the differences between two Thrift IDLs, each with its kind of change.
    IdlDiff(idl_diff::Options),
    /// Find out what deployed readers do with each feature of the format.
    Survey(survey::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Codegen(options) => codegen::run(&options),
        Task::Conformance(options) => conformance::run(options),
        Task::Fuzz(options) => fuzz::run(options),
        Task::IdlDiff(options) => idl_diff::run(&options),
        Task::Survey(options) => survey::run(options),
    }
}

/// A path below the root of the workspace.
fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// Builds and runs a program of the workspace, and exits with its status.
fn run_binary(name: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> anyhow::Result<()> {
    // Without `--package`, features are those of the whole workspace, so the build shares the most with its tests.
    let status = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--locked", "--bin", name, "--manifest-path"])
        .arg(in_workspace("Cargo.toml"))
        .arg("--")
        .args(arguments)
        .status()?;
    process::exit(status.code().unwrap_or(1))
}
