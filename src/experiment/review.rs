//! The misalignment of a run that had no recording, from a second reading of its source.

use std::{ops::ControlFlow, sync::Arc};

use anyhow::{Result, bail};

use super::{Examiner, Phase, Progress, Reference, Showing};
use crate::{
    frame::{FrameId, Picture},
    gl::ContextPool,
    pipeline::{Outcome, Pace, Settings},
    report::{Excerpt, Run},
    source::{Delivery, Source},
    timeline::{Detail, Event, Sink},
};

/// A [`Sink`] that watches one run, and afterwards adds what its timeline alone does not tell.
pub struct Review {
    /// Unless the run's misalignment cannot be found.
    showing: Option<Showing>,
    excerpt: Excerpt,
}

impl Review {
    /// For a run that has begun with these settings, as far as it has got.
    pub fn new(settings: &Settings, outcome: &Outcome) -> Self {
        let can_judge = settings.pace == Pace::Camera && !outcome.source.live;
        Self { showing: can_judge.then(Showing::default), excerpt: Excerpt::default() }
    }

    /// Gives `run` its misalignment, unless the source cannot be played again or `progress` cancels.
    /// If it is `for_page`, the run gets an excerpt too. The pipeline must be over.
    pub fn complete(
        self,
        run: &mut Run,
        (settings, outcome): (&Settings, &Outcome),
        contexts: &ContextPool,
        for_page: bool,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<()> {
        let Self { showing, excerpt } = self;
        run.excerpt = for_page.then(|| excerpt.into());
        let stages = Reference::stages(&outcome.stages);
        let showing = showing.filter(|_| !stages.is_empty() && run.summary.fps.is_some());
        let showing = showing.unwrap_or_default();
        let Some(last) = showing.frames().last() else {
            return Ok(());
        };
        // After an interruption, the source would refuse to open.
        if progress(Progress { phase: Phase::Reference, done: 0.0 }).is_break() {
            return Ok(());
        }
        let (gl, source) = (contexts.lease()?, &mut *settings.open_source()?);
        let (frames, examiner) = (last.presented.frame.id + 1, Examiner::new(settings, &stages)?);
        let Some(reference) = Reference::of(source, frames, outcome.size, examiner, &gl, progress)?
        else {
            return Ok(());
        };
        run.misalignment = reference.judge(&showing, outcome.size);
        if let Some((excerpt, worst)) = run.excerpt.as_mut().zip(reference.worst(&showing)) {
            let picture = nth_picture(&mut *settings.open_source()?, worst.presented.frame.id)?;
            Arc::make_mut(excerpt).worst =
                reference.illustrate(&gl, worst, &picture, outcome.size)?;
        }
        Ok(())
    }
}

fn nth_picture(source: &mut dyn Source, mut frame: FrameId) -> Result<Arc<Picture>> {
    loop {
        match source.next()? {
            Delivery::Picture { picture, .. } if frame == 0 => return Ok(picture),
            Delivery::Picture { .. } => frame -= 1,
            Delivery::NotYet => {}
            Delivery::End => bail!("{} changed while it was playing", source.info().name),
        }
    }
}

impl Sink for Review {
    fn record(&mut self, event: &Event) {
        (&mut self.showing, &mut self.excerpt).record(event);
    }

    fn record_detail(&mut self, detail: &Detail) {
        self.showing.record_detail(detail);
    }
}
