//! One thread of the pipeline. They differ only in the jobs that the scheduler gives them.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::Arc,
    thread,
};

use anyhow::{Context, Result, anyhow};

use super::{
    Shared,
    analyzer::{Analysis, Analyzer},
    board::{Until, Work},
    composer::Composer,
    meter::{Meter, Then},
};
use crate::{
    frame::{Name, lanes, stages},
    gl::{Format, Gl, Uploader},
    scene::Scene,
    schedule::{Job, Plan},
};

/// Runs `body` on a thread called `name`, whose failure or panic ends the run. `body` says when it is
/// [ready](super::board::Board::ready).
pub fn spawn(
    shared: &Arc<Shared>,
    name: Name,
    body: impl FnOnce(&Shared) -> Result<()> + Send + 'static,
) -> Result<()> {
    shared.board.joining();
    let own = Arc::clone(shared);
    let main = move || {
        let _spans = own.spans.as_ref().map(tracing::dispatcher::set_default);
        let result = panic::catch_unwind(AssertUnwindSafe(|| body(&own))).unwrap_or_else(|panic| {
            let text = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            Err(anyhow!("the `{name}` thread panicked: {}", text.unwrap_or("no message")))
        });
        own.board.left(result);
    };
    let spawned = thread::Builder::new().name(name.to_string()).spawn(main);
    spawned
        .map(drop)
        .with_context(|| format!("cannot start the `{name}` thread"))
        .inspect_err(|error| shared.board.left(Err(anyhow!("{error:#}"))))
}

pub fn spawn_render(shared: &Arc<Shared>, scene: Arc<Scene>) -> Result<()> {
    spawn(shared, lanes::RENDER.into(), move |shared| {
        let mut lane = Lane::new(shared, lanes::RENDER.into());
        lane.prepare(&shared.board.plan())?;
        let gl = lane.gl.insert(shared.contexts.lease()?);
        lane.composer = Some(Composer::new(shared, gl, scene)?);
        shared.board.ready();
        let served = lane.serve(Until::Exit);
        shared.loader.close();
        // What was recorded before a failure is worth keeping.
        let finished = lane
            .composer
            .zip(lane.gl.as_ref())
            .map_or(Ok(()), |(composer, gl)| composer.finish(gl));
        served.and(finished)
    })
}

pub fn spawn_workers(shared: &Arc<Shared>, plan: &Arc<Plan>, workers: Vec<Name>) -> Result<()> {
    workers.into_iter().try_for_each(|name| {
        let plan = Arc::clone(plan);
        spawn(shared, name, move |shared| {
            let mut lane = Lane::new(shared, name);
            lane.prepare(&plan)?;
            shared.board.ready();
            lane.serve(Until::Exit)
        })
    })
}

pub struct Lane<'a> {
    shared: &'a Shared,
    name: Name,
    pub meter: Meter<'a>,
    analyzer: Analyzer<'a>,
    uploader: Uploader,
    composer: Option<Composer<'a>>,
    /// Leased for the first job, by when the threads of an earlier plan have let theirs go. Dropped
    /// last, so that it deletes what the fields above leave.
    gl: Option<Gl>,
}

impl<'a> Lane<'a> {
    pub fn new(shared: &'a Shared, name: Name) -> Self {
        let (meter, analyzer) = (Meter::new(shared, name), Analyzer::new(shared));
        Self {
            shared,
            name,
            meter,
            analyzer,
            uploader: Uploader::default(),
            composer: None,
            gl: None,
        }
    }

    /// Builds this thread's stages ahead of their first frame.
    fn prepare(&mut self, plan: &Plan) -> Result<()> {
        self.analyzer.prepare(self.name, plan).map(drop)
    }

    /// Does jobs as they come.
    pub fn serve(&mut self, until: Until) -> Result<()> {
        while let Some(work) = self.shared.board.next(self.name, until) {
            self.perform(work)?;
        }
        Ok(())
    }

    /// Returns the context to the pool, for a thread that the plan no longer needs one on.
    pub fn release_context(&mut self) {
        (self.uploader, self.gl) = (Uploader::default(), None);
    }

    fn perform(&mut self, work: Work) -> Result<()> {
        let Self { shared, name, meter, .. } = self;
        let gl = match &mut self.gl {
            Some(gl) => gl,
            none => none.insert(shared.contexts.lease()?),
        };
        let buffers = &work.buffers;
        let mut composed = None;
        match work.job {
            Job::Ingest { frame, camera } => {
                let picture = work.picture.as_ref().expect("an ingest comes with its picture");
                shared.loader.order(frame);
                meter.stage(stages::INGEST.into(), frame, Then::More, || {
                    let mut texture =
                        buffers.cameras[camera].write(gl, shared.size, Format::Rgba8)?;
                    Ok(self.uploader.upload(gl, picture, &mut texture)?)
                })?;
            }
            Job::Analyze { frame, camera, track, result } => {
                let (camera, result) =
                    (&buffers.cameras[camera], (result, &buffers.results[track][result]));
                let analysis = Analysis { plan: &buffers.plan, track, frame, camera, result };
                self.analyzer.analyze(gl, meter, *name, analysis)?;
            }
            Job::Compose { frame, camera, .. } => {
                let composer = self.composer.as_mut().expect("only the render thread composes");
                composed = Some((composer.compose(gl, meter, frame, camera, &work)?, composer));
            }
        }
        gl.check("process a frame")?;
        shared.board.done(*name);
        // Outputs come after that, so that they keep no buffer from the other threads.
        composed.map_or(Ok(()), |(frame, composer)| composer.show(gl, meter, &frame))
    }
}
