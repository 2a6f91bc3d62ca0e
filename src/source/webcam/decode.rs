//! Turns a camera's buffer into a picture. Buffers are padded, and not always in the format that
//! the camera reports.

use anyhow::{Context, Result, ensure};
use zune_jpeg::{
    JpegDecoder,
    zune_core::{bytestream::ZCursor, colorspace, options::DecoderOptions},
};

use super::mode::{Encoding, Mode};
use crate::frame::{ColorSpace, Layout, Picture, Size};

const JPEG_START: [u8; 3] = [0xff, 0xd8, 0xff];
const JPEG_END: [u8; 2] = [0xff, 0xd9];
/// A camera whose first frames all break JPEG's rules is taken to do so by habit.
const STRICT_TRIES: u32 = 10;

/// What is known of a mode's uncompressed frames.
#[derive(Clone, Copy)]
pub struct RawFormat {
    pub color: ColorSpace,
    /// The bytes from one row to the next, if the driver says.
    pub stride: Option<usize>,
}

pub struct Decoder {
    mode: Mode,
    raw: RawFormat,
    /// Counts down to leniency, unless a frame first shows that the camera keeps the rules.
    strict_tries: Option<u32>,
}

impl Decoder {
    pub fn new(mode: Mode, raw: RawFormat) -> Self {
        Self { mode, raw, strict_tries: Some(STRICT_TRIES) }
    }

    pub fn decode(&mut self, bytes: &[u8]) -> Result<Picture> {
        ensure!(!bytes.is_empty(), "rejected by its driver");
        if bytes.starts_with(&JPEG_START) {
            return self.decode_jpeg(bytes);
        }
        ensure!(self.mode.encoding != Encoding::Mjpeg, "not a JPEG");
        let (size, RawFormat { color, stride }) = (self.mode.size, self.raw);
        let mut layouts = [Layout::Yuyv(color), Layout::Nv12(color)];
        if self.mode.encoding == Encoding::Nv12 {
            layouts.reverse();
        }
        let is_exactly = |layout: &Layout| stride.is_none() && layout.byte_len(size) == bytes.len();
        let layout = layouts.into_iter().find(is_exactly).unwrap_or(layouts[0]);
        let packed = unpad(bytes, size, layout, stride);
        Ok(Picture::new(size, layout, packed.context("too short for its size")?))
    }

    fn decode_jpeg(&mut self, bytes: &[u8]) -> Result<Picture> {
        let is_strict = self.strict_tries != Some(0);
        self.strict_tries = self.strict_tries.map(|tries| tries.saturating_sub(1));
        // The zeros that follow a frame that was cut short would decode without complaint.
        ensure!(!is_strict || bytes.array_windows().any(|&pair| pair == JPEG_END), "cut short");
        let options = DecoderOptions::default()
            .set_strict_mode(is_strict)
            .jpeg_set_out_colorspace(colorspace::ColorSpace::YCbCr);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
        decoder.decode_headers()?;
        let size = decoder.info().map(|info| Size::new(info.width.into(), info.height.into()));
        let size = size.filter(|&size| size == self.mode.size).context("not of the agreed size")?;
        let (layout, pixels) = (Layout::Yuv(ColorSpace::JPEG), decoder.decode()?);
        ensure!(pixels.len() == layout.byte_len(size), "not in colour");
        if is_strict {
            self.strict_tries = None;
        }
        Ok(Picture::new(size, layout, pixels))
    }
}

/// The rows of YUYV or NV12 without their padding, or `None` if some are missing.
fn unpad(bytes: &[u8], size: Size, layout: Layout, stride: Option<usize>) -> Option<Vec<u8>> {
    let (height, pairs) = (size.height as usize, size.halved().width as usize);
    let is_nv12 = matches!(layout, Layout::Nv12(_));
    let (row, chroma_row) = if is_nv12 { (size.width as usize, 2 * pairs) } else { (4 * pairs, 0) };
    let chroma_rows = |rows: usize| if is_nv12 { rows.div_ceil(2) } else { 0 };

    // With no stride given, the length tells: rows may be padded, and so may their number.
    let guess = [height, height.next_multiple_of(16)].into_iter().find_map(|rows| {
        let all = rows + chroma_rows(rows);
        let stride = bytes.len() / all;
        (stride * all == bytes.len() && stride >= row.max(chroma_row)).then_some((stride, rows))
    });
    let (stride, rows) = stride.map(|stride| (stride, height)).or(guess).unwrap_or((row, height));

    let mut packed = Vec::with_capacity(layout.byte_len(size));
    for y in 0..height {
        packed.extend(bytes.get(y * stride..)?.get(..row)?);
    }
    for y in 0..chroma_rows(height) {
        packed.extend(bytes.get(rows * stride + y * stride.max(chroma_row)..)?.get(..chroma_row)?);
    }
    Some(packed)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn decoder(encoding: Encoding, size: Size, stride: Option<usize>) -> Decoder {
        Decoder::new(
            Mode { encoding, size, fps: 30.0 },
            RawFormat { color: ColorSpace::JPEG, stride },
        )
    }

    fn jpeg(size: Size) -> Vec<u8> {
        let image = image::RgbImage::from_fn(size.width, size.height, |x, y| {
            [(x * y) as u8, x as u8, 0].into()
        });
        let mut bytes = Vec::new();
        image::codecs::jpeg::JpegEncoder::new(&mut bytes).encode_image(&image).unwrap();
        bytes
    }

    #[test]
    fn the_length_tells_the_format_and_padding_when_the_driver_does_not() {
        let mut nv12 = decoder(Encoding::Nv12, Size::new(2, 2), None);
        assert_eq!(nv12.decode(b"ab..cd..UV..").unwrap().bytes(), b"abcdUV");
        assert!(matches!(nv12.decode(b"aUbVcUdV").unwrap().layout(), Layout::Yuyv(_)));
        assert!(nv12.decode(b"abcdU").is_err());

        let mut full_hd = decoder(Encoding::Nv12, Size::new(1920, 1080), None);
        let padded = [vec![1; 1920 * 1080], vec![0; 1920 * 8], vec![2; 1920 * 544]].concat();
        assert!(!full_hd.decode(&padded).unwrap().bytes().contains(&0));
    }

    #[test]
    fn a_camera_that_always_bends_the_rules_is_accepted_but_a_lapse_is_not() {
        let size = Size::new(32, 32);
        let whole = jpeg(size);
        let unended = [&whole[..whole.len() - 2], &[0; 64]].concat();
        let [mut sloppy, mut careful] = [(); 2].map(|()| decoder(Encoding::Mjpeg, size, None));
        careful.decode(&whole).unwrap();
        for tries in 0..2 * STRICT_TRIES {
            assert_eq!(sloppy.decode(&unended).is_ok(), tries >= STRICT_TRIES);
            assert!(careful.decode(&unended).is_err());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_raw_buffer_is_a_picture_or_an_error(
            (width, height, length) in (1..20_u32, 1..20_u32, 0..1000_usize),
            stride in prop::option::of(1..50_usize),
            encoding in prop::sample::select(&[Encoding::Yuyv, Encoding::Nv12][..]),
        ) {
            let size = Size::new(width, height);
            if let Ok(picture) = decoder(encoding, size, stride).decode(&vec![0; length]) {
                prop_assert_eq!(picture.size(), size);
            }
        }

        #[test]
        fn any_damaged_jpeg_is_a_picture_or_an_error(
            damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..8),
        ) {
            let size = Size::new(32, 32);
            let mut bytes = jpeg(size);
            damage.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
            if let Ok(picture) = decoder(Encoding::Mjpeg, size, None).decode(&bytes) {
                prop_assert_eq!(picture.size(), size);
            }
        }
    }
}
