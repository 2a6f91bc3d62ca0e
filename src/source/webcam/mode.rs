//! Ranks a camera's modes.

use super::fit::misfit;
use crate::{frame::Size, source::Request};

/// The formats that can be decoded, cheapest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encoding {
    Nv12,
    Yuyv,
    Mjpeg,
}

impl Encoding {
    pub const ALL: [Self; 3] = [Self::Nv12, Self::Yuyv, Self::Mjpeg];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mode {
    pub encoding: Encoding,
    pub size: Size,
    pub fps: f64,
}

impl Mode {
    pub fn whole_fps(self) -> u32 {
        self.fps.round() as u32
    }
}

/// The usable modes, best first. Of two that fit equally, the cheaper format wins, and then the
/// whole rate.
pub fn ranked(mut modes: Vec<Mode>, request: &Request) -> Vec<Mode> {
    modes.retain(|mode| mode.size.is_supported() && mode.whole_fps() > 0);
    modes.sort_by_key(|mode| {
        (misfit(mode.size, mode.whole_fps(), request), mode.encoding, mode.fps.fract() != 0.0)
    });
    modes
}

#[cfg(test)]
mod tests {
    use Encoding::{Mjpeg, Yuyv};

    use super::*;

    fn mode(encoding: Encoding, size: &str, fps: u32) -> Mode {
        Mode { encoding, size: size.parse().unwrap(), fps: fps.into() }
    }

    #[test]
    fn a_usb_2_camera_is_raw_where_that_is_fast_enough() {
        let modes = vec![
            mode(Mjpeg, "1920x1080", 30),
            Mode { fps: 29.97, ..mode(Mjpeg, "1280x720", 30) },
            mode(Mjpeg, "1280x720", 30),
            mode(Mjpeg, "640x480", 60),
            mode(Mjpeg, "640x480", 30),
            mode(Yuyv, "1920x1080", 5),
            mode(Yuyv, "1280x720", 10),
            mode(Yuyv, "640x480", 30),
            mode(Yuyv, "160x120", 30),
        ];
        for (size, fps, best) in [
            ("", None, mode(Mjpeg, "1280x720", 30)),
            ("", Some(60.0), mode(Mjpeg, "640x480", 60)),
            ("", Some(10.0), mode(Yuyv, "1280x720", 10)),
            ("320x180", None, mode(Yuyv, "640x480", 30)),
            ("1600x900", None, mode(Mjpeg, "1920x1080", 30)),
            ("3840x2160", None, mode(Mjpeg, "1920x1080", 30)),
        ] {
            let request = Request { size: size.parse().ok(), fps, ..Request::default() };
            assert_eq!(ranked(modes.clone(), &request)[0], best, "{request:?}");
        }
    }
}
