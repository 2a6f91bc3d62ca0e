//! What happened, as one stream of typed events.
//!
//! The real pipeline and the simulator emit the same [`Event`]s, and everything that a user sees is a
//! [`Sink`] of them: the statistics, the panels' history, the CSV and the trace. Nothing here reads a
//! clock: times are since the start of the run.

mod chrome;
mod course;
mod csv;
mod detections;
mod distribution;
mod history;
mod stats;
mod summary;

use std::{sync::Arc, time::Duration};

pub use chrome::ChromeTrace;
pub use detections::DetectionLines;
pub use distribution::Spread;
pub use history::History;
pub use stats::Stats;
pub use summary::{StageSummary, Stint, Summary, ThreadSummary};

pub use self::csv::FrameCsv;
use crate::{
    frame::{Blocker, BufferStatus, Findings, FrameId, Name, Stamp},
    profile::Unit,
};

/// A pipeline that shows this share of the camera's frames keeps up with it.
pub(crate) const KEEPS_UP: f64 = 0.98;

/// One thing that happened. Events arrive roughly in the order in which they ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// The camera delivered a frame.
    Captured(Stamp),
    /// A thread or the GPU did something.
    Slice(Slice),
    /// The GPU finished a composed frame. It follows the frame's `render` slice.
    Presented(Presented),
    /// A buffer changed state.
    Buffer(Duration, BufferStatus),
    /// A setting took a new value. A new schedule brings new buffers.
    Changed(Change),
}

impl Event {
    /// The slice, if it is one.
    pub fn slice(&self) -> Option<Slice> {
        if let Self::Slice(slice) = self { Some(*slice) } else { None }
    }

    /// The frame that was shown, if it is that.
    pub fn presented(&self) -> Option<Presented> {
        if let Self::Presented(shown) = self { Some(*shown) } else { None }
    }

    /// The change of a setting, if it is one.
    pub fn change(&self) -> Option<Change> {
        if let Self::Changed(change) = self { Some(*change) } else { None }
    }

    /// When it happened, or ended.
    pub fn at(&self) -> Duration {
        match self {
            Self::Captured(frame) => frame.captured,
            Self::Slice(slice) => slice.end,
            Self::Presented(Presented { at, .. })
            | Self::Buffer(at, _)
            | Self::Changed(Change { at, .. }) => *at,
        }
    }
}

/// A stretch of one lane's time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slice {
    /// The thread, or the GPU.
    pub lane: Name,
    /// What it did.
    pub activity: Activity,
    /// The frame that it did it for.
    pub frame: Option<FrameId>,
    /// When it began.
    pub start: Duration,
    /// When it ended.
    pub end: Duration,
    /// The thread's CPU time, where that was measured.
    pub cpu: Option<Duration>,
    /// What it held of an emulated or simulated device.
    pub held: Option<Unit>,
    /// How many of those it held at once.
    pub held_count: usize,
    /// How fast they ran it, where 1 takes the profile's cost.
    pub speed: f64,
    /// What an emulated device takes for it. The slice is longer or shorter where one stage makes up
    /// for another.
    pub cost: Option<Duration>,
    /// How much later than the profile allows real work made it end.
    pub overrun: Duration,
}

impl Slice {
    /// A slice with nothing known about it but its times.
    #[inline]
    pub fn new(
        lane: Name,
        activity: Activity,
        frame: Option<FrameId>,
        start: Duration,
        end: Duration,
    ) -> Self {
        Self {
            lane,
            activity,
            frame,
            start,
            end,
            cpu: None,
            held: None,
            held_count: 1,
            speed: 1.0,
            cost: None,
            overrun: Duration::ZERO,
        }
    }

    /// How long it took.
    #[inline]
    pub fn duration(&self) -> Duration {
        self.end.saturating_sub(self.start)
    }

    /// The same, except on an emulated device, where time that a stage has only lent to another is
    /// still its own.
    #[inline]
    pub fn charged(&self) -> Duration {
        self.cost.map_or(self.duration(), |cost| cost + self.overrun)
    }
}

/// What a lane does in a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// It runs a stage.
    Stage(Name),
    /// It is blocked.
    Wait(Blocker),
    /// The GPU draws a pass.
    Draw(Name),
}

/// A frame that was shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Presented {
    /// The picture.
    pub frame: Stamp,
    /// When the GPU finished it.
    pub at: Duration,
    /// The frame that its mask was computed from.
    pub mask_frame: Option<FrameId>,
    /// The frame that its faces, or failing that its hands, were found in.
    pub detect_frame: Option<FrameId>,
}

impl Presented {
    /// From capture until the GPU finished.
    pub fn latency(&self) -> Duration {
        self.at.saturating_sub(self.frame.captured)
    }

    /// How many source frames older than the picture its mask is.
    pub fn mask_age(&self) -> Option<u64> {
        self.mask_frame.map(|mask| self.frame.id - mask)
    }
}

/// A setting that changed while running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    /// When it took effect.
    pub at: Duration,
    /// Which, such as `schedule`, `profile` or `scene`.
    pub setting: &'static str,
    /// Its new value.
    pub value: Name,
}

impl Change {
    /// The setting that changes when one plan gives way to another.
    pub const SCHEDULE: &str = "schedule";
    /// The setting that changes when `auto` decides on a switch. Its value is the reason.
    pub const AUTO: &str = "auto";
}

/// A `tracing` span or event from inside a stage.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    /// The thread.
    pub lane: Name,
    /// The span's name.
    pub name: String,
    /// When it was entered.
    pub start: Duration,
    /// When it was left.
    pub end: Duration,
    /// Its fields.
    pub fields: serde_json::Value,
}

/// What goes with the events, but is too large to be one. Only the real pipeline has these.
#[derive(Clone, Debug, PartialEq)]
pub enum Detail {
    /// A span from inside a stage. It may come late.
    Span(Span),
    /// What one thread's stages found in a frame.
    Found(FrameId, Arc<Findings>),
    /// What a frame was composed with, after any reprojection. It precedes the frame's `Presented`.
    Used(FrameId, Arc<Findings>),
    /// Something that the user should be told, and that does not end the run.
    Notice(String),
}

/// Something that watches a run.
pub trait Sink {
    /// Takes the next event.
    fn record(&mut self, event: &Event);

    /// Takes a detail. Most sinks have no use for them.
    fn record_detail(&mut self, _detail: &Detail) {}
}

impl Sink for () {
    fn record(&mut self, _event: &Event) {}
}

impl Sink for Vec<Event> {
    fn record(&mut self, event: &Event) {
        self.push(*event);
    }
}

impl<S: Sink> Sink for Option<S> {
    fn record(&mut self, event: &Event) {
        self.iter_mut().for_each(|sink| sink.record(event));
    }

    fn record_detail(&mut self, detail: &Detail) {
        self.iter_mut().for_each(|sink| sink.record_detail(detail));
    }
}

impl<S: Sink + ?Sized> Sink for &mut S {
    fn record(&mut self, event: &Event) {
        (**self).record(event);
    }

    fn record_detail(&mut self, detail: &Detail) {
        (**self).record_detail(detail);
    }
}

impl<A: Sink, B: Sink> Sink for (A, B) {
    fn record(&mut self, event: &Event) {
        self.0.record(event);
        self.1.record(event);
    }

    fn record_detail(&mut self, detail: &Detail) {
        self.0.record_detail(detail);
        self.1.record_detail(detail);
    }
}

/// A duration in milliseconds.
pub fn millis(duration: Duration) -> f64 {
    duration.as_nanos() as f64 / 1e6
}
