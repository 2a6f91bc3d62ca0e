//! The run's clock, and the queue by which its threads report.
//!
//! Recording is a push under a lock that is never held for longer, and wakes nobody.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use parking_lot::Mutex;

use crate::{
    frame::Name,
    timeline::{Change, Detail, Event, Sink},
};

enum Entry {
    Event(Event),
    Detail(Detail),
}

pub struct Journal {
    origin: Instant,
    entries: Mutex<Vec<Entry>>,
    /// The threads that are doing real work: at what, and since when.
    working: Mutex<Vec<(Name, Name, Duration)>>,
}

impl Journal {
    pub fn new() -> Self {
        Self { origin: Instant::now(), entries: Mutex::default(), working: Mutex::default() }
    }

    pub fn now(&self) -> Duration {
        self.origin.elapsed()
    }

    pub fn time_of(&self, instant: Instant) -> Duration {
        instant.saturating_duration_since(self.origin)
    }

    pub fn event(&self, event: Event) {
        self.entries.lock().push(Entry::Event(event));
    }

    pub fn detail(&self, detail: Detail) {
        self.entries.lock().push(Entry::Detail(detail));
    }

    pub fn changed(&self, setting: &'static str, value: &str) {
        self.event(Event::Changed(Change { at: self.now(), setting, value: value.into() }));
    }

    pub fn drain(&self, sink: &mut impl Sink) {
        let room = Vec::with_capacity(self.entries.lock().len());
        let entries = std::mem::replace(&mut *self.entries.lock(), room);
        for entry in &entries {
            match entry {
                Entry::Event(event) => sink.record(event),
                Entry::Detail(detail) => sink.record_detail(detail),
            }
        }
    }

    /// Does `work`, which counts as hung if it takes too long.
    pub fn watch<R>(&self, lane: Name, what: Name, work: impl FnOnce() -> R) -> R {
        self.working.lock().push((lane, what, self.now()));
        let result = work();
        self.working.lock().retain(|(working, ..)| *working != lane);
        result
    }

    /// The threads whose work has gone on for longer than `limit`, if any has, and what to say of it.
    pub fn hang(&self, limit: Duration) -> Option<(usize, anyhow::Error)> {
        let working = self.working.lock();
        let mut hung = working.iter().filter(|(.., since)| self.now() > *since + limit);
        let ((lane, what, _), seconds) = (hung.next()?, limit.as_secs());
        let error = anyhow!("`{what}` has not returned for {seconds} s on the `{lane}` thread");
        Some((1 + hung.count(), error))
    }
}
