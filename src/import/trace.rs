//! Reads other tools' traces, in memory that does not grow with the file.
//!
//! Each format's reader reports begins and ends to one [`Collector`], which puts them in order and
//! pairs them up. It tallies every slice, and keeps only those that a [`Pattern`] asks for.
//! This module uses nothing else of the crate, so the fuzz targets build it alone.

mod atrace;
mod chrome;
mod collector;
mod input;
mod names;
mod pattern;
mod perfetto;

use std::{
    io::{self, Read},
    ops::Range,
};

use collector::Collector;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use input::Input;
pub use pattern::Pattern;

/// A time or a duration in nanoseconds.
pub type Nanos = i64;

/// How much of a file tells its format.
const HEAD_BYTES: usize = 4096;

/// Why a file gave no trace.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file or the device failed.
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    /// It has no bytes.
    #[error("is empty; record it again")]
    Empty,
    /// It is an archive.
    #[error("is a zip archive; unpack it, and give the trace that is inside")]
    Zip,
    /// It is something else.
    #[error("is not a Perfetto trace, Chrome trace JSON, atrace text or a systrace page")]
    NotATrace,
}

/// What to keep of a trace.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// The slices to keep whole: at most [`Query::MAX_PATTERNS`].
    pub patterns: Vec<Pattern>,
    /// Only slices that lie within these times, counted from the first slice's start.
    pub range: Option<Range<Nanos>>,
}

impl Query {
    /// One for each bit of [`Slice::matches`].
    pub const MAX_PATTERNS: usize = u32::BITS as usize;
}

/// What a trace holds.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Its threads. Slices and tallies refer to them by index.
    pub threads: Vec<Thread>,
    /// Every slice, summed up by thread and name.
    pub tallies: Vec<Tally>,
    /// The slices that the query asked for, by their start.
    pub slices: Vec<Slice>,
    /// From the first slice's start to the last event, whatever the query's range.
    pub length: Nanos,
    /// What was wrong with the file, and what was left out.
    pub notices: Vec<String>,
}

/// A thread, or a track of slices that belong to none.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Thread {
    /// Its process's id.
    pub pid: i64,
    /// Its process's name.
    pub process: Option<String>,
    /// Its id. Async slices have none.
    pub tid: Option<i64>,
    /// Its name.
    pub name: Option<String>,
}

/// The slices of one name on one thread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    /// The thread's index.
    pub thread: usize,
    /// Their name, with `*` for a number that keeps changing.
    pub name: String,
    /// How many there are.
    pub count: u64,
    /// The sum of their durations.
    pub total: Nanos,
    /// The longest of them.
    pub longest: Nanos,
}

/// One slice. An instant is a slice of no length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    /// When it began.
    pub start: Nanos,
    /// When it ended.
    pub end: Nanos,
    /// The thread's index.
    pub thread: u32,
    /// The patterns that its name matches, one bit each.
    pub matches: u32,
    /// The last number in its name, or its `frame` argument.
    pub number: Option<u32>,
}

impl Trace {
    /// Reads a trace in any supported format, gzipped or not. One that is cut off or damaged gives
    /// what came before, and a notice.
    pub fn read(source: impl Read, query: &Query) -> Result<Self, Error> {
        let mut file = Input::new(source);
        let mut collector = Collector::new(query);
        let read = if file.peek(2).starts_with(&[0x1f, 0x8b]) {
            read_any(MultiGzDecoder::new(&mut file), &mut collector)
        } else {
            read_any(&mut file, &mut collector)
        };
        // To a reader, a file that fails looks empty or cut off.
        file.take_error().map_or(read, |error| Err(error.into()))?;
        Ok(collector.finish())
    }
}

fn read_any(source: impl Read, collector: &mut Collector) -> Result<(), Error> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    let mut input = Input::new(decoder.utf8_passthru(true).strip_bom(true).build(source));
    let head = input.peek(HEAD_BYTES);
    let head = &head[..head.len().min(HEAD_BYTES)];
    let result = if head.is_empty() {
        Err(input.take_error().map_or(Error::Empty, Error::Io))
    } else if head.starts_with(b"PK\x03\x04") {
        Err(Error::Zip)
    } else if atrace::recognises(head) {
        atrace::read(&mut input, collector)
    } else if head[0] == perfetto::PACKET_TAG && is_binary(head) {
        perfetto::read(&mut input, collector)
    } else if chrome::recognises(head) {
        chrome::read(&mut input, collector)
    } else if is_binary(head) {
        Err(Error::NotATrace)
    } else {
        atrace::read(&mut input, collector)
    };
    // Only a decompressor fails here: the file's own errors stay with the file.
    input.take_error().inspect(|error| collector.flaw(Flaw::of(error)));
    result
}

/// A protobuf trace opens with the byte of a line feed, so only what follows tells it from text.
fn is_binary(head: &[u8]) -> bool {
    head.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
}

/// Something wrong with a file that still leaves the rest of it usable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Flaw {
    CutOff,
    Damaged,
    Unreadable,
    Lost,
    OutOfOrder,
    Crowded,
}

impl Flaw {
    fn of(error: &io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::CutOff } else { Self::Damaged }
    }

    fn notice(self, count: u64) -> String {
        match self {
            Self::CutOff => "The trace is cut off. This is what it holds.".into(),
            Self::Damaged => "The trace is damaged. This is what could be read.".into(),
            Self::Unreadable => format!("Records that cannot be read were left out: {count}."),
            Self::Lost => "The recorder lost events, so some slices may be missing or too long. \
                Record with a larger buffer or fewer categories."
                .into(),
            Self::OutOfOrder => {
                format!("Events that lie too far from their place were left out: {count}.")
            }
            Self::Crowded => {
                format!("There are too many threads or names, so slices were left out: {count}.")
            }
        }
    }
}

/// Bytes from a trace as text. Nothing guarantees that they are UTF-8.
fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
