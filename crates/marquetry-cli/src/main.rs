//! `marq`: print, inspect and convert Parquet files.

#![forbid(unsafe_code)]

mod commands;
mod input;
mod json;
mod output;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use marquetry::SimdLevel;

use crate::commands::Command;
use crate::output::Console;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Print, inspect and convert Apache Parquet files.
#[derive(Parser)]
#[command(
    name = "marq",
    after_help = "Exit status: 0 success, 1 damaged data, 2 wrong usage or I/O failure, 3 unsupported or over a limit."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let version = format!("{} (SIMD: {})", env!("CARGO_PKG_VERSION"), SimdLevel::current());
    let matches = Cli::command().version(version).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let mut console = Console::new();
    let outcome = cli.command.run(&mut console);
    console.finish(outcome)
}
