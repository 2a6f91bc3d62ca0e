//! Where composed pictures go. The render thread's time for this counts as the stage `output`.

use std::{path::Path, sync::Arc};

use anyhow::Result;
use parking_lot::Mutex;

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

    /// Called when the run is over, also if it has failed, on the thread that pumps or drops it.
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

/// [`Outputs`] in use. They are not the render thread's own, so that a recording is finished even if
/// that thread has hung.
pub struct Receivers {
    pub screen: Option<Screen>,
    has_taps: bool,
    taps: Mutex<Vec<Box<dyn Tap>>>,
}

impl Receivers {
    pub fn new(Outputs { screen, taps }: Outputs) -> Self {
        Self { screen, has_taps: !taps.is_empty(), taps: taps.into() }
    }

    /// Finishes every tap once, and returns the first error. One that has hung keeps them all.
    pub fn finish(&self) -> Result<()> {
        let taps = self.taps.try_lock().map(|mut taps| std::mem::take(&mut *taps));
        taps.into_iter().flatten().map(Tap::finish).fold(Ok(()), Result::and)
    }
}

/// Takes pictures from the render thread to the [`Receivers`].
pub struct Outlet<'a> {
    receivers: &'a Receivers,
    /// The readback in progress, and its frame.
    reading: Option<(Readback, Presented)>,
}

impl<'a> Outlet<'a> {
    pub fn new(receivers: &'a Receivers) -> Self {
        Self { receivers, reading: None }
    }

    pub fn is_empty(&self) -> bool {
        self.receivers.screen.is_none() && !self.receivers.has_taps
    }

    pub fn show(&mut self, gl: &Gl, frame: Presented, picture: &Arc<SharedTexture>) -> Result<()> {
        if let Some(screen) = &self.receivers.screen {
            screen.show(gl, frame, picture)?;
        }
        if self.receivers.has_taps {
            let texture = picture.read(gl)?;
            let mut readback =
                self.deliver(gl)?.map_or_else(|| Readback::new(gl, texture.size()), Ok)?;
            readback.start(gl, &texture)?;
            self.reading = Some((readback, frame));
        }
        Ok(())
    }

    /// Gives the taps the picture that was being read, and returns its buffer for the next.
    pub fn deliver(&mut self, gl: &Gl) -> Result<Option<Readback>> {
        let Some((mut readback, frame)) = self.reading.take() else { return Ok(None) };
        if let Some(rgba) = readback.finish(gl)? {
            let picture = Arc::new(Picture::new(readback.size(), Layout::Rgba, rgba));
            self.receivers.taps.lock().iter_mut().try_for_each(|tap| tap.take(&frame, &picture))?;
        }
        Ok(Some(readback))
    }
}
