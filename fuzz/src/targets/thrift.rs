//! Our Thrift reader agrees with the `thrift` crate, skipping takes the bytes that decoding takes, and each struct
//! survives being written and read.
//!
//! An input is used both as Thrift bytes and as the recipe for a struct.

use marquetry_footer::read_raw;
use marquetry_format::thrift::raw::{self, Value};
use marquetry_format::thrift::{ColumnIndex, FileMetaData, PageHeader, Reader, level2};
use thrift::TConfiguration;
use thrift::protocol::{TCompactInputProtocol, TInputProtocol, TType};

use crate::{samples, spelled};

/// A value, flattened.
#[derive(Debug, PartialEq)]
enum Token {
    Number(i64),
    Bytes(Vec<u8>),
    Field(i16),
    End,
}

/// Footers and page headers.
pub fn seeds() -> Vec<Vec<u8>> {
    let files = samples::varied();
    files.iter().take(40).flat_map(|file| [read_raw(file).unwrap().0.to_vec(), file[4..60].to_vec()]).collect()
}

/// Checks one input.
pub fn run(data: &[u8]) {
    if let Some(ours) = ours(data) {
        assert!(theirs(data).is_none_or(|theirs| theirs == ours), "the readers disagree");
        let mut reader = Reader::new(data);
        // The two count depth differently, and so give up at different depths.
        assert!(reader.skip_struct(&mut ()).is_err() || reader.position() == ours.1);
    }
    macro_rules! survives {
        ($($number:literal $type:ty),*) => {$(
            let recipe = if data.len() % 5 == $number { spelled(data) } else { None };
            for value in <$type>::decode(data).ok().map(|(value, _)| value).into_iter().chain(recipe) {
                let (mut bytes, mut again) = (Vec::new(), Vec::new());
                value.encode(&mut bytes);
                let (decoded, len) = <$type>::decode(&bytes).unwrap();
                decoded.encode(&mut again);
                assert!(len == bytes.len() && again == bytes);
                // A NaN is unequal to itself, but prints the same.
                assert!(decoded == value || format!("{decoded:?}") == format!("{value:?}"), "{value:?}");
            }
        )*};
    }
    survives!(0 FileMetaData, 1 PageHeader, 2 ColumnIndex, 3 level2::Root, 4 level2::SchemaBucket);
}

/// The struct at the start of `data`, and its length.
fn ours(data: &[u8]) -> Option<(Vec<Token>, usize)> {
    let ((value, len), mut tokens) = (raw::decode::<FileMetaData>(data).ok()?, Vec::new());
    flatten(&value, &mut tokens);
    Some((tokens, len))
}

fn flatten(value: &Value, out: &mut Vec<Token>) {
    match value {
        Value::Bool(value) => out.push(Token::Number((*value).into())),
        Value::Integer(value) => out.push(Token::Number(*value)),
        Value::Enum(value, _) => out.push(Token::Number((*value).into())),
        Value::Double(value) => out.push(Token::Number(value.to_bits() as i64)),
        Value::Binary(bytes) => out.push(Token::Bytes(bytes.to_vec())),
        Value::List(items) => items.iter().for_each(|item| flatten(item, out)),
        Value::Map(pairs) => pairs.iter().flat_map(|(key, value)| [key, value]).for_each(|item| flatten(item, out)),
        Value::Struct(_, fields) => fields.iter().for_each(|field| {
            out.push(Token::Field(field.id));
            flatten(&field.value, out);
        }),
    }
    out.push(Token::End);
}

fn theirs(data: &[u8]) -> Option<(Vec<Token>, usize)> {
    let (mut rest, mut tokens) = (data, Vec::new());
    let limits = TConfiguration::builder().max_string_size(Some(data.len())).build().unwrap();
    read(&mut TCompactInputProtocol::with_config(&mut rest, limits), TType::Struct, &mut tokens).ok()?;
    Some((tokens, data.len() - rest.len()))
}

fn read(input: &mut impl TInputProtocol, kind: TType, out: &mut Vec<Token>) -> thrift::Result<()> {
    match kind {
        TType::Bool => out.push(Token::Number(input.read_bool()?.into())),
        TType::I08 => out.push(Token::Number(input.read_i8()?.into())),
        // The crate's narrow readers drop high bits, and the raw tree keeps them.
        TType::I16 | TType::I32 | TType::I64 => out.push(Token::Number(input.read_i64()?)),
        TType::Double => out.push(Token::Number(input.read_double()?.to_bits() as i64)),
        TType::String => out.push(Token::Bytes(input.read_bytes()?)),
        TType::Uuid => out.push(Token::Bytes(input.read_uuid()?.as_bytes().to_vec())),
        TType::List | TType::Set => {
            let list = input.read_list_begin()?;
            (0..list.size).try_for_each(|_| read(input, list.element_type, out))?;
        }
        TType::Map => {
            let map = input.read_map_begin()?;
            let mut kinds = (0..map.size).flat_map(|_| [map.key_type, map.value_type]).flatten();
            kinds.try_for_each(|kind| read(input, kind, out))?;
        }
        TType::Struct => {
            input.read_struct_begin()?;
            while let thrift::protocol::TFieldIdentifier { id: Some(id), field_type, .. } = input.read_field_begin()? {
                out.push(Token::Field(id));
                read(input, field_type, out)?;
            }
            input.read_struct_end()?;
        }
        _ => return Err("not the type of a value".into()),
    }
    out.push(Token::End);
    Ok(())
}
