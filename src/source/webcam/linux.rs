//! V4L2, through the `v4l` crate. nokhwa is built on it too, but drops the length and the error flag
//! of a frame, cannot time a read out, and refuses rates such as 29.97 fps.

use std::io;

use anyhow::{Result, ensure};
use v4l::{
    Format, FourCC, Fraction, buffer,
    capability::Flags,
    format::{Colorspace, Quantization},
    frameinterval::FrameIntervalEnum,
    framesize::FrameSizeEnum,
    io::{
        mmap::Stream,
        traits::{CaptureStream, Stream as _},
    },
    v4l_sys::v4l2_capability,
    v4l2,
    video::{Capture, capture::Parameters},
};

use super::{
    SILENCE_LIMIT,
    clock::clock,
    decode::RawFormat,
    device::{BUSY, Device, Frames, UNPLUGGED},
    fit::DEFAULT_SIZE,
    mode::{Encoding, Mode},
};
use crate::{
    frame::{ColorSpace, Matrix, Range, Size},
    source::{CameraInfo, DEFAULT_FPS},
};

/// What an error with this in its text means.
pub const CAUSES: &[(&str, &str)] = &[
    ("(os error 13)", "permission was denied; run `sudo usermod -aG video $USER` and log in again"),
    ("(os error 16)", BUSY),
    ("(os error 19)", UNPLUGGED),
    ("(os error 28)", "its USB port is overloaded; use another port or a smaller --size"),
    // The whole text of v4l's timeout.
    ("VIDIOC_DQBUF", "it sent nothing; plug it in again"),
];

const BUFFERS: u32 = 4;

/// Permission is a matter of file modes, which opening checks.
pub fn ask_permission() -> Result<()> {
    Ok(())
}

pub fn list() -> Vec<CameraInfo> {
    let mut cameras = Vec::new();
    for node in v4l::context::enum_devices() {
        // Links such as /dev/video-front have no number, and lead to a node that has.
        let path = node.path().display().to_string();
        let Some(Ok(index)) = path.strip_prefix("/dev/video").map(str::parse) else { continue };
        let name = match camera_name(index) {
            // It may well be a camera, and opening it will say what to do.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                node.name().or(Some(path))
            }
            name => name.ok().flatten(),
        };
        cameras.extend(name.map(|name| CameraInfo { index, name }));
    }
    cameras.sort_by_key(|camera| camera.index);
    cameras
}

/// `None` for a metadata node, an infrared sensor or a codec.
fn camera_name(index: u32) -> io::Result<Option<String>> {
    let node = v4l::Device::new(index as usize)?;
    let about = capability(&node)?;
    let text = |bytes: &[u8]| {
        let used = bytes.iter().take_while(|&&byte| byte != 0).count();
        String::from_iter(bytes[..used].utf8_chunks().map(|chunk| chunk.valid()))
    };
    let is_output =
        Flags::from(about.device_caps).intersects(Flags::VIDEO_OUTPUT | Flags::VIDEO_M2M);
    // A loopback device, such as a virtual camera, is an output too.
    let is_codec = is_output && !text(&about.driver).contains("loopback");
    let formats = node.enum_formats()?;
    let has_colour = formats.iter().any(|one| Encoding::ALL.map(fourcc).contains(&one.fourcc));
    Ok((has_colour && !is_codec).then(|| text(&about.card)))
}

/// The kernel cuts a name at 31 bytes, even within a character, on which `query_caps` panics.
#[allow(unsafe_code)]
fn capability(node: &v4l::Device) -> io::Result<v4l2_capability> {
    // SAFETY: the struct is all integers, and it is the one that this request fills.
    unsafe {
        let mut about: v4l2_capability = std::mem::zeroed();
        v4l2::ioctl(node.handle().fd(), v4l2::vidioc::VIDIOC_QUERYCAP, (&raw mut about).cast())?;
        Ok(about)
    }
}

pub fn modes(index: u32) -> Result<Vec<Mode>> {
    let node = v4l::Device::new(index as usize)?;
    let mut modes = Vec::new();
    for encoding in Encoding::ALL {
        let listed = node.enum_framesizes(fourcc(encoding)).unwrap_or_default();
        for size in listed.into_iter().flat_map(|listed| sizes(listed.size)) {
            let rates = intervals(&node, encoding, size).into_iter().filter_map(rate);
            modes.extend(rates.map(|fps| Mode { encoding, size, fps }));
        }
    }
    Ok(modes)
}

/// The usual rate stands in for a range, and for a driver that lists none.
fn intervals(node: &v4l::Device, encoding: Encoding, size: Size) -> Vec<Fraction> {
    let usual = Fraction::new(1, DEFAULT_FPS as u32);
    let Ok(listed) = node.enum_frameintervals(fourcc(encoding), size.width, size.height) else {
        return vec![usual];
    };
    Vec::from_iter(listed.into_iter().map(|listed| match listed.interval {
        FrameIntervalEnum::Discrete(interval) => interval,
        FrameIntervalEnum::Stepwise(_) => usual,
    }))
}

fn rate(interval: Fraction) -> Option<f64> {
    Some(f64::from(interval.denominator) / f64::from(interval.numerator))
        .filter(|fps| fps.is_normal())
}

fn sizes(listed: FrameSizeEnum) -> Vec<Size> {
    match listed {
        FrameSizeEnum::Discrete(size) => vec![Size::new(size.width, size.height)],
        FrameSizeEnum::Stepwise(range) => {
            let most = Size::new(range.max_width, range.max_height);
            let fits = |size: &Size| size.width <= most.width && size.height <= most.height;
            [Size::new(640, 480), DEFAULT_SIZE, most].into_iter().filter(fits).collect()
        }
    }
}

pub fn start(index: u32, mode: Mode) -> Result<(Device, RawFormat)> {
    let (node, Mode { encoding, size, fps }) = (v4l::Device::new(index as usize)?, mode);
    let set = node.set_format(&Format::new(size.width, size.height, fourcc(encoding)))?;
    ensure!(
        Size::new(set.width, set.height) == size && set.fourcc == fourcc(encoding),
        "it refused its own mode {size}"
    );
    // In the driver's own terms, since some do not round to the nearest.
    let listed = intervals(&node, encoding, size).into_iter().find(|&one| rate(one) == Some(fps));
    // A camera with one fixed rate may refuse this, or keep its own.
    _ = listed.map(|interval| node.set_params(&Parameters::new(interval)));
    let fps = node.params().ok().and_then(|set| rate(set.interval)).unwrap_or(fps);
    Ok((Device { frames: stream(&node)?, mode: Mode { fps, ..mode } }, raw_format(&set)))
}

fn stream(node: &v4l::Device) -> Result<Frames> {
    let mut stream = Stream::with_buffers(node, buffer::Type::VideoCapture, BUFFERS)?;
    stream.set_timeout(SILENCE_LIMIT);
    // Only starting shows whether USB has room for the mode, so that is not left to the first read.
    // That read queues buffer 0. A driver that granted fewer buffers refuses the rest.
    (1..BUFFERS as usize).for_each(|index| _ = stream.queue(index));
    stream.start()?;
    Ok(Box::new(move || {
        let (bytes, about) = stream.next()?;
        let is_damaged = about.flags.contains(buffer::Flags::ERROR);
        let used = if is_damaged { 0 } else { bytes.len().min(about.bytesused as usize) };
        let age = clock(libc::CLOCK_MONOTONIC).checked_sub(about.timestamp.into());
        Ok((bytes[..used].to_vec(), age))
    }))
}

fn raw_format(set: &Format) -> RawFormat {
    // The defaults that videodev2.h gives for each colour space.
    let matrix = match set.colorspace {
        Colorspace::Rec709 | Colorspace::DCIP3 => Matrix::Bt709,
        Colorspace::Rec2020 => Matrix::Bt2020,
        _ => Matrix::Bt601,
    };
    let range = match (set.quantization, set.colorspace) {
        (Quantization::FullRange, _) | (Quantization::Default, Colorspace::JPEG) => Range::Full,
        _ => Range::Limited,
    };
    let stride = (set.stride > 0).then_some(set.stride as usize);
    RawFormat { color: ColorSpace { matrix, range }, stride }
}

fn fourcc(encoding: Encoding) -> FourCC {
    FourCC::new(match encoding {
        Encoding::Nv12 => b"NV12",
        Encoding::Yuyv => b"YUYV",
        Encoding::Mjpeg => b"MJPG",
    })
}
