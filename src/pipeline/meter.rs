//! Times one thread's stages, and holds the thread for as long as the emulated device would take.

use std::{thread, time::Duration};

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;

use super::{Shared, emulator::Hold};
use crate::{
    device::Grant,
    frame::{Blocker, FrameId, Name, Stamp, stages},
    profile::Placement,
    timeline::{Activity, Event, Slice},
};

/// A long sleep is cut into these, so that an abort need not wait for it.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

/// Whether more stages of the same frame follow on this thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Then {
    /// They do, and may make up for an overrun: consecutive stages are padded to their sum.
    More,
    /// They do not.
    Done,
}

pub struct Meter<'a> {
    shared: &'a Shared,
    lane: Name,
    /// Where the schedule places this thread.
    pub cores: Placement,
    /// How far real work has put this thread behind the device.
    behind: Duration,
    /// How far it is ahead, having cut a stage short for the sake of the last.
    ahead: Duration,
    /// The most that the real work of a frame's last stage has lately exceeded its cost by. No stage
    /// follows that could make up for it, so those before it end this much early if they can.
    head_start: Duration,
}

impl<'a> Meter<'a> {
    pub fn new(shared: &'a Shared, lane: Name) -> Self {
        let [behind, ahead, head_start] = [Duration::ZERO; 3];
        Self { shared, lane, cores: Placement::Any, behind, ahead, head_start }
    }

    /// Runs `work` as the stage `name`, and returns when the stage ended too. Real work always runs,
    /// and counts towards the profile's cost.
    pub fn stage<R>(
        &mut self,
        name: Name,
        frame: Stamp,
        then: Then,
        work: impl FnOnce() -> Result<R>,
    ) -> Result<(R, Duration)> {
        let hold = self.hold(name)?;
        let (result, mut slice) = self.measure(name, Some(frame.id), work);
        let (result, mut excess) = (result?, Duration::ZERO);
        if let Some(hold) = hold {
            let cost = hold.cost(frame);
            let due = (slice.start + cost + self.ahead).saturating_sub(self.behind);
            let early = if then == Then::More { self.head_start } else { Duration::ZERO };
            self.sleep_until(due.saturating_sub(early), || self.shared.board.is_aborted());
            slice.end = self.shared.journal.now();
            slice.cost = Some(cost);
            let Grant { unit, count, speed } = hold.grant;
            (slice.held, slice.held_count, slice.speed) = (Some(unit), count, speed);
            (self.behind, self.ahead) =
                (slice.end.saturating_sub(due), due.saturating_sub(slice.end));
            excess = slice.cpu.unwrap_or_default().saturating_sub(cost);
        } else if (name == stages::INGEST
            || name == stages::OUTPUT
            || stages::SCENE.contains(&name.as_str()))
            && self.shared.emulator.is_emulating()
        {
            // The device model allows no time for these.
            slice.overrun = slice.duration();
        }
        if then == Then::Done {
            slice.overrun += std::mem::take(&mut self.behind);
            (self.ahead, self.head_start) = (Duration::ZERO, excess.max(self.head_start * 15 / 16));
        }
        self.shared.journal.event(Event::Slice(slice));
        Ok((result, slice.end))
    }

    /// Runs `work` inside a `tracing` span, and returns its slice without recording it.
    pub fn measure<R>(
        &self,
        name: Name,
        frame: Option<FrameId>,
        work: impl FnOnce() -> R,
    ) -> (R, Slice) {
        let journal = &self.shared.journal;
        let (start, cpu) = (journal.now(), ThreadTime::now());
        let span = tracing::info_span!(target: super::spans::STAGE_TARGET, "stage", name = name.as_str(), frame);
        #[cfg(target_os = "android")]
        let _in_system_trace =
            ndk::trace::is_trace_enabled().then(|| ndk::trace::Section::new(&name));
        let result = span.in_scope(|| journal.watch(self.lane, name, work));
        let cpu = Some(cpu.elapsed());
        (
            result,
            Slice {
                cpu,
                ..Slice::new(self.lane, Activity::Stage(name), frame, start, journal.now())
            },
        )
    }

    fn hold(&self, stage: Name) -> Result<Option<Hold<'a>>> {
        let Shared { emulator, board, journal, .. } = self.shared;
        let (device, since) = (emulator.device(), journal.now());
        let blocker = match emulator.hold(&device, self.lane, self.cores, stage, false) {
            Ok(hold) => return Ok(hold),
            Err(blocker) => blocker,
        };
        loop {
            ensure!(!board.is_aborted(), "the run was aborted");
            if let Ok(hold) = emulator.hold(&device, self.lane, self.cores, stage, true) {
                self.waited(blocker, since);
                return Ok(hold);
            }
        }
    }

    pub fn now(&self) -> Duration {
        self.shared.journal.now()
    }

    /// Records that the thread has been blocked `since` then.
    pub fn waited(&self, on: Blocker, since: Duration) {
        let journal = &self.shared.journal;
        journal.event(Event::Slice(Slice::new(
            self.lane,
            Activity::Wait(on),
            None,
            since,
            journal.now(),
        )));
    }

    pub fn sleep_until(&self, time: Duration, interrupted: impl Fn() -> bool) {
        while let Some(left) =
            time.checked_sub(self.shared.journal.now()).filter(|_| !interrupted())
        {
            thread::sleep(left.min(LONGEST_SLEEP));
        }
    }
}
