//! The files that follow a run as it goes.

use std::{
    fs::File,
    io::{self, BufWriter},
    path::PathBuf,
};

use anyhow::{Context, Result};

use crate::{
    files::Output,
    pipeline::{Outcome, Settings},
    report::{self, Kind},
    timeline::{ChromeTrace, Detail, DetectionLines, Event, FrameCsv, Sink},
};

/// Where to write what.
#[derive(Clone, Debug, Default)]
pub struct RunPaths {
    /// A Chrome trace.
    pub trace: Option<PathBuf>,
    /// A row for each presented frame.
    pub csv: Option<PathBuf>,
    /// A line for each analysed frame.
    pub detections: Option<PathBuf>,
}

/// Which run of a command.
#[derive(Clone, Copy, Debug)]
pub struct RunLabel<'a> {
    /// Its schedule's name.
    pub schedule: &'a str,
    /// How its figures come about.
    pub kind: Kind,
    /// The faces that costs are charged for, unless that is as many as are found.
    pub faces: Option<usize>,
    /// Which repeat, from 0.
    pub repeat: usize,
}

impl RunLabel<'_> {
    fn title(&self) -> String {
        let faces = self.faces.filter(|&faces| faces != 1).map(|faces| format!(", {faces} faces"));
        let repeat = (self.repeat > 0).then(|| format!(", repeat {}", self.repeat + 1));
        let (faces, repeat) = (faces.unwrap_or_default(), repeat.unwrap_or_default());
        format!("{}{faces}{repeat} ({})", self.schedule, self.kind)
    }
}

/// A writer, and the output whose draft it writes.
type Draft<W> = Option<(W, Output)>;

/// A [`Sink`] that writes [`RunPaths`]. Nothing at those paths changes until [`RunFiles::commit`].
#[derive(Default)]
pub struct RunFiles {
    trace: Draft<ChromeTrace<BufWriter<File>>>,
    csv: Draft<FrameCsv<BufWriter<File>>>,
    detections: Draft<DetectionLines<BufWriter<File>>>,
}

impl RunFiles {
    /// Opens the drafts, so that a path that cannot be written fails before the run.
    pub fn create(paths: &RunPaths) -> Result<Self> {
        fn draft<W>(path: Option<&PathBuf>, writer: fn(BufWriter<File>) -> W) -> Result<Draft<W>> {
            let output = path.map(|path| Output::new(path)).transpose()?;
            output.map(|output| Ok((writer(output.create()?), output))).transpose()
        }
        Ok(Self {
            trace: draft(paths.trace.as_ref(), ChromeTrace::new)?,
            csv: draft(paths.csv.as_ref(), FrameCsv::new)?,
            detections: draft(paths.detections.as_ref(), DetectionLines::new)?,
        })
    }

    /// Says what run the events that follow are from. In a trace, each run is a process.
    pub fn begin_run(&mut self, label: &RunLabel, settings: &report::Settings) {
        if let Some((trace, _)) = &mut self.trace {
            trace.begin_run(&label.title(), serde_json::json!(settings));
        }
        if let Some((csv, _)) = &mut self.csv {
            csv.begin_run(label.schedule, label.faces, label.repeat + 1);
        }
    }

    /// The same for a pipeline's run, of which this is the `repeat`, from 0.
    pub fn begin_real_run(&mut self, settings: &Settings, outcome: &Outcome, repeat: usize) {
        let (kind, faces) = (Kind::of_real_run(&settings.profile), settings.charged_faces());
        let label = RunLabel { schedule: &outcome.schedule, kind, faces, repeat };
        self.begin_run(&label, &super::described(settings, outcome));
    }

    /// Puts every file that could be written in place, and returns the first error.
    pub fn commit(self) -> Result<()> {
        fn commit<W>(draft: Draft<W>, finish: fn(W) -> io::Result<()>) -> Result<()> {
            let Some((writer, output)) = draft else { return Ok(()) };
            finish(writer).with_context(|| output.failure())?;
            output.commit()
        }
        let (trace, csv) =
            (commit(self.trace, ChromeTrace::finish), commit(self.csv, FrameCsv::finish));
        trace.and(csv).and(commit(self.detections, DetectionLines::finish))
    }

    fn sinks(&mut self) -> impl Sink {
        fn writer<W>(draft: &mut Draft<W>) -> Option<&mut W> {
            draft.as_mut().map(|(writer, _)| writer)
        }
        (writer(&mut self.trace), (writer(&mut self.csv), writer(&mut self.detections)))
    }
}

impl Sink for RunFiles {
    fn record(&mut self, event: &Event) {
        self.sinks().record(event);
    }

    fn record_detail(&mut self, detail: &Detail) {
        self.sinks().record_detail(detail);
    }
}
