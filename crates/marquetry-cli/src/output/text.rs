//! Keeping text from files fit for a terminal.

pub use marquetry_base::escape;

/// Cuts text that has more than `most` characters, and says how long it was.
pub fn shorten(text: String, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}… ({} characters)", &text[..end], text.chars().count()),
        None => text,
    }
}
