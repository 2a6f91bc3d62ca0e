//! A JPEG or PNG, shown as a camera that sees nothing move.

use std::{fs::File, io::BufReader, sync::Arc};

use anyhow::{Result, anyhow};
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, RgbaImage};

use super::{DEFAULT_FPS, Delivery, Info, Request, Source, check_size};
use crate::frame::{Layout, Picture, Size};

pub struct Still {
    info: Info,
    picture: Option<Arc<Picture>>,
}

impl Still {
    pub fn read(file: File, name: String, request: &Request) -> Result<Self> {
        let mut image = read_upright(file)?;
        flatten_onto_white(&mut image);
        let mut size = Size::new(image.width(), image.height());
        let shrink = request.size.map(|wanted| (wanted.as_vec2() / size.as_vec2()).max_element());
        if let Some(factor) = shrink.filter(|&factor| factor < 1.0) {
            size = size.scaled(factor);
            let filter = image::imageops::FilterType::Triangle;
            image = DynamicImage::from(image).resize_exact(size.width, size.height, filter).into();
        }
        let fps = request.fps.unwrap_or(DEFAULT_FPS);
        Ok(Self {
            info: Info { name, size, fps, live: false, endless: request.looping },
            picture: Some(Arc::new(Picture::new(size, Layout::Rgba, image.into_raw()))),
        })
    }
}

impl Source for Still {
    fn info(&self) -> &Info {
        &self.info
    }

    fn next(&mut self) -> Result<Delivery> {
        let picture = if self.info.endless { self.picture.clone() } else { self.picture.take() };
        Ok(picture.map_or(Delivery::End, Delivery::recorded))
    }
}

fn read_upright(file: File) -> Result<RgbaImage> {
    // Its text has its causes in it already, and may end in a line break.
    let damaged = |error: ImageError| {
        anyhow!("the picture is damaged ({}); save or copy it again", error.to_string().trim())
    };
    let reader = ImageReader::new(BufReader::new(file)).with_guessed_format()?;
    let mut decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    check_size(Size::new(width, height))?;
    let orientation = decoder.orientation().map_err(damaged)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    image.apply_orientation(orientation);
    Ok(image.into_rgba8())
}

/// Transparent pixels keep whatever colour an editor left in them, which must not show.
fn flatten_onto_white(image: &mut RgbaImage) {
    for pixel in image.pixels_mut().filter(|pixel| pixel[3] < 255) {
        let alpha = u32::from(pixel[3]);
        pixel.0 = pixel.0.map(|value| 255 - ((255 - u32::from(value)) * alpha / 255) as u8);
        pixel[3] = 255;
    }
}
