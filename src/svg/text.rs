//! From a file's bytes to its XML.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;

use super::usvg::roxmltree::{Document, Error, ParsingOptions};
use super::{MAX_BYTES, SvgError};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

fn too_large() -> SvgError {
    SvgError::Limit(format!("the file, unpacked, is over the limit of {} MiB", MAX_BYTES >> 20))
}

pub(super) fn read_file(file: File) -> Result<Vec<u8>, SvgError> {
    if file.metadata()?.len() > MAX_BYTES { Err(too_large()) } else { read_to_limit(file) }
}

pub(super) fn read_to_limit(stream: impl Read) -> Result<Vec<u8>, SvgError> {
    let mut bytes = Vec::new();
    stream.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
}

pub(super) fn unpack(bytes: &[u8]) -> Result<Cow<'_, [u8]>, SvgError> {
    if !bytes.starts_with(&GZIP_MAGIC) {
        return Ok(bytes.into());
    }
    match read_to_limit(flate2::read::MultiGzDecoder::new(bytes)) {
        Err(SvgError::Io(error)) => Err(SvgError::Gzip(error)),
        unpacked => unpacked.map(Cow::Owned),
    }
}

pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    xmldecl::parse(bytes).unwrap_or(encoding_rs::UTF_8).decode(bytes).0
}

/// `bytes` are those that `text` was decoded from.
pub(super) fn parse<'a>(text: &'a str, bytes: &[u8]) -> Result<Document<'a>, SvgError> {
    let html = || SvgError::NotSvg("an HTML page".into());
    let document = Document::parse_with_options(
        text,
        ParsingOptions { allow_dtd: true, ..Default::default() },
    )
    .map_err(|error| {
        let opening = text.trim_start().chars().take(14).collect::<String>().to_lowercase();
        match (image::guess_format(bytes), error) {
            _ if opening.is_empty() => SvgError::Empty,
            _ if opening.starts_with("<!doctype html") || opening.starts_with("<html") => html(),
            _ if opening.starts_with("%pdf") => SvgError::NotSvg("a PDF file".into()),
            (Ok(format), _) => {
                SvgError::NotSvg(format!("a {} image", format!("{format:?}").to_uppercase()))
            }
            (_, Error::UnexpectedEndOfStream | Error::UnclosedRootNode | Error::NoRootNode) => {
                SvgError::Xml {
                    line: text.lines().count() as u32,
                    cause: "the file ends too soon; it may be cut off".into(),
                }
            }
            (_, error) => SvgError::Xml { line: error.pos().row, cause: error.to_string() },
        }
    })?;
    match document.root_element().tag_name().name() {
        "svg" => Ok(document),
        name if name.eq_ignore_ascii_case("html") => Err(html()),
        name => Err(SvgError::NotSvg(format!("XML whose root is <{name}>"))),
    }
}
