use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use marquetry_base::{Error, Result};

use crate::aes::{self, Aes};
use crate::module::Nonce;

/// With more random nonces than this under one key, two might be equal.
const MOST_NONCES: u64 = 1 << 32;

/// An AES key. Its bytes cannot be read back. Clones share one schedule, which is wiped when the last is dropped.
#[derive(Clone)]
pub struct Key {
    shared: Arc<Shared>,
    metadata: Option<Arc<[u8]>>,
}

struct Shared {
    aes: Aes,
    nonces: AtomicU64,
}

impl Key {
    /// A key of 16, 24 or 32 bytes. Wiping `bytes` is up to the caller.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        Ok(Self { shared: Arc::new(Shared { aes: Aes::new(bytes)?, nonces: AtomicU64::new(0) }), metadata: None })
    }

    /// Gives it what a file records for a reader to find it by: a name, say, or the key wrapped by another.
    /// This is not secret.
    #[must_use]
    pub fn with_metadata(self, metadata: impl AsRef<[u8]>) -> Self {
        Self { metadata: Some(metadata.as_ref().into()), ..self }
    }

    /// What a file records of it.
    pub fn metadata(&self) -> Option<&[u8]> {
        self.metadata.as_deref()
    }

    pub(crate) fn aes(&self) -> &Aes {
        &self.shared.aes
    }

    pub(crate) fn fresh_nonce(&self) -> Result<Nonce> {
        if self.shared.nonces.fetch_add(1, Relaxed) >= MOST_NONCES {
            return Err(Error::limit("the key has encrypted 2^32 modules, and cannot safely encrypt more"));
        }
        aes::random()
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use marquetry_base::Kind;

    use super::*;

    #[test]
    fn clones_share_the_limit_on_nonces() {
        let key = Key::new(&[7; 16]).unwrap();
        key.shared.nonces.store(MOST_NONCES - 2, Relaxed);
        assert_ne!(key.fresh_nonce().unwrap(), key.clone().fresh_nonce().unwrap());
        assert_eq!(key.with_metadata("another name").fresh_nonce().unwrap_err().kind(), Kind::Limit);
    }
}
