//! A parser for the part of Thrift's IDL that Parquet uses: enums, structs, unions and containers.

use std::{collections::BTreeMap, fmt, str::FromStr};

use anyhow::{Context, Result, anyhow, bail, ensure};

/// Definitions by name.
pub type Idl<'a> = BTreeMap<&'a str, Definition<'a>>;

pub enum Definition<'a> {
    Enum(Vec<(&'a str, i32)>),
    Struct(Fields<'a>),
    Union(Fields<'a>),
}

/// Fields by id.
pub type Fields<'a> = BTreeMap<i16, Field<'a>>;

pub struct Field<'a> {
    pub name: &'a str,
    pub required: bool,
    pub r#type: Type<'a>,
    /// The bindings say what the file holds, so they do not apply it.
    pub default: Option<&'a str>,
}

pub enum Type<'a> {
    Named(&'a str),
    List(Box<Type<'a>>),
    Set(Box<Type<'a>>),
    Map(Box<[Type<'a>; 2]>),
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::List(element) => write!(f, "list<{element}>"),
            Self::Set(element) => write!(f, "set<{element}>"),
            Self::Map(entry) => write!(f, "map<{}, {}>", entry[0], entry[1]),
        }
    }
}

pub fn parse(text: &str) -> Result<Idl<'_>> {
    let mut parser = Parser { tokens: tokenize(text)?.into_iter().peekable(), line: 1 };
    let mut idl = Idl::new();
    while let Ok(keyword) = parser.next() {
        let name = parser.next()?;
        let definition = match keyword {
            "namespace" => {
                parser.next()?;
                continue;
            }
            // The types of another file stay undefined.
            "include" => continue,
            "enum" => Definition::Enum(parser.constants()?),
            "struct" => Definition::Struct(parser.fields()?),
            "union" => Definition::Union(parser.fields()?),
            _ => bail!("line {}: `{keyword}` definitions are not supported", parser.line),
        };
        ensure!(idl.insert(name, definition).is_none(), "line {}: {name} is defined twice", parser.line);
    }
    Ok(idl)
}

/// Words and punctuation, each with its line. Comments go, and so do separators, which Thrift makes optional.
fn tokenize(mut text: &str) -> Result<Vec<(usize, &str)>> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(first) = text.chars().next() {
        let (length, keep) = if let Some(comment) = text.strip_prefix("/*") {
            (comment.find("*/").with_context(|| format!("line {line}: a comment is not closed"))? + 4, false)
        } else if text.starts_with("//") || first == '#' {
            (text.find('\n').unwrap_or(text.len()), false)
        } else if let Some(quoted) = text.strip_prefix('"') {
            (quoted.find('"').with_context(|| format!("line {line}: a string is not closed"))? + 2, true)
        } else if in_word(first) {
            (text.find(|c| !in_word(c)).unwrap_or(text.len()), true)
        } else {
            (first.len_utf8(), !first.is_whitespace() && !",;".contains(first))
        };
        let token = &text[..length];
        if keep {
            tokens.push((line, token));
        }
        line += token.matches('\n').count();
        text = &text[length..];
    }
    Ok(tokens)
}

struct Parser<'a> {
    tokens: std::iter::Peekable<std::vec::IntoIter<(usize, &'a str)>>,
    line: usize,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Result<&'a str> {
        let (line, token) = self.tokens.next().context("the file ends early")?;
        self.line = line;
        Ok(token)
    }

    fn eat(&mut self, wanted: &str) -> bool {
        self.tokens.next_if(|(_, token)| *token == wanted).is_some()
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        let found = self.next()?;
        ensure!(found == wanted, "line {}: expected `{wanted}`, found `{}`", self.line, found.escape_debug());
        Ok(())
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        let found = self.next()?;
        found.parse().map_err(|_| anyhow!("line {}: expected a number, found `{}`", self.line, found.escape_debug()))
    }

    fn constants(&mut self) -> Result<Vec<(&'a str, i32)>> {
        self.expect("{")?;
        let (mut constants, mut next) = (Vec::new(), 0);
        while !self.eat("}") {
            let name = self.next()?;
            let value: i32 = if self.eat("=") { self.number()? } else { next };
            constants.push((name, value));
            next = value.wrapping_add(1);
        }
        constants.sort_by_key(|&(_, value)| value);
        Ok(constants)
    }

    fn fields(&mut self) -> Result<Fields<'a>> {
        self.expect("{")?;
        let mut fields = Fields::new();
        while !self.eat("}") {
            let id = self.number()?;
            self.expect(":")?;
            let required = !self.eat("optional") && self.eat("required");
            let (r#type, name) = (self.r#type()?, self.next()?);
            let field = Field { name, required, r#type, default: self.eat("=").then(|| self.next()).transpose()? };
            ensure!(fields.insert(id, field).is_none(), "line {}: field id {id} is used twice", self.line);
        }
        Ok(fields)
    }

    fn r#type(&mut self) -> Result<Type<'a>> {
        let name = self.next()?;
        if !["list", "set", "map"].contains(&name) {
            return Ok(Type::Named(name));
        }
        self.expect("<")?;
        let first = self.r#type()?;
        let container = match name {
            "list" => Type::List(first.into()),
            "set" => Type::Set(first.into()),
            _ => Type::Map([first, self.r#type()?].into()),
        };
        self.expect(">")?;
        Ok(container)
    }
}
