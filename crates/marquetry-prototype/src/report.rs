//! A comparison as a table of text.

use std::fmt;
use std::time::Duration;

use marquetry_base::escape;

use crate::{Comparison, Row};

/// A line for each column and one for the file. Each ratio is the prototype's figure over the baseline's.
impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>30}{:>30}{:>30}", "bytes", "write, ms", "read, ms")?;
        writeln!(f, "{}  values  column", group("baseline", "prototype", "ratio").repeat(3))?;
        self.columns.iter().try_for_each(|(name, row)| line(f, name, row))?;
        line(f, "(whole file)", &self.whole)
    }
}

fn line(f: &mut fmt::Formatter<'_>, name: &str, row: &Row) -> fmt::Result {
    let millis = |time: Duration| time.as_secs_f64() * 1e3;
    let sides = [row.baseline, row.prototype];
    f.write_str(&figures(sides.map(|it| Some(it.bytes as f64)), 0))?;
    f.write_str(&figures(sides.map(|it| Some(millis(it.write))), 2))?;
    f.write_str(&figures(sides.map(|it| it.read.map(millis)), 2))?;
    match &row.fault {
        None => writeln!(f, "  exact   {}", escape(name)),
        Some(fault) => writeln!(f, "  WRONG   {}: {}", escape(name), escape(fault)),
    }
}

fn figures([baseline, prototype]: [Option<f64>; 2], decimals: usize) -> String {
    let text = |figure: Option<f64>, decimals| figure.map_or("-".into(), |figure| format!("{figure:.decimals$}"));
    let ratio = prototype.zip(baseline).map(|(over, under)| over / under).filter(|ratio| ratio.is_finite());
    group(&text(baseline, decimals), &text(prototype, decimals), &text(ratio, 2))
}

fn group(baseline: &str, prototype: &str, ratio: &str) -> String {
    format!(" {baseline:>11} {prototype:>10} {ratio:>6}")
}
