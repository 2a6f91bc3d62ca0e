//! A source held in memory, so that every run gets the same frames and none pays for decoding them.

use std::{ops::ControlFlow, sync::Arc, time::Instant};

use anyhow::{Result, ensure};

use super::{Phase, Progress};
use crate::{
    frame::{FrameId, Picture, Size},
    pipeline::{Length, Settings},
    source::{Delivery, Info, Source},
};

/// Pictures as their source delivered them. Clones share the pictures.
#[derive(Clone, Debug)]
pub struct Recording {
    info: Info,
    size: Size,
    pictures: Arc<[Arc<Picture>]>,
    frames: u64,
    notices: Vec<String>,
}

impl Recording {
    /// Room for 10 s of 1080p video, or 25 s of 720p.
    const DEFAULT_CAP: usize = 1 << 30;

    /// Opens the source that `settings` name, and [captures](Recording::capture) it in at most
    /// 1 GiB. On macOS, call it on the main thread.
    pub fn open(
        settings: &Settings,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Option<Self>> {
        // A clip is kept once, however often it loops.
        let source = &mut *Settings { length: Length::Once, ..settings.clone() }.open_source()?;
        Self::capture(source, settings, Self::DEFAULT_CAP, progress)
    }

    /// Takes from `source` as much as `settings` ask to play, in at most `cap` bytes. If the source
    /// ends or the memory runs out before that, the replay loops. `None` if `progress` cancels.
    pub fn capture(
        source: &mut dyn Source,
        settings: &Settings,
        cap: usize,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Option<Self>> {
        let info = source.info().clone();
        let length =
            if settings.length == Length::Endless { Length::Once } else { settings.length };
        let mut wanted = length.frames(&info);
        let (mut pictures, mut bytes, mut cut_short) = (Vec::new(), 0, false);
        let (mut rate, mut fps, mut notices) = (MeasuredRate::default(), info.fps, Vec::new());
        while wanted.is_none_or(|wanted| (pictures.len() as u64) < wanted) {
            let done = wanted.map_or(0.0, |wanted| pictures.len() as f64 / wanted as f64);
            if progress(Progress { phase: Phase::Recording, done }).is_break() {
                return Ok(None);
            }
            let delivery = source.next()?;
            if let Some(text) = source.take_notice() {
                // The time in which a camera was lost is no part of its rate.
                rate.previous = None;
                notices.extend((!notices.contains(&text)).then_some(text));
            }
            let (picture, captured) = match delivery {
                Delivery::Picture { picture, captured, .. } => (picture, captured),
                Delivery::NotYet => continue,
                Delivery::End => break,
            };
            bytes += picture.bytes().len();
            cut_short = bytes > cap && !pictures.is_empty();
            if cut_short {
                break;
            }
            // In dim light a camera delivers far less than its nominal rate, and so must its replay.
            if info.live
                && let Some(measured) = rate.add(captured.unwrap_or_else(Instant::now))
            {
                fps = measured;
                wanted = length.frames(&Info { fps, ..info.clone() });
            }
            pictures.push(picture);
        }
        ensure!(!pictures.is_empty(), "{} delivered no picture", info.name);
        let (size, frames) = (settings.size_for(&info), wanted.unwrap_or(pictures.len() as u64));
        if source.damaged() > 0 {
            notices.push(format!("Damaged frames in all: {}.", source.damaged()));
        }
        if cut_short {
            notices.push(format!(
                "Only the first {:.1} s of {} fit in memory, so those are looped. A smaller --size \
                 fits more.",
                pictures.len() as f64 / fps,
                info.name
            ));
        }
        Ok(Some(Self { notices, ..Self::of(Info { fps, ..info }, size, pictures, frames) }))
    }

    /// `pictures` from a source like `info`, to be processed at `size` and looped to fill `frames`.
    ///
    /// # Panics
    /// If there is no picture.
    pub fn of(info: Info, size: Size, pictures: Vec<Arc<Picture>>, frames: u64) -> Self {
        assert!(!pictures.is_empty(), "a recording needs a picture");
        let info = Info { live: false, endless: false, ..info };
        Self { info, size, pictures: pictures.into(), frames, notices: Vec::new() }
    }

    /// What a replay delivers.
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// The size at which it is processed.
    pub fn size(&self) -> Size {
        self.size
    }

    /// How many frames a replay delivers.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// How many frames a replay delivers before it loops.
    pub fn period(&self) -> u64 {
        self.pictures.len() as u64
    }

    /// The picture that a replay delivers as `frame`.
    pub fn picture(&self, frame: FrameId) -> &Arc<Picture> {
        &self.pictures[(frame % self.period()) as usize]
    }

    /// What the user should know, if the camera faltered or the cap cut it short.
    pub fn notice(&self) -> Option<String> {
        (!self.notices.is_empty()).then(|| self.notices.join(" "))
    }

    /// Plays it from the start.
    pub fn replay(&self) -> Box<dyn Source> {
        Box::new(Replay { recording: self.clone(), next: 0 })
    }

    /// `settings`, changed to play all of a replay at this recording's size, with a scene that stays
    /// as it is.
    pub fn settings(&self, settings: &Settings) -> Settings {
        Settings {
            size: Some(self.size),
            length: Length::Once,
            watch_scene: false,
            ..settings.clone()
        }
    }
}

/// The rate at which a camera's pictures come.
#[derive(Default)]
struct MeasuredRate {
    previous: Option<Instant>,
    intervals: u32,
    seconds: f64,
}

impl MeasuredRate {
    /// The rate, once half a second has been seen.
    fn add(&mut self, captured: Instant) -> Option<f64> {
        self.seconds += (captured - self.previous.replace(captured)?).as_secs_f64();
        self.intervals += 1;
        (self.seconds >= 0.5).then(|| f64::from(self.intervals) / self.seconds)
    }
}

struct Replay {
    recording: Recording,
    next: FrameId,
}

impl Source for Replay {
    fn info(&self) -> &Info {
        &self.recording.info
    }

    fn next(&mut self) -> Result<Delivery> {
        if self.next == self.recording.frames {
            return Ok(Delivery::End);
        }
        let picture = Arc::clone(self.recording.picture(self.next));
        self.next += 1;
        Ok(Delivery::Picture { picture, captured: None, skipped: 0 })
    }
}
