//! `marq compat`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use clap::Args;
use marquetry::{DeployedReader, Feature, Features, Result};
use serde::Serialize;

use super::report::{Facts, Report};
use crate::output::Console;
use crate::output::grid::Grid;
use crate::output::text::escape;

/// The most columns that a line of text names.
const NAMED_COLUMNS: usize = 5;

#[derive(Args)]
pub struct Compat {
    #[command(flatten)]
    report: Report,
}

impl Compat {
    pub fn run(&self, console: &mut Console) -> Result<()> {
        self.report.each_file(console, |path, console| {
            self.report.print(path, &Compatibility::new(&Features::of(self.report.input(path)?)?), console)
        })
    }
}

#[derive(Serialize)]
struct Compatibility<'a> {
    level: u8,
    features: Vec<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    experiments: Vec<Experiment<'a>>,
    columns: Option<Vec<Column<'a>>>,
    readers: Vec<Reader<'a>>,
}

#[derive(Serialize)]
struct Experiment<'a> {
    name: &'a str,
    adds: String,
    kind: String,
}

#[derive(Serialize)]
struct Column<'a> {
    column: &'a str,
    features: Vec<&'static str>,
}

#[derive(Serialize)]
struct Reader<'a> {
    reader: &'static str,
    version: &'static str,
    evidence: &'static str,
    outcome: &'static str,
    reasons: Vec<Reason<'a>>,
}

#[derive(Serialize)]
struct Reason<'a> {
    feature: &'static str,
    outcome: &'static str,
    /// Empty for a feature of the whole file.
    columns: Vec<&'a str>,
}

impl<'a> Compatibility<'a> {
    fn new(found: &'a Features) -> Self {
        let names = |features: &BTreeSet<Feature>| features.iter().map(|feature| feature.name()).collect();
        let columns = found.columns.as_ref().map(|columns| {
            columns.iter().map(|column| Column { column: &column.path, features: names(&column.features) }).collect()
        });
        let readers = DeployedReader::all().map(|reader| Reader::new(reader, found)).collect();
        let experiments = found.experiments.iter().map(|it| Experiment {
            name: &it.name,
            adds: it.addition.to_string(),
            kind: it.change.to_string(),
        });
        Self {
            level: found.level.number(),
            features: names(&found.file),
            experiments: experiments.collect(),
            columns,
            readers,
        }
    }
}

impl<'a> Reader<'a> {
    fn new(reader: DeployedReader, found: &'a Features) -> Self {
        let mut worst_first = BTreeMap::<_, Vec<_>>::new();
        for obstacle in found.obstacles(reader) {
            worst_first.entry((Reverse(obstacle.outcome), obstacle.feature)).or_default().extend(obstacle.column);
        }
        let reasons = worst_first.into_iter().map(|((Reverse(outcome), feature), columns)| Reason {
            feature: feature.name(),
            outcome: outcome.name(),
            columns,
        });
        Self {
            reader: reader.name(),
            version: reader.version(),
            evidence: reader.evidence().name(),
            outcome: found.outcome(reader).name(),
            reasons: reasons.collect(),
        }
    }
}

impl Facts for Compatibility<'_> {
    fn write_text(&self, out: &mut Console) -> io::Result<()> {
        let list = |names: &[&str]| if names.is_empty() { "-".into() } else { names.join(", ") };
        writeln!(out, "level: {}\nfile features: {}", self.level, list(&self.features))?;
        for Experiment { name, adds, kind } in &self.experiments {
            writeln!(out, "experiment: {name} ({adds}, {kind})")?;
        }
        writeln!(out)?;
        match &self.columns {
            Some(columns) => Grid::new([("column", false), ("features", false)])
                .write(columns.iter().map(|column| vec![column.column.into(), list(&column.features)]), out)?,
            None => writeln!(out, "The footer cannot be read, so the columns are not known.")?,
        }
        writeln!(out)?;
        let cells = |it: &Reader| {
            let evidence = if it.evidence == "run" { "run" } else { "source read" };
            [it.reader, it.version, evidence, it.outcome].map(String::from).into()
        };
        Grid::new(["reader", "version", "evidence", "outcome"].map(|title| (title, false)))
            .write(self.readers.iter().map(cells), out)?;
        for reader in self.readers.iter().filter(|reader| !reader.reasons.is_empty()) {
            writeln!(out, "\n{}:", reader.reader)?;
            for Reason { feature, outcome, columns } in &reader.reasons {
                let place = match columns.len() {
                    0 => "the file".into(),
                    1..=NAMED_COLUMNS => columns.join(", "),
                    all => format!("{} and {} more", columns[..NAMED_COLUMNS].join(", "), all - NAMED_COLUMNS),
                };
                writeln!(out, "  {outcome}: {feature} in {}", escape(&place))?;
            }
        }
        Ok(())
    }
}
