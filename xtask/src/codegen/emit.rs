//! Writes each definition as one call of a macro from marquetry-format's `thrift/macros.rs`.

use anyhow::{Context, Result, bail, ensure};
use heck::{ToSnakeCase, ToUpperCamelCase};

use super::idl::{Definition, Field, Idl, Type};

/// Required fields that no reader needs and that some writers leave out.
const TOLERATED: [(&str, &str); 2] = [("ColumnChunk", "file_offset"), ("ColumnMetaData", "path_in_schema")];

/// Rust keywords that are plausible as field names.
const KEYWORDS: [&str; 8] = ["box", "final", "in", "match", "mod", "ref", "type", "use"];

/// The bindings of the `wanted` definitions, which may use any type of `idl`.
pub fn bindings(idl: &Idl, wanted: &Idl) -> Result<String> {
    let mut code = String::new();
    for (name, definition) in wanted {
        code += &invocation(idl, name, definition).with_context(|| format!("in {name}"))?;
    }
    Ok(code)
}

fn invocation(idl: &Idl, name: &str, definition: &Definition) -> Result<String> {
    let (r#macro, lines): (_, Result<Vec<_>>) = match definition {
        Definition::Enum(constants) => {
            ("enumeration", Ok(constants.iter().map(|(name, value)| format!("{name} = {value}")).collect()))
        }
        Definition::Struct(fields) => {
            ("structure", fields.iter().map(|(&id, field)| struct_field(idl, name, id, field)).collect())
        }
        Definition::Union(members) => {
            ("union", members.iter().map(|(&id, member)| union_member(idl, id, member)).collect())
        }
    };
    let lines: String = lines?.iter().map(|line| format!("\n    {line},")).collect();
    let body = if lines.is_empty() { lines } else { lines + "\n" };
    Ok(format!("\n{macro}! {{ {} {{{body}}} }}\n", rust_type(idl, &Type::Named(name), &[])?))
}

fn struct_field(idl: &Idl, owner: &str, id: i16, field: &Field) -> Result<String> {
    let r#type = rust_type(idl, &field.r#type, &[])?;
    let (presence, r#type) = match field.required {
        true if TOLERATED.contains(&(owner, field.name)) => ("Tolerated", r#type),
        true => ("Required", r#type),
        false => ("Optional", format!("Option<{type}>")),
    };
    let name = field.name.to_snake_case();
    let escape = if KEYWORDS.contains(&name.as_str()) { "r#" } else { "" };
    Ok(format!("{id} {:?} {presence} {escape}{name}: {type}", field.name))
}

fn union_member(idl: &Idl, id: i16, member: &Field) -> Result<String> {
    let r#type = rust_type(idl, &member.r#type, &[])?;
    Ok(format!("{id} {:?} {}({type})", member.name, member.name.to_upper_camel_case()))
}

/// The type as Rust spells it, with a lifetime if anything in it borrows. `within` lists the enclosing types.
fn rust_type(idl: &Idl, r#type: &Type, within: &[&str]) -> Result<String> {
    let name = match r#type {
        Type::List(element) => return Ok(format!("Vec<{}>", rust_type(idl, element, within)?)),
        Type::Named(name) => *name,
        Type::Set(_) | Type::Map(_) => bail!("there are no bindings for {type}"),
    };
    let spelling = match name {
        "bool" | "i8" | "i16" | "i32" | "i64" => name,
        "byte" => "i8",
        "double" => "f64",
        "string" | "binary" => "&'a [u8]",
        _ if borrows(idl, name, within)? => return Ok(format!("{name}<'a>")),
        _ => name,
    };
    Ok(spelling.to_owned())
}

fn borrows(idl: &Idl, name: &str, within: &[&str]) -> Result<bool> {
    ensure!(!within.contains(&name), "type {name} contains itself");
    match idl.get(name).with_context(|| format!("type {} is not defined", name.escape_debug()))? {
        Definition::Enum(_) => Ok(false),
        Definition::Struct(fields) | Definition::Union(fields) => {
            let within = [within, &[name]].concat();
            fields
                .values()
                .try_fold(false, |any, field| Ok(any | rust_type(idl, &field.r#type, &within)?.contains("'a")))
        }
    }
}
