//! The calls into AWS-LC, which picks its instructions at run time and wipes a key schedule when it is dropped.

use aws_lc_rs::aead::{self, Aad, LessSafeKey, UnboundKey};
use aws_lc_rs::cipher::{self, EncryptingKey, EncryptionContext, UnboundCipherKey};
use marquetry_base::{Error, Result};

use crate::module::{Nonce, Tag};

/// The schedules of one key.
pub(crate) struct Aes {
    gcm: LessSafeKey,
    ctr: EncryptingKey,
}

const FITS: &str = "the lengths have been checked";

impl Aes {
    pub fn new(key: &[u8]) -> Result<Self> {
        let (gcm, ctr) = match key.len() {
            16 => (&aead::AES_128_GCM, &cipher::AES_128),
            24 => (&aead::AES_192_GCM, &cipher::AES_192),
            32 => (&aead::AES_256_GCM, &cipher::AES_256),
            len => return Err(Error::usage(format!("a key has 16, 24 or 32 bytes, not {len}"))),
        };
        Ok(Self {
            gcm: LessSafeKey::new(UnboundKey::new(gcm, key).expect(FITS)),
            ctr: UnboundCipherKey::new(ctr, key).and_then(EncryptingKey::ctr).expect(FITS),
        })
    }

    pub fn seal(&self, nonce: &Nonce, aad: &[u8], plain: &[u8], out: &mut [u8]) -> Tag {
        let mut tag = Tag::default();
        self.gcm.seal_out_of_place_scatter(nonce.into(), Aad::from(aad), plain, out, &[], &mut tag).expect(FITS);
        tag
    }

    /// Whether the tag matches. If not, `out` must not be used.
    pub fn open(&self, nonce: &Nonce, aad: &[u8], text: &[u8], tag: &Tag, out: &mut [u8]) -> bool {
        self.gcm.open_separate_gather(nonce.into(), Aad::from(aad), text, tag, out).is_ok()
    }

    /// CTR in either direction, with a counter that starts at 1.
    pub fn apply_keystream(&self, nonce: &Nonce, text: &[u8], out: &mut [u8]) {
        let mut iv = 1u128.to_be_bytes();
        iv[..nonce.len()].copy_from_slice(nonce);
        out.copy_from_slice(text);
        self.ctr.less_safe_encrypt(out, EncryptionContext::Iv128(iv.into())).expect(FITS);
    }
}

/// Straight from the operating system, so that a forked process repeats nothing.
pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(std::io::Error::from)?;
    Ok(bytes)
}
