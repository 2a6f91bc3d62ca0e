//! The real pipeline: threads with GL contexts, doing what the scheduler says.
//!
//! Every thread runs the same loop: ask the shared [`Scheduler`](crate::schedule::Scheduler) for a job,
//! do it, report that it is done. No scheduling rule lives here. The caller is never in that loop: it
//! [pumps](Pipeline::pump) the timeline when it likes, so watching does not disturb a run.
//!
//! ```no_run
//! use framelab::{pipeline::{self, Outputs, Settings}, schedule::Schedule};
//!
//! let settings = Settings { schedule: Schedule::find("async")?, ..Settings::default() };
//! let outcome = pipeline::run(&settings, Outputs::default(), &mut ())?;
//! println!("{:?} fps", outcome.summary.fps);
//! # anyhow::Ok(())
//! ```

mod analyzer;
mod board;
mod buffers;
mod capture;
mod changeover;
mod composer;
mod emulator;
mod journal;
mod lane;
mod loader;
mod meter;
mod outputs;
mod pilot;
mod recorder;
mod roster;
mod screen;
mod settings;
mod spans;

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
pub use outputs::{Outputs, Tap};
pub use recorder::Recorder;
pub use screen::{Pixels, Screen, Shown};
pub use settings::{Length, Loading, Pace, Settings, Vision};

use self::{
    board::Board, emulator::Emulator, journal::Journal, loader::Loader, outputs::Receivers,
    pilot::Pilot, roster::Roster, spans::Spans,
};
use crate::{
    frame::{Name, Size, lanes},
    gl::{ContextPool, Driver},
    profile::Profile,
    scene::{Param, Scene, Value},
    schedule::{Plan, Schedule},
    source::{self, Source},
    timeline::{Detail, Sink, Stats, Summary},
};

/// How often [`Pipeline::wait`] pumps.
const PUMP_INTERVAL: Duration = Duration::from_millis(20);

/// What the threads of one run have in common.
struct Shared {
    board: Board,
    journal: Arc<Journal>,
    emulator: Emulator,
    roster: Roster,
    loader: Loader,
    contexts: ContextPool,
    receivers: Receivers,
    /// Where the threads' `tracing` spans go, if they are being traced.
    spans: Option<tracing::Dispatch>,
    size: Size,
    gpu: OnceLock<Gpu>,
    damaged: AtomicU64,
}

/// What the render thread draws with.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// The driver.
    pub driver: Driver,
    /// How draws are timed.
    pub timing: &'static str,
}

/// What a run came to.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Its figures.
    pub summary: Summary,
    /// The schedule that was in force last, or `auto`.
    pub schedule: Name,
    /// The stages that ran.
    pub stages: Vec<Name>,
    /// What the source delivered.
    pub source: source::Info,
    /// The frames that a live source sent damaged.
    pub damaged: Option<u64>,
    /// The processing size.
    pub size: Size,
    /// What it drew with, unless it failed before that.
    pub gpu: Option<Gpu>,
    /// The most that textures and buffers held at once.
    pub gpu_bytes: usize,
}

/// Runs without a window until the source ends.
pub fn run(settings: &Settings, outputs: Outputs, sink: &mut impl Sink) -> Result<Outcome> {
    let mut pipeline = Pipeline::headless(settings, outputs)?;
    pipeline.wait(sink, |_| ())?;
    Ok(pipeline.outcome())
}

/// The stages that a run would have, or the reason why it cannot start. Missing models are fetched.
pub fn stages(settings: &Settings, contexts: &ContextPool) -> Result<Vec<Name>> {
    let shared_contexts = settings.shared_contexts && contexts.capacity() > 1;
    let (settings, roster) =
        (Settings { shared_contexts, ..settings.clone() }, Roster::new(settings)?);
    Ok(roster.wanted(&plan(&settings.schedule, &settings, &roster, contexts)?.tracks))
}

/// A running pipeline. Dropping it stops the threads at once.
pub struct Pipeline {
    shared: Arc<Shared>,
    settings: Settings,
    source: source::Info,
    spans: Option<Spans>,
    /// Chooses the schedule, under `auto`.
    pilot: Option<Pilot>,
    stats: Stats,
    gpu_bytes: usize,
}

impl Pipeline {
    /// Opens the source and contexts that `settings` ask for, and starts.
    pub fn headless(settings: &Settings, outputs: Outputs) -> Result<Self> {
        let source = settings.open_source()?;
        Self::start(settings, source, &ContextPool::headless(settings.contexts())?, outputs)
    }

    /// Starts the threads. Frames begin to flow once each has its context, stages and scene.
    pub fn start(
        settings: &Settings,
        source: Box<dyn Source>,
        contexts: &ContextPool,
        outputs: Outputs,
    ) -> Result<Self> {
        let info = source.info().clone();
        let size = settings.size_for(&info);
        let roster = Roster::new(settings)?;
        let single_threaded = !settings.shared_contexts || contexts.capacity() == 1;
        let settings = Settings { shared_contexts: !single_threaded, ..settings.clone() };
        let (plan, pilot) = first_plan(&settings, &roster, contexts, info.fps)?;

        let journal = Arc::new(Journal::new());
        if single_threaded && plan.name != settings.schedule.name {
            let notice = format!(
                "GL contexts are not shared, so everything runs on one thread, as `{}`",
                plan.name
            );
            journal.detail(Detail::Notice(notice));
        }
        let spans = settings.trace_spans.then(|| Spans::start(&journal));
        let shared = Arc::new(Shared {
            board: Board::new(Arc::clone(&plan), Arc::clone(&journal)),
            emulator: Emulator::new(&settings),
            loader: Loader::new(&settings, size, Arc::clone(&journal)),
            contexts: contexts.clone(),
            receivers: Receivers::new(outputs),
            spans: spans.as_ref().map(Spans::dispatch),
            gpu: OnceLock::new(),
            damaged: AtomicU64::new(0),
            journal,
            roster,
            size,
        });
        let (stats, playback) =
            (Stats::new(settings.pace == Pace::Camera), capture::Playback::new(source, &settings));
        let pipeline = Self { shared, settings, source: info, spans, pilot, stats, gpu_bytes: 0 };

        let shared = &pipeline.shared;
        lane::spawn_render(shared, Arc::clone(&pipeline.settings.scene))?;
        lane::spawn_workers(shared, &plan, shared.board.enlist(plan.workers()))?;
        if shared.loader.has_thread() {
            lane::spawn(shared, lanes::LOADER.into(), loader::serve)?;
        }
        lane::spawn(shared, lanes::CAPTURE.into(), |shared| playback.play(shared))?;
        Ok(pipeline)
    }

    /// The settings in force, with the changes made since the start.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The plan in force. It lags [`Pipeline::set_schedule`] while the old one drains.
    pub fn plan(&self) -> Arc<Plan> {
        self.shared.board.plan()
    }

    /// The time on the clock of the run's events.
    pub fn now(&self) -> Duration {
        self.shared.journal.now()
    }

    /// An instant on that clock.
    pub fn time_of(&self, instant: Instant) -> Duration {
        self.shared.journal.time_of(instant)
    }

    /// The source frames played, as far as the run has been pumped.
    pub fn played(&self) -> u64 {
        self.stats.played()
    }

    /// Shows the frames in flight, and goes on under `schedule`, which may be [`Schedule::auto`]. On an
    /// error nothing changes.
    pub fn set_schedule(&mut self, schedule: Schedule) -> Result<()> {
        self.replan(Settings { schedule, ..self.settings.clone() })
    }

    /// Emulates `profile` from the next stage on. The camera keeps its rate.
    pub fn set_profile(&mut self, profile: Arc<Profile>) -> Result<()> {
        self.replan(Settings { profile, ..self.settings.clone() })?;
        self.shared.emulator.adopt(&self.settings);
        self.shared.journal.changed("profile", self.settings.profile.name.as_str());
        Ok(())
    }

    /// Charges costs for this many faces, or for those that are found.
    pub fn set_faces(&mut self, faces: Option<usize>) {
        self.settings.faces = faces;
        self.shared.emulator.adopt(&self.settings);
        self.shared
            .journal
            .changed("faces", &faces.map_or("found".to_owned(), |faces| faces.to_string()));
    }

    /// Changes to `scene` once it is ready. If it cannot be drawn, the old one stays, with a notice.
    pub fn set_scene(&mut self, scene: Arc<Scene>) -> Result<()> {
        self.settings.fetch_models_for(&scene)?;
        self.settings.scene = Arc::clone(&scene);
        self.shared.loader.choose(scene);
        Ok(())
    }

    /// Why the scene that was last chosen or saved is not the one that is shown, with its file and line.
    pub fn scene_fault(&self) -> Option<String> {
        self.shared.loader.selection().fault.clone()
    }

    /// The scene's parameters, in the order of its passes.
    pub fn params(&self) -> Vec<Param> {
        self.shared.loader.selection().wanted.params()
    }

    /// Changes one of [`Pipeline::params`]. The first change makes it a uniform, which takes a compile,
    /// and later ones show on the next frame. Two seconds after the last, it is baked in again.
    pub fn set_param(&self, param: &Param, value: Value) -> Result<()> {
        self.shared.loader.selection().edit(param.pass, param.name, value)
    }

    /// Bakes the edited parameters in without waiting for those two seconds.
    pub fn settle_params(&self) {
        self.shared.loader.selection().settle();
    }

    fn replan(&mut self, settings: Settings) -> Result<()> {
        let Shared { roster, contexts, .. } = &*self.shared;
        let (plan, pilot) = first_plan(&settings, roster, contexts, self.source.fps)?;
        settings.fetch_models_for(&settings.scene)?;
        roster.adopt(&settings);
        (self.settings, self.pilot) = (settings, pilot);
        self.switch(&plan)
    }

    fn switch(&self, plan: &Arc<Plan>) -> Result<()> {
        lane::spawn_workers(&self.shared, plan, self.shared.board.switch(Arc::clone(plan)))
    }

    /// Under `auto`, makes the switch that the events so far call for.
    fn steer(&mut self) -> Result<()> {
        let Some(decision) = self.pilot.as_mut().map_or(Ok(None), Pilot::steer)? else {
            return Ok(());
        };
        let Shared { roster, contexts, journal, .. } = &*self.shared;
        journal.event(decision.event(journal.now()));
        self.switch(&plan(&decision.schedule, &self.settings, roster, contexts)?)
    }

    /// Ends the source. The frames in flight are still shown.
    pub fn stop(&self) {
        self.shared.board.stop();
    }

    /// Passes what has happened since the last call to `sink`, and says whether the run goes on. Events
    /// are kept until then. When the threads have stopped, it finishes the taps and returns any failure,
    /// once.
    pub fn pump(&mut self, sink: &mut impl Sink) -> Result<bool> {
        if !self.shared.board.is_stopping() && self.shared.board.is_running() {
            self.steer().unwrap_or_else(|error| self.shared.board.fail(error));
        }
        let Shared { board, journal, contexts, receivers, .. } = &*self.shared;
        if let Some((threads, hang)) = journal.hang(self.settings.hang_limit) {
            board.abandon(threads, hang);
        }
        let running = board.is_running();
        self.settings.scene = Arc::clone(&self.shared.loader.selection().wanted);
        self.stats.display_fps = self.settings.profile.display_fps;
        let sink = &mut ((&mut self.stats, &mut self.pilot), sink);
        journal.drain(sink);
        if let Some(spans) = &mut self.spans {
            spans.drain(sink, !running);
        }
        self.gpu_bytes = self.gpu_bytes.max(contexts.usage().bytes);
        if running {
            return Ok(true);
        }
        let finished = receivers.finish();
        board.take_failure().map_or(finished, Err).map(|()| false)
    }

    /// Pumps until the run is over, calling `meanwhile` now and then.
    pub fn wait(
        &mut self,
        sink: &mut impl Sink,
        mut meanwhile: impl FnMut(&mut Self),
    ) -> Result<()> {
        while self.pump(sink)? {
            meanwhile(self);
            thread::sleep(PUMP_INTERVAL);
        }
        Ok(())
    }

    /// The run so far, as far as it has been pumped.
    pub fn outcome(&self) -> Outcome {
        let plan = self.plan();
        Outcome {
            summary: self.stats.summary(),
            schedule: if self.pilot.is_some() { Schedule::AUTO.into() } else { plan.name },
            stages: self.shared.roster.wanted(&plan.tracks),
            source: self.source.clone(),
            damaged: self.source.live.then(|| self.shared.damaged.load(Ordering::Relaxed)),
            size: self.shared.size,
            gpu: self.shared.gpu.get().cloned(),
            gpu_bytes: self.gpu_bytes,
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        self.shared.board.abort_and_wait();
        _ = self.shared.receivers.finish();
    }
}

/// The plan that `settings` start with and, under `auto`, the pilot that chose it.
fn first_plan(
    settings: &Settings,
    roster: &Roster,
    contexts: &ContextPool,
    camera_fps: f64,
) -> Result<(Arc<Plan>, Option<Pilot>)> {
    let spare = contexts.capacity() - usize::from(settings.has_loader_thread());
    let pilot = Pilot::new(settings, roster.plannable(settings)?, camera_fps, spare);
    let schedule = pilot.as_ref().map_or(&settings.schedule, Pilot::schedule);
    Ok((plan(schedule, settings, roster, contexts)?, pilot))
}

/// The plan for `schedule`, if the pool has contexts for it.
fn plan(
    schedule: &Schedule,
    settings: &Settings,
    roster: &Roster,
    contexts: &ContextPool,
) -> Result<Arc<Plan>> {
    let stages = roster.plannable(settings)?;
    let mut plan = Plan::new(schedule, &stages, &settings.profile)?;
    if !settings.shared_contexts {
        plan = Plan::new(&Schedule::single_threaded(), &stages, &settings.profile)?;
    }
    let (needed, made) =
        (plan.contexts() + usize::from(settings.has_loader_thread()), contexts.capacity());
    ensure!(
        needed <= made,
        "`{}` needs {needed} GL contexts and there are {made}; start with it, or give it fewer workers",
        plan.name
    );
    Ok(plan.into())
}
