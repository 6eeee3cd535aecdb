#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

#[cfg_attr(not(feature = "aes"), path = "no_aes.rs")]
mod aes;
mod cipher;
mod decryption;
mod encryption;
mod key;
mod module;
mod retriever;

pub use cipher::{Algorithm, Cipher, Scheme};
pub use decryption::{Decryption, Decryptor};
pub use encryption::{Encryption, Encryptor, Protection};
pub use key::Key;
pub use module::{Module, first_module_len};
pub use retriever::{KeyRequest, KeyRetriever, KeyRing};
