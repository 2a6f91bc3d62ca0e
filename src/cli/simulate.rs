//! `framelab simulate`.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};

use super::{Exit, catch_interrupts, notice, options, outputs::Outputs, print_report};
use crate::{
    experiment::{RunFiles, RunLabel, RunPaths},
    frame::{Name, stages},
    pipeline::{Length, Pace},
    report::{self, Curve, Environment, Excerpt, Kind, Point, Report, Run, printable, word},
    schedule::{Schedule, StageInfo},
    sim::{Setting, Simulation, Sweep},
    timeline::{Sink, Summary},
};

#[derive(clap::Args)]
pub struct Args {
    /// The schedules: presets, such as sync, async or double-buffer; auto; or files [default: every preset]
    #[arg(long, value_name = "NAME|PATH,…", value_delimiter = ',')]
    schedule: Vec<String>,
    /// The faces that costs are charged for; a list runs each
    #[arg(long, value_name = "N,…", value_delimiter = ',', default_value = "1", value_parser = options::face_count())]
    faces: Vec<usize>,
    /// Tries a range of one of the profile's numbers or of `faces`, as in segment.ms=10..80 or cores=2..8:2
    #[arg(long, value_name = "KEY=FROM..TO[:STEP]")]
    sweep: Vec<Sweep>,
    /// Runs each schedule with this many seeds, and shows the spread
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=100))]
    repeat: u8,
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    limits: options::Limits,
    #[command(flatten)]
    outputs: Outputs,
}

/// What is simulated.
#[derive(clap::Args)]
pub struct Model {
    /// Changes one of the profile's values, as in segment.ms=35, segment.on=npu or cores=2
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Setting>,
    /// The stages to run [default: those that the profile lists]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    stages: Option<Vec<String>>,
    #[command(flatten)]
    pub device: options::Device,
}

impl Model {
    pub fn simulation(&self, faces: usize) -> Result<Simulation> {
        let device = &self.device;
        let mut simulation = Simulation { faces, ..Simulation::new(device.find_profile()?.into()) };
        for setting in &self.set {
            if setting.key == Setting::FACES {
                return Err(Exit::WrongCall("give the number of faces with --faces".into()).into());
            }
            simulation = simulation.with(setting).map_err(Exit::WrongCall)?;
        }
        if simulation.profile.stages.is_empty() {
            return Err(Exit::WrongCall(format!(
                "profile `{}` has no costs to predict from. Give a built-in, as in `--profile mi-note2`, \
                 or a file from `framelab calibrate --out FILE`",
                simulation.profile.name
            ))
            .into());
        }
        if let Some(chosen) = self.stages.as_deref().map(options::stage_names) {
            let known = simulation.profile.known_stages();
            StageInfo::keep_chosen(&mut simulation.stages, &chosen, &known)?;
        }
        let camera_fps = device.fps.map_or(simulation.camera_fps, |fps| fps.get());
        let seconds = device.seconds.unwrap_or(Length::DEFAULT_SECONDS);
        let frames = device.frames.unwrap_or(Length::frames_in(seconds, camera_fps));
        Ok(Simulation {
            camera_fps,
            frames,
            seed: device.seed,
            paced: device.pace == Pace::Camera,
            ..simulation
        })
    }

    /// The settings as a report and a trace record them.
    pub fn described(&self, simulation: &Simulation) -> report::Settings {
        let changes = self.set.iter().map(|setting| format!(", {setting}"));
        let runs = simulation.stages.iter().filter(|stage| !stages::is_fixed(&stage.name));
        report::Settings {
            profile: simulation.profile.name.clone() + &changes.collect::<String>(),
            fps: Some(simulation.camera_fps),
            pace: word(&self.device.pace),
            stages: runs.map(|stage| stage.name.to_string()).collect(),
            seed: simulation.seed,
            ..report::Settings::default()
        }
    }
}

/// Simulates runs for a report, and for the files beside it.
pub struct Runner {
    pub files: RunFiles,
    settings: report::Settings,
    buffer_events: bool,
    interrupted: &'static AtomicBool,
}

impl Runner {
    pub fn new(paths: &RunPaths, settings: report::Settings) -> Result<Self> {
        let (files, buffer_events) = (RunFiles::create(paths)?, paths.trace.is_some());
        Ok(Self { files, settings, buffer_events, interrupted: catch_interrupts() })
    }

    pub fn run(
        &mut self,
        simulation: &Simulation,
        schedule: &Schedule,
        repeat: usize,
    ) -> Result<Run> {
        let (kind, faces) = (Kind::Simulated, Some(simulation.faces));
        self.files
            .begin_run(&RunLabel { schedule: &schedule.name, kind, faces, repeat }, &self.settings);
        let seed = simulation.seed.wrapping_add(repeat as u64);
        let simulation =
            Simulation { seed, buffer_events: self.buffer_events, ..simulation.clone() };
        let mut excerpt = Excerpt::default();
        let summary =
            finish(&simulation, schedule, (&mut self.files, &mut excerpt), self.interrupted)?;
        let edge = if schedule.auto.is_some() { None } else { simulation.knife_edge(schedule)? };
        Ok(Run {
            knife_edge: edge.filter(|edge| edge.is_sharp()),
            excerpt: Some(excerpt.into()),
            ..Run::new(&schedule.name, kind, faces, summary)
        })
    }

    pub fn report(&self, runs: Vec<Run>) -> Report {
        Report::new(Environment::host(), self.settings.clone(), runs)
    }
}

/// Runs to the end, unless it is interrupted.
fn finish(
    simulation: &Simulation,
    schedule: &Schedule,
    sink: impl Sink,
    interrupted: &AtomicBool,
) -> Result<Summary> {
    let go_on = || !interrupted.load(Ordering::Relaxed);
    let summary = simulation.run_while(schedule, sink, go_on)?;
    ensure!(go_on(), "interrupted; no file was changed");
    Ok(summary)
}

pub fn main(args: &Args) -> Result<()> {
    let base = args.model.simulation(1)?;
    let schedules = runnable(args, &base)?;
    let loads: Vec<_> =
        args.faces.iter().map(|&faces| Simulation { faces, ..base.clone() }).collect();
    args.outputs.check(&[], &args.model.device.inputs(&args.schedule))?;
    let page = args.outputs.page.reserve()?;
    let paths = args.outputs.paths();
    let mut runner = Runner::new(&paths, args.model.described(&base))?;

    let sweeps =
        args.sweep.iter().map(|sweep| swept(sweep, &loads, &schedules, runner.interrupted));
    let sweeps = sweeps.collect::<Result<_>>()?;
    let mut runs = Vec::new();
    for simulation in &loads {
        for schedule in &schedules {
            let repeats =
                (0..args.repeat.into()).map(|repeat| runner.run(simulation, schedule, repeat));
            runs.extend(Run::median(repeats.collect::<Result<_>>()?));
        }
    }
    let report = Report { sweeps, ..runner.report(runs) };
    base.profile.fit.and_then(|fit| fit.warning()).iter().for_each(|warning| notice(warning));
    let written = runner.files.commit().and(page.write(&report));
    print_report(&report, args.outputs.json).and(written)
}

/// The schedules to run. A preset that nobody asked for by name is left out if the profile rules it out.
fn runnable(args: &Args, simulation: &Simulation) -> Result<Vec<Schedule>> {
    let mut schedules = Vec::new();
    for schedule in args.limits.schedules(&args.schedule)? {
        match simulation.check(&schedule) {
            Ok(()) => schedules.push(schedule),
            Err(error) if args.schedule.is_empty() => {
                notice(&printable(&format!("Left out {error}.")))
            }
            Err(error) => return Err(error.into()),
        }
    }
    if schedules.iter().any(|schedule| schedule.reproject)
        && !simulation.profile.stages.contains_key(&Name::from(stages::FLOW))
    {
        notice(
            "The profile has no cost for `flow`, so reprojection counts as free; add one with --set flow.ms=5.",
        );
    }
    Ok(schedules)
}

fn swept(
    sweep: &Sweep,
    loads: &[Simulation],
    schedules: &[Schedule],
    interrupted: &AtomicBool,
) -> Result<report::Sweep> {
    let key = sweep.points()[0].key.clone();
    let mut curves = Vec::new();
    for load in loads.iter().take(if key == Setting::FACES { 1 } else { usize::MAX }) {
        let vary = |setting: &Setting| {
            Ok((setting.number().expect("a sweep is of numbers"), load.with(setting)?))
        };
        let varied: Vec<_> =
            sweep.points().iter().map(vary).collect::<Result<_, _>>().map_err(Exit::WrongCall)?;
        for schedule in schedules {
            let point = |(value, simulation): &(f64, Simulation)| {
                Ok(Point::new(*value, &finish(simulation, schedule, (), interrupted)?))
            };
            let points = varied.iter().map(point).collect::<Result<_>>()?;
            curves.push(Curve { schedule: schedule.name.clone(), faces: load.faces, points });
        }
    }
    Ok(report::Sweep { key, curves })
}
