//! Experimental modules of the level 2 footer.

use std::fmt::Debug;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use marquetry_base::{Bytes, Error, Result};
use marquetry_footer::Extension;
use marquetry_format::thrift::FileMetaData;

use super::{Addition, Change, Chosen, Declaration, Experiment, Hook};
use crate::{Input, ParquetFile};

/// An experimental footer module. [`ParquetFile::module`] gives its bytes back, checked against their checksum.
pub trait FooterModule: Debug + Sync {
    /// Starts the module of one file.
    fn start(&self, schema: &SchemaRef) -> Result<Box<dyn ModuleWriter>>;
}

/// Makes the module of one file, from its rows, its metadata or both.
pub trait ModuleWriter: Send + Sync {
    /// Sees each row once, in order, with the number of its row group. Strings, lists and dictionaries come in the
    /// layout that the caller gave them.
    fn add_rows(&mut self, _row_group: usize, _rows: &RecordBatch) -> Result<()> {
        Ok(())
    }

    /// The module's bytes. `metadata` is the rest of the footer, in the shape that it has at level 1.
    fn finish(self: Box<Self>, metadata: &FileMetaData<'_>) -> Result<Vec<u8>>;
}

/// The modules of a file that is being written.
#[derive(Default)]
pub(crate) struct Modules(Vec<(&'static Declaration, Box<dyn ModuleWriter>)>);

impl Modules {
    pub fn start(chosen: &Chosen, schema: &SchemaRef) -> Result<Self> {
        let start = |Experiment { declaration, hook }: &'static Experiment| match hook {
            Hook::Module(module) => Some(module.start(schema).map(|writer| (declaration, writer))),
            _ => None,
        };
        chosen.distinct().into_iter().filter_map(start).collect::<Result<_>>().map(Self)
    }

    /// `rows` is called only if a module is there to see them.
    pub fn add_rows(&mut self, row_group: usize, rows: impl Fn() -> RecordBatch) -> Result<()> {
        self.0.iter_mut().try_for_each(|(_, writer)| writer.add_rows(row_group, &rows()))
    }

    pub fn finish(&mut self, metadata: &FileMetaData<'_>) -> Result<Vec<Extension>> {
        let finish = |(Declaration { name, change, .. }, writer): (&Declaration, Box<dyn ModuleWriter>)| {
            let is_required = *change != Change::Ignorable;
            Ok(Extension { name: name.to_string(), is_required, bytes: writer.finish(metadata)? })
        };
        self.0.drain(..).map(finish).collect()
    }
}

impl Input {
    /// The names of the footer modules that its reader knows.
    pub(crate) fn known_modules(&self) -> Vec<&'static str> {
        let declarations = self.experiments.iter().map(|&experiment| experiment.declaration());
        declarations.filter(|it| it.addition == Addition::Module).map(|it| &*it.name).collect()
    }
}

impl ParquetFile {
    /// The bytes of an experimental footer module, if the file has one of that name. Only this fetches them.
    pub fn module(&self, experiment: &Experiment) -> Result<Option<Bytes>> {
        let Declaration { name, addition: Addition::Module, .. } = experiment.declaration() else {
            return Err(Error::usage(format!("\"{}\" is not a footer module", experiment.declaration())));
        };
        self.footer().extension(name).map_err(|error| self.locate(error))
    }
}
