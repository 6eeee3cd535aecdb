//! Development tasks, run as `cargo xtask`. They link no workspace crate, so they work while one is broken.
#![forbid(unsafe_code)]

mod codegen;

use std::path::{Path, PathBuf};

use clap::Parser;

/// Marquetry's development tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Regenerate the Thrift bindings of marquetry-format.
    Codegen(codegen::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Codegen(options) => codegen::run(&options),
    }
}

/// A path below the root of the workspace.
fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}
