use std::fmt;

use marquetry_base::{Error, Result};

use crate::{Change, Feature, Support};

/// The magic of a file whose footer is encrypted.
pub(crate) const ENCRYPTED: [u8; 4] = *b"PARE";

/// A compatibility level, from 1 to 9. A file of level n begins and ends with the magic `PARn`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Level(u8);

impl Level {
    /// `PAR1`: Parquet as deployed readers know it.
    pub const ONE: Self = Self(1);
    /// `PAR2`: the first level that the proposal adds.
    pub const TWO: Self = Self(2);
    /// The highest level that a magic can name.
    pub const LAST: Self = Self(9);

    /// The level with this number.
    pub fn new(number: u8) -> Result<Self> {
        let known = Some(Self(number)).filter(|level| (Self::ONE..=Self::LAST).contains(level));
        known.ok_or_else(|| Error::usage(format!("there is no level {number}")))
    }

    /// The features that every file of this level has, and that no file of a lower one may.
    pub fn changes(self) -> impl Iterator<Item = Feature> {
        let is_own = move |it: &Feature| self > Self::ONE && it.level() == self && it.required_from() == Some(self);
        Feature::ALL.iter().copied().filter(is_own)
    }

    /// What Marquetry can do with files of this level: no more than with the features that the level brings.
    pub fn support(self) -> Support {
        let required = Feature::ALL.iter().filter(|feature| feature.required_from() == Some(self));
        // A writer needs the level's own changes. Of its encodings it may take any.
        let support = |feature: &Feature| match (feature.change(), feature.support()) {
            (Change::AddEverywhere, Support::Read) => Support::Write,
            (_, support) => support,
        };
        required.map(support).min().unwrap_or(Support::None)
    }

    /// The level that a magic names, whether or not this build can read it.
    pub const fn from_magic(magic: [u8; 4]) -> Option<Self> {
        match magic {
            [b'P', b'A', b'R', digit @ b'1'..=b'9'] => Some(Self(digit - b'0')),
            _ => None,
        }
    }

    /// The four bytes at each end of a file of this level.
    pub const fn magic(self) -> [u8; 4] {
        [b'P', b'A', b'R', b'0' + self.0]
    }

    /// The level as a number.
    pub const fn number(self) -> u8 {
        self.0
    }
}

impl Default for Level {
    fn default() -> Self {
        Self::ONE
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Admits a file by its magic. Later levels are unsupported; any other magic is damage.
pub fn check_magic(magic: [u8; 4]) -> Result<()> {
    let text = magic.escape_ascii();
    match Level::from_magic(magic) {
        Some(level) if level.support() >= Support::Read => Ok(()),
        Some(level) => Err(Error::unsupported(format!(
            "the file needs a reader of level {level} (magic \"{text}\"), and this one reads levels 1 and 2"
        ))),
        None if magic == ENCRYPTED => Ok(()),
        None => Err(Error::damaged(format!("not a Parquet file, or a cut one: the magic is \"{text}\", not \"PAR1\""))),
    }
}

/// Any level that a magic can name.
#[cfg(feature = "arbitrary")]
impl arbitrary::Arbitrary<'_> for Level {
    fn arbitrary(input: &mut arbitrary::Unstructured) -> arbitrary::Result<Self> {
        input.int_in_range(1..=Self::LAST.0).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use marquetry_base::Kind;

    use super::*;

    #[test]
    fn levels_and_magics_correspond() {
        assert_eq!(Level::ONE.magic(), *b"PAR1");
        for number in 1..=9 {
            let magic = [b'P', b'A', b'R', b'0' + number];
            let level = Level::from_magic(magic).unwrap();
            assert_eq!((level.number(), level.magic()), (number, magic));
        }
    }

    #[test]
    fn only_known_levels_are_admitted() {
        check_magic(*b"PAR1").unwrap();
        check_magic(*b"PARE").unwrap();
        check_magic(*b"PAR2").unwrap();
        for (magic, kind, words) in [
            (b"PAR3", Kind::Unsupported, "level 3"),
            (b"PAR9", Kind::Unsupported, "level 9"),
            (b"PAR0", Kind::Damaged, "PAR0"),
            (b"par1", Kind::Damaged, "par1"),
            (b"\x1b[2\xff", Kind::Damaged, r"\x1b[2\xff"),
        ] {
            let error = check_magic(*magic).unwrap_err();
            assert!(error.kind() == kind && error.message().contains(words), "{error}");
        }
    }
}
