//! What writers have begun and must not leave behind, even if the process is told to stop.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

type Removal = Box<dyn FnOnce() + Send>;

static REMOVALS: Mutex<BTreeMap<u64, Removal>> = Mutex::new(BTreeMap::new());
/// Beginning, committing and removing hold this for reading, so that none of them is cut short.
static IS_ABANDONED: RwLock<bool> = RwLock::new(false);

/// Removes the temporary files and aborts the uploads of every writer in the process, for a program that has been told
/// to stop. A commit that is under way ends first, and all later ones fail. It blocks, so it is not for a signal's
/// own handler.
pub fn abandon_writes() {
    let mut is_abandoned = IS_ABANDONED.write().unwrap_or_else(PoisonError::into_inner);
    *is_abandoned = true;
    let all = std::mem::take(&mut *removals());
    all.into_values().rev().for_each(|remove| remove());
}

/// Removes a temporary file or an upload when it is dropped, unless that is kept.
#[derive(Debug)]
pub(crate) struct Unfinished(u64);

impl Unfinished {
    /// `create` gives a thing, and the way to remove it.
    pub fn begin<T, R: FnOnce() + Send + 'static, E: From<io::Error>>(
        create: impl FnOnce() -> Result<(T, R), E>,
    ) -> Result<(T, Self), E> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self::commit(|| {
            let ((thing, remove), number) = (create()?, COUNT.fetch_add(1, Relaxed));
            removals().insert(number, Box::new(remove));
            Ok((thing, Self(number)))
        })?
    }

    /// Does `work` wholly before writes are abandoned, or not at all. It must neither begin nor drop one of these.
    pub fn commit<T>(work: impl FnOnce() -> T) -> io::Result<T> {
        let is_abandoned = hold();
        if *is_abandoned { Err(io::Error::other("the write was abandoned")) } else { Ok(work()) }
    }

    #[cfg(feature = "object-store")]
    pub fn keep(&self) {
        removals().remove(&self.0);
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        let (_held, removal) = (hold(), removals().remove(&self.0));
        removal.into_iter().for_each(|remove| remove());
    }
}

fn hold() -> RwLockReadGuard<'static, bool> {
    IS_ABANDONED.read().unwrap_or_else(PoisonError::into_inner)
}

fn removals() -> MutexGuard<'static, BTreeMap<u64, Removal>> {
    REMOVALS.lock().unwrap_or_else(PoisonError::into_inner)
}
