//! A parser for the part of Thrift's IDL that Parquet uses: enums, structs, unions and lists.

use std::{collections::BTreeMap, str::FromStr};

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
}

pub enum Type<'a> {
    Named(&'a str),
    List(Box<Type<'a>>),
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
            let field = Field { required, r#type: self.r#type()?, name: self.next()? };
            // The bindings say what the file holds, so a default is not applied.
            if self.eat("=") {
                self.next()?;
            }
            ensure!(fields.insert(id, field).is_none(), "line {}: field id {id} is used twice", self.line);
        }
        Ok(fields)
    }

    fn r#type(&mut self) -> Result<Type<'a>> {
        if !self.eat("list") {
            return self.next().map(Type::Named);
        }
        self.expect("<")?;
        let element = self.r#type()?;
        self.expect(">")?;
        Ok(Type::List(Box::new(element)))
    }
}
