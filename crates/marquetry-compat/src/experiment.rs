//! Changes that the format does not have yet: how they are declared, where they may be written, and how a file
//! names them.

use std::borrow::Cow;
use std::fmt;

use marquetry_base::{Error, Result};
use marquetry_format::thrift::{CompressionCodec, Encoding};

use crate::{Change, Level, Target};

/// The format gave this number to an encoding that it later withdrew.
const RETIRED_ENCODING: i32 = 1;

/// What an experiment adds to the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addition {
    /// An encoding of values, with its number.
    Encoding(i32),
    /// A codec, with its number.
    Codec(i32),
    /// A module of the level 2 footer, which goes by the experiment's name.
    Module,
}

/// What a contributor says of an experiment, and a file of each one that it uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// Up to 64 lowercase letters, digits, dots and hyphens. It alone tells two uses of one number apart.
    pub name: Cow<'static, str>,
    /// What it adds.
    pub addition: Addition,
    /// Its kind of change.
    pub change: Change,
}

impl Declaration {
    /// The footer key whose value [lists](Self::list) a file's experiments.
    pub const KEY: &str = "marquetry.experiments";

    /// The lowest level at which a file may have it.
    pub fn level(&self) -> Level {
        match (self.change, self.addition) {
            (Change::NeedsLevel(level), _) => level,
            (_, Addition::Module) => Level::TWO,
            _ => Level::ONE,
        }
    }

    /// The value of [`KEY`](Self::KEY): a line for each experiment.
    pub fn list<'a>(declarations: impl IntoIterator<Item = &'a Self>) -> String {
        declarations.into_iter().map(|it| format!("{it}\n")).collect()
    }

    /// Reads a [list](Self::list). A line that makes no sense is left out, so its number stays unknown.
    pub fn parse_list(value: &[u8]) -> Vec<Self> {
        String::from_utf8_lossy(value).lines().filter_map(Self::parse).collect()
    }

    fn parse(line: &str) -> Option<Self> {
        let (name, rest) = line.split_once(": ").filter(|(name, _)| is_name(name))?;
        let (addition, change) = rest.split_once(", ")?;
        let addition = match addition.split_once(' ')? {
            ("encoding", id) => Addition::Encoding(id.parse().ok()?),
            ("codec", id) => Addition::Codec(id.parse().ok()?),
            ("footer", "module") => Addition::Module,
            _ => return None,
        };
        let change = match change {
            "ignorable" => Change::Ignorable,
            "add-everywhere" => Change::AddEverywhere,
            _ => Change::NeedsLevel(Level::new(change.strip_prefix("needs level ")?.parse().ok()?).ok()?),
        };
        Some(Self { name: name.to_owned().into(), addition, change })
    }

    /// Why no file may have it, if so.
    fn flaw(&self) -> Option<&'static str> {
        use {Addition as A, Change as C};
        Some(match (self.addition, self.change) {
            _ if !is_name(&self.name) => "a name has 1 to 64 lowercase letters, digits, dots and hyphens",
            (A::Encoding(..0) | A::Codec(..0), _) => "its number is negative",
            (A::Encoding(id), _) if id == RETIRED_ENCODING || Encoding(id).name().is_some() => {
                "the format has given its number to another encoding"
            }
            (A::Codec(id), _) if CompressionCodec(id).name().is_some() => {
                "the format has given its number to another codec"
            }
            (_, C::NeedsLevel(Level::ONE)) => "level 1 is what deployed readers know, so nothing new can need it",
            (A::Encoding(_), C::Ignorable) => "a reader cannot skip an encoding, so it is at least add-everywhere",
            (A::Codec(_), C::Ignorable | C::AddEverywhere) => "a new codec needs a level",
            (A::Module, C::AddEverywhere) => "a footer module is ignorable, or else needs a level",
            _ => return None,
        })
    }
}

impl Target {
    /// Admits the experiments of one file, or says which is declared wrongly, clashes, or is out of place.
    pub fn require_experiments(&self, experiments: &[&Declaration]) -> Result<()> {
        for (place, &this) in experiments.iter().enumerate() {
            let clashes = |other: &&&Declaration| {
                other.name == this.name || (other.addition == this.addition && this.addition != Addition::Module)
            };
            let why = if let Some(flaw) = this.flaw() {
                flaw.to_owned()
            } else if let Some(other) = experiments[..place].iter().find(clashes) {
                format!("it has the name or the number of \"{other}\"")
            } else if this.level() > self.level {
                format!("it needs level {}, and the target is level {}", this.level(), self.level)
            } else if let Some(reader) = self.readers.first().filter(|_| this.change != Change::Ignorable) {
                format!("{reader} is not known to read it")
            } else {
                continue;
            };
            return Err(Error::usage(format!("the experiment \"{this}\" cannot be written: {why}")));
        }
        Ok(())
    }
}

fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'))
}

/// As a file has it: `pfor-1: encoding 11, add-everywhere`.
impl fmt::Display for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}, {}", self.name, self.addition, self.change)
    }
}

impl fmt::Display for Addition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Encoding(id) => write!(f, "encoding {id}"),
            Self::Codec(id) => write!(f, "codec {id}"),
            Self::Module => f.write_str("footer module"),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ignorable => f.write_str("ignorable"),
            Self::AddEverywhere => f.write_str("add-everywhere"),
            Self::NeedsLevel(level) => write!(f, "needs level {level}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reader;

    fn admit(target: &Target, list: &str) -> Result<()> {
        let declarations = Declaration::parse_list(list.as_bytes());
        assert_eq!(Declaration::list(&declarations).trim_end(), list);
        target.require_experiments(&declarations.iter().collect::<Vec<_>>())
    }

    #[test]
    fn the_kind_of_change_decides_where_an_experiment_may_be_written() {
        for (list, level, refusal) in [
            ("a: encoding 11, add-everywhere", 1, None),
            ("a: encoding 11, needs level 2", 1, Some("needs level 2, and the target is level 1")),
            ("a: encoding 11, needs level 1", 2, Some("nothing new can need it")),
            ("a: encoding 11, ignorable", 2, Some("cannot skip an encoding")),
            ("a: encoding 10, add-everywhere", 2, Some("another encoding")),
            ("a: encoding 1, add-everywhere", 2, Some("another encoding")),
            ("a: encoding -1, add-everywhere", 2, Some("negative")),
            ("a: codec 11, needs level 2\nb: encoding 11, needs level 2", 2, None),
            ("a: codec 11, needs level 2", 1, Some("needs level 2, and")),
            ("a: codec 11, needs level 3", 2, Some("needs level 3, and")),
            ("a: codec 11, ignorable", 2, Some("a new codec needs a level")),
            ("a: codec 11, add-everywhere", 2, Some("a new codec needs a level")),
            ("a: codec 3, needs level 2", 2, Some("another codec")),
            ("a: footer module, ignorable\nb: footer module, needs level 2", 2, None),
            ("a: footer module, ignorable", 1, Some("needs level 2, and")),
            ("a: footer module, add-everywhere", 2, Some("ignorable, or else")),
            ("a: encoding 11, add-everywhere\nb: encoding 11, add-everywhere", 1, Some("name or the number")),
            ("a: encoding 11, add-everywhere\na: encoding 12, add-everywhere", 1, Some("name or the number")),
        ] {
            let outcome = admit(&Target { level: Level::new(level).unwrap(), ..Target::default() }, list);
            match refusal {
                Some(words) => assert!(outcome.unwrap_err().message().contains(words), "{list}"),
                None => outcome.unwrap(),
            }
        }
        let for_readers = Target { readers: Reader::all().collect(), ..Target::default() };
        assert!(admit(&for_readers, "a: encoding 11, add-everywhere").unwrap_err().message().contains("not known"));
    }

    #[test]
    fn a_name_cannot_forge_a_line_or_drive_a_terminal() {
        let forged =
            Declaration { name: "a\nb".into(), addition: Addition::Encoding(11), change: Change::AddEverywhere };
        assert!(Target::default().require_experiments(&[&forged]).unwrap_err().message().contains("a name has"));
        assert_eq!(Declaration::parse_list(b"\x1b[2J: encoding 11, add-everywhere\n\xff\na: codec x, ignorable"), []);
    }
}
