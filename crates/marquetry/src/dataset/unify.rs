//! One schema for files whose columns are matched by name.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Fields, Schema};
use marquetry_base::{Error, Result};

/// Each field, with the first file that has it and how many do.
#[derive(Default)]
pub(super) struct Unifier<'a> {
    fields: Vec<(FieldRef, &'a Path, usize)>,
    /// By name and, for fields that share one, by their turn.
    places: HashMap<(String, usize), usize>,
    files: Vec<(&'a Path, Arc<Schema>)>,
}

impl<'a> Unifier<'a> {
    /// Gives the place in the whole of each of the file's fields.
    pub fn add(&mut self, path: &'a Path, schema: &Arc<Schema>) -> Result<Vec<usize>> {
        let mut turns: HashMap<&str, usize> = HashMap::new();
        self.files.push((path, schema.clone()));
        let mut places = Vec::with_capacity(schema.fields().len());
        for field in schema.fields() {
            let turn = turns.entry(field.name()).and_modify(|turn| *turn += 1).or_default();
            let place = *self.places.entry((field.name().clone(), *turn)).or_insert(self.fields.len());
            match self.fields.get_mut(place) {
                None => self.fields.push((field.clone(), path, 1)),
                Some((known, first, count)) => match merged(known, field) {
                    Ok(both) => (*known, *count) = (both, *count + 1),
                    Err(conflict) => {
                        // The part that conflicts may have come from any earlier file.
                        let with = |(earlier, schema): &(&'a Path, Arc<Schema>)| {
                            Some((merged(schema.fields().find(field.name())?.1, field).err()?, *earlier))
                        };
                        let (conflict, earlier) = self.files.iter().find_map(with).unwrap_or((conflict, first));
                        return Err(conflict.between([earlier, path]));
                    }
                },
            }
            places.push(place);
        }
        Ok(places)
    }

    /// The fields in the order in which they were first seen. Only a nullable one may be missing from some files.
    pub fn finish(self) -> Result<Vec<FieldRef>> {
        for (field, first, _) in
            self.fields.iter().filter(|(field, _, count)| *count < self.files.len() && !field.is_nullable())
        {
            if let Some((lacking, _)) =
                self.files.iter().find(|(_, schema)| schema.fields().find(field.name()).is_none())
            {
                return Err(Conflict::new(field, Clash::Lacks(1)).between([first, lacking]));
            }
        }
        Ok(self.fields.into_iter().map(|(field, ..)| field).collect())
    }
}

/// One field for two. Structs have the fields of both, at any depth.
fn merged(known: &FieldRef, other: &FieldRef) -> Result<FieldRef, Conflict> {
    use DataType::*;
    let differ = || Conflict::new(known, Clash::Types(known.data_type().clone(), other.data_type().clone()));
    // The item of a list has no part in a column's name.
    let inside = |a, b| merged(a, b).map_err(|conflict| conflict.renamed(known));
    let (typed, data_type) = match (known.data_type(), other.data_type()) {
        // A column that was all null in one file often has no other type there.
        (a, b) if a == b || *b == Null => (known, a.clone()),
        (Null, b) => (other, b.clone()),
        // An extension type gives its parts a meaning: a Variant's field that is not shredded is not missing.
        _ if known.extension_type_name().or(other.extension_type_name()).is_some() => return Err(differ()),
        (Struct(a), Struct(b)) if has_distinct_names(a) && has_distinct_names(b) => {
            (known, Struct(merged_fields(a, b).map_err(|conflict| conflict.within(known))?))
        }
        (List(a), List(b)) => (known, List(inside(a, b)?)),
        (LargeList(a), LargeList(b)) => (known, LargeList(inside(a, b)?)),
        (FixedSizeList(a, len), FixedSizeList(b, other)) if len == other => (known, FixedSizeList(inside(a, b)?, *len)),
        (Map(a, is_sorted), Map(b, too)) => match (a.data_type(), b.data_type()) {
            (Struct(ours), Struct(theirs)) if ours.len() == 2 && theirs.len() == 2 => {
                let parts = ours.iter().zip(theirs).map(|(a, b)| merged(a, b)).collect::<Result<Fields, _>>();
                let entries = Field::clone(a).with_data_type(Struct(parts.map_err(|it| it.within(known))?));
                (known, Map(entries.into(), *is_sorted && *too))
            }
            _ => return Err(differ()),
        },
        _ => return Err(differ()),
    };
    let is_nullable = [known, other].iter().any(|field| field.is_nullable() || field.data_type().is_null());
    Ok(Field::clone(typed).with_data_type(data_type).with_nullable(is_nullable).into())
}

fn merged_fields(known: &Fields, other: &Fields) -> Result<Fields, Conflict> {
    let alone = |field: &FieldRef, lacking| match field.is_nullable() {
        true => Ok(field.clone()),
        false => Err(Conflict::new(field, Clash::Lacks(lacking))),
    };
    let [ours, theirs] = [known, other].map(|all| all.iter().map(|it| (it.name(), it)).collect::<HashMap<_, _>>());
    let old = known.iter().map(|it| theirs.get(it.name()).map_or_else(|| alone(it, 1), |other| merged(it, other)));
    old.chain(other.iter().filter(|it| !ours.contains_key(it.name())).map(|it| alone(it, 0))).collect()
}

fn has_distinct_names(fields: &Fields) -> bool {
    fields.iter().map(|field| field.name()).collect::<HashSet<_>>().len() == fields.len()
}

/// Why two files cannot be one table.
struct Conflict {
    /// The field's path, from the inside out.
    names: Vec<String>,
    clash: Clash,
}

enum Clash {
    Types(DataType, DataType),
    /// The first or the second file lacks what the other requires.
    Lacks(usize),
}

impl Conflict {
    fn new(field: &Field, clash: Clash) -> Self {
        Self { names: vec![field.name().clone()], clash }
    }

    fn within(mut self, parent: &Field) -> Self {
        self.names.push(parent.name().clone());
        self
    }

    fn renamed(mut self, parent: &Field) -> Self {
        self.names.pop();
        self.within(parent)
    }

    fn between(mut self, files: [&Path; 2]) -> Error {
        let files = files.map(Path::display);
        let message = match &self.clash {
            Clash::Lacks(at) => format!("{} requires this column, and {} lacks it", files[1 - at], files[*at]),
            Clash::Types(a, b) => {
                let is_layout = crate::schema::store::accepts(a, b);
                let hint =
                    if is_layout { "; only their Arrow layouts differ, so ignore the Arrow schemas" } else { "" };
                format!("the types differ: {a} in {}, and {b} in {}{hint}", files[0], files[1])
            }
        };
        self.names.reverse();
        Error::usage(message).in_column(self.names.join("."))
    }
}
