//! Aligned columns of text.

use std::fmt::Display;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::text::escape;

/// A longer cell pushes the rest of its own line along, and does not widen its column.
const WIDEST: usize = 64;

/// A table that is written in parts. Columns can widen from one part to the next.
pub struct Grid {
    /// Until they have been written.
    titles: Option<Vec<String>>,
    columns: Vec<Column>,
}

struct Column {
    width: usize,
    numeric: bool,
}

impl Grid {
    /// Takes each column's title, and whether it is aligned to the right.
    pub fn new<'a>(columns: impl IntoIterator<Item = (&'a str, bool)>) -> Self {
        let column = |(title, numeric)| (escape(title).into_owned(), Column { width: 1, numeric });
        let (titles, columns) = columns.into_iter().map(column).unzip();
        Self { titles: Some(titles), columns }
    }

    /// Writes these rows, after the titles if they are the first.
    pub fn write(&mut self, rows: impl Iterator<Item = Vec<String>>, out: &mut impl Write) -> io::Result<()> {
        let rows: Vec<Vec<String>> = rows.map(|row| row.iter().map(|cell| escape(cell).into()).collect()).collect();
        for row in self.titles.iter().chain(&rows) {
            for (column, cell) in self.columns.iter_mut().zip(row) {
                column.width = column.width.max(cell.width().min(WIDEST));
            }
        }
        if let Some(titles) = self.titles.take() {
            self.write_row(&titles, out)?;
            self.write_row(&self.columns.iter().map(|column| "-".repeat(column.width)).collect::<Vec<_>>(), out)?;
        }
        rows.iter().try_for_each(|row| self.write_row(row, out))
    }

    fn write_row(&self, row: &[String], out: &mut impl Write) -> io::Result<()> {
        // Spaces are owed until there is a cell to put after them.
        let mut owed = 0;
        for (column, cell) in self.columns.iter().zip(row) {
            let padding = column.width.saturating_sub(cell.width());
            let before = if column.numeric { padding } else { 0 };
            write!(out, "{:1$}{cell}", "", owed + before)?;
            owed = padding - before + 2;
        }
        writeln!(out)
    }
}

/// The cell for a fact that a file may lack.
pub fn optional(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}
