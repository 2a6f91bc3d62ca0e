//! Experiments from the window: the last few seconds of camera, under other schedules.
//!
//! The live pipeline stops meanwhile, so that each run has the machine to itself.

use std::{
    ops::ControlFlow,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;

use super::{
    session::Session,
    task::{self, Task},
};
use crate::{
    experiment::{Compared, Comparison, Progress, Recording, RunFiles},
    scene::Scene,
    schedule::Schedule,
    source::Info,
};

/// How much of the camera's recent output is played.
pub const SECONDS: f64 = 4.0;
/// With fewer frames than this, the slowest schedules would not get past their warm-up.
const FEWEST_FRAMES: usize = 45;

/// Which panel asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Ab,
    CompareAll,
}

pub struct Finished {
    pub recording: Recording,
    pub scene: Arc<Scene>,
    pub compared: Compared,
    /// Whether it is from a webcam, whose preview is mirrored.
    pub mirrored: bool,
}

#[derive(Default)]
pub struct Lab {
    task: Task<(Purpose, Finished)>,
    progress: Arc<Mutex<Option<Progress>>>,
    cancelled: Arc<AtomicBool>,
    pub ab: Option<Arc<Finished>>,
    pub all: Option<Arc<Finished>>,
}

impl Lab {
    pub fn is_busy(&self) -> bool {
        self.task.is_pending()
    }

    pub fn progress(&self) -> Option<Progress> {
        *self.progress.lock()
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn start(
        &mut self,
        session: &mut Session,
        purpose: Purpose,
        schedules: Vec<Schedule>,
    ) -> Result<()> {
        let outcome = session.outcome.as_ref().context("nothing is running yet")?;
        let fps = outcome
            .summary
            .camera_fps
            .filter(|_| outcome.source.live)
            .unwrap_or(outcome.source.fps);
        let wanted = ((SECONDS * fps) as usize).max(FEWEST_FRAMES);
        let pictures = session.log.recent.reel.last_pictures(wanted);
        ensure!(!pictures.is_empty(), "the camera has delivered nothing yet");
        let frames = pictures.len().max(FEWEST_FRAMES) as u64;
        let recording =
            Recording::of(Info { fps, ..outcome.source.clone() }, outcome.size, pictures, frames);
        let mirrored = outcome.source.live;
        session.stop();

        let (comparison, contexts) =
            (Comparison::new(session.settings.clone(), schedules), session.contexts.clone());
        (self.progress, self.cancelled) = Default::default();
        let (progress, cancelled) = (Arc::clone(&self.progress), Arc::clone(&self.cancelled));
        self.task = Task::spawn(move || {
            let report = &mut |step| {
                *progress.lock() = Some(step);
                if cancelled.load(Ordering::Relaxed) {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            };
            let compared =
                comparison.run(&recording, &contexts, &mut RunFiles::default(), report)?;
            Ok((
                purpose,
                Finished { recording, scene: comparison.settings.scene, compared, mirrored },
            ))
        });
        Ok(())
    }

    /// Takes the results if they are in, and starts the live pipeline again.
    pub fn poll(&mut self, session: &mut Session) {
        let Some(result) = self.task.poll() else { return };
        session.restart(|_| ());
        let notices = &mut session.log.notices;
        let Some((purpose, mut finished)) = notices.check(result) else { return };
        finished.compared.notices.drain(..).for_each(|notice| notices.problem(notice));
        notices.check(finished.compared.failure.take().map_or(Ok(()), Err));
        match (purpose, finished.compared.trials.len()) {
            (Purpose::Ab, 2) => self.ab = Some(finished.into()),
            (Purpose::CompareAll, 1..) => self.all = Some(finished.into()),
            _ => {}
        }
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        self.cancel();
        self.task.wait(task::CANCEL_TIME);
    }
}
