//! Where pictures come from: a webcam, a file or the built-in demo.
//!
//! A source delivers pixels as its camera or decoder made them. Colour conversion and scaling are
//! left to the GPU, and pacing and numbering to the pipeline, so nothing here needs GL.

mod clip;
mod demo;
mod file;
mod still;
mod webcam;

use std::{fmt, path::PathBuf, str::FromStr, sync::Arc, time::Duration, time::Instant};

use anyhow::{Result, ensure};
#[cfg(target_os = "android")]
pub use webcam::camera2::{set_camera_allowed, set_display_rotation};
#[cfg(any(target_os = "android", test))]
pub use webcam::sensor::Rotation;

use crate::{
    frame::{Picture, Size},
    profile::Rate,
};

/// The rate of whatever has none of its own.
const DEFAULT_FPS: f64 = 30.0;
/// The longest that [`Source::next`] waits for a picture.
const PATIENCE: Duration = Duration::from_millis(100);

/// A source, as the user names it.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// The camera with this index, or the first one.
    Webcam(Option<u32>),
    /// Drawn figures before a green screen.
    Demo,
    /// A video or a still.
    File(PathBuf),
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text, text.strip_prefix("webcam:")) {
            ("demo", _) => Ok(Self::Demo),
            ("webcam", _) => Ok(Self::Webcam(None)),
            (_, Some(index)) if !index.contains('.') => match index.trim().parse() {
                Ok(index) => Ok(Self::Webcam(Some(index))),
                Err(_) => Err("give the camera's number, as in webcam:0".into()),
            },
            (path, _) => Ok(match path.strip_prefix("/dev/video").map(str::parse) {
                Some(Ok(index)) => Self::Webcam(Some(index)),
                _ => Self::File(path.into()),
            }),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Webcam(None) => f.write_str("webcam"),
            Self::Webcam(Some(index)) => write!(f, "webcam:{index}"),
            Self::Demo => f.write_str("demo"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

/// What is wanted of a source. [`Info`] says what it really gives.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The demo is drawn at this size. Other sources cover it if they can, in their own shape.
    pub size: Option<Size>,
    /// Picks a webcam's mode. Other sources deliver the same number of pictures, at this rate.
    pub fps: Option<f64>,
    /// The figures in the demo, from 1 to 5.
    pub people: Option<usize>,
    /// Whether a file starts again when it ends.
    pub looping: bool,
    /// Whether a camera that is lost is awaited until it is back, and not for 10 s only.
    pub patient: bool,
}

/// What an open source delivers.
#[derive(Clone, Debug, PartialEq)]
pub struct Info {
    /// A name for reports and the panel.
    pub name: String,
    /// The size of every picture.
    pub size: Size,
    /// Pictures a second.
    pub fps: f64,
    /// Whether it paces itself. Any other source delivers as fast as it is asked.
    pub live: bool,
    /// Whether it never delivers [`Delivery::End`].
    pub endless: bool,
}

/// The answer to [`Source::next`].
#[derive(Clone, Debug)]
pub enum Delivery {
    /// The next picture, or a live source's newest.
    Picture {
        /// The pixels.
        picture: Arc<Picture>,
        /// When a live source captured it.
        captured: Option<Instant>,
        /// Live frames that were overwritten or damaged since the last delivery.
        skipped: u64,
    },
    /// Nothing so far: ask again.
    NotYet,
    /// The file is over.
    End,
}

impl Delivery {
    /// A picture from a source that is not live.
    fn recorded(picture: Arc<Picture>) -> Self {
        Self::Picture { picture, captured: None, skipped: 0 }
    }
}

/// A stream of pictures.
pub trait Source: Send {
    /// What it delivers.
    fn info(&self) -> &Info;

    /// Takes the next picture. Blocks for about 100 ms at most.
    fn next(&mut self) -> Result<Delivery>;

    /// What the user should be told after the last [`Source::next`], such as that a camera is lost.
    fn take_notice(&mut self) -> Option<String> {
        None
    }

    /// How many frames since the first picture were skipped because they were damaged.
    fn damaged(&self) -> u64 {
        0
    }
}

/// A camera that is plugged in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CameraInfo {
    /// Its number in [`Origin::Webcam`].
    pub index: u32,
    /// What the system calls it.
    pub name: String,
}

/// Opens a source. Call it on the main thread, where macOS asks for permission to use a camera.
pub fn open(origin: &Origin, request: &Request) -> Result<Box<dyn Source>> {
    if let Some(size) = request.size {
        check_size(size)?;
    }
    if let Some(fps) = request.fps {
        check_rate(fps)?;
    }
    match origin {
        Origin::Webcam(index) => webcam::open(*index, request),
        Origin::Demo => Ok(Box::new(demo::Demo::new(request)?)),
        Origin::File(path) => file::open(path, request),
    }
}

/// The colour cameras that are plugged in, without their metadata and infrared nodes.
pub fn cameras() -> Vec<CameraInfo> {
    webcam::list()
}

/// The sizes and rounded rates at which a camera, or else the first, can be used, from the largest down. Where
/// the system chooses among them, there are none.
pub fn camera_modes(index: Option<u32>) -> Result<Vec<(Size, u32)>> {
    let index = index.or_else(|| Some(cameras().first()?.index));
    let mut modes = index.map_or(Ok(Vec::new()), webcam::modes)?;
    modes.sort_by_key(|&(size, fps)| std::cmp::Reverse((size.width, size.height, fps)));
    modes.dedup();
    Ok(modes)
}

fn check_rate(fps: f64) -> Result<()> {
    Rate::try_from(fps).map(drop).map_err(anyhow::Error::msg)
}

fn check_size(size: Size) -> Result<()> {
    ensure!(size.is_supported(), "the size is {size}; each side must be 1 to {}", Size::MAX_SIDE);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn origins_read_back_as_they_are_written() {
        for (text, origin) in [
            ("demo", Origin::Demo),
            ("webcam", Origin::Webcam(None)),
            ("webcam:2", Origin::Webcam(Some(2))),
            ("webcam.mp4", Origin::File("webcam.mp4".into())),
            ("webcam:1.mp4", Origin::File("webcam:1.mp4".into())),
            ("./demo", Origin::File("./demo".into())),
        ] {
            assert_eq!(origin.to_string(), text);
            assert_eq!(text.parse(), Ok(origin));
        }
        assert_eq!("/dev/video2".parse(), Ok(Origin::Webcam(Some(2))));
        assert!("webcam:front".parse::<Origin>().is_err());
    }
}
