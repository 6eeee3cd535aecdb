//! Reading Arrow IPC.

use std::io::{self, BufReader, Read, Seek};

use arrow_array::RecordBatch;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, SchemaRef};
use marquetry::{Error, Result};

type Batches = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>>>;

/// The batches of an IPC file or stream.
pub struct Ipc {
    schema: SchemaRef,
    batches: Batches,
}

impl Ipc {
    pub fn file(file: impl Read + Seek + 'static) -> Result<Self> {
        let reader = FileReader::try_new_buffered(file, None).map_err(classify)?;
        Ok(Self { schema: reader.schema(), batches: Box::new(reader) })
    }

    pub fn stream(input: impl Read + 'static) -> Result<Self> {
        let mut reader = StreamReader::try_new(Endless(BufReader::new(input)), None).map_err(classify)?;
        let schema = reader.schema();
        // A second stream after the first would otherwise be lost unseen.
        let batches = std::iter::from_fn(move || {
            reader.next().or_else(|| match reader.get_mut().0.read(&mut [0]) {
                Ok(0) => None,
                Ok(_) => Some(Err(io::Error::other("bytes follow the end-of-stream marker").into())),
                Err(error) => Some(Err(error.into())),
            })
        });
        Ok(Self { schema, batches: Box::new(batches) })
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Keeps only these top-level columns, if any are named.
    pub fn project(self, names: Option<&[String]>) -> Result<Self> {
        let Some(names) = names else { return Ok(self) };
        let mut indices = Vec::new();
        for name in names {
            let missing = |_| Error::usage(format!("there is no top-level column \"{name}\""));
            let index = self.schema.index_of(name).map_err(missing)?;
            if !indices.contains(&index) {
                indices.push(index);
            }
        }
        let schema = self.schema.project(&indices).map_err(classify)?.into();
        Ok(Self { schema, batches: Box::new(self.batches.map(move |batch| batch?.project(&indices))) })
    }
}

impl Iterator for Ipc {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.batches.next()?.map_err(classify))
    }
}

/// The input is at fault, unless the system or the store failed at something other than a seek outside the file.
fn classify(error: ArrowError) -> Error {
    match error {
        ArrowError::IoError(_, io) if io.kind() == io::ErrorKind::InvalidInput => {
            Error::damaged("the Arrow IPC file is cut, or has an offset that lies outside it")
        }
        ArrowError::IoError(_, io)
            if io.raw_os_error().is_some() || io.get_ref().is_some_and(|it| it.is::<Error>()) =>
        {
            io.into()
        }
        ArrowError::IoError(_, io) => Error::damaged(format!("the Arrow IPC data cannot be read: {io}")),
        ArrowError::NotYetImplemented(message) => Error::unsupported(message),
        other => Error::damaged(format!("the Arrow IPC data cannot be read: {other}")),
    }
}

/// Fails at the end of its input. Arrow takes that for the end of a stream, but a producer that died looks the same.
struct Endless<R>(R);

impl<R: Read> Read for Endless<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => Err(io::Error::other("the stream is cut: it has no end-of-stream marker")),
            count => Ok(count),
        }
    }
}
