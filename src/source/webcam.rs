//! A camera: through V4L2 on Linux, Camera2 on Android, and nokhwa elsewhere.

#[cfg(target_os = "android")]
pub mod camera2;
#[cfg(any(target_os = "android", target_os = "linux"))]
mod clock;
#[cfg(not(target_os = "android"))]
mod decode;
#[cfg(not(target_os = "android"))]
mod device;
mod fit;
#[cfg(not(target_os = "android"))]
mod mode;
#[cfg(not(target_os = "android"))]
#[cfg_attr(target_os = "linux", path = "webcam/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "webcam/mac_windows.rs")]
mod platform;
mod reader;
#[cfg(any(target_os = "android", test))]
pub mod sensor;

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};

#[cfg(target_os = "android")]
use self::camera2::{self as platform, Decoder, Device, Mode, RECONNECT, Shot};
use self::reader::{News, Reader};
#[cfg(not(target_os = "android"))]
use self::{
    decode::Decoder,
    device::{Device, RECONNECT, Shot},
    mode::Mode,
};
use super::{Delivery, Info, PATIENCE, Request, Source};
use crate::frame::{Picture, Size};
pub use platform::list;

/// Longer than a camera takes to wake up.
const SILENCE_LIMIT: Duration = Duration::from_secs(5);
/// Time to plug a camera in again, for a run that nobody may be watching.
const ABSENCE_LIMIT: Duration = Duration::from_secs(10);
const MOST_DAMAGED_IN_A_ROW: u32 = 60;
const DAMAGE_FIX: &str = "try another --size, port or cable";
/// An older timestamp is taken to come from some other clock.
const OLDEST_CREDIBLE: Duration = Duration::from_secs(1);

#[cfg(not(target_os = "android"))]
pub fn modes(index: u32) -> Result<Vec<(Size, u32)>> {
    let usable = mode::ranked(platform::modes(index)?, &Request::default());
    Ok(usable.into_iter().map(|mode| (mode.size, mode.whole_fps())).collect())
}

#[cfg(target_os = "android")]
pub fn modes(_index: u32) -> Result<Vec<(Size, u32)>> {
    Ok(Vec::new())
}

pub fn open(index: Option<u32>, request: &Request) -> Result<Box<dyn Source>> {
    platform::ask_permission()?;
    let cameras = list();
    let camera = cameras.iter().find(|camera| index.is_none_or(|index| index == camera.index));
    let camera = camera.cloned().ok_or_else(|| match index {
        Some(index) if !cameras.is_empty() => {
            let names =
                cameras.iter().map(|found| format!("webcam:{} ({})", found.index, found.name));
            anyhow!(
                "webcam:{index} is not a colour camera; use {}",
                Vec::from_iter(names).join(" or ")
            )
        }
        _ => anyhow!("no camera was found; plug one in, or use `--source demo` or a file"),
    })?;

    let (reader, mode, decoder) = Reader::start(&camera, cameras, request)
        .with_context(|| format!("cannot open the camera {}", camera.name))?;
    #[allow(clippy::useless_conversion, reason = "Android's rates are whole")]
    let fps = mode.fps.into();
    let info = Info { name: camera.name, size: mode.size, fps, live: true, endless: true };
    let (is_patient, health) = (request.patient, Health::default());
    Ok(Box::new(Webcam { info, reader, decoder, is_patient, health, notice: None }))
}

/// When a frame that arrived `now` was captured, going by the first credible one of its `ages`.
fn capture_time(now: Instant, ages: impl IntoIterator<Item = Duration>) -> Instant {
    let age = ages.into_iter().find(|&age| age < OLDEST_CREDIBLE);
    age.and_then(|age| now.checked_sub(age)).unwrap_or(now)
}

struct Webcam {
    info: Info,
    reader: Reader,
    decoder: Decoder,
    is_patient: bool,
    health: Health,
    notice: Option<String>,
}

#[derive(Default)]
struct Health {
    /// A camera that fails before its first picture is not waited for.
    has_worked: bool,
    is_lost: bool,
    /// How long callers have waited since the last frame.
    silence: Duration,
    skipped: u64,
    damaged: u64,
    damaged_in_a_row: u32,
}

impl Webcam {
    fn deliver(&mut self) -> Result<Delivery> {
        let failure = match self.reader.take() {
            News::Frame { shot, overwritten, decoder } => {
                decoder.into_iter().for_each(|fresh| self.decoder = fresh);
                self.health.silence = Duration::ZERO;
                self.health.skipped += overwritten;
                return match self.decoder.decode(shot.contents()) {
                    Ok(picture) => Ok(self.accept(picture, shot.captured)),
                    Err(damage) => self.reject(&damage),
                };
            }
            News::Lost(cause) => Some(cause),
            News::Silence => (self.health.silence >= SILENCE_LIMIT)
                .then(|| format!("it sent nothing for {} s; {RECONNECT}", SILENCE_LIMIT.as_secs())),
        };
        self.health.silence += PATIENCE;
        failure.map_or(Ok(Delivery::NotYet), |cause| self.await_return(&cause))
    }

    fn accept(&mut self, picture: Picture, captured: Instant) -> Delivery {
        let Self { health, info, .. } = self;
        (health.has_worked, health.damaged_in_a_row) = (true, 0);
        if mem::take(&mut health.is_lost) {
            self.notice = Some(format!("The camera {} is back.", info.name));
        }
        let (captured, skipped) = (Some(captured), mem::take(&mut health.skipped));
        Delivery::Picture { picture: Arc::new(picture), captured, skipped }
    }

    fn reject(&mut self, damage: &anyhow::Error) -> Result<Delivery> {
        let Self { health, info, .. } = self;
        health.skipped += 1;
        health.damaged_in_a_row += 1;
        ensure!(
            health.damaged_in_a_row < MOST_DAMAGED_IN_A_ROW,
            "it sends only damaged frames ({damage}); {DAMAGE_FIX}"
        );
        // Many cameras wake up with a broken frame or two, which is no cause for alarm.
        if health.has_worked {
            health.damaged += 1;
            self.notice = (health.damaged == 1).then(|| {
                format!(
                    "The camera {} sent a damaged frame ({damage}). Those are counted and left \
                     out. If there are many, {DAMAGE_FIX}.",
                    info.name
                )
            });
        }
        Ok(Delivery::NotYet)
    }

    fn await_return(&mut self, cause: &str) -> Result<Delivery> {
        let (Self { health, info, is_patient, .. }, limit) = (&mut *self, ABSENCE_LIMIT.as_secs());
        ensure!(health.has_worked, "{cause}");
        if !*is_patient && health.silence >= ABSENCE_LIMIT {
            bail!("it was not back after {limit} s: {cause}");
        }
        if !mem::replace(&mut health.is_lost, true) {
            let within = if *is_patient { String::new() } else { format!(" up to {limit} s") };
            self.notice = Some(format!("Waiting{within} for the camera {}: {cause}.", info.name));
        }
        Ok(Delivery::NotYet)
    }
}

impl Source for Webcam {
    fn info(&self) -> &Info {
        &self.info
    }

    fn next(&mut self) -> Result<Delivery> {
        self.deliver().with_context(|| format!("cannot read the camera {}", self.info.name))
    }

    fn take_notice(&mut self) -> Option<String> {
        self.notice.take()
    }

    fn damaged(&self) -> u64 {
        self.health.damaged
    }
}
