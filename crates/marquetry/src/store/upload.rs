//! Sending an object in parts, side by side, in bounded memory. Nothing shows in the store until it is completed.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use marquetry_base::Result;
use object_store::{MultipartUpload, ObjectStoreExt, PutMode};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use super::Object;
use super::error::{exists, failure, is};
use crate::remote::runtime::{REQUESTS, wait};
use crate::write::Unfinished;

/// The most bytes on their way, unless one part is larger.
const IN_FLIGHT: usize = 64 << 20;

/// Parts double after each thousand, so the 10,000 that S3 allows hold more than 7 TiB.
fn part_size(parts: usize) -> usize {
    usize::try_from(8u64 << 20 << (parts / 1000).min(9)).unwrap_or(usize::MAX)
}

/// An object's bytes so far. Dropping it aborts the upload.
#[derive(Debug)]
pub(super) struct Upload {
    pub object: Object,
    unsent: Vec<u8>,
    parts: usize,
    /// `None` until there is more than one part, and for a store that takes objects only whole.
    started: Option<(Arc<Mutex<Multipart>>, Unfinished)>,
    takes_parts: bool,
}

#[derive(Debug)]
struct Multipart {
    upload: Box<dyn MultipartUpload>,
    /// The parts on their way, and their sizes.
    sending: VecDeque<(JoinHandle<object_store::Result<()>>, usize)>,
}

impl Multipart {
    /// Waits until at most `bytes` are on their way.
    async fn drain_to(&mut self, bytes: usize) -> Result<()> {
        while self.sending.iter().map(|(_, size)| size).sum::<usize>() > bytes
            && let Some((part, _)) = self.sending.pop_front()
        {
            part.await.map_err(io::Error::other)?.map_err(failure)?;
        }
        Ok(())
    }

    async fn abort(&mut self) {
        for (part, _) in std::mem::take(&mut self.sending) {
            part.abort();
            drop(part.await);
        }
        // If this fails too there is nobody to tell, and there is still no object.
        drop(self.upload.abort().await);
    }
}

impl Upload {
    pub fn new(object: Object) -> Self {
        Self { object, unsent: Vec::new(), parts: 0, started: None, takes_parts: true }
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        while self.takes_parts && self.unsent.len() + bytes.len() > part_size(self.parts) {
            let (first, rest) = bytes.split_at(part_size(self.parts) - self.unsent.len());
            self.unsent.extend_from_slice(first);
            bytes = rest;
            match self.start() {
                Err(error) if is(&error, ErrorKind::Unsupported) => self.takes_parts = false,
                started => self.send(started?)?,
            }
        }
        self.unsent.extend_from_slice(bytes);
        Ok(())
    }

    fn start(&mut self) -> Result<Arc<Mutex<Multipart>>> {
        if self.started.is_none() {
            let (client, path) = (self.object.store.client.clone(), self.object.path()?);
            self.started = Some(Unfinished::begin(|| {
                let upload = wait(async move { client.put_multipart(&path).await }).map_err(failure)?;
                let multipart = Arc::new(Mutex::new(Multipart { upload, sending: VecDeque::new() }));
                Ok::<_, crate::Error>((multipart.clone(), move || {
                    wait(async move { multipart.lock().await.abort().await })
                }))
            })?);
        }
        Ok(self.started.as_ref().expect("it has been started").0.clone())
    }

    fn send(&mut self, multipart: Arc<Mutex<Multipart>>) -> Result<()> {
        let part = std::mem::take(&mut self.unsent);
        self.parts += 1;
        wait(async move {
            let (mut multipart, size) = (multipart.lock().await, part.len());
            multipart.drain_to(IN_FLIGHT.saturating_sub(size)).await?;
            let sending = REQUESTS.spawn(multipart.upload.put_part(part.into()));
            multipart.sending.push_back((sending, size));
            Ok(())
        })
    }

    /// Sends all that is left as parts, so that the upload holds no memory while it waits to be completed.
    pub fn send_all(&mut self) -> Result<()> {
        let multipart = self.start()?;
        if !self.unsent.is_empty() {
            self.send(multipart.clone())?;
        }
        wait(async move { multipart.lock().await.drain_to(0).await })
    }

    /// Sends all but what one last request will.
    pub fn prepare(&mut self) -> Result<()> {
        if self.started.is_some() { self.send_all() } else { Ok(()) }
    }

    /// Makes the object appear. Only a small one can be put on the condition that there is none, so a large one asks.
    pub async fn complete(&mut self, replace: bool) -> Result<()> {
        let (client, path) = (&self.object.store.client, self.object.path()?);
        let whole = object_store::PutPayload::from(std::mem::take(&mut self.unsent));
        if !replace && self.started.is_none() {
            match client.put_opts(&path, whole.clone(), PutMode::Create.into()).await.map_err(failure) {
                Err(error) if is(&error, ErrorKind::Unsupported) => {}
                outcome => return outcome.map(drop),
            }
        }
        if !replace && self.object.clone().probe().await? {
            return Err(exists());
        }
        let Some((multipart, unfinished)) = &self.started else {
            return client.put(&path, whole).await.map(drop).map_err(failure);
        };
        multipart.lock().await.upload.complete().await.map_err(failure)?;
        unfinished.keep();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_that_s3_allows_hold_seven_tebibytes() {
        assert!((0..10_000).all(|part| (5 << 20..=5 << 30).contains(&part_size(part))));
        assert!((0..10_000).map(part_size).sum::<usize>() > 7 << 40);
    }
}
