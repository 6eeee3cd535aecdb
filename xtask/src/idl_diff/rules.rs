//! The kind of each change that an IDL can show, and the reason.

/// How a change meets an older reader, mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Ignorable,
    AddEverywhere,
    NeedsLevel,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ignorable => "ignorable",
            Self::AddEverywhere => "add-everywhere",
            Self::NeedsLevel => "needs-level",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Rule {
    pub kind: Kind,
    pub why: &'static str,
}

const fn rule(kind: Kind, why: &'static str) -> Rule {
    Rule { kind, why }
}

pub const DEFINITION: Rule = rule(Kind::Ignorable, "a type matters only through the fields that have it");
pub const SPELLING: Rule = rule(Kind::Ignorable, "the stored bytes are the same");
pub const NEW_OPTIONAL: Rule = rule(Kind::Ignorable, "older readers skip it");
pub const NEW_REQUIRED: Rule = rule(Kind::NeedsLevel, "files that are valid today may lack it");
pub const NO_LONGER_REQUIRED: Rule = rule(Kind::NeedsLevel, "older readers fail without it");
pub const REMOVED: Rule = rule(Kind::NeedsLevel, "older readers and files may depend on it");
pub const REDEFINED: Rule = rule(Kind::NeedsLevel, "older readers would misread it");

/// A new value of an enum or member of a union. Its kind follows from what a reader needs `owner` for.
pub fn new_choice(owner: &str) -> Rule {
    match owner {
        "Encoding" => rule(Kind::AddEverywhere, "older readers fail only the chunks that have it"),
        "LogicalType" | "ConvertedType" | "TimeUnit" | "EdgeInterpolationAlgorithm" => {
            rule(Kind::AddEverywhere, "older readers fall back to the physical type")
        }
        "ColumnOrder" | "BoundaryOrder" | "BloomFilterAlgorithm" | "BloomFilterHash" | "BloomFilterCompression" => {
            rule(Kind::Ignorable, "older readers only lose a way to skip data")
        }
        "PageType" => rule(Kind::NeedsLevel, "older readers may pass over such pages and lose their rows"),
        "CompressionCodec" => rule(Kind::NeedsLevel, "the readers of a level have all of its codecs"),
        _ => rule(Kind::NeedsLevel, "older readers have no rule for an unknown one"),
    }
}
