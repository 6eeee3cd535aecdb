//! From a key, a prefix or a glob to objects, by the rules for folders.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};

use futures::{StreamExt, TryStreamExt, stream};
use marquetry_base::{Error, Result};

use super::Object;
use super::error::{failure, found, is, missing};
use crate::dataset::{Glob, WILDCARDS, is_hidden};
use crate::location::Remote;
use crate::remote::runtime::wait;

/// The prefix below which partitions are looked for, and the data files in order. There is at least one.
pub(super) fn data_files(object: &Object) -> Result<(Object, Vec<Object>)> {
    let key = object.key.trim_end_matches('/');
    let wildcard = key.find(WILDCARDS).filter(|_| object.store.has_globs);
    // Trying the key as an object spares a file the listing, and the permission to list.
    let may_be_file = wildcard.is_none() && !object.name().ends_with('/') && !object.name().is_empty();
    let opened = if may_be_file { found(object.open())? } else { None };
    let opened =
        opened.map(|input| Object { size: Some(input.source().size()), opened: keep(input), ..object.clone() });
    // Some stores show a folder as an empty object.
    if let Some(file) = opened.clone().filter(|file| file.size != Some(0)) {
        return Ok((object.clone(), vec![file]));
    }
    let root = object.at(wildcard.map_or(key, |at| key[..at].rsplit_once('/').map_or("", |(fixed, _)| fixed)));
    let listed = match listing(&root) {
        // A plain web server has no listings.
        Err(_) if may_be_file && !object.store.has_globs => BTreeMap::new(),
        listed => listed?,
    };
    let is_literal = listed.keys().any(|path| path.starts_with(key));
    let glob = wildcard.filter(|_| !is_literal).map(|_| Glob::new(key)).transpose()?;
    let root = if glob.is_some() { root } else { object.at(key) };
    let is_data = |path: &Path| {
        let mut folders =
            path.ancestors().filter(|it| glob.as_ref().map_or(*it == Path::new(key), |glob| glob.matches(it)));
        folders.any(|folder| !path.strip_prefix(folder).is_ok_and(|rest| rest.iter().any(is_hidden)))
    };
    let with_sidecar = |file: &Object| {
        let may_have_sidecar = file.beside().is_some_and(|it| listed.contains_key(Path::new(&it.key)));
        Object { may_have_sidecar, ..file.clone() }
    };
    let files = listed.iter().filter(|(path, _)| is_data(path)).map(|(_, file)| with_sidecar(file));
    let mut files = without_markers(files.collect())?;
    files.extend(opened.filter(|_| listed.is_empty()));
    match (files.is_empty(), glob) {
        (false, _) => Ok((root, files)),
        (true, Some(_)) => Err(Error::usage("no object matches this pattern")),
        (true, None) if listed.is_empty() && may_be_file => Err(missing()),
        (true, None) => Err(Error::usage("the folder has no data files")),
    }
}

fn keep<T>(value: T) -> std::sync::Arc<std::sync::Mutex<Option<T>>> {
    std::sync::Arc::new(Some(value).into())
}

pub(super) fn walk(folder: &Object) -> Result<Vec<Object>> {
    let is_shown = |path: &Path| {
        let below = path.strip_prefix(&folder.key).ok().and_then(Path::parent);
        below.is_some_and(|folders| !folders.iter().any(is_hidden))
    };
    Ok(listing(folder)?.into_iter().filter(|(path, _)| is_shown(path)).map(|(_, file)| file).collect())
}

/// Every object below a prefix, in the order of paths, but for the markers of folders that have something in them.
pub(super) fn listing(folder: &Object) -> Result<BTreeMap<PathBuf, Object>> {
    let (client, prefix) = (folder.store.client.clone(), folder.path()?);
    let listed = wait(async move { client.list(Some(&prefix)).try_collect::<Vec<_>>().await }).map_err(failure);
    let listed = listed.or_else(|error| if is(&error, ErrorKind::NotFound) { Ok(Vec::new()) } else { Err(error) })?;
    let entry = |key: &str, size| (PathBuf::from(key), Object { size: Some(size), ..folder.at(key) });
    let all: BTreeMap<_, _> = listed.iter().map(|meta| entry(meta.location.as_ref(), meta.size)).collect();
    let is_marker = |path: &PathBuf, object: &Object| {
        let has_files =
            || all.range::<PathBuf, _>((Excluded(path), Unbounded)).next().is_some_and(|it| it.0.starts_with(path));
        object.size == Some(0) && (path == Path::new(&folder.key) || object.key.ends_with("_$folder$") || has_files())
    };
    Ok(all.iter().filter(|(path, object)| !is_marker(path, object)).map(|(a, b)| (a.clone(), b.clone())).collect())
}

/// The marker of an empty folder is listed without its slash, so only asking for it tells it from an empty file.
fn without_markers(files: Vec<Object>) -> Result<Vec<Object>> {
    let real = |file: Object| async { Ok((file.size != Some(0) || file.clone().probe().await?).then_some(file)) };
    let files: Result<Vec<_>> = wait(stream::iter(files).map(real).buffered(32).try_collect());
    Ok(files?.into_iter().flatten().collect())
}
