//! From the names of fields to their columns.

use std::collections::HashMap;
use std::ops::Range;

use marquetry_base::{Error, Result};
use marquetry_format::schema::{Annotation, Node, Schema};

use super::logical::{repeated_child, wrapped_element};

/// A field that a name matched.
#[derive(Clone, PartialEq)]
pub(crate) struct Found {
    /// The position and first column of the top-level field that it is in.
    pub root: (usize, usize),
    pub columns: Range<usize>,
}

/// Finds the field that each dotted name stands for. A name may leave out the inner nodes of lists and maps.
/// A field's own name may hold dots too, so every way to split a name is tried.
pub(crate) fn find_columns(schema: &Schema, names: &[&str]) -> Result<Vec<Found>> {
    let mut heads: HashMap<&str, Vec<usize>, foldhash::fast::RandomState> = HashMap::default();
    for (index, name) in names.iter().enumerate() {
        for end in name.match_indices('.').map(|(at, _)| at).chain([name.len()]) {
            heads.entry(&name[..end]).or_default().push(index);
        }
    }
    let mut found = vec![Vec::new(); names.len()];
    for (position, (node, first)) in with_first_columns(schema.fields(), 0).enumerate() {
        for &index in heads.get(&*node.name).into_iter().flatten() {
            search(node, first, names[index], &mut |columns| {
                found[index].push(Found { root: (position, first), columns })
            });
        }
    }
    let only = |(name, found): (&&str, Vec<Found>)| match &found[..] {
        [] => Err(Error::usage(format!("there is no column \"{name}\""))),
        [first, others @ ..] if others.iter().all(|other| other == first) => Ok(first.clone()),
        _ => Err(Error::usage(format!("more than one column is called \"{name}\""))),
    };
    names.iter().zip(found).map(only).collect()
}

pub(super) fn with_first_columns(nodes: &[Node], first: usize) -> impl Iterator<Item = (&Node, usize)> {
    nodes.iter().scan(first, |next, node| Some((node, std::mem::replace(next, *next + node.leaf_count()))))
}

/// Reports each match of `name`, which starts with the name of `node`.
fn search(node: &Node, first: usize, name: &str, report: &mut dyn FnMut(Range<usize>)) {
    match name.strip_prefix(&*node.name) {
        Some("") => report(first..first + node.leaf_count()),
        Some(rest) => rest.strip_prefix('.').into_iter().for_each(|rest| search_inside(node, first, rest, report)),
        None => {}
    }
}

fn search_inside(node: &Node, first: usize, name: &str, report: &mut dyn FnMut(Range<usize>)) {
    with_first_columns(node.children(), first).for_each(|(child, first)| search(child, first, name, report));
    if let Some(repeated) = repeated_child(node) {
        let element = wrapped_element(node, repeated).filter(|_| node.annotation == Some(Annotation::List));
        search_inside(element.unwrap_or(repeated), first, name, report);
    }
}
