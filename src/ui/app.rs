//! The event loop: when to pump, when to draw, and when to stop.

use std::{
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use anyhow::Result;
use cpu_time::ThreadTime;
use glutin::error::ErrorKind;
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow},
    window::WindowId,
};

use super::{Launch, bench::Bench, panels::Panels, session::Session, shell::Shell};
use crate::{gl, report::Report, source::Origin};

/// Enough for every preset, and for any schedule that `auto` is likely to choose.
const CONTEXTS: usize = 12;
/// The shortest time between redraws, where vsync does not set one.
const REDRAW_INTERVAL: Duration = Duration::from_micros(16_000);
/// On a software renderer the window draws with the pipeline's cores. While nobody touches it, it rests
/// for this many times as long as it took.
const SOFTWARE_REST: u32 = 3;
/// The same, while schedules are being compared.
const EXPERIMENT_REST: u32 = 30;
const LONGEST_REST: Duration = Duration::from_millis(400);
/// How long after an input the window counts as being touched.
const ATTENTION: Duration = Duration::from_millis(500);
/// A context that is lost sooner than this would be lost again.
const SHORTEST_CONTEXT_LIFE: Duration = Duration::from_secs(5);

/// The window, for an event loop of one's own. [`run`](super::run) is the usual way.
pub struct App {
    quit: &'static AtomicBool,
    folder: PathBuf,
    layout: Option<PathBuf>,
    /// What the next opening starts with, and tells the user.
    launch: Option<Launch>,
    notice: Option<String>,
    open: Option<Open>,
    ending: (Option<Report>, Result<()>),
}

struct Open {
    // Dropped in this order: GL objects, the pipeline, the window's context.
    panels: Panels,
    bench: Bench,
    shell: Shell,
    next_redraw: Instant,
    last_input: Instant,
    opened: Instant,
    camera_is_stale: bool,
}

impl App {
    /// Nothing opens until the event loop resumes.
    pub fn new(launch: Launch) -> Self {
        Self {
            quit: launch.quit,
            folder: launch.folder.clone(),
            layout: launch.layout.clone(),
            launch: Some(launch),
            notice: None,
            open: None,
            ending: (None, Ok(())),
        }
    }

    /// Has a window that is not open yet start with the demo, and say why.
    pub fn use_demo(&mut self, why: &str) {
        self.launch.iter_mut().for_each(|launch| launch.settings.source = Origin::Demo);
        self.notice = Some(why.to_owned());
    }

    /// Opens the camera again, if one is in use, as soon as nothing else is starting.
    pub fn reopen_camera(&mut self) {
        self.open.iter_mut().for_each(|open| open.camera_is_stale = true);
    }

    /// Closes the window if it is still open, and returns what [`run`](super::run) does.
    pub fn finish(mut self) -> (Option<Report>, Result<()>) {
        self.close();
        self.ending
    }

    /// Returns the way to carry on.
    fn close(&mut self) -> Option<Launch> {
        let mut open = self.open.take()?;
        drop(open.panels);
        let session = &mut open.bench.session;
        let (report, result) = session.finish();
        let earlier = std::mem::replace(&mut self.ending, (None, Ok(())));
        self.ending = (report.or(earlier.0), earlier.1.and(result));
        Some(Launch {
            settings: session.settings.clone(),
            // They are still open only if no frame was shown.
            files: session.log.take_files(),
            record: None,
            folder: self.folder.clone(),
            layout: self.layout.clone(),
            quit: self.quit,
            demo_stands_in: session.demo_stands_in,
        })
    }

    fn exit_on(&mut self, event_loop: &ActiveEventLoop, result: Result<()>) {
        if result.is_err() {
            self.ending.1 = result;
            event_loop.exit();
        }
    }
}

impl Open {
    fn new(event_loop: &ActiveEventLoop, launch: Launch) -> Result<Self> {
        let settings = &launch.settings;
        let sharers = if settings.shared_contexts { settings.contexts().max(CONTEXTS) } else { 0 };
        let (shell, contexts) = Shell::open(event_loop, sharers, launch.layout.clone())?;
        let shares_textures = contexts.shares_with(shell.gl());
        let folder = launch.folder.clone();
        let bench = Bench::new(Session::start(launch, contexts, shares_textures)?, folder);
        let now = Instant::now();
        Ok(Self {
            panels: Panels::default(),
            bench,
            shell,
            next_redraw: now,
            last_input: now,
            opened: now,
            camera_is_stale: false,
        })
    }

    fn update(&mut self) {
        self.bench.update();
        let Bench { session, lab, .. } = &mut self.bench;
        let is_due = !session.is_starting() && std::mem::take(&mut self.camera_is_stale);
        // After an experiment it is opened again anyway.
        if is_due && matches!(session.settings.source, Origin::Webcam(_)) && !lab.is_busy() {
            session.restart(|_| ());
        }
    }

    /// Whether new contexts are likely to cure `error`, as after a reset of the GPU.
    fn can_recover_from(&self, error: &anyhow::Error) -> bool {
        let is_lost = matches!(error.downcast_ref(), Some(gl::Error::Context(cause))
            if matches!(cause.error_kind(), ErrorKind::ContextLost | ErrorKind::BadSurface));
        is_lost && self.opened.elapsed() > SHORTEST_CONTEXT_LIFE
    }

    fn redraw(&mut self) -> Result<()> {
        let Self { panels, bench, shell, .. } = self;
        let (start, cpu) = (Instant::now(), ThreadTime::now());
        shell.build(|gui| panels.build(gui, bench))?;
        let (built, building) = (Instant::now(), cpu.elapsed());
        shell.draw()?;
        let drawn = Instant::now();
        bench.session.record_ui("build", start..built, building);
        bench.session.record_ui("draw", built..drawn, cpu.elapsed() - building);
        if shell.gl().driver().is_software() && self.last_input.elapsed() > ATTENTION {
            let rest = if bench.lab.is_busy() { EXPERIMENT_REST } else { SOFTWARE_REST };
            self.next_redraw =
                self.next_redraw.max(drawn + ((drawn - start) * rest).min(LONGEST_REST));
        }
        Ok(())
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Some(launch) = self.launch.take() else { return };
        let opened = Open::new(event_loop, launch).map(|open| {
            let notices = &mut self.open.insert(open).bench.session.log.notices;
            self.notice.take().into_iter().for_each(|text| notices.problem(text));
        });
        self.exit_on(event_loop, opened);
    }

    /// The surface is about to go, and the process may follow without a word. So everything is closed.
    fn suspended(&mut self, _: &ActiveEventLoop) {
        let Some(open) = &mut self.open else { return };
        // The next start may well work: the app now in front may have taken the camera.
        open.bench.session.failure = None;
        self.launch = self.close();
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = &mut self.open else { return };
        match event {
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::DroppedFile(path) => open.bench.open_file(path),
            WindowEvent::RedrawRequested => match open.redraw() {
                Err(error) if open.can_recover_from(&error) => {
                    self.notice =
                        Some("The GL context was lost, so the run has started again.".into());
                    self.suspended(event_loop);
                    self.resumed(event_loop);
                }
                drawn => self.exit_on(event_loop, drawn),
            },
            event => {
                open.shell.handle(&event);
                open.last_input = Instant::now();
                open.next_redraw = open.next_redraw.min(open.last_input + REDRAW_INTERVAL);
            }
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(open) = &mut self.open else { return };
        let now = Instant::now();
        // A hidden window gets no redraws, so the pump cannot wait for one.
        if now >= open.next_redraw {
            open.next_redraw = now + REDRAW_INTERVAL;
            open.update();
            open.shell.request_redraw();
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(open.next_redraw));
        if open.bench.is_done() || self.quit.load(Ordering::Relaxed) {
            event_loop.exit();
        }
    }

    /// Some platforms end the process without returning from the loop.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.close();
    }
}
