//! What deployed readers do with each feature, as `cargo xtask survey` recorded it in `readers.tsv`.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use marquetry_base::{Error, Result};

use crate::Feature;

/// The rows of the survey by their first cell. Each has a further cell for each reader.
static SURVEY: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let rows = include_str!("../readers.tsv").lines().filter_map(|line| line.split_once('\t'));
    rows.map(|(name, cells)| (name, cells.split('\t').collect())).collect()
});

/// A deployed reader. As text, its name or its alias in any case.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reader(usize);

/// How a reader's outcomes are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// It was run on probe files.
    Run,
    /// Its source was read.
    Read,
}

/// What a reader does with a file that has a feature in one column, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    /// It gives the right values.
    Reads,
    /// It gives the stored values, without the meaning that their logical type adds.
    FallsBack,
    /// It is not known.
    Unknown,
    /// It fails on that column, and reads the others.
    LosesColumn,
    /// It reads no column.
    Refuses,
    /// It gives wrong values with no error.
    Misreads,
}

impl Outcome {
    const ALL: [Self; 6] =
        [Self::Reads, Self::FallsBack, Self::Unknown, Self::LosesColumn, Self::Refuses, Self::Misreads];

    /// Whether the reader gets every column, with no wrong value.
    pub fn is_read(self) -> bool {
        self <= Self::FallsBack
    }

    /// Its name in reports, such as `loses-column`.
    pub fn name(self) -> &'static str {
        ["reads", "falls-back", "unknown", "loses-column", "refuses", "misreads"][self as usize]
    }
}

impl Evidence {
    /// `run` or `read`.
    pub fn name(self) -> &'static str {
        ["run", "read"][self as usize]
    }
}

impl Reader {
    /// Every reader of the survey.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..SURVEY["reader"].len()).map(Self)
    }

    fn cell(self, row: &str) -> Option<&'static str> {
        SURVEY.get(row)?.get(self.0).copied().filter(|cell| *cell != "-")
    }

    /// Its name, such as `parquet-java`.
    pub fn name(self) -> &'static str {
        SURVEY["reader"][self.0]
    }

    /// The name of the program through which it was surveyed, such as `spark`, if that is another.
    pub fn alias(self) -> Option<&'static str> {
        self.cell("alias")
    }

    /// The release or commit that was surveyed.
    pub fn version(self) -> &'static str {
        self.cell("version").unwrap_or_default()
    }

    /// How its outcomes are known.
    pub fn evidence(self) -> Evidence {
        if self.cell("evidence") == Some(Evidence::Run.name()) { Evidence::Run } else { Evidence::Read }
    }

    /// What it does with `feature`: the worst that it did with any probe of that.
    pub fn outcome(self, feature: Feature) -> Outcome {
        let cell = self.cell(feature.name());
        Outcome::ALL.into_iter().find(|outcome| cell == Some(outcome.name())).unwrap_or(Outcome::Unknown)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Reader {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_named = |name: &str| name.eq_ignore_ascii_case(&text.replace('_', "-"));
        Self::all().find(|reader| is_named(reader.name()) || reader.alias().is_some_and(is_named)).ok_or_else(|| {
            Error::usage(format!("there is no reader \"{text}\"; the readers are {}", SURVEY["reader"].join(", ")))
        })
    }
}

/// Any reader of the survey.
#[cfg(feature = "arbitrary")]
impl arbitrary::Arbitrary<'_> for Reader {
    fn arbitrary(input: &mut arbitrary::Unstructured) -> arbitrary::Result<Self> {
        input.choose_index(Self::all().count()).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readers_are_found_by_name_or_alias() {
        for (text, name) in [("PyArrow", "arrow-cpp"), ("spark", "parquet-java"), ("Arrow_RS", "arrow-rs")] {
            assert_eq!(text.parse::<Reader>().unwrap().name(), name);
        }
        assert!(Reader::all().all(|reader| reader.to_string().parse::<Reader>().unwrap() == reader));
        assert!("-".parse::<Reader>().unwrap_err().message().contains("duckdb, polars"));
    }
}
