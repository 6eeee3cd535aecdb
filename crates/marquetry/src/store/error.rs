//! A store's failures as ours.

use std::io::{self, ErrorKind};

use marquetry_base::{Error, Result};
use object_store::Error as Failure;

use crate::url::without_secrets;

/// The most characters of a server's reply that are shown. Some send a whole web page.
const LONGEST: usize = 600;

pub(super) fn failure(failure: Failure) -> Error {
    let (kind, message) = match &failure {
        Failure::NotFound { .. } => return missing(),
        Failure::Precondition { .. } => return replaced(),
        Failure::AlreadyExists { .. } => return exists(),
        Failure::InvalidPath { source } => return Error::usage(format!("the key is not valid: {source}")),
        Failure::PermissionDenied { source, .. } | Failure::Unauthenticated { source, .. } => {
            (ErrorKind::PermissionDenied, format!("access is denied: {}", describe(&**source)))
        }
        Failure::NotSupported { .. } | Failure::NotImplemented { .. } => (ErrorKind::Unsupported, describe(&failure)),
        _ => (ErrorKind::Other, describe(&failure)),
    };
    io::Error::new(kind, message).into()
}

pub(super) fn missing() -> Error {
    io::Error::new(ErrorKind::NotFound, "there is no such object").into()
}

pub(super) fn replaced() -> Error {
    io::Error::other("the object was replaced or deleted while it was being read").into()
}

pub(super) fn exists() -> Error {
    io::Error::new(ErrorKind::AlreadyExists, "the object exists").into()
}

pub(super) fn is(error: &Error, kind: ErrorKind) -> bool {
    error.io().is_some_and(|io| io.kind() == kind)
}

/// `None` for an object that does not exist.
pub(super) fn found<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| if is(&error, ErrorKind::NotFound) { Ok(None) } else { Err(error) })
}

/// The message and its first cause, without the secrets of any URL in them.
fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let (mut text, cause) = (error.to_string(), std::iter::successors(Some(error), |error| error.source()).last());
    if let Some(cause) = cause.map(ToString::to_string).filter(|cause| !text.contains(cause)) {
        text = format!("{text}: {cause}");
    }
    // A reply may quote the request that it refuses, with its token or its signature, so only its gist is kept.
    let element = |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
    let gist = [text.split('<').next(), element("Code"), element("Message")];
    let clean = |word: &str| match word.find("http").filter(|_| word.contains("://")) {
        Some(at) => format!("{}{}", &word[..at], without_secrets(&word[at..])),
        None => word.split_inclusive('?').next().unwrap_or_default().into(),
    };
    let words: Vec<_> = gist.into_iter().flatten().flat_map(str::split_whitespace).map(clean).collect();
    words.join(" ").chars().take(LONGEST).collect()
}
