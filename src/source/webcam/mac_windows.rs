//! AVFoundation and Media Foundation, where all that is known of a camera is what nokhwa says.

use std::{
    sync::mpsc,
    time::{Duration, SystemTime},
};

use anyhow::{Result, ensure};
use nokhwa::{
    Camera,
    utils::{
        self, ApiBackend, CameraFormat, CameraIndex, FrameFormat, RequestedFormat,
        RequestedFormatType,
    },
};

use super::{
    decode::RawFormat,
    device::{BUSY, Device, UNPLUGGED},
    mode::{Encoding, Mode},
};
use crate::{
    frame::{ColorSpace, Matrix, Range, Size},
    source::CameraInfo,
};

/// What an error with this in its text means.
pub const CAUSES: &[(&str, &str)] = &[
    ("Already In Use", BUSY),
    ("0xC00D3704", BUSY),
    ("0xC00D3EA2", UNPLUGGED),
    ("0xC00DABE0", UNPLUGGED),
    ("0x80070005", "permission was denied; allow it in Settings > Privacy & security > Camera"),
];

const IS_MAC: bool = cfg!(target_os = "macos");
/// The time that the user has to answer macOS's question.
const ANSWER_LIMIT: Duration = Duration::from_secs(60);

pub fn ask_permission() -> Result<()> {
    if nokhwa::nokhwa_check() {
        return Ok(());
    }
    // The answer comes on a queue of the system's, so the main thread may block.
    let (reply, answer) = mpsc::channel();
    nokhwa::nokhwa_initialize(move |is_granted| _ = reply.send(is_granted));
    ensure!(
        answer.recv_timeout(ANSWER_LIMIT) == Ok(true),
        "permission to use the camera was denied; allow your terminal in \
         System Settings > Privacy & Security > Camera"
    );
    Ok(())
}

pub fn list() -> Vec<CameraInfo> {
    let found = nokhwa::query(ApiBackend::Auto).unwrap_or_default();
    let describe = |camera: &utils::CameraInfo| {
        Some(CameraInfo { index: camera.index().as_index().ok()?, name: camera.human_name() })
    };
    found.iter().filter_map(describe).collect()
}

pub fn modes(index: u32) -> Result<Vec<Mode>> {
    // Listing takes an open camera, and on macOS only a format's highest rate can be opened.
    let any = RequestedFormatType::AbsoluteHighestFrameRate;
    let any = RequestedFormat::with_formats(any, utils::frame_formats());
    let mut camera = Camera::new(CameraIndex::Index(index), any)?;
    let mut modes = Vec::new();
    // On macOS nokhwa lists the modes of every format but the one asked for, and has the system
    // deliver them as YUYV.
    let formats = if IS_MAC { vec![FrameFormat::GRAY] } else { camera.compatible_fourcc()? };
    for listed in formats {
        let format = if IS_MAC { FrameFormat::YUYV } else { listed };
        let is_it = |&encoding: &Encoding| frame_format(encoding) == format;
        let Some(encoding) = Encoding::ALL.into_iter().find(is_it) else { continue };
        for (size, rates) in camera.compatible_list_by_resolution(listed)? {
            let size = Size::new(size.width(), size.height());
            modes.extend(rates.into_iter().map(|fps| Mode { encoding, size, fps: fps.into() }));
        }
    }
    Ok(modes)
}

pub fn start(index: u32, mode: Mode) -> Result<(Device, RawFormat)> {
    let (Size { width, height }, formats) = (mode.size, [frame_format(mode.encoding)]);
    let exactly = CameraFormat::new_from(width, height, formats[0], mode.whole_fps());
    let wanted = RequestedFormat::with_formats(RequestedFormatType::Exact(exactly), &formats);
    let mut camera = Camera::new(CameraIndex::Index(index), wanted)?;
    camera.open_stream()?;
    let frames = Box::new(move || {
        let buffer = camera.frame()?;
        let age = buffer
            .capture_timestamp()
            .and_then(|stamp| SystemTime::UNIX_EPOCH.elapsed().ok()?.checked_sub(stamp));
        Ok((buffer.buffer().to_vec(), age))
    });
    // nokhwa hides the colours. USB cameras default to BT.601, and Apple's use BT.709 for HD.
    let matrix = if IS_MAC && height >= 720 { Matrix::Bt709 } else { Matrix::Bt601 };
    let raw = RawFormat { color: ColorSpace { matrix, range: Range::Limited }, stride: None };
    Ok((Device { frames, mode }, raw))
}

fn frame_format(encoding: Encoding) -> FrameFormat {
    match encoding {
        Encoding::Nv12 => FrameFormat::NV12,
        Encoding::Yuyv => FrameFormat::YUYV,
        Encoding::Mjpeg => FrameFormat::MJPEG,
    }
}
