//! A JPEG or PNG, shown as a camera that sees nothing move.

use std::{fs::File, io::BufReader, sync::Arc};

use anyhow::Result;
use image::{DynamicImage, RgbaImage};

use super::{DEFAULT_FPS, Delivery, Info, Request, Source};
use crate::{
    files::decode_picture,
    frame::{Layout, Picture, Size},
};

pub struct Still {
    info: Info,
    picture: Option<Arc<Picture>>,
}

impl Still {
    pub fn read(file: File, name: String, request: &Request) -> Result<Self> {
        let mut image = decode_picture(BufReader::new(file))?;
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

/// Transparent pixels keep whatever colour an editor left in them, which must not show.
fn flatten_onto_white(image: &mut RgbaImage) {
    for pixel in image.pixels_mut().filter(|pixel| pixel[3] < 255) {
        let alpha = u32::from(pixel[3]);
        pixel.0 = pixel.0.map(|value| 255 - ((255 - u32::from(value)) * alpha / 255) as u8);
        pixel[3] = 255;
    }
}
