//! `framelab run`.

use std::{
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;
use winit::event_loop::EventLoop;

use super::{Notices, catch_interrupts, notice, options, outputs, print_report, progress::Bar};
use crate::{
    experiment::{self, Review, RunFiles, RunPaths},
    frame::{Name, stages},
    gl::ContextPool,
    pipeline::{Length, Outputs, Pipeline, Settings},
    report::Report,
    schedule::Schedule,
    ui::{self, Launch},
};

#[derive(clap::Args)]
pub struct Args {
    /// Runs with no window, and prints a report
    #[arg(long)]
    pub headless: bool,
    /// Which thread does what: a preset, such as sync, async or double-buffer; auto; or a file
    #[arg(long, value_name = "NAME|PATH", default_value = Schedule::DEFAULT)]
    schedule: String,
    /// The faces that costs are charged for, and the people in the demo [default: those found; 1 in the demo]
    #[arg(long, value_name = "N", value_parser = options::face_count())]
    faces: Option<usize>,
    #[command(flatten)]
    work: options::Work,
    #[command(flatten)]
    device: options::Device,
    #[command(flatten)]
    limits: options::Limits,
    #[command(flatten)]
    outputs: outputs::Outputs,
    /// Writes the faces and hands in each analysed frame, as lines of JSON
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    detections: Option<PathBuf>,
    /// Writes the presented frames as .y4m, or as any video that ffmpeg writes
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    record: Option<PathBuf>,
}

impl Args {
    fn settings(&self) -> Result<Settings> {
        let schedule = self.limits.schedule(&self.schedule)?;
        let mut settings = Settings {
            schedule,
            faces: self.faces,
            trace_spans: self.outputs.paths().trace.is_some(),
            ..self.work.settings(&self.device)?
        };
        if self.detections.is_some() {
            settings.also_run = [stages::FACE, stages::GESTURE].map(Name::from).into();
        }
        let inputs = [options::inputs(&settings), self.device.inputs([&self.schedule])].concat();
        self.outputs.check(&[self.detections.clone(), self.record.clone()], &inputs)?;
        Ok(settings)
    }

    /// The way to a window, if one is wanted and can be had.
    fn event_loop(&self) -> Result<Option<EventLoop<()>>> {
        // On Android only the app has a window.
        if self.headless || cfg!(target_os = "android") {
            return Ok(None);
        }
        let event_loop =
            ui::event_loop().context("cannot open a window, which --headless does without")?;
        if event_loop.is_none() {
            notice("There is no display, so this runs headless.");
        }
        Ok(event_loop)
    }

    fn launch(&self, settings: Settings, files: RunFiles, quit: &'static AtomicBool) -> Launch {
        let folders = etcetera::choose_base_strategy();
        Launch {
            settings: Settings {
                length: self.device.length().unwrap_or(Length::Endless),
                ..settings
            },
            files,
            record: self.record.clone(),
            folder: std::env::current_dir().unwrap_or_default(),
            layout: folders
                .ok()
                .map(|folders| folders.config_dir().join("framelab").join("layout.ini")),
            quit,
            demo_stands_in: false,
        }
    }

    fn paths(&self) -> RunPaths {
        RunPaths { detections: self.detections.clone(), ..self.outputs.paths() }
    }
}

pub fn main(args: &Args) -> Result<()> {
    main_with(args, || {
        Ok(args.event_loop()?.map(|event_loop| |launch| ui::run(event_loop, launch)))
    })
}

/// Runs in the window that `window` offers, or else headless.
pub fn main_with<Show>(args: &Args, window: impl FnOnce() -> Result<Option<Show>>) -> Result<()>
where
    Show: FnOnce(Launch) -> (Option<Report>, Result<()>),
{
    let settings = args.settings()?;
    let mut files = RunFiles::create(&args.paths())?;
    let page = args.outputs.page.reserve()?;
    let interrupted = catch_interrupts();
    if let Some(show) = window()? {
        let (report, result) = show(args.launch(settings, files, interrupted));
        let publish = |report| page.write(&report).and(print_report(&report, args.outputs.json));
        return result.and(report.map_or(Ok(()), publish));
    }
    let (report, result) = headless(args, &settings, &mut files, interrupted)?;

    // A run that showed nothing has nothing that is worth an earlier result's place.
    if report.runs[0].summary.frames > 0 {
        let committed = files.commit().and(page.write(&report));
        print_report(&report, args.outputs.json)?;
        result.and(committed)?;
    } else {
        result?;
    }
    ensure!(!interrupted.load(Ordering::Relaxed), "interrupted; the results are those so far");
    Ok(())
}

/// Returns the report as far as the run got, and how it ended.
fn headless(
    args: &Args,
    settings: &Settings,
    files: &mut RunFiles,
    interrupted: &'static AtomicBool,
) -> Result<(Report, Result<()>)> {
    let source = settings.open_source()?;
    let contexts = ContextPool::headless(settings.contexts())?;
    let outputs = Outputs::default().recording(args.record.as_deref(), settings, source.info())?;
    let mut pipeline = Pipeline::start(settings, source, &contexts, outputs)?;
    files.begin_real_run(pipeline.settings(), &pipeline.outcome(), 0);
    let mut review = Review::new(pipeline.settings(), &pipeline.outcome());
    let result = pipeline.wait(&mut (files, (Notices, &mut review)), |pipeline| {
        if interrupted.load(Ordering::Relaxed) {
            pipeline.stop();
        }
    });
    let ran = (pipeline.settings(), &pipeline.outcome());
    let (mut report, mut bar) = (experiment::report(ran.0, ran.1), Bar::new(interrupted));
    let result = result.and_then(|()| {
        review.complete(
            &mut report.runs[0],
            ran,
            &contexts,
            args.outputs.page.html.is_some(),
            &mut |step| bar.show(step),
        )
    });
    Ok((report, result))
}
