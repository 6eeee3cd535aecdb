//! Reading a dataset: prune by partition, match the files' columns, and read the files in order.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow_array::{RecordBatch, RecordBatchOptions, new_null_array};
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef};
use marquetry_base::{Error, Kind, Result};
use rayon::prelude::*;

use super::unify::Unifier;
use super::{Dataset, hive};
use crate::filter::holds;
use crate::read::{Finish, with_row_numbers};
use crate::schema::{has_columns, no_such_column};
use crate::{Condition, Explain, ParquetFile, Predicate, ReadOptions, Reader, Strings};

/// Files that have been opened for their schema stay in memory up to this size in all. The others are opened again.
const KEPT_BYTES: u64 = 128 << 20;
/// A file with at most this many bytes and values is read whole by one thread, beside others like it.
const SMALL: u64 = 1 << 20;
const SMALL_VALUES: u64 = 100_000;

/// The record batches of a dataset, in file order. It ends after its first error.
pub struct DatasetReader {
    job: Job,
    left: VecDeque<Planned>,
    /// Files that have been started, of which the first is being delivered.
    started: VecDeque<Started>,
    finish: Finish,
    /// How many rows had been given when the current file's turn came.
    given_before: u64,
    explain: Explain,
    skipped: Vec<Skipped>,
    claimed_rows: u128,
}

/// A damaged file that a read went on after.
#[derive(Debug)]
#[non_exhaustive]
pub struct Skipped {
    /// The file.
    pub path: PathBuf,
    /// How many rows it gave before the damage was met. Those are right.
    pub rows_given: u64,
    /// What is wrong, and where.
    pub error: Error,
}

struct Job {
    dataset: Dataset,
    options: ReadOptions,
    /// The partition columns.
    keys: Vec<FieldRef>,
    schema: SchemaRef,
}

/// A file whose schema is known.
struct Planned {
    number: usize,
    file: Option<ParquetFile>,
    schema: SchemaRef,
    is_small: bool,
    rows: u64,
    /// The names that the read asks about and the file has.
    has: Vec<bool>,
    /// For each field of the dataset, the file's field.
    fields: Arc<[Option<usize>]>,
}

struct Started {
    planned: Planned,
    ready: VecDeque<Result<RecordBatch>>,
    reader: Option<Reader>,
    explain: Explain,
}

impl DatasetReader {
    pub(super) fn new(dataset: Dataset, options: &ReadOptions) -> Result<Self> {
        let mut job = Job {
            keys: partition_fields(&dataset, options),
            dataset,
            options: options.clone(),
            schema: Schema::empty().into(),
        };
        let (mut left, mut skipped, mut explain) = job.open_files()?;
        // A folder that only repeats a column of the files adds nothing, and its type was only a guess.
        let is_stored = |key: &FieldRef| {
            left.iter().any(|it| it.schema.fields().find(key.name()).is_some() || job.is_asked_of(it, key.name()))
        };
        let keys: Vec<_> = job.keys.iter().filter(|key| !is_stored(key)).cloned().collect();
        if std::mem::replace(&mut job.keys, keys).len() > job.keys.len() {
            (left, skipped, explain) = job.open_files()?;
        }
        // Files that differ only in how they would lay out strings are all read as views.
        let mut unified = job.unify(&mut left);
        if unified.is_err() && job.options.strings == Strings::AsWritten {
            job.options.strings = Strings::Views;
            (left, skipped, explain) = job.open_files()?;
            unified = job.unify(&mut left);
        }
        job.schema = unified?;
        left.retain(|planned| job.may_match(planned.number).unwrap_or(true));
        let claimed_rows = left.iter().map(|planned| u128::from(planned.rows)).sum();
        let finish = Finish::new(options);
        Ok(Self {
            job,
            left: left.into(),
            started: VecDeque::new(),
            finish,
            given_before: 0,
            explain,
            skipped,
            claimed_rows,
        })
    }

    /// The schema of each batch: the files' columns, and then the partitions'.
    pub fn schema(&self) -> SchemaRef {
        self.job.schema.clone()
    }

    /// The rows that the footers claim, of the files that are to be read.
    pub fn claimed_rows(&self) -> u128 {
        self.claimed_rows
    }

    /// What has been skipped so far.
    pub fn explain(&self) -> Explain {
        let mut explain = self.explain;
        self.started
            .iter()
            .for_each(|started| explain += started.reader.as_ref().map_or(started.explain, Reader::explain));
        Explain { files: self.job.dataset.parts.len() as u64, rows_returned: self.finish.given, ..explain }
    }

    /// The damaged files that have been [gone past](Dataset::skip_damaged) so far.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// The file that the last batch came from, and how many rows had been given before its first.
    pub fn current_file(&self) -> Option<(&Path, u64)> {
        self.started.front().map(|it| (&*self.job.dataset.parts[it.planned.number].path, self.given_before))
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        while !self.finish.is_done() {
            if self.started.is_empty() {
                self.start_files();
            }
            let Some(current) = self.started.front_mut() else { break };
            match current.ready.pop_front().or_else(|| current.reader.as_mut()?.next()) {
                Some(Ok(batch)) => {
                    if let Some(batch) = self.finish.apply(self.job.complete(&current.planned, &batch))? {
                        return Ok(Some(batch));
                    }
                    continue;
                }
                Some(Err(error)) => self.skipped.push(self.job.skip(
                    current.planned.number,
                    self.finish.given - self.given_before,
                    error,
                )?),
                None => {}
            }
            self.explain += current.reader.as_ref().map_or(current.explain, Reader::explain);
            self.started.pop_front();
            self.given_before = self.finish.given;
        }
        Ok(None)
    }

    /// Starts one large file, or reads a run of small ones in parallel.
    fn start_files(&mut self) {
        let (threads, wanted) =
            (crate::thread_count(self.job.options.threads), self.job.options.limit - self.finish.given);
        let small = self.left.iter().take(32 * threads).take_while(|planned| planned.is_small).count();
        if small < 2 || threads == 1 || self.job.options.limit < SMALL_VALUES {
            return self.started.extend(self.left.pop_front().map(|planned| self.job.start(planned, wanted, false)));
        }
        let run: Vec<_> = self.left.drain(..small).collect();
        self.started = run.into_par_iter().map(|planned| self.job.start(planned, wanted, true)).collect();
    }
}

impl Iterator for DatasetReader {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().inspect_err(|_| (self.left, self.started) = Default::default()).transpose()
    }
}

impl std::fmt::Debug for DatasetReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DatasetReader").field("dataset", &self.job.dataset).finish_non_exhaustive()
    }
}

fn partition_fields(dataset: &Dataset, options: &ReadOptions) -> Vec<FieldRef> {
    let (pairs, mut fields) = (dataset.parts.iter().flat_map(|part| &part.partitions), Vec::<FieldRef>::new());
    let strings = if options.strings == Strings::Offsets { DataType::Utf8 } else { DataType::Utf8View };
    for (key, _) in pairs.clone() {
        if fields.iter().all(|field| field.name() != key) {
            let values = pairs.clone().filter(|(other, _)| other == key).filter_map(|(_, value)| value.as_deref());
            fields.push(Field::new(key, hive::infer(values, strings.clone()), true).into());
        }
    }
    fields
}

impl Job {
    /// The names in the projection, and then those in the filter.
    fn names(&self) -> Vec<&str> {
        let filtered = self.options.filter.iter().flat_map(|filter| filter.columns());
        self.options.columns.iter().flatten().map(String::as_str).chain(filtered).collect()
    }

    fn is_asked_of(&self, planned: &Planned, name: &str) -> bool {
        self.names().into_iter().zip(&planned.has).any(|(asked, has)| *has && asked == name)
    }

    fn key(&self, name: &str) -> Option<&FieldRef> {
        self.keys.iter().find(|key| key.name() == name)
    }

    /// The innermost folder has the last word.
    fn value(&self, number: usize, key: &str) -> Option<&str> {
        self.dataset.parts[number].partitions.iter().rfind(|(other, _)| other == key)?.1.as_deref()
    }

    /// The filter for one file, given its partition values and that it has no column for which `lacks` holds.
    fn filter_of(&self, number: usize, lacks: impl Fn(&str) -> bool) -> Result<Option<Predicate>> {
        let mut known = |name: &str, condition: &Condition| match self.key(name) {
            Some(key) => holds(condition, key.data_type(), &hive::literal(self.value(number, name)))
                .map(Some)
                .map_err(|it| it.in_column(name)),
            None => Ok(lacks(name).then(|| (*condition == Condition::IsNull).then_some(true))),
        };
        self.options.filter.as_ref().map(|filter| filter.assuming(&mut known)).transpose()
    }

    fn may_match(&self, number: usize) -> Result<bool> {
        Ok(self.filter_of(number, |_| false)?.is_none_or(|filter| filter.can_be(true)))
    }

    /// The options for one file, which leave the closure and the limit to the whole.
    fn options_of(&self, number: usize, has: &[bool]) -> Result<ReadOptions> {
        let names = self.names();
        let lacks = |name: &str| !names.iter().zip(has).any(|(asked, has)| *has && *asked == name);
        let columns =
            self.options.columns.as_ref().map(|names| names.iter().filter(|name| !lacks(name)).cloned().collect());
        let filter = self.filter_of(number, lacks)?.map(Arc::new);
        Ok(ReadOptions { columns, filter, residual: None, limit: u64::MAX, ..self.options.clone() })
    }

    /// Opens the files that may match, or else the first, which still gives the schema.
    fn open_files(&self) -> Result<(Vec<Planned>, Vec<Skipped>, Explain)> {
        let all = 0..self.dataset.parts.len();
        // A literal that does not suit a key's guessed type may suit the files' own column. Planning reports it if not.
        let mut numbers: Vec<usize> = all.clone().filter(|number| self.may_match(*number).unwrap_or(true)).collect();
        let explain = Explain { files_by_partition: (all.len() - numbers.len()) as u64, ..Explain::default() };
        numbers.extend(numbers.is_empty().then_some(0));
        let (names, kept) = (self.names(), AtomicU64::new(0));
        let plan = |&number: &usize| {
            let file = self.dataset.open_part(number)?;
            let (has, size) = (has_columns(file.footer().schema(), &names), file.source().size());
            let is_shadowed = names.iter().zip(&has).any(|(name, has)| *has && self.key(name).is_some());
            let schema =
                if is_shadowed { Schema::empty().into() } else { file.read(&self.options_of(number, &has)?)?.schema() };
            let (rows, columns) = (file.rows(), file.footer().schema().columns().len() as u64);
            let is_small = size <= SMALL && rows.saturating_mul(columns) <= SMALL_VALUES;
            // A pipe cannot be opened twice, and open files must not outnumber the descriptors.
            let is_kept = number == numbers[0]
                || file.input.is_in_memory()
                    && (kept.fetch_add(size, Relaxed) < KEPT_BYTES || !self.dataset.parts[number].path.is_file());
            Ok(Planned { number, file: is_kept.then_some(file), schema, is_small, rows, has, fields: [].into() })
        };
        let is_parallel = numbers.len() > 1 && crate::thread_count(self.options.threads) > 1;
        let outcomes: Vec<Result<Planned>> =
            if is_parallel { numbers.par_iter().map(plan).collect() } else { numbers.iter().map(plan).collect() };
        let (mut planned, mut skipped) = (Vec::new(), Vec::new());
        for (outcome, &number) in outcomes.into_iter().zip(&numbers) {
            match outcome {
                Ok(file) => planned.push(file),
                Err(error) => skipped.push(self.skip(number, 0, error)?),
            }
        }
        if planned.is_empty() {
            return Err(skipped.remove(0).error);
        }
        Ok((planned, skipped, explain))
    }

    fn skip(&self, number: usize, rows_given: u64, error: Error) -> Result<Skipped> {
        let may_skip = self.dataset.skips_damaged && error.kind() == Kind::Damaged;
        if may_skip {
            Ok(Skipped { path: self.dataset.parts[number].path.clone(), rows_given, error })
        } else {
            Err(error)
        }
    }

    /// The schema of the whole. Each file learns where its fields go in it.
    fn unify(&self, files: &mut [Planned]) -> Result<SchemaRef> {
        let names = self.names();
        if let Some(at) =
            (0..names.len()).find(|at| self.key(names[*at]).is_none() && !files.iter().any(|it| it.has[*at]))
        {
            let first = files[0].file.clone().map_or_else(|| self.dataset.open_part(files[0].number), Ok)?;
            let keys = self.keys.iter().map(|key| key.name().clone());
            return Err(first.locate(no_such_column(names[at], first.footer().schema(), keys)));
        }
        let mut unifier = Unifier::default();
        let mut places = Vec::<Arc<[usize]>>::new();
        for (at, file) in files.iter().enumerate() {
            let is_like_last = at > 0 && files[at - 1].schema.fields() == file.schema.fields();
            places.push(if is_like_last {
                places[at - 1].clone()
            } else {
                unifier.add(&self.dataset.parts[file.number].path, &file.schema)?.into()
            });
        }
        let mut fields: Vec<_> =
            unifier.finish()?.into_iter().enumerate().map(|(place, field)| (Some(place), field)).collect();
        let numbers = self
            .options
            .row_numbers
            .as_ref()
            .and_then(|name| fields.iter().position(|(_, it)| it.name() == name))
            .map(|at| fields.remove(at));
        let position = |name: &str| {
            let mentions =
                |asked: &String| asked.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
            self.options.columns.as_ref().map_or(Some(0), |columns| columns.iter().position(mentions))
        };
        fields.extend(self.keys.iter().filter(|key| position(key.name()).is_some()).map(|key| (None, key.clone())));
        fields.sort_by_key(|(_, field)| position(field.name()));
        let schema = Schema::new_with_metadata(
            fields.iter().map(|(_, field)| field.clone()).collect::<Vec<_>>(),
            files[0].schema.metadata().clone(),
        );
        fields.extend(numbers);
        for at in 0..files.len() {
            let own = || {
                let of_place: std::collections::HashMap<_, _> =
                    places[at].iter().enumerate().map(|(own, place)| (*place, own)).collect();
                fields.iter().map(|(place, _)| of_place.get(place.as_ref()?).copied()).collect()
            };
            files[at].fields =
                if at > 0 && Arc::ptr_eq(&places[at - 1], &places[at]) { files[at - 1].fields.clone() } else { own() };
        }
        with_row_numbers(&schema.into(), &self.options)
    }

    fn start(&self, mut planned: Planned, wanted: u64, is_read_whole: bool) -> Started {
        let mut open = || {
            let file = planned.file.take().map_or_else(|| self.dataset.open_part(planned.number), Ok)?;
            let limit = if self.options.residual.is_some() { u64::MAX } else { wanted };
            let threads = if is_read_whole { 1 } else { self.options.threads };
            let reader = file.read(&self.options_of(planned.number, &planned.has)?.limit(limit).threads(threads))?;
            match reader.schema().fields() == planned.schema.fields() {
                true => Ok(reader),
                false => Err(file.locate(Error::usage("the file was replaced while the dataset was being read"))),
            }
        };
        let (ready, reader, explain) = match open() {
            Ok(mut reader) if is_read_whole => (reader.by_ref().collect(), None, reader.explain()),
            Ok(mut reader) => {
                reader.announce();
                (VecDeque::new(), Some(reader), Explain::default())
            }
            Err(error) => ([Err(error)].into(), None, Explain::default()),
        };
        Started { planned, ready, reader, explain }
    }

    /// Adds the partition values, and nulls for the columns that the file lacks.
    fn complete(&self, planned: &Planned, batch: &RecordBatch) -> RecordBatch {
        let column = |(field, own): (&FieldRef, &Option<usize>)| match own.map(|own| batch.column(own)) {
            Some(array) if array.data_type() == field.data_type() => array.clone(),
            None if self.key(field.name()).is_some() => {
                hive::array(self.value(planned.number, field.name()), field.data_type(), batch.num_rows())
            }
            _ => new_null_array(field.data_type(), batch.num_rows()),
        };
        let columns = self.schema.fields().iter().zip(&*planned.fields).map(column).collect();
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        RecordBatch::try_new_with_options(self.schema.clone(), columns, &options)
            .expect("the schemas have been matched")
    }
}
