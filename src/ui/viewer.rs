//! Puts a composed frame and its overlays on a panel.
//!
//! Each picture is copied once, which frees the pipeline's texture and draws the mask overlays on the way.

use anyhow::Result;
use glam::{Vec2, Vec3, vec2};
use imgui::TextureId;

use super::{
    painter::{Painter, Rect},
    theme::{self, Color},
};
use crate::{
    frame::{Findings, Mask, Size},
    gl::{Format, Gl, Program, Sampling, Texture},
    report::word,
};

/// The person, where the mask in use takes them for background.
pub const MISSED: Color = theme::BAD;
/// The background, where the mask in use takes it for the person.
pub const EXCESS: Color = theme::ACCENT;

/// What is drawn over the video.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overlays {
    pub outline: bool,
    pub landmarks: bool,
    pub gap: bool,
}

pub fn texture_id(gl: &Gl, texture: &Texture) -> TextureId {
    TextureId::new(texture.name(gl).0.get() as usize)
}

#[derive(Default)]
pub struct Viewer {
    program: Option<Program>,
    masks: [Option<Texture>; 2],
    view: Option<Texture>,
}

impl Viewer {
    /// Takes a picture, to be shown at `size` with the outline of the mask `used` and its gap to the
    /// `right` one.
    pub fn load(
        &mut self,
        gl: &Gl,
        picture: &Texture,
        size: Vec2,
        overlays: Overlays,
        [used, right]: [Option<&Mask>; 2],
    ) -> Result<()> {
        let program = match &mut self.program {
            Some(program) => program,
            none => {
                none.insert(Program::full_screen(gl, include_str!("../../shaders/ui/view.frag"))?)
            }
        };
        let (outline, gap) =
            (overlays.outline && used.is_some(), overlays.gap && used.and(right).is_some());
        let mut masks = [picture; 2];
        let wanted = [used.filter(|_| outline || gap), right.filter(|_| gap)];
        for ((texture, slot), mask) in masks.iter_mut().zip(&mut self.masks).zip(wanted) {
            if let Some(mask) = mask {
                *texture = Texture::refill(gl, slot, mask.size, Format::R8, &mask.alpha)?;
            }
        }
        // An outline is a pixel of the screen wide. The picture alone has nothing to show beyond its own.
        let size = if outline || gap { size } else { size.min(picture.size().as_vec2()) };
        let view = Texture::reuse(
            gl,
            &mut self.view,
            Size::new(size.x as u32, size.y as u32),
            Format::Rgba8,
        )?;
        let rgb = |color: Color| Vec3::from(theme::as_shown(color));
        gl.draw(program)
            .texture("picture", picture, Sampling::Linear)
            .texture("used", masks[0], Sampling::Linear)
            .texture("right", masks[1], Sampling::Linear)
            .uniform("outline", outline)
            .uniform("gap", gap)
            .uniform("outline_color", rgb(theme::CAUTION))
            .uniform("missed_color", rgb(MISSED))
            .uniform("excess_color", rgb(EXCESS))
            .onto(view)?;
        Ok(())
    }

    /// Shows the picture that was loaded last, with the landmarks of `findings`.
    pub fn paint(
        &self,
        gl: &Gl,
        painter: &Painter,
        area: Rect,
        mirrored: bool,
        findings: Option<&Findings>,
    ) {
        let part = if mirrored { Rect { min: Vec2::X, max: Vec2::Y } } else { Rect::UNIT };
        self.view.iter().for_each(|view| painter.image(texture_id(gl, view), area, part));
        let area = Rect { min: area.point(part.min), max: area.point(part.max) };
        findings.into_iter().for_each(|findings| paint_landmarks(painter, area, findings));
    }
}

/// Draws faces and hands over a picture that fills `area`.
pub fn paint_landmarks(painter: &Painter, area: Rect, findings: &Findings) {
    let scale = area.size().abs().max_element() / 640.0;
    let visible = Rect { min: area.min.min(area.max), max: area.min.max(area.max) };
    painter.within(visible, || {
        for face in findings.faces.iter().flatten() {
            // On a thumbnail most points of a mesh would fall on the same pixel.
            let (step, radius) = if face.landmarks.len() > 100 {
                ((1.0 / scale).ceil().powi(2), 0.6)
            } else {
                (1.0, 2.0)
            };
            for point in face.landmarks.iter().step_by(step as usize) {
                painter.dot(area.point(*point), (radius * scale).max(0.7), theme::GOOD);
            }
        }
        for hand in findings.hands.iter().flatten() {
            let (wrist, fingers) = hand.landmarks.split_at(1);
            for finger in fingers.chunks(4) {
                let joints = wrist.iter().chain(finger).map(|joint| area.point(*joint));
                painter.path(joints, theme::VIOLET, (1.5 * scale).max(1.0));
            }
            if let Some(gesture) = hand.gesture.filter(|_| scale > 0.4) {
                painter.caption(
                    area.point(wrist[0]),
                    vec2(0.5, -0.3),
                    theme::VIOLET,
                    &word(&gesture),
                );
            }
        }
    });
}
