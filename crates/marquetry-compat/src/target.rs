//! Negotiation: which features a writer may use.

use marquetry_base::{Error, Result};

use crate::{Change, Feature, Level, Reader, Support};

/// Whom a file is written for. The default is every reader of level 1.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub struct Target {
    /// The file's level.
    pub level: Level,
    /// Features that the level does not require of a reader, and that the writer may use all the same.
    pub opt_ins: Vec<Feature>,
    /// Readers that must be able to read the file. If there are any, all the features that they share may be used.
    pub readers: Vec<Reader>,
}

impl Target {
    /// Refuses opt-ins that the level or the readers rule out, and a level that cannot be written.
    pub fn check(&self) -> Result<()> {
        self.opt_ins.iter().copied().chain(self.level.changes()).try_for_each(|feature| self.require(feature))?;
        match self.level.support() {
            Support::Write => Ok(()),
            _ => Err(Error::unsupported(format!("level {} cannot be written", self.level))),
        }
    }

    /// Admits a feature that the caller asked for, or that the data needs, or else says why not.
    pub fn require(&self, feature: Feature) -> Result<()> {
        if feature.level() > self.level {
            let (needed, level) = (feature.level(), self.level);
            return Err(Error::usage(format!("{feature} needs level {needed}, and the target is level {level}")));
        }
        if feature.support() < Support::Write {
            return Err(Error::unsupported(format!("{feature} cannot be written")));
        }
        match self.readers.iter().find(|reader| !reader.outcome(feature).is_read()) {
            Some(reader) => Err(Error::usage(format!("{reader} is not known to read {feature}"))),
            None => Ok(()),
        }
    }

    /// Whether the writer may use a feature without being asked to.
    pub fn offers(&self, feature: Feature) -> bool {
        let agreed = feature.change() != Change::AddEverywhere
            || feature.is_required_at(self.level)
            || self.opt_ins.contains(&feature)
            || !self.readers.is_empty();
        agreed && self.require(feature).is_ok()
    }
}
