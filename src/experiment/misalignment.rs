//! How far the results that a frame was drawn with are from what is in that frame.

use anyhow::Result;
use image::{GrayImage, RgbaImage, imageops};

use super::{Reference, Showing, ShownFrame};
use crate::{
    frame::{Face, Feature, Mask, Picture, Point, Size},
    gl::{Format, Gl, Texture, Uploader},
    report::{Misalignment, WorstFrame},
    timeline::Stats,
};

/// A mask's pixel shows a person from this value up.
const PERSON: u8 = 128;
/// The longer side of the picture of a run's worst frame.
const STILL_SIDE: f32 = 640.0;

/// 1 − IoU of the people in two masks, on the grid of `truth`. Two empty masks agree.
pub fn mask_error(used: &Mask, truth: &Mask) -> f64 {
    let resized = (used.size != truth.size).then(|| resized(used, truth.size));
    let used = resized.as_ref().map_or(&used.alpha, GrayImage::as_raw);
    let (mut differing, mut union) = (0_u32, 0_u32);
    for (&used, &truth) in used.iter().zip(&truth.alpha) {
        let (used, truth) = (used >= PERSON, truth >= PERSON);
        differing += u32::from(used != truth);
        union += u32::from(used | truth);
    }
    f64::from(differing) / f64::from(union.max(1))
}

fn resized(mask: &Mask, size: Size) -> GrayImage {
    let image = GrayImage::from_raw(mask.size.width, mask.size.height, mask.alpha.clone())
        .expect("a mask has a byte for each pixel");
    imageops::resize(&image, size.width, size.height, imageops::FilterType::Triangle)
}

/// The mean offset of `used` from the landmarks of `truth`, in its eye distances, in a picture of `size`.
fn sticker_error(used: &[Point], truth: &Face, size: Size) -> Option<f64> {
    let pixels = |a: Point, b: Point| f64::from(((a - b) * size.as_vec2()).length());
    let eyes = pixels(truth.feature(Feature::LeftEye), truth.feature(Feature::RightEye));
    let offsets = used.iter().zip(&truth.landmarks).map(|(&used, &truth)| pixels(used, truth));
    mean(offsets).map(|offset| offset / eyes).filter(|error| error.is_finite())
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0_u32), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

/// Where reprojection would have put the landmarks of `face`: it gets the motion of the run's own face
/// in the same place. `None` if reprojection gave that face up, so that no sticker was drawn.
fn moved(face: &Face, shown: &ShownFrame) -> Option<Vec<Point>> {
    let found = shown.unmoved.iter().flat_map(|found| found.faces.iter().flatten());
    let distance =
        |other: &Face| other.feature(Feature::Nose).distance(face.feature(Feature::Nose));
    let Some(before) = found.min_by(|a, b| distance(a).total_cmp(&distance(b))) else {
        return Some(face.landmarks.clone());
    };
    let after = shown.used.faces.iter().flatten().find(|after| after.id == before.id)?;
    let motion =
        before.landmarks.iter().zip(&after.landmarks).map(|(before, after)| after - before);
    Some(face.landmarks.iter().zip(motion).map(|(point, motion)| point + motion).collect())
}

impl Reference {
    /// The misalignment of a run whose frames were processed at `size`.
    pub fn judge(&self, showing: &Showing, size: Size) -> Misalignment {
        Misalignment {
            mask: mean(counted(showing).filter_map(|shown| self.mask_error(shown))),
            sticker: mean(counted(showing).filter_map(|shown| self.sticker_error(shown, size))),
        }
    }

    /// How far the mask that `shown` was drawn with is from its own.
    fn mask_error(&self, shown: &ShownFrame) -> Option<f64> {
        self.masks(shown).map(|[used, truth]| mask_error(used, truth))
    }

    fn masks<'a>(&'a self, shown: &'a ShownFrame) -> Option<[&'a Mask; 2]> {
        Some([shown.used.mask.as_ref()?, self.at(shown.presented.frame.id)?.mask.as_ref()?])
    }

    /// The mean over the faces that are in both the frame shown and the frame that was analysed. Both
    /// sides come from the reference, because a tracker that saw other frames gives other landmarks.
    fn sticker_error(&self, shown: &ShownFrame, size: Size) -> Option<f64> {
        let faces = |frame| self.at(frame)?.faces.as_ref();
        let (stale, truth) =
            (faces(shown.presented.detect_frame?)?, faces(shown.presented.frame.id)?);
        mean(truth.iter().filter_map(|truth| {
            let stale = stale.iter().find(|stale| stale.id == truth.id)?;
            sticker_error(&moved(stale, shown)?, truth, size)
        }))
    }

    /// The frame whose mask was furthest off, unless every mask was right.
    pub fn worst<'a>(&self, showing: &'a Showing) -> Option<&'a ShownFrame> {
        let errors = counted(showing).filter_map(|shown| Some((shown, self.mask_error(shown)?)));
        errors
            .filter(|(_, error)| *error > 0.0)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(shown, _)| shown)
    }

    /// `shown` as a page presents it. `picture` is that frame's, and was processed at `size`.
    pub(super) fn illustrate(
        &self,
        gl: &Gl,
        shown: &ShownFrame,
        picture: &Picture,
        size: Size,
    ) -> Result<Option<WorstFrame>> {
        let Some(masks) = self.masks(shown) else { return Ok(None) };
        let size = size.scaled(STILL_SIDE / size.as_vec2().max_element());
        let (mut texture, mut rgba) = (Texture::new(gl, size, Format::Rgba8)?, Vec::new());
        Uploader::default().upload(gl, picture, &mut texture)?;
        texture.read(gl, &mut rgba)?;
        let mut still =
            RgbaImage::from_raw(size.width, size.height, rgba).expect("all of it was read");
        for (mask, color) in masks.into_iter().zip([WorstFrame::USED, WorstFrame::TRUTH]) {
            outline(&mut still, &resized(mask, size), color);
        }
        Ok(Some(WorstFrame {
            frame: shown.presented.frame.id,
            mask_frame: shown.presented.mask_frame,
            error: mask_error(masks[0], masks[1]),
            still,
        }))
    }
}

/// The frames that count, as in a run's other statistics.
fn counted(showing: &Showing) -> impl Iterator<Item = &ShownFrame> {
    showing.frames().iter().skip(Stats::WARM_UP as usize)
}

/// Paints the pixels on both sides of the edge of `mask`, which is as large as `still`.
fn outline(still: &mut RgbaImage, mask: &GrayImage, [red, green, blue]: [u8; 3]) {
    let is_person = |x, y| mask.get_pixel_checked(x, y).map(|pixel| pixel[0] >= PERSON);
    for (x, y, pixel) in still.enumerate_pixels_mut() {
        let around = [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)];
        if around
            .iter()
            .any(|&(a, b)| is_person(a, b).is_some_and(|it| Some(it) != is_person(x, y)))
        {
            pixel.0 = [red, green, blue, 255];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stripe(width: u32, person: std::ops::Range<u32>) -> Mask {
        let alpha = (0..width).map(|x| if person.contains(&x) { 255 } else { 0 }).collect();
        Mask { size: Size::new(width, 1), alpha }
    }

    #[test]
    fn masks_are_compared_by_the_people_in_them_whatever_their_size() {
        assert_eq!(mask_error(&stripe(10, 0..6), &stripe(10, 2..8)), 0.5);
        assert_eq!(mask_error(&stripe(20, 0..12), &stripe(10, 2..8)), 0.5);
        assert_eq!(mask_error(&stripe(10, 0..0), &stripe(10, 0..0)), 0.0);
        assert_eq!(mask_error(&stripe(10, 0..0), &stripe(10, 4..5)), 1.0);
    }

    #[test]
    fn offsets_are_in_eye_distances_in_the_picture_s_own_shape() {
        let mut face = Face { id: 0, landmarks: vec![Point::splat(0.5); Feature::ALL.len()] };
        let lower: fn(&Face) -> Vec<Point> =
            |face| face.landmarks.iter().map(|point| point + Point::new(0.0, 0.25)).collect();
        assert_eq!(sticker_error(&lower(&face), &face, Size::new(200, 100)), None);
        face.landmarks[Feature::LeftEye as usize].x += 0.25;
        assert_eq!(sticker_error(&lower(&face), &face, Size::new(200, 100)), Some(0.5));
    }
}
