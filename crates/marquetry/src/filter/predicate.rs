//! Predicates as users write them.

use std::ops;

/// A condition on rows. A row is kept only where it is true: nulls follow SQL, and floats follow IEEE 754.
///
/// Build one with [`col`], `&`, `|` and `!`, or parse SQL with the `sql` feature.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub enum Predicate {
    /// A condition on one field, named as for [`ReadOptions::columns`](crate::ReadOptions::columns).
    Column(String, Condition),
    /// All of these.
    And(Vec<Predicate>),
    /// Any of these.
    Or(Vec<Predicate>),
    /// The opposite. That of null is null.
    Not(Box<Predicate>),
    /// True, false or null for every row.
    Constant(Option<bool>),
}

/// What a [`Predicate`] asks of a field.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub enum Condition {
    /// It compares so with the literal.
    Compare(Comparison, Literal),
    /// It equals one of these.
    In(Vec<Literal>),
    /// It lies between these, both included.
    Between(Literal, Literal),
    /// It is null, or lies in a struct that is.
    IsNull,
    /// It is a string or binary value that starts with this.
    StartsWith(Literal),
}

/// How a value compares with a literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// A value in a predicate. It need not fit the column's type: the comparison is exact all the same.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub enum Literal {
    /// Null, with which every comparison is null.
    Null,
    /// A boolean.
    Boolean(bool),
    /// A number in decimal, of any length, or `NaN` or `inf`.
    Number(String),
    /// A string. It can also spell a date, a time, a timestamp, a UUID or a number.
    Text(String),
    /// Binary data.
    Bytes(Vec<u8>),
}

macro_rules! literals {
    ($($type:ty => $make:expr;)*) => {$(
        impl From<$type> for Literal {
            fn from(value: $type) -> Self {
                $make(value)
            }
        }
    )*};
}

fn number(value: impl ToString) -> Literal {
    Literal::Number(value.to_string())
}

literals! {
    bool => Self::Boolean;
    i32 => number; i64 => number; i128 => number; u32 => number; u64 => number; f32 => number; f64 => number;
    String => Self::Text;
    &str => |text: &str| Self::Text(text.into());
    Vec<u8> => Self::Bytes;
    &[u8] => |bytes: &[u8]| Self::Bytes(bytes.into());
}

/// Starts a predicate on a field.
pub fn col(name: impl Into<String>) -> ColumnName {
    ColumnName(name.into())
}

/// A field that waits for its condition.
#[derive(Clone, Debug)]
pub struct ColumnName(String);

macro_rules! comparisons {
    ($($method:ident $comparison:ident $sign:literal;)*) => {$(
        #[doc = concat!("`field ", $sign, " value`")]
        pub fn $method(self, value: impl Into<Literal>) -> Predicate {
            self.is(Condition::Compare(Comparison::$comparison, value.into()))
        }
    )*};
}

impl ColumnName {
    comparisons! {
        eq Equal "="; ne NotEqual "<>"; lt Less "<"; le LessOrEqual "<="; gt Greater ">"; ge GreaterOrEqual ">=";
    }

    /// Any condition.
    pub fn is(self, condition: Condition) -> Predicate {
        Predicate::Column(self.0, condition)
    }

    /// `field IN (values)`
    pub fn is_in(self, values: impl IntoIterator<Item = impl Into<Literal>>) -> Predicate {
        self.is(Condition::In(values.into_iter().map(Into::into).collect()))
    }

    /// `field BETWEEN low AND high`
    pub fn between(self, low: impl Into<Literal>, high: impl Into<Literal>) -> Predicate {
        self.is(Condition::Between(low.into(), high.into()))
    }

    /// `field IS NULL`
    pub fn is_null(self) -> Predicate {
        self.is(Condition::IsNull)
    }

    /// `field LIKE 'prefix%'`
    pub fn starts_with(self, prefix: impl Into<Literal>) -> Predicate {
        self.is(Condition::StartsWith(prefix.into()))
    }
}

impl Predicate {
    /// The names of the fields that it asks about, in order and with repeats.
    pub fn columns(&self) -> Vec<&str> {
        match self {
            Self::Column(name, _) => vec![name],
            Self::And(parts) | Self::Or(parts) => parts.iter().flat_map(Self::columns).collect(),
            Self::Not(inner) => inner.columns(),
            Self::Constant(_) => Vec::new(),
        }
    }

    /// Replaces the conditions for which `known` has an outcome by that outcome.
    pub(crate) fn assuming<E>(
        &self,
        known: &mut impl FnMut(&str, &Condition) -> Result<Option<Option<bool>>, E>,
    ) -> Result<Self, E> {
        let mut each = |parts: &[Self]| parts.iter().map(|part| part.assuming(known)).collect::<Result<_, E>>();
        Ok(match self {
            Self::Column(name, condition) => known(name, condition)?.map_or_else(|| self.clone(), Self::Constant),
            Self::And(parts) => Self::And(each(parts)?),
            Self::Or(parts) => Self::Or(each(parts)?),
            Self::Not(inner) => !inner.assuming(known)?,
            Self::Constant(_) => self.clone(),
        })
    }

    /// Whether some row could make it `outcome`, going by its constants alone.
    pub(crate) fn can_be(&self, outcome: bool) -> bool {
        match (self, outcome) {
            (Self::Column(..), _) => true,
            (Self::And(parts), true) | (Self::Or(parts), false) => parts.iter().all(|part| part.can_be(outcome)),
            (Self::And(parts) | Self::Or(parts), _) => parts.iter().any(|part| part.can_be(outcome)),
            (Self::Not(inner), _) => inner.can_be(!outcome),
            (Self::Constant(constant), _) => *constant == Some(outcome),
        }
    }
}

/// Chains stay flat, so that a long one is not deep.
macro_rules! connectives {
    ($($trait:ident $method:ident $variant:ident;)*) => {$(
        impl ops::$trait for Predicate {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                let [mut all, more] = [self, other].map(|it| if let Self::$variant(parts) = it { parts } else { vec![it] });
                all.extend(more);
                Self::$variant(all)
            }
        }
    )*};
}
connectives! { BitAnd bitand And; BitOr bitor Or; }

impl ops::Not for Predicate {
    type Output = Self;

    fn not(self) -> Self {
        if let Self::Not(inner) = self { *inner } else { Self::Not(self.into()) }
    }
}
