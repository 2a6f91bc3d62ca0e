//! Opens a camera in the best mode that works, and puts its failures into plain words.

use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow};

use super::{
    capture_time,
    decode::Decoder,
    mode::{self, Mode},
    platform,
};
use crate::source::Request;

pub const RECONNECT: &str = "plug it in again";
pub const BUSY: &str = "another program is using it; close that program";
pub const UNPLUGGED: &str = "it was unplugged; plug it in again";

/// A frame as the driver gave it.
pub struct Shot {
    bytes: Vec<u8>,
    pub captured: Instant,
}

impl Shot {
    pub fn contents(&self) -> &[u8] {
        &self.bytes
    }
}

/// Waits for the next frame, and gives its age if the driver tells. One that the driver knows to be
/// damaged has no bytes.
pub type Frames = Box<dyn FnMut() -> Result<(Vec<u8>, Option<Duration>)>>;

/// A camera that is streaming.
pub struct Device {
    pub frames: Frames,
    pub mode: Mode,
}

impl Device {
    /// Tries each mode in turn, because cameras list some that they then refuse.
    pub fn open(index: u32, request: &Request) -> Result<(Self, Decoder)> {
        let mut first_error = None;
        for mode in mode::ranked(platform::modes(index).map_err(explain)?, request) {
            match platform::start(index, mode) {
                Ok((device, raw)) => return Ok((device, Decoder::new(mode, raw))),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        Err(first_error
            .map_or_else(|| anyhow!("it has no MJPEG, YUYV or NV12 mode; use another"), explain))
    }

    /// Waits for a frame. A faulty driver may never return.
    pub fn read(&mut self) -> Result<Shot> {
        let (bytes, age) = (self.frames)().map_err(explain)?;
        Ok(Shot { bytes, captured: capture_time(Instant::now(), age) })
    }
}

/// Finds the cause by the code in the text, which is all that nokhwa keeps of a system error.
fn explain(error: Error) -> Error {
    let text = format!("{error:#}");
    match platform::CAUSES.iter().find(|(code, _)| text.contains(code)) {
        Some(&(_, cause)) => anyhow!(cause),
        None => anyhow!("{text}; close other camera programs, or {RECONNECT}"),
    }
}
