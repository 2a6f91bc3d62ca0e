//! PNG and JPEG files.

use std::io::{BufRead, Seek};

use anyhow::{Result, anyhow, ensure};
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, RgbaImage};

use crate::frame::Size;

/// The picture in `file`, turned as its EXIF says. One that is too large is refused unread.
pub fn decode_picture(file: impl BufRead + Seek) -> Result<RgbaImage> {
    // Its text has its causes in it already, and may end in a line break.
    let damaged = |error: ImageError| {
        let cause = error.to_string();
        anyhow!(
            "the picture is damaged, or no PNG or JPEG ({}); save or copy it again",
            cause.trim()
        )
    };
    let mut decoder =
        ImageReader::new(file).with_guessed_format()?.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    let (size, limit) = (Size::new(width, height), Size::MAX_SIDE);
    ensure!(size.is_supported(), "it is {size}; scale it down to at most {limit} a side");
    let orientation = decoder.orientation().map_err(damaged)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    image.apply_orientation(orientation);
    Ok(image.into_rgba8())
}
