//! Vision with no models: a chroma keyer, and a detector of skin-coloured blobs.
//!
//! It serves the demo and green-screen footage. Like any stage it sees nothing but the pixels that
//! it reads back, so a result from the wrong frame is as wrong here as it is with a model.

mod blob;
mod color;
mod face;
mod hand;

use anyhow::Result;

use super::{Stage, StageSpec, View, identity::Identities};
use crate::frame::{
    Face, Findings, Hand, Mask, Size,
    stages::{FACE, GESTURE, SEGMENT},
};
use blob::Patch;

/// Frames are read back at about this many pixels.
const WORKING_AREA: usize = 320 * 180;
/// Skin that covers more than this share of the picture is a body or a wall.
const LARGEST_HAND: f32 = 0.12;

/// The `segment`, `face` and `gesture` stages.
pub fn stages() -> Vec<StageSpec> {
    vec![
        StageSpec::movable(SEGMENT, || Ok(Keyer)),
        StageSpec::new(FACE, || Ok(Faces::default())).tracking_state(),
        StageSpec::new(GESTURE, || Ok(Hands::default())).tracking_state(),
    ]
}

/// A frame that has been read back.
#[derive(Clone, Copy)]
struct Image<'a> {
    size: Size,
    pixels: &'a [[u8; 4]],
}

impl<'a> Image<'a> {
    fn read(frame: &'a mut View<'_>) -> Result<Self> {
        let shrink = (WORKING_AREA as f32 / frame.size().area() as f32).sqrt();
        let size = frame.size().scaled(shrink.min(1.0));
        Ok(Self { size, pixels: frame.pixels(size)?.as_chunks().0 })
    }
}

struct Keyer;

impl Stage for Keyer {
    fn run(&mut self, frame: &mut View<'_>, findings: &mut Findings) -> Result<()> {
        let Image { size, pixels } = Image::read(frame)?;
        let alpha = pixels.iter().map(|&pixel| color::opacity(pixel)).collect();
        findings.mask = Some(Mask { size, alpha });
        Ok(())
    }
}

#[derive(Default)]
struct Faces(Identities);

impl Stage for Faces {
    fn run(&mut self, frame: &mut View<'_>, findings: &mut Findings) -> Result<()> {
        let image = Image::read(frame)?;
        let found =
            Patch::all_in(image).filter_map(|patch| Some((patch.spot(), face::find(&patch)?)));
        let faces = self.0.follow(found, Face::MAX).map(|(id, points)| Face {
            id,
            landmarks: points.map(|point| point / image.size.as_vec2()).into(),
        });
        findings.faces = Some(faces.collect());
        Ok(())
    }
}

/// Tracks hands so that, of many, the same ones are reported from frame to frame.
#[derive(Default)]
struct Hands(Identities);

impl Stage for Hands {
    fn run(&mut self, frame: &mut View<'_>, findings: &mut Findings) -> Result<()> {
        let image = Image::read(frame)?;
        let largest = LARGEST_HAND * image.size.area() as f32;
        let faceless = Patch::all_in(image)
            .filter(|patch| patch.area < largest && face::find(patch).is_none());
        let found = faceless.filter_map(|patch| Some((patch.spot(), hand::find(&patch)?)));
        let hands = self.0.follow(found, Hand::MAX).map(|(_, hand)| Hand {
            landmarks: hand.landmarks.map(|point| point / image.size.as_vec2()),
            ..hand
        });
        findings.hands = Some(hands.collect());
        Ok(())
    }
}
