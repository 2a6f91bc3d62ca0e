//! The window: a profiler around a running pipeline.
//!
//! It only ever watches. Pictures come through a newest-wins mailbox and events through the pump, so a
//! slow, resized or minimised window changes nothing that is measured, and a slow pipeline does not
//! slow the window.

mod app;
mod bench;
mod dropped;
mod glossary;
mod gui;
mod input;
mod keys;
mod lab;
mod layout;
mod log;
mod notices;
mod painter;
mod panels;
mod pause;
mod player;
mod reel;
mod session;
mod shell;
mod task;
mod theme;
mod touch;
mod viewer;

use std::{panic, path::PathBuf, sync::atomic::AtomicBool};

use anyhow::{Result, anyhow};
pub use app::App;
use winit::event_loop::EventLoop;

use crate::{experiment::RunFiles, pipeline::Settings, report::Report};

/// What the window starts with.
pub struct Launch {
    /// The first run. The window closes when its length is over.
    pub settings: Settings,
    /// Files that follow everything that runs, and are committed when the window closes.
    pub files: RunFiles,
    /// Where to record the first run's pictures.
    pub record: Option<PathBuf>,
    /// The folder for the traces, profiles and pages that the user saves.
    pub folder: PathBuf,
    /// The file that remembers the layout.
    pub layout: Option<PathBuf>,
    /// Closes the window once it is set.
    pub quit: &'static AtomicBool,
    /// Whether the demo runs if a camera fails before its first frame. Otherwise the window closes with
    /// the error, which only somebody at a terminal would see.
    pub demo_stands_in: bool,
}

/// The way to the display, if there is one. A process gets one try.
pub fn event_loop() -> Result<Option<EventLoop<()>>> {
    // winit panics if it cannot load a keyboard library.
    panic::catch_unwind(|| EventLoop::new().ok()).map_err(|_| {
        anyhow!("a library is missing; install it, as with `apt install libxkbcommon-x11-0`")
    })
}

/// Runs the window until it is closed. Returns the report since the last change of a setting, if a
/// frame was shown, and how the run ended.
pub fn run(event_loop: EventLoop<()>, launch: Launch) -> (Option<Report>, Result<()>) {
    let mut app = App::new(launch);
    let looped = event_loop.run_app(&mut app);
    let (report, result) = app.finish();
    (report, result.and(looped.map_err(Into::into)))
}
