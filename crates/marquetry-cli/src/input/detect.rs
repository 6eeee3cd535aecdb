//! The input of `marq convert`, whose first bytes tell its format.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use marquetry::{Error, Input, Location, ParquetFile, Result};
use same_file::Handle;

use super::ipc::Ipc;
use super::{ObjectReader, Overrides};

#[expect(clippy::large_enum_variant, reason = "a command has one")]
pub enum Table {
    Parquet(ParquetFile),
    Arrow(Ipc),
}

/// A file, a pipe, standard input or an object, from which nothing has been read.
pub struct Opened {
    name: String,
    content: Content,
}

enum Content {
    /// The path is set if it can be opened again and read in any order.
    Local(Handle, Option<PathBuf>),
    Object(Input),
}

enum Format {
    Parquet,
    IpcFile,
    IpcStream,
}

impl Format {
    fn of(magic: &[u8]) -> Result<Self> {
        match magic {
            [] => Err(Error::damaged("the input is empty")),
            [b'P', b'A', b'R', ..] => Ok(Self::Parquet),
            b"ARROW1\0\0" => Ok(Self::IpcFile),
            [0xFF, 0xFF, 0xFF, 0xFF, ..] => Ok(Self::IpcStream),
            _ => Err(Error::damaged("the input is neither Parquet nor Arrow IPC").at_offset(0)),
        }
    }
}

impl Opened {
    pub fn new(path: &Path) -> Result<Self> {
        let location = Location::from(path);
        let (name, handle, regular) = if path == Path::new("-") {
            ("standard input".into(), Handle::stdin(), None)
        } else if location.is_local() {
            (location.to_string(), File::open(path).and_then(Handle::from_file), path.is_file().then(|| path.into()))
        } else {
            return Ok(Self { name: location.to_string(), content: Content::Object(Input::open(location)?) });
        };
        Ok(Self { content: Content::Local(handle.map_err(|error| Error::from(error).in_file(&name))?, regular), name })
    }

    pub fn is_same_file(&self, other: &Location) -> bool {
        match &self.content {
            Content::Local(handle, _) => Handle::from_path(other.name()).is_ok_and(|other| other == *handle),
            Content::Object(_) => other.to_string() == self.name,
        }
    }

    pub fn table(&self, overrides: Overrides) -> Result<Table> {
        match &self.content {
            Content::Local(handle, regular) => self.of_file(handle.as_file(), regular.as_deref(), overrides),
            Content::Object(input) => of_object(input, overrides),
        }
        .map_err(|error| self.locate(error))
    }

    /// Names the input in an error from reading it.
    pub fn locate(&self, error: Error) -> Error {
        error.in_file(&self.name)
    }

    fn of_file(&self, file: &File, regular: Option<&Path>, overrides: Overrides) -> Result<Table> {
        let (mut file, mut magic) = (file.try_clone()?, Vec::new());
        file.by_ref().take(8).read_to_end(&mut magic)?;
        let mut whole = Cursor::new(magic.clone()).chain(file);
        // A footer comes last, so a pipe goes to a temporary file, which lasts for as long as it is open.
        let mut seekable = || -> io::Result<File> {
            if let Some(path) = regular {
                return File::open(path);
            }
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut whole, &mut copy)?;
            Ok(copy)
        };
        match Format::of(&magic)? {
            Format::Parquet => Ok(Table::Parquet(match regular {
                Some(path) => overrides.open(path)?,
                None => ParquetFile::new(overrides.apply(Input::from_file(seekable()?, &self.name)?))?,
            })),
            Format::IpcFile => Ipc::file(seekable()?).map(Table::Arrow),
            Format::IpcStream => Ipc::stream(whole).map(Table::Arrow),
        }
    }
}

fn of_object(input: &Input, overrides: Overrides) -> Result<Table> {
    let magic = input.source().read(0..input.source().size().min(8))?;
    match Format::of(&magic)? {
        Format::Parquet => ParquetFile::new(overrides.apply(input.clone())).map(Table::Parquet),
        Format::IpcFile => Ipc::file(ObjectReader::new(input)).map(Table::Arrow),
        Format::IpcStream => Ipc::stream(ObjectReader::new(input)).map(Table::Arrow),
    }
}
