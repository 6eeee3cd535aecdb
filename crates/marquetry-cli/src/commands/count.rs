//! `marq count`.

use std::io::Write;

use clap::Args;
use marquetry::{ReadOptions, Result};

use crate::input::{Overrides, Rows, Threads};
use crate::output::Console;

#[derive(Args)]
pub struct Count {
    #[command(flatten)]
    rows: Rows,
    /// Changes nothing: a number is JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    overrides: Overrides,
}

impl Count {
    pub fn run(&self, console: &mut Console) -> Result<()> {
        self.threads.start()?;
        let options = ReadOptions::new().columns([""; 0]).arrow_schema(self.rows.is_filtered());
        let scan = self.rows.read(options, self.overrides.clone())?;
        let rows = match self.rows.is_filtered() {
            true => scan.batches().map(|batch| Ok(batch?.num_rows() as u128)).sum::<Result<_>>()?,
            false => scan.reader().claimed_rows(),
        };
        writeln!(console, "{rows}")?;
        self.rows.report(&scan)
    }
}
