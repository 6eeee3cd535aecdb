//! The survey's results, as the data file of marquetry-compat and as the tables of the manual.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use marquetry_compat::{Change, Evidence, Feature, Level, Outcome, Reader, Support};

/// What is known of one reader.
pub struct Record {
    pub name: String,
    pub alias: Option<&'static str>,
    pub version: String,
    pub evidence: Evidence,
    pub outcomes: BTreeMap<Feature, Outcome>,
}

impl Record {
    /// Every reader of the data file, as it was when this program was built.
    pub fn committed() -> Vec<Self> {
        let record = |reader: Reader| Self {
            name: reader.name().into(),
            alias: reader.alias(),
            version: reader.version().into(),
            evidence: reader.evidence(),
            outcomes: Feature::ALL.iter().map(|&feature| (feature, reader.outcome(feature))).collect(),
        };
        Reader::all().map(record).collect()
    }

    fn outcome(&self, feature: Feature) -> Outcome {
        self.outcomes.get(&feature).copied().unwrap_or(Outcome::Unknown)
    }
}

pub fn write(records: &[Record]) -> Result<()> {
    Ok(render(records)?.iter().try_for_each(|(path, text)| fs::write(path, text))?)
}

/// Fails unless the data file and the manual agree with each other and with the table of features.
pub fn check() -> Result<()> {
    for (path, text) in render(&Record::committed())? {
        ensure!(fs::read_to_string(&path)? == text, "{} is out of date: run `cargo xtask survey`", path.display());
    }
    Ok(())
}

fn render(records: &[Record]) -> Result<[(PathBuf, String); 2]> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let manual = root.join("docs/levels.md");
    let mut text = fs::read_to_string(&manual)?;
    for (name, table) in [("features", features()), ("readers", readers(records)), ("outcomes", outcomes(records))] {
        let (start, end) = (format!("<!-- {name} -->\n"), format!("<!-- /{name} -->"));
        let between = text.find(&start).zip(text.find(&end)).filter(|(from, to)| from < to);
        let (from, to) = between.with_context(|| format!("{} lacks the markers of {name}", manual.display()))?;
        text.replace_range(from + start.len()..to, &table);
    }
    Ok([(root.join("crates/marquetry-compat/readers.tsv"), data(records)), (manual, text)])
}

fn data(records: &[Record]) -> String {
    let row = |name: &str, cell: &dyn Fn(&Record) -> &str| {
        format!("{name}\t{}\n", records.iter().map(cell).collect::<Vec<_>>().join("\t"))
    };
    let head = [
        "# `cargo xtask survey` writes the columns whose evidence is `run`. Edit the others here.\n".into(),
        row("reader", &|record| &record.name),
        row("alias", &|record| record.alias.unwrap_or("-")),
        row("version", &|record| &record.version),
        row("evidence", &|record| record.evidence.name()),
    ];
    let outcomes = Feature::ALL.iter().map(|&feature| row(feature.name(), &|record| record.outcome(feature).name()));
    head.into_iter().chain(outcomes).collect()
}

fn markdown(titles: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let head = format!("| {} |\n|{}\n", titles.join(" | "), "---|".repeat(titles.len()));
    rows.fold(head, |table, row| table + &format!("| {} |\n", row.join(" | ")))
}

fn features() -> String {
    let row = |feature: &Feature| {
        let kind = match feature.change() {
            Change::NeedsLevel(Level::LAST) => "needs a later level".into(),
            change => change.to_string(),
        };
        let support = match feature.support() {
            Support::None => "refuses",
            Support::Read => "reads",
            Support::Write => "reads, writes",
        };
        let required = feature.required_from().map(|level| level.to_string()).unwrap_or_default();
        vec![format!("`{feature}`"), feature.summary().into(), kind, required, support.into()]
    };
    markdown(&["feature", "what it is", "kind", "required from level", "Marquetry"], Feature::ALL.iter().map(row))
}

fn readers(records: &[Record]) -> String {
    let row = |record: &Record| {
        let alias = record.alias.map(|alias| format!(" or `{alias}`")).unwrap_or_default();
        let evidence = if record.evidence == Evidence::Run { "run" } else { "source read, not run" };
        vec![format!("`{}`{alias}", record.name), record.version.clone(), evidence.into()]
    };
    markdown(&["reader", "version", "evidence"], records.iter().map(row))
}

fn outcomes(records: &[Record]) -> String {
    let titles: Vec<_> = ["feature"].into_iter().chain(records.iter().map(|record| &*record.name)).collect();
    let cell = |outcome| match outcome {
        Outcome::Misreads => format!("**{outcome}**"),
        _ => outcome.to_string(),
    };
    let row = |&feature: &Feature| {
        [format!("`{feature}`")].into_iter().chain(records.iter().map(|it| cell(it.outcome(feature)))).collect()
    };
    markdown(&titles, Feature::ALL.iter().map(row))
}
