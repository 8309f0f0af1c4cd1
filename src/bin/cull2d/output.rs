//! Messages, and files that are replaced whole or not at all.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

/// The text with whatever could steer a terminal, break a line or reorder it written as an escape.
pub fn printable(text: &str) -> String {
    let steers = |character: char| {
        character.is_control()
            || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars()
        .flat_map(|character| {
            if steers(character) { character.escape_default().collect() } else { vec![character] }
        })
        .collect()
}

/// Prints one line to standard error.
pub fn tell(message: impl Display) {
    // With standard error gone there is no one to tell.
    let _ = writeln!(std::io::stderr(), "cull2d: {}", printable(&message.to_string()));
}

/// Prints to standard output, where a closed pipe is an error and not a panic.
pub fn print(text: impl Display) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

/// Writes a file through a temporary one beside it, so that a failure leaves the old one as it was.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        if path == Path::new("-") {
            return std::io::stdout().write_all(bytes);
        }
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return std::fs::write(path, bytes);
        }
        // A symbolic link stays one: what it points to is replaced.
        let target =
            if existing.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
        let folder = target.parent().unwrap_or(&target);
        let mut file =
            tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(bytes)?;
        existing
            .map_or(Ok(()), |existing| file.as_file().set_permissions(existing.permissions()))?;
        file.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
