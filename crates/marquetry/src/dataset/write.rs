//! Writing a dataset as Hive partitions.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::PathBuf;

use arrow_array::{RecordBatch, UInt32Array, new_empty_array};
use arrow_schema::SchemaRef;
use marquetry_base::{Error, Result};

use super::hive;
use crate::location::DraftFolder;
use crate::schema::store::accepts_fields;
use crate::write::LocalFolder;
use crate::{Location, PendingFile, WriteOptions, Writer};

/// With more partitions in progress than this, the file that was started first is ended.
const OPEN_FILES: usize = 128;

/// Writes record batches as a folder with a `key=value` folder for each value of some columns, which the files then lack.
///
/// The folder appears whole when [`finish`](Self::finish) succeeds, and not at all otherwise.
#[derive(Debug)]
pub struct DatasetWriter {
    location: Location,
    schema: SchemaRef,
    options: WriteOptions,
    /// The positions of the partition columns, and of the others.
    keys: Vec<usize>,
    stored: Vec<usize>,
    /// For each partition's folder, how many files it has, and the one that is open.
    partitions: HashMap<PathBuf, (usize, Option<Writer<PendingFile>>)>,
    open: VecDeque<PathBuf>,
    /// Gone after a failure, which may have lost rows.
    temporary: Option<Box<dyn DraftFolder>>,
}

impl DatasetWriter {
    /// Starts a dataset at a path or a URL, which must not exist or must be an empty folder. The columns in `partition_by` are
    /// integers, strings, dates or booleans.
    pub fn create(
        location: impl Into<Location>,
        schema: SchemaRef,
        partition_by: &[impl AsRef<str>],
        options: &WriteOptions,
    ) -> Result<Self> {
        let location = location.into();
        let locate = |error: Error| error.in_file(&location);
        let position = |name: &str| match schema.fields().find(name) {
            Some((position, field)) if hive::speller(&new_empty_array(field.data_type())).is_some() => Ok(position),
            Some((_, field)) => {
                Err(Error::usage(format!("{} values cannot name folders", field.data_type())).in_column(name))
            }
            None => Err(Error::usage(format!("there is no top-level column \"{name}\" to partition by"))),
        };
        let keys: Vec<usize> =
            partition_by.iter().map(|name| position(name.as_ref())).collect::<Result<_>>().map_err(locate)?;
        let stored: Vec<usize> = (0..schema.fields().len()).filter(|position| !keys.contains(position)).collect();
        if stored.is_empty() || stored.len() + keys.len() > schema.fields().len() {
            return Err(locate(Error::usage("the partition columns must differ, and leave one for the files")));
        }
        Writer::new(io::sink(), schema.project(&stored).expect("the positions exist").into(), options)
            .map_err(locate)?;
        let local = || LocalFolder::create(location.name()).map(|folder| Box::new(folder) as _);
        let temporary = Some(location.remote()?.map_or_else(local, |remote| remote.create_folder()).map_err(locate)?);
        Ok(Self {
            location,
            schema,
            options: options.clone(),
            keys,
            stored,
            partitions: HashMap::new(),
            open: VecDeque::new(),
            temporary,
        })
    }

    /// Adds rows. Those of one partition keep their order.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let temporary = self.temporary.take().ok_or_else(failed)?;
        self.add(&*temporary, batch).map_err(|error| error.in_file(&self.location))?;
        self.temporary = Some(temporary);
        Ok(())
    }

    fn add(&mut self, root: &dyn DraftFolder, batch: &RecordBatch) -> Result<()> {
        if !accepts_fields(self.schema.fields(), batch.schema_ref().fields()) {
            return Err(Error::usage(format!("a batch has the schema [{}], not [{}]", batch.schema(), self.schema)));
        }
        let spellers = self.keys.iter().map(|key| hive::speller(batch.column(*key))).collect::<Option<Vec<_>>>();
        let spellers = spellers.ok_or_else(|| Error::usage("a partition column cannot be run-end encoded"))?;
        let mut groups = std::collections::BTreeMap::<Vec<Option<String>>, Vec<u32>>::new();
        for row in 0..batch.num_rows() {
            groups.entry(spellers.iter().map(|spell| spell(row)).collect()).or_default().push(row as u32);
        }
        let stored = batch.project(&self.stored).expect("the positions exist");
        for (values, rows) in groups {
            let folders = self
                .keys
                .iter()
                .zip(&values)
                .map(|(key, value)| hive::folder(self.schema.field(*key).name(), value.as_deref()));
            let rows = arrow_select::take::take_record_batch(&stored, &UInt32Array::from(rows))
                .map_err(|error| Error::limit(error.to_string()))?;
            self.writer(root, folders.collect())?.write(&rows)?;
        }
        Ok(())
    }

    fn writer(&mut self, root: &dyn DraftFolder, folder: PathBuf) -> Result<&mut Writer<PendingFile>> {
        if self.partitions.get(&folder).is_none_or(|(_, writer)| writer.is_none()) {
            if self.open.len() == OPEN_FILES {
                self.end_oldest()?;
            }
            let (files, writer) = self.partitions.entry(folder.clone()).or_default();
            let path = folder.join(format!("part-{files:08}.parquet"));
            let file = root.create(&path, &self.options).map(PendingFile).map_err(Error::from);
            let name = self.location.name().join(path).display().to_string();
            let schema = self.schema.project(&self.stored).expect("the positions exist");
            *writer = Some(Writer::of_pending(file, name, schema.into(), &self.options)?);
            *files += 1;
            self.open.push_back(folder.clone());
        }
        Ok(self.partitions.get_mut(&folder).and_then(|(_, writer)| writer.as_mut()).expect("it has just been opened"))
    }

    fn end_oldest(&mut self) -> Result<()> {
        let oldest = self.open.pop_front().and_then(|folder| self.partitions.get_mut(&folder)?.1.take());
        oldest.map(Writer::finish).transpose().map(drop)
    }

    /// Ends every file, and gives the folder its name.
    pub fn finish(mut self) -> Result<()> {
        let mut temporary = self.temporary.take().ok_or_else(failed)?;
        // With no rows, one file under null partitions still records the columns.
        if self.partitions.is_empty() {
            let folder = self.keys.iter().map(|key| hive::folder(self.schema.field(*key).name(), None)).collect();
            self.writer(&*temporary, folder)?;
        }
        while !self.open.is_empty() {
            self.end_oldest()?;
        }
        temporary.commit().map_err(|error| Error::from(error).in_file(&self.location))
    }
}

pub(crate) fn occupied() -> Error {
    Error::usage("it exists and is not an empty folder, and a dataset is never replaced")
}

fn failed() -> Error {
    Error::usage("the writer has failed before, so its dataset cannot be completed")
}
