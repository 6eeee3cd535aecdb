//! Development tasks, run as `cargo xtask`. They link no workspace crate, so they work while one is broken.
#![forbid(unsafe_code)]

mod bench;
mod codegen;
mod conformance;

use std::path::{Path, PathBuf};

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
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Codegen(options) => codegen::run(&options),
        Task::Conformance(options) => conformance::run(options),
    }
}

/// A path below the root of the workspace.
fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}
