//! Writing and reading one table both ways, in memory.

use std::time::{Duration, Instant};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use marquetry::{Bytes, Error, Experiment, Input, Level, ParquetFile, ReadOptions, Result, WriteOptions, Writer};

use crate::exact;

/// What to compare, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// What the prototype adds to the options.
    pub experiments: Vec<&'static Experiment>,
    /// The options of both sides. They name no column, since each is also written alone.
    pub options: WriteOptions,
    /// Each time is the best of this many, with the two sides taking turns.
    pub rounds: usize,
    /// How many threads write and read.
    pub threads: usize,
}

/// The outcome for one table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// Each top-level column by name, as a file of its own. Its size is that of its pages.
    pub columns: Vec<(String, Row)>,
    /// The whole table. Its size is that of the file.
    pub whole: Row,
    /// The prototype's file of the whole table.
    pub file: Bytes,
}

/// The two sides of a column or a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// Without the experiments.
    pub baseline: Cost,
    /// With them.
    pub prototype: Cost,
    /// How the prototype failed to give back the values that it was given, if it did.
    pub fault: Option<String>,
}

/// What one side takes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Cost {
    /// The bytes stored.
    pub bytes: u64,
    /// The time to write.
    pub write: Duration,
    /// The time to open and read, unless that fails.
    pub read: Option<Duration>,
}

/// Measures each column of a table, and then all of it. A failure of the prototype to read is a [fault](Row::fault).
pub fn compare(schema: &SchemaRef, batches: &[RecordBatch], setup: &Setup) -> Result<Comparison> {
    if batches.iter().any(|batch| batch.schema_ref().fields() != schema.fields()) {
        return Err(Error::usage("a batch does not have the table's schema"));
    }
    let mut columns = Vec::new();
    for (number, field) in schema.fields().iter().enumerate() {
        let alone: Vec<_> = batches.iter().map(|batch| batch.project(&[number]).expect("it has the schema")).collect();
        let schema = schema.project(&[number]).expect("the field is one of its own").into();
        columns.push((field.name().clone(), setup.measure(&schema, &alone, page_bytes)?.0));
    }
    let (whole, file) = setup.measure(schema, batches, |file| Ok(file.source().size()))?;
    Ok(Comparison { columns, whole, file })
}

impl Comparison {
    /// Whether every value came back bit for bit.
    pub fn is_exact(&self) -> bool {
        self.columns.iter().map(|(_, row)| row).chain([&self.whole]).all(|row| row.fault.is_none())
    }
}

impl Setup {
    /// The writer's defaults at the lowest level that admits the experiments, with 3 rounds on one thread.
    pub fn new(experiments: &[&'static Experiment]) -> Self {
        let options = WriteOptions::new().level(lowest_level(experiments));
        Self { experiments: experiments.to_vec(), options, rounds: 3, threads: 1 }
    }

    pub(crate) fn open(&self, input: Input) -> Result<ParquetFile> {
        ParquetFile::new(self.experiments.iter().copied().fold(input, Input::with_experiment))
    }

    fn measure(
        &self,
        schema: &SchemaRef,
        batches: &[RecordBatch],
        size: fn(&ParquetFile) -> Result<u64>,
    ) -> Result<(Row, Bytes)> {
        let baseline = self.options.clone().threads(self.threads);
        let prototype = self.experiments.iter().copied().fold(baseline.clone(), WriteOptions::experiment);
        let (mut costs, mut last) = ([Cost { bytes: 0, write: Duration::MAX, read: None }; 2], Bytes::new());
        for _ in 0..self.rounds.max(1) {
            for (cost, options) in costs.iter_mut().zip([&baseline, &prototype]) {
                let start = Instant::now();
                let mut writer = Writer::new(Vec::new(), schema.clone(), options)?;
                batches.iter().try_for_each(|batch| writer.write(batch))?;
                last = writer.finish()?.into();
                cost.write = cost.write.min(start.elapsed());

                let start = Instant::now();
                let file = self.open(Input::from_bytes(last.clone()))?;
                let read = file.read(&ReadOptions::new().threads(self.threads))?.try_for_each(|batch| batch.map(drop));
                cost.read = cost.read.into_iter().chain(read.is_ok().then(|| start.elapsed())).min();
                cost.bytes = size(&file)?;
            }
        }
        let fault = exact::fault(&self.open(Input::from_bytes(last.clone()))?, batches);
        Ok((Row { baseline: costs[0], prototype: costs[1], fault }, last))
    }
}

pub(crate) fn lowest_level(experiments: &[&Experiment]) -> Level {
    experiments.iter().map(|it| it.declaration().level()).max().unwrap_or_default()
}

fn page_bytes(file: &ParquetFile) -> Result<u64> {
    let (footer, source) = (file.footer(), file.source());
    let columns = footer.schema().columns().len();
    let chunks = (0..footer.row_groups().len()).flat_map(|group| (0..columns).map(move |column| (group, column)));
    chunks.map(|(group, column)| file.chunk(&source, group, column).map(|it| it.range.end - it.range.start)).sum()
}
