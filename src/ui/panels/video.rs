//! The composed picture: the newest, or the one at the cursor.

mod preview;

use std::sync::Arc;

use anyhow::Result;
use glam::{Vec2, vec2};

use self::preview::Preview;
use crate::{
    experiment::{Examiner, mask_error},
    frame::{Findings, FrameId, Mask, Picture, Size, Stamp, stages},
    gl::{Format, Gl, Texture},
    pipeline::Pixels,
    scene::Scene,
    timeline::Presented,
    ui::{
        bench::Bench,
        glossary,
        gui::Gui,
        painter::{Painter, Rect},
        player::Player,
        theme,
        viewer::{self, Overlays, Viewer},
    },
};

#[derive(Default)]
pub struct Video {
    preview: Preview,
    viewer: Viewer,
    /// What the viewer holds.
    loaded: Option<View>,
    uploaded: Option<Texture>,
    player: Option<Player>,
    /// Finds the right mask for a paused frame, in the pipeline of this start.
    examiner: Option<(u64, Examiner)>,
    /// How far the loaded frame's mask is from the right one.
    error: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
struct View {
    start: u64,
    frame: Presented,
    /// Tells scenes apart, since a paused frame is composed with the current one.
    scene: *const Scene,
    size: Vec2,
    overlays: Overlays,
}

impl Video {
    pub fn build(&mut self, gui: &Gui, bench: &mut Bench) -> Result<()> {
        toolbar(gui, bench);
        if bench.lab.is_busy() {
            super::compare::progress(gui, bench);
            return Ok(());
        }
        if let Some(failure) = &bench.session.failure {
            gui.paragraph(theme::BAD, &format!("{failure:#}"));
            if gui.main_action("Try again", "") {
                bench.session.restart(|_| ());
            }
            return Ok(());
        }
        if let Some(silence) = &bench.session.silence {
            let text = format!("The camera has sent nothing for {} s.", silence.length.as_secs());
            gui.paragraph(theme::CAUTION, &text);
            gui.named("silent camera", ());
            if let Some(cause) = &silence.cause {
                gui.paragraph(theme::CAUTION, cause);
                gui.named(cause, ());
            }
        }
        let (painter, area) = gui.canvas("Picture", gui.room());
        let live = bench.session.shown.as_ref().map(|shown| shown.frame);
        let frame = bench.pause.as_ref().map_or(live, |pause| pause.frame());
        let Some((frame, outcome)) = frame.zip(bench.session.outcome.as_ref()) else {
            return self.preview.build(gui, &painter, area, &bench.session);
        };
        if bench.pause.is_some() && camera_picture(bench, frame.frame.id).is_none() {
            excuse(&painter, area, "Pictures are kept only for the last few seconds.");
            return Ok(());
        }

        let (area, kept) =
            (area.fit(outcome.size.aspect()), bench.recent().reel.get(frame.frame.id));
        let used = kept.and_then(|kept| kept.used.clone()).unwrap_or_default();
        let overlays =
            Overlays { gap: bench.overlays.gap && bench.pause.is_some(), ..bench.overlays };
        let (start, scene) = (bench.session.starts, Arc::as_ptr(&bench.session.settings.scene));
        let view = View { start, frame, scene, size: area.size(), overlays };
        if self.loaded.replace(view) != Some(view) {
            self.load(gui.gl, bench, view, &used)?;
        }
        // People expect their own preview to move as a mirror does. Outputs are never mirrored.
        self.viewer.paint(
            gui.gl,
            &painter,
            area,
            outcome.source.live,
            overlays.landmarks.then_some(&*used),
        );
        caption(gui, &painter, area, frame, self.error);
        gui.named("Composed frame", ());
        if self.error.is_some() {
            gui.named(&format!("gap of frame {}", frame.frame.id), ());
        }
        Ok(())
    }

    fn load(&mut self, gl: &Gl, bench: &Bench, view: View, used: &Findings) -> Result<()> {
        let (session, frame) = (&bench.session, view.frame.frame);
        let right = if view.overlays.gap && used.mask.is_some() {
            self.right_mask(gl, bench, frame)?
        } else {
            None
        };
        let masks = [used.mask.as_ref(), right.as_ref()];
        self.error = masks[0].zip(masks[1]).map(|(used, right)| mask_error(used, right));
        let mut load =
            |picture: &Texture| self.viewer.load(gl, picture, view.size, view.overlays, masks);
        match session
            .shown
            .as_ref()
            .filter(|shown| shown.frame == view.frame)
            .map(|shown| &shown.pixels)
        {
            Some(Pixels::Texture(texture)) => load(&*texture.read(gl)?),
            Some(Pixels::Memory(picture)) => load(Texture::refill(
                gl,
                &mut self.uploaded,
                picture.size(),
                Format::Rgba8,
                picture.bytes(),
            )?),
            None => {
                let Some((picture, size)) = camera_picture(bench, frame.id) else { return Ok(()) };
                let player = Player::reuse(gl, &mut self.player, &session.settings.scene, size)?;
                load(player.compose(gl, picture, used, frame.time)?)
            }
        }
    }

    /// The frame's own mask: as the pipeline found it, or else found now.
    fn right_mask(&mut self, gl: &Gl, bench: &Bench, frame: Stamp) -> Result<Option<Mask>> {
        let mut found = bench.recent().reel.get(frame.id).into_iter().flat_map(|kept| &kept.found);
        if let Some(mask) = found.find_map(|found| found.mask.clone()) {
            return Ok(Some(mask));
        }
        let Some((picture, size)) = camera_picture(bench, frame.id) else { return Ok(None) };
        let session = &bench.session;
        self.examiner.take_if(|(start, _)| *start != session.starts);
        let (_, examiner) = match &mut self.examiner {
            Some(examiner) => examiner,
            none => none.insert((
                session.starts,
                Examiner::new(&session.settings, &[stages::SEGMENT.into()])?,
            )),
        };
        Ok(examiner.examine(gl, picture, size, frame.id, frame.time)?.mask)
    }
}

/// A frame as the camera delivered it, and the size at which it was processed.
fn camera_picture(bench: &Bench, frame: FrameId) -> Option<(&Picture, Size)> {
    Some((
        bench.recent().reel.get(frame)?.picture.as_deref()?,
        bench.session.outcome.as_ref()?.size,
    ))
}

fn excuse(painter: &Painter, area: Rect, text: &str) {
    painter.text(area.centre(), Vec2::splat(0.5), theme::DIM, text);
}

fn toolbar(gui: &Gui, bench: &mut Bench) {
    let Overlays { outline, landmarks, gap } = &mut bench.overlays;
    gui.toggle(
        "Mask outline",
        outline,
        "The edge of the mask that the frame was composed with. (O)",
    );
    gui.same_line();
    gui.toggle("Landmarks", landmarks, "The faces and hands that the frame was composed with. (M)");
    gui.same_line();
    let _live = gui.begin_disabled(bench.pause.is_none());
    let meaning = format!(
        "While paused: where the mask used differs from the frame's own. {}",
        glossary::MASK_OFF
    );
    gui.toggle("Gap", gap, &meaning);
}

/// Which frame a mask is from, in a colour and in words.
pub fn mask_note(frame: &Presented) -> (theme::Color, String) {
    match frame.mask_age() {
        Some(0) => (theme::GOOD, format!("frame {}, own mask", frame.frame.id)),
        Some(age) => (theme::CAUTION, format!("frame {}, mask {age} old", frame.frame.id)),
        None => (theme::DIM, format!("frame {}", frame.frame.id)),
    }
}

fn caption(gui: &Gui, painter: &Painter, area: Rect, frame: Presented, error: Option<f64>) {
    let ((color, note), margin) = (mask_note(&frame), 0.4 * gui.em());
    painter.caption(area.min + margin, Vec2::ZERO, color, &note);
    let Some(error) = error else { return };
    let mut lines = vec![(theme::TEXT, format!("mask off by {:.1}%", 100.0 * error))];
    if error > 0.0 {
        lines.extend([
            (viewer::MISSED, "person missed".into()),
            (viewer::EXCESS, "background let through".into()),
        ]);
    }
    for (row, (color, text)) in lines.iter().enumerate() {
        let at = vec2(area.max.x - margin, area.min.y + margin + row as f32 * 1.4 * gui.em());
        painter.caption(at, Vec2::X, *color, text);
    }
}
