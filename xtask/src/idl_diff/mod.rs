//! `cargo xtask idl-diff`: what changed between two Thrift IDLs, and what each change means to an older reader.

mod rules;
#[cfg(test)]
mod tests;
mod walk;

use std::io::{self, Write};
use std::{fs, path::PathBuf};

use anyhow::{Context, Result};

use self::rules::Kind;
use self::walk::{Difference, differences};
use crate::codegen::idl;

#[derive(clap::Args)]
pub struct Options {
    /// The older IDL.
    a: PathBuf,
    /// The newer IDL.
    b: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let read = |path: &PathBuf| fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()));
    let parse = |text, path: &PathBuf| idl::parse(text).with_context(|| format!("cannot parse {}", path.display()));
    let (a, b) = (read(&options.a)?, read(&options.b)?);
    let found = differences(&parse(&a, &options.a)?, &parse(&b, &options.b)?);
    Ok(io::stdout().write_all(report(&found).as_bytes())?)
}

fn report(found: &[Difference]) -> String {
    let Some(gravest) = found.iter().map(|it| it.rule.kind).max() else { return "No differences.\n".into() };
    let line = |Difference { what, rule }: &Difference| {
        format!("{:14}  {}: {}\n", rule.kind.name(), what.replace(char::is_control, "?"), rule.why)
    };
    let count = |kind: Kind| format!("{} {}", found.iter().filter(|it| it.rule.kind == kind).count(), kind.name());
    format!(
        "{}\n{}. As a whole: {}.\nA change of meaning leaves no trace in an IDL, and needs a level.\n",
        found.iter().map(line).collect::<String>(),
        [Kind::NeedsLevel, Kind::AddEverywhere, Kind::Ignorable].map(count).join(", "),
        gravest.name(),
    )
}
