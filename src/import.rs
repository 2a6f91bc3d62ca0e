//! Another app's trace, as a report and as a model of that app and its phone.
//!
//! [`trace`] reads the file. A [`Request`] says which slices are frames and stages, and an
//! [`Observation`] is what they show: costs, threads and a schedule. With no request yet, a [`Listing`]
//! shows what there is to choose from.

mod figures;
mod infer;
mod listing;
mod model;
mod request;
mod select;
mod suggest;
pub mod trace;
mod work;
mod workers;

use std::fmt;

use infer::Inferred;
pub use listing::Listing;
pub use model::Model;
pub use request::{Mapping, Request, Selector, TimeRange};
use select::Selection;
pub use suggest::quoted;
use trace::{Nanos, Trace};
use work::Work;

use crate::{
    frame::lanes,
    report::{self, Environment, Report, Run, printable, word},
    schedule::{Ingest, Schedule},
    timeline::{KEEPS_UP, Stats},
};

/// Rates that cameras run at, for a trace that does not show its own.
const CAMERA_RATES: [f64; 5] = [30.0, 60.0, 90.0, 120.0, 240.0];

/// Why a trace does not answer a request.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request names something that the trace lacks, or that it has more than one of.
    #[error("{}", printable(.0))]
    Mismatch(String),
    /// No request could be answered from it.
    #[error(
        "the trace holds no slices. On Android, record with the app's package named, as in \
         `--app com.example`"
    )]
    NoSlices,
    /// The figures would rest on too little.
    #[error(
        "it has {0} frames, and the first {warm_up} are left out; record for longer, or widen --range",
        warm_up = Stats::WARM_UP
    )]
    TooShort(usize),
}

/// What a trace shows of an app.
pub struct Observation {
    request: Request,
    work: Work,
    inferred: Inferred,
    run: Run,
    notices: Vec<String>,
}

impl Observation {
    /// `trace` must have been read with [`Request::query`].
    pub fn new(trace: &Trace, request: &Request) -> Result<Self, Error> {
        let mut notices = Vec::new();
        let selection = Selection::new(trace, request, &mut notices)?;
        let mut work = Work::new(trace, selection, &mut notices)?;
        let inferred = Inferred::new(&mut work, request, &mut notices);
        let keeps_up = work.fps() >= KEEPS_UP * camera_fps(request, &work);
        let run = figures::run(&work, &inferred, keeps_up, &mut notices);
        Ok(Self { request: request.clone(), work, inferred, run, notices })
    }

    /// What the trace could not tell, and what was assumed in its place.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// The schedule that the app appears to use. It has a preset's name if it is one.
    pub fn schedule(&self) -> &Schedule {
        &self.inferred.schedule
    }

    /// The observed figures, as a run of a report.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// A report of `run`, which comes from one or more observations under this one's request.
    pub fn report(&self, run: Run) -> Report {
        let framelab = env!("CARGO_PKG_VERSION").to_owned();
        let mut stages: Vec<_> = self.work.stages.keys().map(ToString::to_string).collect();
        stages.sort();
        // The file's name stays out of the settings, which must agree for two reports to be compared.
        let settings = report::Settings {
            source: Some("an app's trace".to_owned()),
            fps: self.request.camera_fps.map(|rate| rate.get()),
            pace: "camera".to_owned(),
            stages,
            slices: Some(self.request.described()),
            ..report::Settings::default()
        };
        Report::new(Environment { framelab, ..Environment::default() }, settings, vec![run])
    }
}

/// The camera's rate: as given, as seen, or else the usual one that allows the app's.
fn camera_fps(request: &Request, work: &Work) -> f64 {
    let usual = CAMERA_RATES.into_iter().find(|&rate| rate >= KEEPS_UP * work.fps());
    request.camera_fps.map(|rate| rate.get()).or(work.camera_fps()).or(usual).unwrap_or(work.fps())
}

fn millis(nanos: Nanos) -> f64 {
    nanos as f64 / 1e6
}

/// The schedule, with the app's own names for its threads.
impl fmt::Display for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Inferred { schedule, workers } = &self.inferred;
        let pace = match (schedule.ingest, schedule.delay) {
            (Ingest::Capture, _) => "each frame is composed as soon as it can be".to_owned(),
            (_, 0) => "no frame is held back".to_owned(),
            (_, 1) => "one frame is held back".to_owned(),
            (_, delay) => format!("{delay} frames are held back"),
        };
        writeln!(f, "The schedule appears to be `{}`: {pace}.", schedule.name)?;
        let mut line = |lane: &str, stages: &[_], rest: &str| {
            let threads = self.work.thread_names(stages);
            let stages: Vec<_> = stages.iter().map(|stage| stage.as_str()).collect();
            let text = format!("  {lane}: {threads} runs {}{rest}", stages.join(", "));
            if stages.is_empty() { Ok(()) } else { writeln!(f, "{}", printable(&text)) }
        };
        line(lanes::RENDER, &self.work.inline_stages(), "")?;
        workers.iter().zip(&schedule.threads).try_for_each(|(worker, (name, thread))| {
            let mut rest = format!("; {}", word(&thread.pairing));
            if thread.workers > 1 {
                rest += &format!(", {} at a time", thread.workers);
            }
            if thread.every > 1 {
                rest += &format!(", one frame in {}", thread.every);
            }
            line(name, &worker.stages, &rest)
        })
    }
}
