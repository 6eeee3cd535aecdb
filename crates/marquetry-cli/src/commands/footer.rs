//! `marq footer`. It needs only sound Thrift, so it shows footers that the other commands refuse.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use clap::Args;
use marquetry::{Bytes, Result};
use marquetry_base::Source;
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
            let mut file = File::open(path)?;
            let (bytes, offset) = marquetry_footer::read_raw(&Disk { size: file.seek(SeekFrom::End(0))?, file })?;
            let (tree, _) = raw::decode::<FileMetaData>(&bytes)
                .map_err(|error| error.context("in the footer").at_offset(offset))?;
            self.report.print(path, &Raw { offset, length: bytes.len(), footer: Tree(&tree) }, console)
        })
    }
}

struct Disk {
    file: File,
    size: u64,
}

impl Source for Disk {
    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        (&self.file).seek(SeekFrom::Start(range.start))?;
        (&self.file).read_exact(&mut bytes)?;
        Ok(bytes.into())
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
