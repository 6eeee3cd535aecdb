//! Thrift data as it is on the wire, unknown fields included, with the IDL's names where it has them.
//!
//! ```
//! use marquetry_format::thrift::{KeyValue, raw};
//!
//! let (tree, used) = raw::decode::<KeyValue>(b"\x18\x01k\x85\x0e\x00")?;
//! assert_eq!((tree.to_string().as_str(), used), ("KeyValue {\n  1 key: \"k\"\n  9: 7\n}", 6));
//! # Ok::<(), marquetry_base::Error>(())
//! ```

use std::fmt;

use marquetry_base::Result;

use super::{Decode, Reader, WireType, skip::deeper};

/// What the IDL calls the parts of a type. A list has the names of its elements.
#[derive(Clone, Copy, Debug)]
pub enum Names {
    /// A scalar, or a type that the IDL lacks.
    None,
    /// The name of each number of an enum.
    Enum(fn(i32) -> Option<&'static str>),
    /// The name of a struct or union, and each field's id, name and inner names.
    Struct(&'static str, &'static [(i16, &'static str, Names)]),
}

/// Any Thrift value. It displays as an indented tree, with control characters escaped.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// A boolean.
    Bool(bool),
    /// An integer of any width.
    Integer(i64),
    /// A number that the IDL has a name for.
    Enum(i32, &'static str),
    /// A double.
    Double(f64),
    /// A string, a binary or a UUID.
    Binary(&'a [u8]),
    /// A list or a set.
    List(Vec<Value<'a>>),
    /// The keys and values of a map.
    Map(Vec<(Value<'a>, Value<'a>)>),
    /// A struct or union: its name, if the IDL knows it, and its fields in the order stored.
    Struct(Option<&'static str>, Vec<Field<'a>>),
}

/// One field of a struct.
#[derive(Clone, Debug, PartialEq)]
pub struct Field<'a> {
    /// Its id.
    pub id: i16,
    /// Its name, if the IDL has this id.
    pub name: Option<&'static str>,
    /// Its type on the wire.
    pub wire: WireType,
    /// Its value.
    pub value: Value<'a>,
}

/// Reads a struct from the start of `bytes` with the names of `T`, and says how many bytes it took.
/// The bytes need only be sound Thrift: nothing is required.
pub fn decode<'a, T: Decode<'a>>(bytes: &'a [u8]) -> Result<(Value<'a>, usize)> {
    let mut reader = Reader::new(bytes);
    let value = read(&mut reader, T::WIRE, T::NAMES, 0);
    Ok((value.map_err(|error| error.context(format_args!("after {} bytes", reader.position())))?, reader.position()))
}

fn read<'a>(reader: &mut Reader<'a>, wire: WireType, names: Names, depth: usize) -> Result<Value<'a>> {
    Ok(match wire {
        WireType::TRUE | WireType::FALSE => Value::Bool(scalar(reader)?),
        WireType::I8 => Value::Integer(scalar::<i8>(reader)?.into()),
        WireType::I16 | WireType::I32 | WireType::I64 => integer(scalar(reader)?, names),
        WireType::DOUBLE => Value::Double(scalar(reader)?),
        WireType::BINARY => Value::Binary(reader.binary()?),
        WireType::UUID => Value::Binary(reader.take(16)?),
        WireType::LIST | WireType::SET => {
            let (element, length) = reader.list()?;
            Value::List((0..length).map(|_| read(reader, element, names, deeper(depth)?)).collect::<Result<_>>()?)
        }
        WireType::MAP => {
            let ([key, value], length) = reader.map()?;
            let mut next = |wire| read(reader, wire, Names::None, deeper(depth)?);
            Value::Map((0..length).map(|_| Ok((next(key)?, next(value)?))).collect::<Result<_>>()?)
        }
        WireType::STRUCT => read_struct(reader, names, deeper(depth)?)?,
        _ => return Err(wire.invalid()),
    })
}

fn read_struct<'a>(reader: &mut Reader<'a>, names: Names, depth: usize) -> Result<Value<'a>> {
    let (name, known) = match names {
        Names::Struct(name, known) => (Some(name), known),
        _ => (None, &[][..]),
    };
    let mut fields = Vec::<Field>::new();
    while let Some((id, wire)) = reader.field(fields.last().map_or(0, |field| field.id))? {
        let known = known.iter().find(|field| field.0 == id);
        let value = if wire.is_bool() {
            Value::Bool(wire == WireType::TRUE)
        } else {
            read(reader, wire, known.map_or(Names::None, |field| field.2), depth)?
        };
        fields.push(Field { id, name: known.map(|field| field.1), wire, value });
    }
    Ok(Value::Struct(name, fields))
}

fn scalar<'a, T: Decode<'a>>(reader: &mut Reader<'a>) -> Result<T> {
    let mut value = T::default();
    value.read(reader).map(|()| value)
}

fn integer(value: i64, names: Names) -> Value<'static> {
    match (names, i32::try_from(value)) {
        (Names::Enum(name_of), Ok(number)) if let Some(name) = name_of(number) => Value::Enum(number, name),
        _ => Value::Integer(value),
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}

impl Value<'_> {
    fn write(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        let inner = indent + 2;
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Enum(number, name) => write!(f, "{name} ({number})"),
            Self::Double(value) => write!(f, "{value:?}"),
            Self::Binary(bytes) => match str::from_utf8(bytes) {
                Ok(text) if !text.contains('\0') => write!(f, "{text:?}"),
                _ => f.write_str("0x").and_then(|()| bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))),
            },
            Self::List(elements) if matches!(elements.first(), Some(Self::Struct(..))) => {
                write_block(f, ['[', ']'], indent, elements, |f, element| element.write(f, inner))
            }
            Self::List(elements) => {
                f.write_str("[")?;
                for (index, element) in elements.iter().enumerate() {
                    f.write_str(if index == 0 { "" } else { ", " })?;
                    element.write(f, indent)?;
                }
                f.write_str("]")
            }
            Self::Map(pairs) => write_block(f, ['{', '}'], indent, pairs, |f, (key, value)| {
                key.write(f, inner)?;
                f.write_str(" => ")?;
                value.write(f, inner)
            }),
            Self::Struct(name, fields) => {
                name.iter().try_for_each(|name| write!(f, "{name} "))?;
                write_block(f, ['{', '}'], indent, fields, |f, field| {
                    write!(f, "{}", field.id)?;
                    field.name.iter().try_for_each(|name| write!(f, " {name}"))?;
                    f.write_str(": ")?;
                    field.value.write(f, inner)
                })
            }
        }
    }
}

/// One item a line, between brackets.
fn write_block<T>(
    f: &mut fmt::Formatter<'_>,
    [open, close]: [char; 2],
    indent: usize,
    items: &[T],
    write_item: impl Fn(&mut fmt::Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    write!(f, "{open}")?;
    for item in items {
        write!(f, "\n{:indent$}  ", "")?;
        write_item(f, item)?;
    }
    if items.is_empty() { write!(f, "{close}") } else { write!(f, "\n{:indent$}{close}", "") }
}
