//! What each kind of IDL definition becomes. `generated.rs` is nothing but calls of these macros.

/// The names that the expansions use.
pub(super) mod prelude {
    pub(in crate::thrift) use marquetry_base::{Error, Result};
    pub(in crate::thrift) use thrift::protocol::TType;

    pub(in crate::thrift) use crate::thrift::decode::{Decode, Presence, from_start, missing_field};
    pub(in crate::thrift) use crate::thrift::encode::{Encode, Output, append, write_struct};
    pub(in crate::thrift) use crate::thrift::raw::Names;
    pub(in crate::thrift) use crate::thrift::{Member, Reader, WireType};
}

macro_rules! enumeration {
    ($name:ident { $($constant:ident = $value:literal,)* }) => {
        #[doc = concat!("The format's `", stringify!($name), "`. It may hold a number that has no name.")]
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub i32);

        /// Mostly a value that has a name.
        #[cfg(feature = "arbitrary")]
        impl arbitrary::Arbitrary<'_> for $name {
            fn arbitrary(input: &mut arbitrary::Unstructured) -> arbitrary::Result<Self> {
                if input.ratio(15, 16)? { input.choose(Self::KNOWN).copied() } else { input.arbitrary().map(Self) }
            }
        }

        impl $name {
            $(
                #[doc = concat!("Number ", $value, ".")]
                pub const $constant: Self = Self($value);
            )*

            /// Every value that has a name.
            pub const KNOWN: &[Self] = &[$(Self::$constant),*];

            /// The name in the IDL, if there is one.
            pub fn name(self) -> Option<&'static str> {
                match self {
                    $(Self::$constant => Some(stringify!($constant)),)*
                    _ => None,
                }
            }

            /// The value of this name, in any case.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::KNOWN.iter().copied().find(|value| value.name().is_some_and(|own| own.eq_ignore_ascii_case(name)))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self.name() {
                    Some(name) => f.pad(name),
                    None => std::fmt::Display::fmt(&self.0, f),
                }
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }

        impl<'a> Decode<'a> for $name {
            const WIRE: WireType = WireType::I32;
            const NAMES: Names = Names::Enum(|value| Self(value).name());

            #[inline(always)]
            fn read(&mut self, reader: &mut Reader<'a>) -> Result<()> {
                self.0.read(reader)
            }
        }

        impl Encode for $name {
            const TYPE: TType = TType::I32;

            fn write(&self, out: &mut Output) -> thrift::Result<()> {
                self.0.write(out)
            }
        }
    };
}

/// The public methods that structs and unions share.
macro_rules! entry_points {
    ($name:ident $(<$life:lifetime>)?) => {
        impl$(<$life>)? $name$(<$life>)? {
            /// Reads one from the start of `bytes`, and says how many bytes it took.
            #[inline]
            pub fn decode(bytes: &$($life)? [u8]) -> Result<(Self, usize)> {
                from_start(bytes)
            }

            /// Appends its bytes to `out`.
            pub fn encode(&self, out: &mut Vec<u8>) {
                append(self, out)
            }
        }
    };
}

macro_rules! structure {
    ($name:ident {}) => {
        #[doc = concat!("The format's `", stringify!($name), "`, which has no fields.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
        pub struct $name;

        entry_points!($name);

        impl<'a> Decode<'a> for $name {
            const WIRE: WireType = WireType::STRUCT;
            const NAMES: Names = Names::Struct(stringify!($name), &[]);

            fn read(&mut self, reader: &mut Reader<'a>) -> Result<()> {
                reader.skip_struct(&mut ())
            }
        }

        impl Encode for $name {
            const TYPE: TType = TType::Struct;

            fn write(&self, out: &mut Output) -> thrift::Result<()> {
                ().write(out)
            }
        }
    };
    ($name:ident $(<$life:lifetime>)? { $($id:literal $label:literal $presence:ident $field:ident: $type:ty,)* }) => {
        #[doc = concat!("The format's `", stringify!($name), "`.")]
        #[derive(Clone, Debug, Default, PartialEq)]
        #[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
        pub struct $name$(<$life>)? {
            $(
                #[doc = concat!("Field ", $id, ", `", $label, "`.")]
                pub $field: $type,
            )*
        }

        entry_points!($name$(<$life>)?);

        impl<'a> Decode<'a> for $name$(<$life>)? {
            const WIRE: WireType = WireType::STRUCT;
            const NAMES: Names = Names::Struct(stringify!($name), &[$(($id, $label, <$type>::NAMES)),*]);

            fn read(&mut self, reader: &mut Reader<'a>) -> Result<()> {
                // Each of these says whether its field has been seen.
                $(let mut $field = false;)*
                let mut previous = 0;
                while let Some((id, wire)) = reader.field(previous)? {
                    match id {
                        $($id => $field |= reader.read_into(&mut self.$field, wire)?,)*
                        _ => reader.skip(wire)?,
                    }
                    previous = id;
                }
                $(if Presence::$presence == Presence::Required && !$field {
                    return Err(missing_field(stringify!($name), $label));
                })*
                Ok(())
            }
        }

        impl$(<$life>)? Encode for $name$(<$life>)? {
            const TYPE: TType = TType::Struct;

            fn write(&self, out: &mut Output) -> thrift::Result<()> {
                write_struct(out, |out| {
                    $(self.$field.write_field($id, out)?;)*
                    Ok(())
                })
            }
        }
    };
}

macro_rules! union {
    ($name:ident $(<$life:lifetime>)? { $($id:literal $label:literal $member:ident($type:ty),)* }) => {
        #[doc = concat!("The format's `", stringify!($name), "` union.")]
        #[derive(Clone, Debug, Default, PartialEq)]
        #[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
        pub enum $name$(<$life>)? {
            $(
                #[doc = concat!("Member ", $id, ", `", $label, "`.")]
                $member($type),
            )*
            /// A member that the IDL lacks.
            Unrecognized(Member),
            /// No member is set.
            #[default]
            Empty,
        }

        entry_points!($name$(<$life>)?);

        impl<'a> Decode<'a> for $name$(<$life>)? {
            const WIRE: WireType = WireType::STRUCT;
            const NAMES: Names = Names::Struct(stringify!($name), &[$(($id, $label, <$type>::NAMES)),*]);

            fn read(&mut self, reader: &mut Reader<'a>) -> Result<()> {
                let start = reader.rest();
                let Some((id, wire)) = reader.field(0)? else { return Ok(()) };
                *self = match id {
                    $($id if <$type>::accepts(wire, reader) => {
                        let mut value = <$type>::default();
                        value.read_field(wire, reader)?;
                        Self::$member(value)
                    })*
                    _ => {
                        reader.skip(wire)?;
                        let member = &start[..start.len() - reader.rest().len()];
                        Self::Unrecognized(Member { id, bytes: [member, &[0]].concat().into() })
                    }
                };
                match reader.field(id)? {
                    None => Ok(()),
                    Some(_) => Err(Error::damaged(concat!("a ", stringify!($name), " union has more than one member"))),
                }
            }
        }

        impl$(<$life>)? Encode for $name$(<$life>)? {
            const TYPE: TType = TType::Struct;

            fn write(&self, out: &mut Output) -> thrift::Result<()> {
                match self {
                    $(Self::$member(value) => write_struct(out, |out| value.write_field($id, out)),)*
                    Self::Unrecognized(member) => member.write_union(out),
                    Self::Empty => ().write(out),
                }
            }
        }
    };
}
