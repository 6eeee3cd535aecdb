//! Async writing: the blocking writers, a call at a time, away from the executor.

use std::io::Write;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use marquetry_base::{Error, Result};
use tokio::io::AsyncWrite;
use tokio_util::io::SyncIoBridge;

use super::runtime::{REQUESTS, WORK, unblock};
use crate::{DatasetWriter, Location, PendingFile, WriteOptions, Writer};

/// A [`Writer`] or a [`DatasetWriter`] for any executor. After a call that was cancelled it can only be dropped, and
/// what it has begun is then cleared away in the background.
#[derive(Debug)]
pub struct AsyncWriter<T: Send + 'static>(Option<T>);

impl<T: Send + 'static> AsyncWriter<T> {
    async fn start(create: impl FnOnce() -> Result<T> + Send + 'static) -> Result<Self> {
        unblock(|| create().map(|writer| Self(Some(writer)))).await
    }

    fn take(&mut self) -> Result<T> {
        self.0.take().ok_or_else(|| Error::usage("a call to the writer was cancelled, so it cannot be completed"))
    }

    async fn call(&mut self, work: impl FnOnce(&mut T) -> Result<()> + Send + 'static) -> Result<()> {
        let mut writer = self.take()?;
        let (outcome, back) = unblock(move || (work(&mut writer), Self(Some(writer)))).await;
        *self = back;
        outcome
    }

    async fn end<U: Send + 'static>(mut self, finish: fn(T) -> Result<U>) -> Result<U> {
        let writer = self.take()?;
        unblock(move || finish(writer)).await
    }
}

/// Aborting an upload takes a request.
impl<T: Send + 'static> Drop for AsyncWriter<T> {
    fn drop(&mut self) {
        self.0.take().map(|writer| WORK.spawn_blocking(|| drop(writer)));
    }
}

impl AsyncWriter<Writer<PendingFile>> {
    /// As [`Writer::create`].
    pub async fn create(location: impl Into<Location>, schema: SchemaRef, options: &WriteOptions) -> Result<Self> {
        let (location, options) = (location.into(), options.clone());
        Self::start(move || Writer::create(location, schema, &options)).await
    }
}

impl<S: AsyncWrite + Unpin + Send + 'static> AsyncWriter<Writer<SyncIoBridge<S>>> {
    /// As [`Writer::new`]. [`finish`](Self::finish) flushes the sink, and gives it back inside a bridge.
    pub fn new(sink: S, schema: SchemaRef, options: &WriteOptions) -> Result<Self> {
        let sink = SyncIoBridge::new_with_handle(sink, REQUESTS.handle().clone());
        Writer::new(sink, schema, options).map(|writer| Self(Some(writer)))
    }
}

impl<W: Write + Send + 'static> AsyncWriter<Writer<W>> {
    /// As [`Writer::write`].
    pub async fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let batch = batch.clone();
        self.call(move |writer| writer.write(&batch)).await
    }

    /// As [`Writer::end_row_group`].
    pub async fn end_row_group(&mut self) -> Result<()> {
        self.call(Writer::end_row_group).await
    }

    /// As [`Writer::finish`].
    pub async fn finish(self) -> Result<W> {
        self.end(Writer::finish).await
    }
}

impl AsyncWriter<DatasetWriter> {
    /// As [`DatasetWriter::create`].
    pub async fn create_dataset(
        location: impl Into<Location>,
        schema: SchemaRef,
        partition_by: &[impl AsRef<str>],
        options: &WriteOptions,
    ) -> Result<Self> {
        let keys: Vec<String> = partition_by.iter().map(|key| key.as_ref().into()).collect();
        let (location, options) = (location.into(), options.clone());
        Self::start(move || DatasetWriter::create(location, schema, &keys, &options)).await
    }

    /// As [`DatasetWriter::write`].
    pub async fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let batch = batch.clone();
        self.call(move |writer| writer.write(&batch)).await
    }

    /// As [`DatasetWriter::finish`].
    pub async fn finish(self) -> Result<()> {
        self.end(DatasetWriter::finish).await
    }
}
