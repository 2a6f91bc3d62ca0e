//! Builds and configures `tests/mock/v4l2.c`, a camera that shows a test card.
//!
//! ```ignore
//! let camera = MockCamera::showing(&Mode::new(Format::Nv12));
//! command.envs(camera.env()).args(["--source", "webcam"]);
//! ```

use std::{fs, path::PathBuf, process::Command};

use framelab::frame::{ColorSpace, Matrix, Range, Size};
use glam::U8Vec3;
use image::{RgbImage, codecs::jpeg::JpegEncoder};
use tempfile::TempDir;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Mjpeg,
    Yuyv,
    Nv12,
}

/// The one mode of the camera that shows the card.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub format: Format,
    pub size: Size,
    pub color: ColorSpace,
    /// Extra bytes after each row.
    pub padding: usize,
}

impl Mode {
    /// 640x360 in a typical webcam's colours.
    pub fn new(format: Format) -> Self {
        let color = ColorSpace { matrix: Matrix::Bt601, range: Range::Limited };
        Self { format, size: Size::new(640, 360), color, padding: 0 }
    }

    fn stride(&self) -> usize {
        let pairs = self.size.halved().width as usize;
        self.padding + pairs * if self.format == Format::Nv12 { 2 } else { 4 }
    }

    /// The test card as a frame in this mode.
    pub fn frame(&self) -> Vec<u8> {
        let (card, to_yuv) = (test_card(self.size), self.color.to_rgb().inverse());
        let yuv = |x: u32, y: u32| -> [u8; 3] {
            let rgb = U8Vec3::from(card[(x.min(card.width() - 1), y)].0).as_vec3();
            (to_yuv.transform_point3(rgb / 255.0) * 255.0).round().as_u8vec3().into()
        };
        let mut bytes = Vec::new();
        let mut plane = |step: usize, pair: &dyn Fn([u8; 3], [u8; 3]) -> Vec<u8>| {
            for y in (0..card.height()).step_by(step) {
                let end = bytes.len() + self.stride();
                let pairs = (0..card.width()).step_by(2);
                bytes.extend(pairs.flat_map(|x| pair(yuv(x, y), yuv(x + 1, y))));
                bytes.resize(end, 0);
            }
        };
        match self.format {
            Format::Yuyv => plane(1, &|[y, u, v], right| vec![y, u, right[0], v]),
            Format::Nv12 => {
                plane(1, &|left, right| vec![left[0], right[0]]);
                plane(2, &|[_, u, v], _| vec![u, v]);
            }
            Format::Mjpeg => return jpeg(&card),
        }
        bytes
    }
}

pub fn jpeg(image: &RgbImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, 95).encode_image(image).unwrap();
    bytes
}

/// Two rows of flat patches, different from every side, with colours that a wrong matrix or range
/// moves by over 10 levels.
const PATCHES: [[[u8; 3]; 4]; 2] = [
    [[210, 40, 30], [30, 190, 50], [40, 60, 220], [235, 235, 235]],
    [[20, 20, 20], [220, 200, 40], [200, 50, 190], [40, 190, 200]],
];

/// What the camera sees.
pub fn test_card(size: Size) -> RgbImage {
    RgbImage::from_fn(size.width, size.height, |x, y| {
        PATCHES[(2 * y / size.height) as usize][(4 * x / size.width) as usize].into()
    })
}

/// The compiled mock and its settings. Keep it for as long as a process uses it.
pub struct MockCamera(TempDir);

impl MockCamera {
    /// A camera that shows [`test_card`].
    pub fn showing(mode: &Mode) -> Self {
        let folder = TempDir::new().unwrap();
        let mut compile = Command::new("cc");
        compile
            .args(["-shared", "-fPIC", "-Wall", "-Werror", "-o"])
            .arg(folder.path().join("v4l2.so"));
        compile.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mock/v4l2.c"), "-ldl"]);
        assert!(compile.status().unwrap().success());
        fs::create_dir(folder.path().join("dev")).unwrap();
        for node in ["video3", "video2", "video1", "video0", "video-front"] {
            fs::write(folder.path().join("dev").join(node), "").unwrap();
        }
        let camera = Self(folder);
        camera.controls().load(mode, &[mode.frame()]);
        camera
    }

    pub fn controls(&self) -> Controls {
        Controls(self.0.path().into())
    }

    /// The environment in which a process has this camera and no other.
    pub fn env(&self) -> [(&'static str, PathBuf); 2] {
        [("LD_PRELOAD", self.0.path().join("v4l2.so")), ("V4L2_MOCK", self.0.path().into())]
    }
}

/// Changes the camera while it is in use.
pub struct Controls(PathBuf);

impl Controls {
    /// The camera that this process was started with.
    pub fn of_this_process() -> Self {
        Self(std::env::var_os("V4L2_MOCK").unwrap().into())
    }

    /// Reports `mode`, and sends `frames` in turn whatever they are.
    pub fn load(&self, mode: &Mode, frames: &[Vec<u8>]) {
        // videodev2.h's numbers.
        let colorspace = if mode.color.matrix == Matrix::Bt709 { 3 } else { 8 };
        let quantization = if mode.color.range == Range::Full { 1 } else { 0 };
        let fourcc = ["MJPG", "YUYV", "NV12"][mode.format as usize];
        let (Size { width, height }, stride) = (mode.size, mode.stride());
        let bytes = frames.iter().map(Vec::len).fold(stride * height as usize, usize::max);
        let line =
            format!("{fourcc} {width} {height} {stride} {bytes} {colorspace} {quantization}");
        fs::write(self.0.join("mode"), line).unwrap();
        let path = |index: usize| self.0.join(format!("frame{index}"));
        for (index, frame) in frames.iter().enumerate() {
            fs::write(path(index), frame).unwrap();
        }
        _ = fs::remove_file(path(frames.len()));
    }

    /// One of `busy`, `denied`, `flagged` (every frame but `frames[0]` is marked as damaged), `hung`,
    /// `hung-opening`, `long-name`, `ntsc-only`, `renumbered`, `slow-usb`, `stall`, `unlisted-rate` and
    /// `unplugged`, or empty for none.
    pub fn set_fault(&self, fault: &str) {
        fs::write(self.0.join("fault"), fault).unwrap();
    }
}
