//! The capture thread: it numbers a source's frames, and delivers them as a camera would.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use anyhow::Result;

use super::{Pace, Settings, Shared, board::Until, lane::Lane};
use crate::{
    frame::{Blocker, FrameId, Picture, Stamp, lanes, stages},
    schedule::Ingest,
    source::{Delivery, Source},
    timeline::{Detail, Event},
};

/// A picture, and when a live source captured it.
type Fetched = (Arc<Picture>, Option<Duration>);

pub struct Playback {
    source: Box<dyn Source>,
    pace: Pace,
    limit: Option<u64>,
    next_id: FrameId,
    /// When frame 0 was captured.
    origin: Option<Duration>,
}

impl Playback {
    pub fn new(source: Box<dyn Source>, settings: &Settings) -> Self {
        let limit = settings.length.frames(source.info());
        Self { source, pace: settings.pace, limit, next_id: 0, origin: None }
    }

    pub fn play(mut self, shared: &Shared) -> Result<()> {
        let mut lane = Lane::new(shared, lanes::CAPTURE.into());
        shared.board.ready();
        let mut next = self.fetch_first(shared, &lane)?;
        while let Some((picture, captured)) = next {
            self.await_turn(shared, &mut lane)?;
            // A stop ends the wait early, and this frame would then push out the one before it.
            if shared.board.is_stopping() {
                break;
            }
            let frame = self.stamp(captured.unwrap_or_else(|| shared.journal.now()));
            shared.receivers.screen.iter().for_each(|screen| screen.capture(frame.id, &picture));
            shared.board.capture(frame, picture);
            self.count_damaged(shared);
            lane.serve(Until::Idle)?;
            if shared.board.plan().ingest != Ingest::Capture {
                lane.release_context();
            }
            next = self.fetch(shared, &lane)?;
        }
        // The end comes when the next frame would have, so a frame that is held back keeps the rhythm.
        self.await_turn(shared, &mut lane)?;
        shared.board.end();
        lane.serve(Until::Exit)
    }

    /// Waits until every thread is ready. A scene can take seconds to compile, so meanwhile a window
    /// gets to see the source.
    fn fetch_first(&mut self, shared: &Shared, lane: &Lane) -> Result<Option<Fetched>> {
        while let Some(screen) =
            shared.receivers.screen.as_ref().filter(|_| !shared.board.has_started())
        {
            let first = self.fetch(shared, lane)?;
            first.iter().for_each(|(picture, _)| screen.preview(picture));
            // A camera's picture would be old by the start. Any other is the run's first frame.
            if first.is_none() || !self.source.info().live {
                shared.board.wait_for_start();
                return Ok(first);
            }
        }
        shared.board.wait_for_start();
        self.fetch(shared, lane)
    }

    /// `None` at the end.
    fn fetch(&mut self, shared: &Shared, lane: &Lane) -> Result<Option<Fetched>> {
        let (since, live) = (shared.journal.now(), self.source.info().live);
        while !self.is_over() && !shared.board.is_stopping() {
            let (delivery, slice) =
                lane.meter
                    .measure(stages::CAPTURE.into(), Some(self.next_id), || self.source.next());
            if !live {
                shared.journal.event(Event::Slice(slice));
            }
            if let Some(text) = self.source.take_notice() {
                shared.journal.detail(Detail::Notice(text));
            }
            match delivery.inspect_err(|_| self.count_damaged(shared))? {
                Delivery::Picture { picture, captured, skipped } => {
                    if live {
                        lane.meter.waited(Blocker::Camera, since);
                    }
                    // What a camera made before the run began was not dropped by it.
                    self.next_id += self.origin.map_or(0, |_| skipped);
                    let captured = captured.map(|instant| shared.journal.time_of(instant));
                    return Ok((!self.is_over()).then_some((picture, captured)));
                }
                Delivery::NotYet => {}
                Delivery::End => break,
            }
        }
        Ok(None)
    }

    fn count_damaged(&self, shared: &Shared) {
        shared.damaged.store(self.source.damaged(), Ordering::Relaxed);
    }

    fn is_over(&self) -> bool {
        self.limit.is_some_and(|limit| self.next_id >= limit)
    }

    fn await_turn(&self, shared: &Shared, lane: &mut Lane) -> Result<()> {
        match (self.pace, self.origin) {
            (Pace::EveryFrame, _) => lane.serve(Until::Room)?,
            (Pace::Camera, Some(origin)) if !self.source.info().live => {
                let since = shared.journal.now();
                lane.meter.sleep_until(origin + self.nominal_time(), || shared.board.is_stopping());
                lane.meter.waited(Blocker::Camera, since);
            }
            (Pace::Camera, _) => {}
        }
        Ok(())
    }

    fn nominal_time(&self) -> Duration {
        Duration::from_secs_f64(self.next_id as f64 / self.source.info().fps)
    }

    fn stamp(&mut self, captured: Duration) -> Stamp {
        let origin = *self.origin.get_or_insert(captured);
        let time = if self.source.info().live {
            captured.saturating_sub(origin)
        } else {
            self.nominal_time()
        };
        self.next_id += 1;
        Stamp { id: self.next_id - 1, time, captured }
    }
}
