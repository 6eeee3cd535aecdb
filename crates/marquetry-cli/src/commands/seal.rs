//! `marq seal`.

use std::path::PathBuf;

use clap::Args;
use marquetry::Result;

use crate::input::{KeyFlags, LimitFlags, Overrides, Threads};
use crate::output::Target;

#[derive(Args)]
pub struct Seal {
    /// A Parquet file
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[command(flatten)]
    output: Target,
    /// Do not check IN against its Hadoop sidecar
    #[arg(long)]
    ignore_sidecar: bool,
    #[command(flatten)]
    keys: KeyFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    threads: Threads,
}

impl Seal {
    pub fn run(&self) -> Result<()> {
        self.threads.start()?;
        let input = Overrides {
            ignore_sidecar: self.ignore_sidecar,
            keys: self.keys.clone(),
            limits: self.limits,
            ..Overrides::default()
        }
        .input(&self.input)?;
        self.output.write(&[&self.input], |out| marquetry_audit::seal(&input, out))
    }
}
