//! The pipeline behind the window, across restarts.

use std::{
    ops::Range,
    path::PathBuf,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{
    Launch,
    log::Log,
    task::{self, Task},
};
use crate::{
    experiment::{self, Costs, RunFiles},
    frame::{Name, Picture, lanes},
    gl::ContextPool,
    pipeline::{Outcome, Outputs, Pace, Pipeline, Screen, Settings, Shown},
    profile::Profile,
    report::{Excerpt, Report},
    scene::Scene,
    source::Origin,
    timeline::{Detail, Sink, Span, Stats, Summary, millis},
};

/// The panels' figures cover this much, or the time since a setting changed.
pub const FIGURES_WINDOW: Duration = Duration::from_secs(3);
/// Any faster, and they could not be read.
const FIGURES_INTERVAL: Duration = Duration::from_millis(333);
/// How long the frames in flight get to finish when the pipeline is stopped.
const DRAIN_TIME: Duration = Duration::from_millis(400);
/// A camera is taken for lost when it misses this many frames, and no sooner than this.
const SILENCE: (f64, Duration) = (3.0, Duration::from_secs(1));
/// Stages' costs are measured anew after this many frames.
const COSTED_FRAMES: usize = 100;

/// A camera that has stopped sending.
pub struct Silence {
    pub length: Duration,
    /// What the camera has said about it, if anything.
    pub cause: Option<String>,
}

pub struct Session {
    /// Those in force, or those that are being started.
    pub settings: Settings,
    pub contexts: ContextPool,
    pub log: Log,
    /// The newest picture.
    pub shown: Option<Shown>,
    /// The run as of a moment ago, with the figures of the last few seconds.
    pub outcome: Option<Outcome>,
    /// This machine's cores, and the recent costs of the stages that the profile does not list.
    pub measured: Profile,
    pub silence: Option<Silence>,
    pub demo_stands_in: bool,
    /// Why nothing runs, if something should.
    pub failure: Option<anyhow::Error>,
    /// How many pipelines have started. Each has a clock and frame numbers of its own.
    pub starts: u64,
    /// Whether there is nothing left to keep the window open for.
    pub is_over: bool,
    pipeline: Option<Pipeline>,
    starting: Task<Pipeline>,
    /// What to go back to if the start fails.
    fallback: Option<Settings>,
    screen: Screen,
    refreshed: Instant,
    /// The last stretch between changes in which a frame was shown.
    stretch: Option<(Settings, Outcome, Excerpt)>,
    /// Where to record, until a pipeline has shown a frame and stopped.
    record: Option<PathBuf>,
    has_shown: bool,
    scene_fault: Option<String>,
}

impl Session {
    pub fn start(launch: Launch, contexts: ContextPool, shares_textures: bool) -> Result<Self> {
        let mut session = Self {
            settings: Settings { trace_spans: true, ..launch.settings },
            contexts,
            log: Log::new(launch.files),
            shown: None,
            outcome: None,
            measured: Profile::default(),
            silence: None,
            demo_stands_in: launch.demo_stands_in,
            failure: None,
            starts: 0,
            is_over: false,
            pipeline: None,
            starting: Task::default(),
            fallback: None,
            screen: Screen::new(shares_textures),
            refreshed: Instant::now(),
            stretch: None,
            record: launch.record,
            has_shown: false,
            scene_fault: None,
        };
        session.launch()?;
        Ok(session)
    }

    /// Starts on another thread, since a camera may hang and models may have to be fetched.
    fn launch(&mut self) -> Result<()> {
        let (settings, contexts) = (self.settings.clone(), self.contexts.clone());
        let record = self.record.clone();
        // macOS asks for the camera only on the main thread.
        let opened = cfg!(target_os = "macos").then(|| settings.open_source()).transpose()?;
        self.screen = self.screen.fresh();
        let outputs = Outputs { screen: Some(self.screen.clone()), taps: Vec::new() };
        self.starting = Task::spawn(move || {
            let source = opened.map_or_else(|| settings.open_source(), Ok)?;
            let outputs = outputs.recording(record.as_deref(), &settings, source.info())?;
            Pipeline::start(&settings, source, &contexts, outputs)
        });
        Ok(())
    }

    /// Starts again with the settings as `edit` leaves them. If that fails, the old ones come back.
    pub fn restart(&mut self, edit: impl FnOnce(&mut Settings)) {
        if self.is_starting() {
            return;
        }
        self.fallback = self.pipeline.is_some().then(|| self.settings.clone());
        self.stop();
        self.failure = None;
        self.log.notices.forget_problems();
        edit(&mut self.settings);
        self.launch().unwrap_or_else(|error| self.failed_to_start(error));
    }

    fn failed_to_start(&mut self, error: anyhow::Error) {
        match self.fallback.take() {
            Some(settings) => {
                self.restart(|failed| *failed = settings);
                self.log.notices.problem(format!("{error:#}"));
            }
            None => self.fail(error),
        }
    }

    /// A window that has never shown a frame has nothing to offer but the message.
    fn fail(&mut self, error: anyhow::Error) {
        let is_camera = matches!(self.settings.source, Origin::Webcam(_));
        if !self.has_shown && is_camera && self.demo_stands_in {
            self.restart(|settings| settings.source = Origin::Demo);
            return self
                .log
                .notices
                .problem(format!("This is the demo, because of an error: {error:#}"));
        }
        self.outcome.iter_mut().for_each(|outcome| outcome.summary = Summary::default());
        self.is_over = !self.has_shown;
        self.failure = Some(error);
    }

    /// A new picture of the source, while the pipeline gets ready.
    pub fn take_preview(&self) -> Option<Arc<Picture>> {
        self.screen.take_preview()
    }

    pub fn is_starting(&self) -> bool {
        self.starting.is_pending()
    }

    pub fn pipeline(&self) -> Option<&Pipeline> {
        self.pipeline.as_ref()
    }

    /// Changes the running pipeline. A refusal becomes a notice.
    pub fn change(&mut self, change: impl FnOnce(&mut Pipeline) -> Result<()>) {
        self.keep_stretch();
        let Some(pipeline) = &mut self.pipeline else { return };
        self.log.notices.check(change(pipeline));
        if pipeline.settings().schedule != self.settings.schedule {
            self.log.auto_reason = None;
        }
        self.settings = pipeline.settings().clone();
    }

    pub fn set_scene(&mut self, scene: Arc<Scene>) {
        let settings = Settings { scene: Arc::clone(&scene), ..self.settings.clone() };
        self.change_to(settings, |pipeline| pipeline.set_scene(scene));
    }

    pub fn set_profile(&mut self, profile: Arc<Profile>) {
        let settings = Settings { profile: Arc::clone(&profile), ..self.settings.clone() };
        self.change_to(settings, |pipeline| pipeline.set_profile(profile));
    }

    /// A download would freeze the window, so a change that needs one is a new start.
    fn change_to(&mut self, new: Settings, change: impl FnOnce(&mut Pipeline) -> Result<()>) {
        if new.lacks_models() { self.restart(|old| *old = new) } else { self.change(change) }
    }

    pub fn set_source(&mut self, source: Origin) {
        self.restart(|settings| {
            // The demo's people are not in front of any other source.
            settings.faces.take_if(|_| settings.source == Origin::Demo && source != Origin::Demo);
            settings.source = source;
        });
    }

    /// Takes in what has happened since the last call.
    pub fn pump(&mut self) {
        match self.starting.poll() {
            Some(Ok(pipeline)) => self.adopt(pipeline),
            Some(Err(error)) => self.failed_to_start(error),
            None => {}
        }
        let Some(pipeline) = &mut self.pipeline else { return };
        // The picture first, so that the events which describe it are in by the time it is drawn.
        self.shown = self.screen.take().or(self.shown.take());
        let running = pipeline.pump(&mut self.log);
        self.settings.scene = pipeline.settings().scene.clone();
        // A mistake that has been put right is no news any more.
        let earlier = std::mem::replace(&mut self.scene_fault, pipeline.scene_fault());
        earlier
            .filter(|_| self.scene_fault.is_none())
            .iter()
            .for_each(|it| self.log.notices.forget(it));
        let size = self.outcome.as_ref().expect("it comes with the pipeline").size;
        for (frame, picture) in self.screen.take_captured() {
            self.log.recent.reel.add_picture(frame, picture, size);
        }
        if self.refreshed.elapsed() > FIGURES_INTERVAL {
            self.refresh();
        }
        if !matches!(running, Ok(true)) {
            self.stop();
            self.is_over = running.is_ok();
            running.err().into_iter().for_each(|error| self.fail(error));
        }
    }

    /// Renews the figures. While the camera is silent there are none.
    fn refresh(&mut self) {
        let Some(pipeline) = &self.pipeline else { return };
        let (outcome, log) = (pipeline.outcome(), &mut self.log);
        let limit = Duration::from_secs_f64(SILENCE.0 / outcome.source.fps).max(SILENCE.1);
        let length = log.last_capture.map(|last| pipeline.now().saturating_sub(last));
        let silence = length.filter(|&length| outcome.source.live && length > limit);
        let silence = silence.map(|length| Silence { length, cause: log.excuse.clone() });
        // The video says it for as long as it is true, and an earlier "is back" no longer is.
        if silence.is_some() && self.silence.is_none() {
            log.notices.forget_problems();
        }
        silence.iter().flat_map(|silence| &silence.cause).for_each(|text| log.notices.forget(text));

        if let Some(mut measured) = log.costs.profile(Costs::draws_on_cpu(&outcome)) {
            measured.stages.retain(|name, _| !self.settings.profile.stages.contains_key(name));
            self.measured = measured;
        }
        if log.costs.frames() >= COSTED_FRAMES {
            log.costs.clear();
        }
        let mut stats = Stats::warm(self.settings.pace == Pace::Camera);
        stats.display_fps = self.settings.profile.display_fps;
        let summary = match silence {
            Some(_) => Summary::default(),
            None => log.recent.history.summary(FIGURES_WINDOW, stats),
        };
        (self.outcome, self.silence) = (Some(Outcome { summary, ..outcome }), silence);
        self.refreshed = Instant::now();
    }

    fn adopt(&mut self, pipeline: Pipeline) {
        self.settings = pipeline.settings().clone();
        self.log.begin_run(&self.settings, self.outcome.insert(pipeline.outcome()));
        (self.pipeline, self.shown, self.fallback) = (Some(pipeline), None, None);
        self.measured = Profile::default();
        self.starts += 1;
    }

    /// Tells files which run their events are from.
    pub fn run_beginner(&self) -> impl Fn(&mut RunFiles) + use<> {
        let (settings, outcome) = (self.settings.clone(), self.outcome.clone());
        move |files| outcome.iter().for_each(|outcome| files.begin_real_run(&settings, outcome, 0))
    }

    /// Stops the pipeline, and frees the camera and the contexts.
    pub fn stop(&mut self) {
        let drained = self.drain();
        self.log.notices.check(drained);
    }

    fn drain(&mut self) -> Result<()> {
        let Some(pipeline) = &mut self.pipeline else { return Ok(()) };
        pipeline.stop();
        // A recording is to have every frame, and its failure is to be told.
        let deadline = self.record.is_none().then(|| Instant::now() + DRAIN_TIME);
        let ended = loop {
            match pipeline.pump(&mut self.log) {
                Ok(true) if deadline.is_none_or(|deadline| Instant::now() < deadline) => {
                    thread::sleep(Duration::from_millis(5));
                }
                ended => break ended,
            }
        };
        if pipeline.outcome().summary.frames > 0 {
            (self.has_shown, self.record) = (true, None);
        }
        self.keep_stretch();
        (self.pipeline, self.silence) = (None, None);
        ended.map(drop)
    }

    /// Keeps the figures since the last change for the report, in case no frame follows the next.
    fn keep_stretch(&mut self) {
        let Some(pipeline) = &self.pipeline else { return };
        let (settings, (stats, excerpt)) = (pipeline.settings(), &mut self.log.since_change);
        stats.display_fps = settings.profile.display_fps;
        let summary = stats.summary();
        if summary.frames > 0 {
            let outcome = Outcome { summary, ..pipeline.outcome() };
            self.stretch = Some((settings.clone(), outcome, excerpt.clone()));
        }
    }

    /// Puts the window's own work on the timeline. As a span, it stays out of the statistics.
    pub fn record_ui(&mut self, name: &str, during: Range<Instant>, cpu: Duration) {
        let Some(pipeline) = &self.pipeline else { return };
        let (lane, fields) = (Name::from(lanes::UI), serde_json::json!({"cpu_ms": millis(cpu)}));
        let (start, end) = (pipeline.time_of(during.start), pipeline.time_of(during.end));
        self.log.costs.set_aside(cpu);
        self.log.record_detail(&Detail::Span(Span {
            lane,
            name: name.to_owned(),
            start,
            end,
            fields,
        }));
    }

    /// Stops, and puts the files in place. Returns the last report, and how the session ended.
    pub fn finish(&mut self) -> (Option<Report>, Result<()>) {
        // Its threads must not be in the driver when the window's context goes.
        self.starting.wait(task::CANCEL_TIME);
        drop(self.starting.poll());
        let drained = self.drain();
        // A session that showed nothing has nothing that is worth an earlier result's place.
        let committed = if self.has_shown { self.log.commit() } else { Ok(()) };
        let report = self.stretch.take().map(|(settings, outcome, excerpt)| {
            let mut report = experiment::report(&settings, &outcome);
            report.runs[0].excerpt = Some(excerpt.into());
            report
        });
        (report, self.failure.take().map_or(drained.and(committed), Err))
    }
}
