//! Builds the benchmark in release, and runs it.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Result, ensure};

/// The benchmark parses its own arguments, `--help` included.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Options {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--release", "--package", "marquetry-bench", "--manifest-path"]);
    cargo.arg(crate::in_workspace("Cargo.toml")).args(["--", "--scratch"]).arg(crate::in_workspace("target/bench"));
    let status = cargo.args(&options.arguments).status()?;
    ensure!(status.success(), "the benchmark ended with {status}");
    Ok(())
}
