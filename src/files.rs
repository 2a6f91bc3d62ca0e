//! The files that users write and the files that we write for them.
//!
//! Profiles, schedules and scenes are all TOML with `format = 1`, and each is given as a built-in's
//! name or as a path. Their errors name the file, the line and the fix.

mod output;
mod picture;
mod wording;

use std::{
    fmt, fs,
    io::Read,
    ops::Range,
    path::{Path, PathBuf},
};

use include_dir::Dir;
pub use output::Output;
pub(crate) use picture::decode_picture;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use toml::Spanned;

/// The version of every file format that this release writes.
pub const FORMAT: u32 = 1;

/// Room for a profile with a million measured samples.
const MAX_DOCUMENT_BYTES: u64 = 16 << 20;

/// What is wrong with a file, and where.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Error {
    /// The file's path, or a built-in's name.
    pub file: String,
    /// The line, from 1, where one is to blame.
    pub line: Option<usize>,
    /// The cause and the fix.
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

impl Error {
    /// An error about a whole file.
    pub fn about(path: &Path, message: impl fmt::Display) -> Self {
        Self { file: path.display().to_string(), line: None, message: message.to_string() }
    }
}

/// A name that stands for nothing.
#[derive(Clone, Debug, thiserror::Error)]
#[error("there is no {kind} named `{name}`. {advice}")]
pub struct UnknownName {
    kind: &'static str,
    name: String,
    advice: String,
}

impl UnknownName {
    /// `name` is not one of the `known` names of its `kind`.
    pub fn new(kind: &'static str, name: &str, known: &[impl AsRef<str>]) -> Self {
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        let list = known.join(", ");
        let advice = match nearest(name, known) {
            Some(near) => format!("Did you mean `{near}`? The choices are {list}"),
            None => format!("The choices are {list}"),
        };
        Self { kind, name: name.to_owned(), advice }
    }
}

/// The known word that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored =
        known.into_iter().map(|candidate| (strsim::jaro_winkler(&word, candidate), candidate));
    scored
        .filter(|(score, _)| *score > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, near)| near)
}

/// Whether `path` ends in one of these, in either case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

/// Reads a file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::about(path, format!("cannot be read: {error}")))?;
    if bytes.len() as u64 > limit {
        return Err(Error::about(path, format!("is larger than the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

/// Reads a text file of at most `limit` bytes: UTF-8, or whatever its byte order mark says.
pub fn read_text(path: &Path, limit: u64) -> Result<String, Error> {
    Ok(encoding_rs::UTF_8.decode(&read(path, limit)?).0.into_owned())
}

/// The text of a TOML file, built in or on disk.
#[derive(Clone, Debug)]
pub struct Document {
    /// The file's name, without its folder and extension.
    pub name: String,
    /// Where it is, unless it is built in.
    pub path: Option<PathBuf>,
    /// What it says.
    pub text: String,
}

impl Document {
    /// The names of the TOML files in an embedded folder.
    pub fn names(builtins: &'static Dir<'static>) -> Vec<&'static str> {
        builtins.files().filter_map(|file| file.path().to_str()?.strip_suffix(".toml")).collect()
    }

    /// The built-in of this name, or else the file at this path. `kind` is what errors call it.
    pub fn find(
        kind: &'static str,
        name_or_path: &str,
        builtins: &'static Dir<'static>,
    ) -> anyhow::Result<Self> {
        if let Some(text) =
            builtins.get_file(format!("{name_or_path}.toml")).and_then(|file| file.contents_utf8())
        {
            return Ok(Self::named(name_or_path, text));
        }
        let path = Path::new(name_or_path);
        if !path.exists() && !name_or_path.contains(['.', '/', '\\']) {
            let known = [Self::names(builtins), vec!["or the path of a .toml file"]].concat();
            return Err(UnknownName::new(kind, name_or_path, &known).into());
        }
        Ok(Self::open(path)?)
    }

    /// A document that is not on disk.
    pub fn named(name: &str, text: impl Into<String>) -> Self {
        Self { name: name.to_owned(), path: None, text: text.into() }
    }

    /// The file at `path`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, path: Some(path.to_owned()), text: read_text(path, MAX_DOCUMENT_BYTES)? })
    }

    /// Checks `format`, and reads the other keys into a `T`, which should deny unknown fields.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        #[derive(Deserialize)]
        struct Header {
            format: Option<Spanned<u32>>,
        }
        let explain =
            |error: toml::de::Error| self.error(error.span(), wording::of_value(error.message()));
        let with_hint = |mut error: Error, hint: &dyn Fn(&str) -> Option<String>| {
            let line = error.line.and_then(|line| self.text.split('\n').nth(line - 1));
            error.message.extend(line.and_then(hint).map(|hint| format!(". {hint}")));
            error
        };
        let mut table = toml::de::DeTable::parse(&self.text).map_err(|error| {
            let is_other_kind = self.path.as_ref().is_some_and(|it| !has_extension(it, &["toml"]));
            let hint = |line: &str| {
                wording::of_syntax(line).or(is_other_kind.then(|| "Is it a TOML file?".into()))
            };
            with_hint(self.error(error.span(), error.message()), &hint)
        })?;
        match Header::deserialize(toml::de::Deserializer::from(table.clone()))
            .map_err(explain)?
            .format
        {
            Some(format) if *format.get_ref() == FORMAT => {}
            Some(format) => return Err(self.error(Some(format.span()), other_format(&format))),
            None => {
                return Err(self.error(None, format!("add `format = {FORMAT}` as its first line")));
            }
        }
        table.get_mut().remove("format");
        // A line that is right by itself is wrong only for the heading that it has come under.
        let misplaced = |line: &str| {
            (line.contains('=') && toml::from_str::<T>(line.trim_end()).is_ok())
                .then(|| "This line belongs at the top, above the first [heading]".to_owned())
        };
        T::deserialize(toml::de::Deserializer::from(table))
            .map_err(|error| with_hint(explain(error), &misplaced))
    }

    /// An error about the text at `span`.
    pub fn error(&self, span: Option<Range<usize>>, message: impl fmt::Display) -> Error {
        let line =
            span.map(|span| 1 + self.text.bytes().take(span.start).filter(|&b| b == b'\n').count());
        Error { line, ..Error::about(self.path.as_deref().unwrap_or(self.name.as_ref()), message) }
    }
}

/// What to say of a file whose `format` is not [`FORMAT`].
pub(crate) fn other_format(format: &impl fmt::Display) -> String {
    format!("this framelab reads format {FORMAT}, not {format}; upgrade it")
}

/// `value` as a file that [`Document::parse`] reads back.
pub(crate) fn to_toml(value: &impl Serialize) -> String {
    format!("format = {FORMAT}\n{}", toml::to_string(value).expect("our formats are tables"))
}

/// Whether a key can be left out of a file.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(deny_unknown_fields)]
    struct Sample {
        delay: u32,
    }

    fn parse(bytes: &[u8]) -> Result<Sample, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        Document::open(file.path()).unwrap().parse().map_err(|error| error.to_string())
    }

    #[test]
    fn an_unknown_key_gets_its_line_and_the_nearest_key() {
        let error = parse(b"format = 1\n\ndealy = 1\n").unwrap_err();
        assert!(
            error.contains(":3: unknown key `dealy`") && error.ends_with("mean `delay`?"),
            "{error}"
        );
    }

    #[test]
    fn the_format_is_required_and_checked_before_the_keys() {
        assert!(parse(b"delay = 1").unwrap_err().contains("add `format = 1`"));
        assert!(parse(b"format = 2\nnovel = 1").unwrap_err().contains("reads format 1, not 2"));
    }

    #[test]
    fn a_file_past_the_limit_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(MAX_DOCUMENT_BYTES + 1).unwrap();
        assert!(Document::open(file.path()).unwrap_err().message.contains("limit of 16 MiB"));
    }

    #[test]
    fn what_is_typed_loosely_or_pasted_is_named() {
        for (line, cause) in [
            ("delay = \"2\"", "expected a whole number"),
            ("delay =\u{a0}2", "U+00A0"),
            ("delay = \u{201c}2\u{201d}", "U+201C"),
            ("delay = 2,5", "decimal point"),
            ("delay = \"C:\\Users\\me\"", "single quotes"),
            ("```toml", "Markdown"),
            ("delay: 2", "key = value"),
        ] {
            let error = parse(format!("format = 1\n{line}\n").as_bytes()).unwrap_err();
            assert!(error.contains(":2: ") && error.contains(cause), "{error}");
        }
    }

    #[test]
    fn files_saved_on_windows_read_the_same() {
        let text = "\u{feff}format = 1\r\ndelay = 2 # caf\u{e9}\r\n";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16, b"format = 1\r\ndelay = 2 # caf\xe9\r\n"] {
            assert_eq!(parse(bytes), Ok(Sample { delay: 2 }));
        }
    }
}
