//! Walking two IDLs side by side. Definitions pair up by name, and their members by number, as in a file.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::rules::{self, Rule};
use crate::codegen::idl::{Definition, Field, Idl, Type};

pub struct Difference {
    pub what: String,
    pub rule: Rule,
}

/// The differences, gravest first.
pub fn differences<'a>(old: &'a Idl<'a>, new: &'a Idl<'a>) -> Vec<Difference> {
    let mut walk = Walk { old, new, found: Vec::new(), compared: BTreeSet::new() };
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        match (old.get(name), new.get(name)) {
            (Some(_), Some(_)) => walk.definitions(name, name),
            (Some(gone), _) => walk.note(format!("{} {name} removed", keyword(gone)), rules::DEFINITION),
            (_, Some(added)) => walk.note(format!("{} {name} added", keyword(added)), rules::DEFINITION),
            (None, None) => {}
        }
    }
    walk.found.sort_by_key(|it| Reverse(it.rule.kind));
    walk.found
}

struct Walk<'a> {
    old: &'a Idl<'a>,
    new: &'a Idl<'a>,
    found: Vec<Difference>,
    compared: BTreeSet<(&'a str, &'a str)>,
}

/// A value of an enum, or a field.
#[derive(Clone, Copy)]
struct Member<'a> {
    name: &'a str,
    field: Option<&'a Field<'a>>,
}

impl<'a> Walk<'a> {
    fn note(&mut self, what: String, rule: Rule) {
        self.found.push(Difference { what, rule });
    }

    fn definitions(&mut self, old_name: &'a str, owner: &'a str) {
        if !self.compared.insert((old_name, owner)) {
            return;
        }
        let (old, new) = (&self.old[old_name], &self.new[owner]);
        if keyword(old) != keyword(new) {
            return self.note(format!("{owner} changed from {} to {}", keyword(old), keyword(new)), rules::REDEFINED);
        }
        let (before, after) = (members(old), members(new));
        let has = |members: &BTreeMap<_, Member>, name| members.values().any(|it| it.name == name);
        for id in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let (was, is) = (before.get(id), after.get(id));
            let Some(Member { name, field }) = is.or(was) else { continue };
            let place = format!("{owner}.{name} ({id})");
            match (was, is) {
                (None, _) => {
                    let rule = match new {
                        Definition::Struct(_) if field.is_some_and(|it| it.required) => rules::NEW_REQUIRED,
                        Definition::Struct(_) => rules::NEW_OPTIONAL,
                        _ => rules::new_choice(old_name),
                    };
                    self.note(format!("{place} added"), rule);
                }
                (_, None) => self.note(format!("{place} removed"), rules::REMOVED),
                // One of the two names lives on under another number, so this is more than a new spelling.
                (Some(was), _) if was.name != *name && (has(&after, was.name) || has(&before, name)) => {
                    self.note(format!("{place} takes the number of {}", was.name), rules::REDEFINED);
                }
                (Some(was), _) => {
                    if was.name != *name {
                        self.note(format!("{place} renamed from {}", was.name), rules::SPELLING);
                    }
                    if let Some((was, is)) = was.field.zip(*field) {
                        self.fields(&place, was, is, matches!(new, Definition::Struct(_)));
                    }
                }
            }
        }
    }

    fn fields(&mut self, place: &str, was: &'a Field<'a>, is: &'a Field<'a>, in_struct: bool) {
        if was.r#type.to_string() != is.r#type.to_string() {
            let rule = if self.is_respelled(&was.r#type, &is.r#type) { rules::SPELLING } else { rules::REDEFINED };
            self.note(format!("{place} changed from {} to {}", was.r#type, is.r#type), rule);
        }
        match (was.required, is.required) {
            (true, false) if in_struct => self.note(format!("{place} made optional"), rules::NO_LONGER_REQUIRED),
            (false, true) if in_struct => self.note(format!("{place} made required"), rules::NEW_REQUIRED),
            _ => {}
        }
        if default(was) != default(is) {
            // A default stands for a field that is absent, which a required one never is.
            let rule = if was.required && is.required { rules::SPELLING } else { rules::REDEFINED };
            self.note(format!("{place} changed its default from {} to {}", default(was), default(is)), rule);
        }
    }

    /// Whether two types are one under two names. The members of a renamed definition are compared in their turn.
    fn is_respelled(&mut self, was: &'a Type<'a>, is: &'a Type<'a>) -> bool {
        match (was, is) {
            (Type::List(was), Type::List(is)) | (Type::Set(was), Type::Set(is)) => self.is_respelled(was, is),
            (Type::Map(was), Type::Map(is)) => was.iter().zip(&**is).all(|(was, is)| self.is_respelled(was, is)),
            (&Type::Named(was), &Type::Named(is)) if stored(was) == stored(is) => true,
            (&Type::Named(was), &Type::Named(is)) => {
                let only_in = |idl: &Idl, other: &Idl, name| idl.contains_key(name) && !other.contains_key(name);
                let is_renamed = only_in(self.old, self.new, was) && only_in(self.new, self.old, is);
                if is_renamed {
                    self.definitions(was, is);
                }
                is_renamed
            }
            _ => false,
        }
    }
}

fn members<'a>(definition: &'a Definition<'a>) -> BTreeMap<i32, Member<'a>> {
    match definition {
        Definition::Enum(values) => values.iter().map(|&(name, id)| (id, Member { name, field: None })).collect(),
        Definition::Struct(fields) | Definition::Union(fields) => {
            fields.iter().map(|(&id, field)| (id.into(), Member { name: field.name, field: Some(field) })).collect()
        }
    }
}

fn keyword(definition: &Definition) -> &'static str {
    match definition {
        Definition::Enum(_) => "enum",
        Definition::Struct(_) => "struct",
        Definition::Union(_) => "union",
    }
}

/// One name for the base types that Thrift stores alike.
fn stored(name: &str) -> &str {
    match name {
        "byte" => "i8",
        "string" => "binary",
        _ => name,
    }
}

fn default<'a>(field: &Field<'a>) -> &'a str {
    match (&field.r#type, field.default) {
        (Type::Named("bool"), Some("0")) => "false",
        (Type::Named("bool"), Some("1")) => "true",
        (_, default) => default.unwrap_or("none"),
    }
}
