//! Everything in the window that takes the pipeline's events.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Result;

use super::{notices::Notices, reel::Reel};
use crate::{
    experiment::{Costs, RunFiles, RunPaths},
    frame::Name,
    pipeline::{Outcome, Pace, Settings},
    report::Excerpt,
    timeline::{Change, Detail, Event, History, Sink, Stats},
};

/// The last half minute. A clone is a snapshot.
#[derive(Clone, Default)]
pub struct Recent {
    pub history: History,
    pub reel: Reel,
}

pub struct Log {
    pub recent: Recent,
    pub notices: Notices,
    /// Figures across a change would describe no one setup.
    pub since_change: (Stats, Excerpt),
    /// Since then too, or since they were last cleared.
    pub costs: Costs,
    /// When the source last delivered a picture.
    pub last_capture: Option<Duration>,
    /// The newest notice, if no picture has come since.
    pub excuse: Option<String>,
    /// Why `auto` chose what it chose last.
    pub auto_reason: Option<Name>,
    paced: bool,
    /// Those that were asked for at the start.
    files: RunFiles,
    /// The trace that the user is recording.
    trace: Option<(RunFiles, PathBuf)>,
}

pub fn trace_file(path: &Path) -> Result<RunFiles> {
    RunFiles::create(&RunPaths { trace: Some(path.to_owned()), ..RunPaths::default() })
}

impl Log {
    pub fn new(files: RunFiles) -> Self {
        Self {
            recent: Recent::default(),
            notices: Notices::default(),
            since_change: (Stats::new(true), Excerpt::default()),
            costs: Costs::default(),
            last_capture: None,
            excuse: None,
            auto_reason: None,
            paced: true,
            files,
            trace: None,
        }
    }

    /// Forgets all but the notices and the files.
    pub fn begin_run(&mut self, settings: &Settings, outcome: &Outcome) {
        let paced = settings.pace == Pace::Camera;
        let old = std::mem::replace(self, Self::new(RunFiles::default()));
        (self.notices, self.files, self.trace) = (old.notices, old.files, old.trace);
        (self.paced, self.since_change.0) = (paced, Stats::new(paced));
        self.costs.begin_run(settings);
        self.files.begin_real_run(settings, outcome, 0);
        self.trace.iter_mut().for_each(|(trace, _)| trace.begin_real_run(settings, outcome, 0));
    }

    pub fn is_tracing(&self) -> bool {
        self.trace.is_some()
    }

    pub fn start_trace(&mut self, path: PathBuf, begin: impl Fn(&mut RunFiles)) -> Result<()> {
        let (mut trace, history) = (trace_file(&path)?, &self.recent.history);
        begin(&mut trace);
        let now = history.now();
        history
            .buffers_at(now)
            .into_iter()
            .for_each(|buffer| trace.record(&Event::Buffer(now, buffer)));
        self.trace = Some((trace, path));
        Ok(())
    }

    pub fn stop_trace(&mut self) -> Result<()> {
        let Some((trace, path)) = self.trace.take() else { return Ok(()) };
        trace.commit().map(|()| self.notices.saved(&path))
    }

    pub fn commit(&mut self) -> Result<()> {
        let traced = self.stop_trace();
        self.take_files().commit().and(traced)
    }

    pub fn take_files(&mut self) -> RunFiles {
        std::mem::take(&mut self.files)
    }

    /// What `action` returns, or else a notice of its error.
    pub fn notices_of<T>(&mut self, action: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let result = action(self);
        self.notices.check(result)
    }

    fn sinks(&mut self) -> impl Sink {
        let trace = self.trace.as_mut().map(|(trace, _)| trace);
        let figures = (&mut self.since_change, &mut self.costs);
        ((&mut self.recent.history, figures), (&mut self.files, trace))
    }
}

impl Sink for Log {
    fn record(&mut self, event: &Event) {
        if let Event::Changed(change) = event {
            self.since_change = (Stats::new(self.paced), Excerpt::default());
            self.costs.clear();
            if change.setting == Change::AUTO {
                self.auto_reason = Some(change.value);
            }
        }
        if let Event::Captured(frame) = event {
            (self.last_capture, self.excuse) = (Some(frame.captured), None);
        }
        self.sinks().record(event);
    }

    fn record_detail(&mut self, detail: &Detail) {
        match detail {
            // Motion is large, and no panel shows it.
            Detail::Found(frame, found) if found.motion.is_none() => {
                self.recent.reel.entry(*frame).found.push(Arc::clone(found));
            }
            Detail::Used(frame, used) => {
                self.recent.reel.entry(*frame).used = Some(Arc::clone(used))
            }
            Detail::Notice(text) => self.notices.problem(self.excuse.insert(text.clone()).clone()),
            _ => {}
        }
        self.sinks().record_detail(detail);
    }
}
