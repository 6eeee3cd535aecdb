//! `marq footer`. Without keys it needs only sound Thrift, so it shows footers that the other commands refuse.

use std::io;

use clap::Args;
use marquetry::{ParquetFile, Result};
use marquetry_footer::{ENCRYPTED_MAGIC, read_raw};
use marquetry_format::thrift::FileMetaData;
use marquetry_format::thrift::raw::{self, Value};
use serde::{Serialize, Serializer};

use super::report::{Facts, Report};
use crate::json::Text;
use crate::output::Console;

#[derive(Args)]
pub struct Footer {
    #[command(flatten)]
    report: Report,
}

impl Footer {
    pub fn run(&self, console: &mut Console) -> Result<()> {
        self.report.each_file(console, |path, console| {
            let input = self.report.input(path)?;
            let source = input.source();
            let (mut bytes, offset) = read_raw(&*source)?;
            if input.keys().is_some()
                || source.read(offset + bytes.len() as u64..source.size())?.ends_with(&ENCRYPTED_MAGIC)
            {
                bytes = ParquetFile::inspect(input.clone())?.0.footer().bytes().clone();
            }
            let (tree, _) = raw::decode::<FileMetaData>(&bytes)
                .map_err(|error| error.context("in the footer").at_offset(offset))?;
            self.report.print(path, &Raw { offset, length: bytes.len(), footer: Tree(&tree) }, console)?;
            let doubts = ParquetFile::inspect(input).map(|(_, doubts)| doubts).unwrap_or_default();
            doubts.into_iter().try_for_each(|doubt| console.note(doubt))
        })
    }
}

#[derive(Serialize)]
struct Raw<'a> {
    offset: u64,
    length: usize,
    footer: Tree<'a>,
}

impl Facts for Raw<'_> {
    fn write_text(&self, out: &mut Console) -> io::Result<()> {
        out.lines(self.footer.0)
    }
}

/// A struct's keys are the names of its fields, and the ids of unknown ones.
struct Tree<'a>(&'a Value<'a>);

impl Serialize for Tree<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Bool(value) => value.serialize(serializer),
            Value::Integer(value) => value.serialize(serializer),
            Value::Enum(_, name) => name.serialize(serializer),
            Value::Double(value) => match crate::json::non_finite(*value) {
                Some(name) => name.serialize(serializer),
                None => value.serialize(serializer),
            },
            Value::Binary(bytes) => Text(bytes).serialize(serializer),
            Value::List(elements) => serializer.collect_seq(elements.iter().map(Tree)),
            Value::Map(pairs) => serializer.collect_seq(pairs.iter().map(|(key, value)| [Tree(key), Tree(value)])),
            Value::Struct(_, fields) => serializer.collect_map(
                fields.iter().map(|field| (field.name.map_or(field.id.to_string(), Into::into), Tree(&field.value))),
            ),
        }
    }
}
