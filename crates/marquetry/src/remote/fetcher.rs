//! A blocking [`Source`] over an async one, which fetches what has been announced ahead of its reader.

use std::io;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use futures::FutureExt;
use futures::future::BoxFuture;
use marquetry_base::{Bytes, Error, Pool, Result, Source};
use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;

use super::blocks::Blocks;
use super::runtime::REQUESTS;
use crate::Input;

/// Random access to the bytes of one file, by async requests. They run side by side on Marquetry's own tokio runtime.
///
/// ```
/// use std::ops::Range;
///
/// use marquetry::{AsyncSource, Bytes, Result};
///
/// struct Blob(Bytes);
///
/// impl AsyncSource for Blob {
///     fn size(&self) -> u64 {
///         self.0.len() as u64
///     }
///
///     async fn read(&self, range: Range<u64>) -> Result<Bytes> {
///         Ok(self.0.slice(range.start as usize..range.end as usize))
///     }
/// }
/// ```
pub trait AsyncSource: Send + Sync + 'static {
    /// The file's length in bytes.
    fn size(&self) -> u64;

    /// Exactly the bytes of `range`, which lies within the file. Every reply must come from one version of it.
    fn read(&self, range: Range<u64>) -> impl Future<Output = Result<Bytes>> + Send;
}

impl Input {
    /// Bytes from an async source. Reads announce their ranges, which are joined and fetched side by side.
    pub fn from_async(source: impl AsyncSource) -> Self {
        Self::of_remote(RemoteFile::new(source, Bytes::new(), lanes()))
    }
}

/// Bounds the requests that run ahead of their readers.
pub(crate) fn lanes() -> Arc<Semaphore> {
    Semaphore::new(32).into()
}

/// What all the reads of a remote file share.
pub(crate) struct RemoteFile {
    size: u64,
    fetch: Box<dyn Fn(Range<u64>) -> BoxFuture<'static, Result<Bytes>> + Send + Sync>,
    /// The last bytes, if opening the file gave them.
    tail: Bytes,
    lanes: Arc<Semaphore>,
    /// The source that a tool holds, with what it has announced.
    shared: Mutex<Weak<Fetcher>>,
}

impl RemoteFile {
    pub fn new(source: impl AsyncSource, tail: Bytes, lanes: Arc<Semaphore>) -> Self {
        let (size, source) = (source.size(), Arc::new(source));
        let fetch = Box::new(move |range| {
            let source = source.clone();
            async move { source.read(range).await }.boxed()
        });
        Self { size, fetch, tail, lanes, shared: Mutex::default() }
    }

    pub fn held_bytes(&self) -> u64 {
        self.tail.len() as u64
    }

    /// A read has blocks of its own, which go when it ends, unless a tool is at work on the file.
    pub fn source(self: &Arc<Self>, pool: &Pool) -> Arc<dyn Source> {
        lock(&self.shared).upgrade().unwrap_or_else(|| self.fetcher(pool.clone()))
    }

    /// Tools share theirs, so that what one part of a tool announces serves the others.
    pub fn shared_source(self: &Arc<Self>) -> Arc<dyn Source> {
        let mut shared = lock(&self.shared);
        let fetcher = shared.upgrade().unwrap_or_else(|| self.fetcher(Pool::default()));
        *shared = Arc::downgrade(&fetcher);
        fetcher
    }

    fn fetcher(self: &Arc<Self>, pool: Pool) -> Arc<Fetcher> {
        Arc::new(Fetcher { file: self.clone(), blocks: Blocks::new().into(), pool })
    }

    fn tail_start(&self) -> u64 {
        self.size - self.held_bytes()
    }

    fn request(&self, range: Range<u64>, is_awaited: bool) -> Request {
        let (reply, lanes) = (Arc::new(OnceLock::new()), self.lanes.clone());
        let (fetch, place) = ((self.fetch)(range.clone()), reply.clone());
        let task = REQUESTS.spawn(async move {
            let _lane = if is_awaited { None } else { lanes.acquire().await.ok() };
            let outcome = AssertUnwindSafe(fetch).catch_unwind().await;
            let outcome = outcome.unwrap_or_else(|_| Err(io::Error::other("the source panicked").into()));
            place.get_or_init(|| outcome.and_then(|bytes| of_length(bytes, &range)));
        });
        Request { reply, _task: AbortOnDropHandle::new(task).into() }
    }
}

/// Checks that a reply is as long as its range.
pub(crate) fn of_length(bytes: Bytes, range: &Range<u64>) -> Result<Bytes> {
    if bytes.len() as u64 == range.end - range.start {
        return Ok(bytes);
    }
    let message = format!("bytes {range:?} were asked for, and the reply has {}", bytes.len());
    Err(Error::from(io::Error::new(io::ErrorKind::InvalidData, message)).at_offset(range.start))
}

/// It is called off when its last clone goes.
#[derive(Clone)]
struct Request {
    reply: Arc<OnceLock<Result<Bytes>>>,
    _task: Arc<AbortOnDropHandle<()>>,
}

struct Fetcher {
    file: Arc<RemoteFile>,
    blocks: Mutex<Blocks<Request>>,
    pool: Pool,
}

impl Source for Fetcher {
    fn size(&self) -> u64 {
        self.file.size
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn expect(&self, ranges: &[Range<u64>]) {
        let before_tail = ranges.iter().map(|range| range.start..range.end.min(self.file.tail_start()));
        lock(&self.blocks).announce(before_tail, &|range, is_awaited| self.file.request(range, is_awaited));
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let (file, tail) = (&self.file, self.file.tail_start());
        if range.start > range.end || range.end > file.size {
            let message = format!("bytes {range:?} lie outside the file's {} bytes", file.size);
            return Err(Error::damaged(message).at_offset(range.start));
        }
        let len = usize::try_from(range.end - range.start).unwrap_or(usize::MAX);
        // Arrays point into what is read, so a copy keeps them from holding on to whole blocks.
        let mut buffer = self.pool.take_roomy(len)?;
        let mut copy = |start: u64, bytes: &[u8]| {
            let (from, to) = (range.start.max(start), range.end.min(start + bytes.len() as u64));
            if from < to {
                buffer[(from - range.start) as usize..(to - range.start) as usize]
                    .copy_from_slice(&bytes[(from - start) as usize..(to - start) as usize]);
            }
        };
        let start = |range, is_awaited| file.request(range, is_awaited);
        let requests = lock(&self.blocks).read(range.start..range.end.min(tail), &start);
        for (block, request) in requests {
            // A block that has failed is forgotten, so that a later read tries again.
            let reply = request.reply.wait().as_ref().inspect_err(|_| lock(&self.blocks).release(block.start));
            copy(block.start, reply.map_err(Error::clone)?);
        }
        copy(tail, &file.tail);
        Ok(buffer.freeze())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
