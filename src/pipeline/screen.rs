//! The mailbox between the pipeline and a window. It keeps only the newest picture, so neither vsync
//! nor a minimised window can hold the pipeline up.

use std::{collections::VecDeque, sync::Arc};

use anyhow::Result;
use parking_lot::Mutex;

use crate::{
    frame::{FrameId, Layout, Picture},
    gl::{Gl, SharedTexture},
    timeline::Presented,
};

/// What is kept of the camera for a window that has stopped looking.
const MOST_CAPTURED_BYTES: usize = 64 << 20;

/// A composed frame, for a window to draw.
pub struct Shown {
    /// Which frame it is.
    pub frame: Presented,
    /// What it looks like.
    pub pixels: Pixels,
}

/// The form in which a picture reaches a window.
pub enum Pixels {
    /// On the GPU. Drop it when it has been drawn, so that the pipeline can reuse it.
    Texture(Arc<SharedTexture>),
    /// Read back, for a window that shares no context with the pipeline.
    Memory(Picture),
}

/// One end goes to the pipeline in its [`Outputs`](super::Outputs), and a clone stays with the window.
#[derive(Clone)]
pub struct Screen {
    newest: Arc<Mutex<Option<Shown>>>,
    preview: Arc<Mutex<Option<Arc<Picture>>>>,
    captured: Arc<Mutex<VecDeque<Captured>>>,
    shares_textures: bool,
}

/// A camera's picture, and its number.
type Captured = (FrameId, Arc<Picture>);

impl Screen {
    /// For a window whose context `shares_textures` with the pipeline's, or does not.
    pub fn new(shares_textures: bool) -> Self {
        let (newest, preview, captured) = Default::default();
        Self { newest, preview, captured, shares_textures }
    }

    /// An empty one for the same window.
    pub fn fresh(&self) -> Self {
        Self::new(self.shares_textures)
    }

    /// The source's newest picture from before the run began, unless it has been taken already.
    pub fn take_preview(&self) -> Option<Arc<Picture>> {
        self.preview.lock().take()
    }

    pub(super) fn preview(&self, picture: &Arc<Picture>) {
        *self.preview.lock() = Some(Arc::clone(picture));
    }

    /// The camera's pictures since the last call, dropped ones too, as far as they were kept.
    pub fn take_captured(&self) -> VecDeque<Captured> {
        std::mem::take(&mut self.captured.lock())
    }

    pub(super) fn capture(&self, frame: FrameId, picture: &Arc<Picture>) {
        let mut captured = self.captured.lock();
        if captured.len() * picture.bytes().len() > MOST_CAPTURED_BYTES {
            captured.pop_front();
        }
        captured.push_back((frame, Arc::clone(picture)));
    }

    /// The newest picture, unless it has been taken already.
    pub fn take(&self) -> Option<Shown> {
        self.newest.lock().take()
    }

    pub(super) fn show(
        &self,
        gl: &Gl,
        frame: Presented,
        picture: &Arc<SharedTexture>,
    ) -> Result<()> {
        let pixels = if self.shares_textures {
            Pixels::Texture(Arc::clone(picture))
        } else {
            let (texture, mut rgba) = (picture.read(gl)?, Vec::new());
            texture.read(gl, &mut rgba)?;
            Pixels::Memory(Picture::new(texture.size(), Layout::Rgba, rgba))
        };
        *self.newest.lock() = Some(Shown { frame, pixels });
        Ok(())
    }
}
