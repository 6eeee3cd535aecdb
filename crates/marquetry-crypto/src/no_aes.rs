//! A build without the `aes` feature, in which no key can exist.

use marquetry_base::{Error, Result};

use crate::module::{Nonce, Tag};

pub(crate) enum Aes {}

impl Aes {
    pub fn new(_: &[u8]) -> Result<Self> {
        Err(left_out())
    }

    pub fn seal(&self, _: &Nonce, _: &[u8], _: &[u8], _: &mut [u8]) -> Tag {
        match *self {}
    }

    pub fn open(&self, _: &Nonce, _: &[u8], _: &[u8], _: &Tag, _: &mut [u8]) -> bool {
        match *self {}
    }

    pub fn apply_keystream(&self, _: &Nonce, _: &[u8], _: &mut [u8]) {
        match *self {}
    }
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    Err(left_out())
}

fn left_out() -> Error {
    Error::unsupported("this build leaves out encryption")
}
