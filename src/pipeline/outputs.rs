//! Where composed pictures go. The render thread's time for this counts as the stage `output`.

use std::{path::Path, sync::Arc};

use anyhow::Result;

use super::{Recorder, Screen, Settings};
use crate::{
    frame::{Layout, Picture},
    gl::{Gl, Readback, SharedTexture},
    source,
    timeline::Presented,
};

/// Takes every composed picture, in order, on the render thread.
pub trait Tap: Send {
    /// Takes one RGBA picture. It comes a frame late, so that reading it back stalls nothing.
    fn take(&mut self, frame: &Presented, picture: &Arc<Picture>) -> Result<()>;

    /// Called after the last picture, also when the run has failed.
    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(&Presented, &Arc<Picture>) + Send> Tap for F {
    fn take(&mut self, frame: &Presented, picture: &Arc<Picture>) -> Result<()> {
        self(frame, picture);
        Ok(())
    }
}

/// Who gets a run's pictures. By default nobody does, and none is read back.
#[derive(Default)]
pub struct Outputs {
    /// A window's mailbox.
    pub screen: Option<Screen>,
    /// Those who want every picture.
    pub taps: Vec<Box<dyn Tap>>,
}

impl Outputs {
    /// Only this tap.
    pub fn tap(tap: impl Tap + 'static) -> Self {
        Self { screen: None, taps: vec![Box::new(tap)] }
    }

    /// Adds a [`Recorder`] that suits a run of `source` with `settings`, if there is a `path` for it.
    pub fn recording(
        mut self,
        path: Option<&Path>,
        settings: &Settings,
        source: &source::Info,
    ) -> Result<Self> {
        if let Some(path) = path {
            self.taps.push(Box::new(Recorder::new(path, settings.size_for(source), source.fps)?));
        }
        Ok(self)
    }
}

/// [`Outputs`] at work on the render thread.
pub struct Outlet {
    outputs: Outputs,
    /// The readback in progress, and its frame.
    reading: Option<(Readback, Presented)>,
}

impl Outlet {
    pub fn new(outputs: Outputs) -> Self {
        Self { outputs, reading: None }
    }

    pub fn is_empty(&self) -> bool {
        self.outputs.screen.is_none() && self.outputs.taps.is_empty()
    }

    pub fn show(&mut self, gl: &Gl, frame: Presented, picture: &Arc<SharedTexture>) -> Result<()> {
        if let Some(screen) = &self.outputs.screen {
            screen.show(gl, frame, picture)?;
        }
        if !self.outputs.taps.is_empty() {
            let texture = picture.read(gl)?;
            let mut readback =
                self.deliver(gl)?.map_or_else(|| Readback::new(gl, texture.size()), Ok)?;
            readback.start(gl, &texture)?;
            self.reading = Some((readback, frame));
        }
        Ok(())
    }

    /// Gives the taps the picture that was being read, and returns its buffer for the next.
    fn deliver(&mut self, gl: &Gl) -> Result<Option<Readback>> {
        let Some((mut readback, frame)) = self.reading.take() else { return Ok(None) };
        if let Some(rgba) = readback.finish(gl)? {
            let picture = Arc::new(Picture::new(readback.size(), Layout::Rgba, rgba));
            self.outputs.taps.iter_mut().try_for_each(|tap| tap.take(&frame, &picture))?;
        }
        Ok(Some(readback))
    }

    /// Finishes every tap, and returns the first error.
    pub fn finish(mut self, gl: &Gl) -> Result<()> {
        let last = self.deliver(gl).map(drop);
        self.outputs.taps.into_iter().map(Tap::finish).fold(last, Result::and)
    }
}
