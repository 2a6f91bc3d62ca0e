//! The source's own picture, until the pipeline has composed one.

use anyhow::Result;
use glam::Vec2;

use super::excuse;
use crate::{
    frame::Size,
    gl::{Format, Texture, Uploader},
    ui::{
        gui::Gui,
        painter::{Painter, Rect},
        session::Session,
        theme,
        viewer::{Overlays, Viewer},
    },
};

#[derive(Default)]
pub struct Preview {
    uploader: Uploader,
    uploaded: Option<Texture>,
    viewer: Viewer,
    /// The start whose source the viewer holds.
    start: Option<u64>,
}

impl Preview {
    pub fn build(
        &mut self,
        gui: &Gui,
        painter: &Painter,
        area: Rect,
        session: &Session,
    ) -> Result<()> {
        let Some(outcome) = session.outcome.as_ref().filter(|_| !session.is_starting()) else {
            excuse(painter, area, "Starting…");
            return Ok(());
        };
        let area = area.fit(outcome.size.aspect());
        if let Some(picture) = session.take_preview() {
            let size = Size::new(area.size().x as u32, area.size().y as u32);
            let texture = Texture::reuse(gui.gl, &mut self.uploaded, size, Format::Rgba8)?;
            self.uploader.upload(gui.gl, &picture, texture)?;
            self.viewer.load(gui.gl, texture, area.size(), Overlays::default(), [None; 2])?;
            self.start = Some(session.starts);
        }
        if self.start == Some(session.starts) {
            self.viewer.paint(gui.gl, painter, area, outcome.source.live, None);
            gui.named("Preview", ());
        }
        painter.caption(area.min + 0.4 * gui.em(), Vec2::ZERO, theme::TEXT, "Preparing the scene…");
        Ok(())
    }
}
