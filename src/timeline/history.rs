//! The recent past, for panels and for a trace that is asked for after the fact.

use std::{collections::VecDeque, time::Duration};

use super::{Change, Detail, Event, Sink, Span, Stats, Summary};
use crate::frame::BufferStatus;

/// The last [`History::LENGTH`] of a run.
#[derive(Clone, Debug, Default)]
pub struct History {
    events: VecDeque<Event>,
    spans: VecDeque<Span>,
    /// The buffers as they were before the oldest event.
    buffers: Vec<BufferStatus>,
    now: Duration,
}

impl History {
    /// How far back it reaches.
    pub const LENGTH: Duration = Duration::from_secs(30);
    /// It reaches less far when events come faster than any camera's would.
    const MAX_ITEMS: usize = 1 << 19;

    /// When the newest event happened.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// The events that ended at `start` or later, oldest first.
    pub fn since(&self, start: Duration) -> impl DoubleEndedIterator<Item = &Event> {
        // Threads report a little out of order, so the search starts early.
        let safely_before = start.saturating_sub(Duration::from_millis(250));
        let first = self.events.partition_point(|event| event.at() < safely_before);
        self.events.range(first..).filter(move |event| event.at() >= start)
    }

    /// What `stats` make of the last `window`, or of the time since a setting changed if that is less.
    pub fn summary(&self, window: Duration, mut stats: Stats) -> Summary {
        let start = self.now.saturating_sub(window);
        let change = self.since(start).rfind(|event| matches!(event, Event::Changed(_)));
        self.since(change.map_or(start, Event::at)).for_each(|event| stats.record(event));
        stats.summary()
    }

    /// Every buffer as it was at `time`.
    pub fn buffers_at(&self, time: Duration) -> Vec<BufferStatus> {
        let mut buffers = self.buffers.clone();
        self.events
            .iter()
            .filter(|event| event.at() <= time)
            .for_each(|event| track_buffers(&mut buffers, event));
        buffers
    }

    /// Plays everything into `sink`.
    pub fn replay(&self, sink: &mut impl Sink) {
        let start = self.events.front().map_or(self.now, Event::at);
        self.buffers.iter().for_each(|&buffer| sink.record(&Event::Buffer(start, buffer)));
        self.events.iter().for_each(|event| sink.record(event));
        self.spans.iter().for_each(|span| sink.record_detail(&Detail::Span(span.clone())));
    }

    fn is_stale(&self, at: Duration, items: usize) -> bool {
        at + Self::LENGTH < self.now || items > Self::MAX_ITEMS
    }
}

/// Brings `buffers` up to date with `event`.
pub(super) fn track_buffers(buffers: &mut Vec<BufferStatus>, event: &Event) {
    match event {
        Event::Changed(Change { setting: Change::SCHEDULE, .. }) => buffers.clear(),
        Event::Buffer(_, status) => match buffers.iter_mut().find(|known| known.id == status.id) {
            Some(known) => *known = *status,
            None => buffers.push(*status),
        },
        _ => {}
    }
}

impl Sink for History {
    fn record(&mut self, event: &Event) {
        self.now = self.now.max(event.at());
        self.events.push_back(*event);
        while self
            .events
            .front()
            .is_some_and(|oldest| self.is_stale(oldest.at(), self.events.len()))
        {
            track_buffers(&mut self.buffers, &self.events[0]);
            self.events.pop_front();
        }
    }

    fn record_detail(&mut self, detail: &Detail) {
        let Detail::Span(span) = detail else { return };
        self.spans.push_back(span.clone());
        while self.spans.front().is_some_and(|oldest| self.is_stale(oldest.end, self.spans.len())) {
            self.spans.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{BufferId, BufferState};

    #[test]
    fn old_events_go_but_the_buffers_that_they_left_stay() {
        let mut history = History::default();
        let status = |index, frame| BufferStatus {
            id: BufferId { owner: "render".into(), is_camera: true, index },
            frame: Some(frame),
            state: BufferState::Ready,
        };
        history.record(&Event::Buffer(Duration::ZERO, status(0, 0)));
        (1..=100).for_each(|second| {
            history.record(&Event::Buffer(Duration::from_secs(second), status(1, second)))
        });
        assert_eq!(history.since(Duration::ZERO).count(), 31);
        assert_eq!(history.buffers_at(Duration::from_secs(80)), [status(0, 0), status(1, 80)]);
    }
}
