//! The scheduler behind a mutex and a condvar, with what real threads need besides: the pictures and
//! textures that its indices stand for, and a way to start, stop and fail together.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

use super::{buffers::Buffers, journal::Journal};
use crate::{
    frame::{Blocker, BufferStatus, Name, Picture, Stamp},
    schedule::{Input, Job, Pick, Plan, Scheduler, Step},
    timeline::{Activity, Change, Event, Slice},
};

/// A waiting thread looks around this often even if nobody wakes it.
const LONGEST_SLEEP: Duration = Duration::from_millis(500);
/// How long threads get to leave after an abort. One that has hung is left behind.
const EXIT_GRACE: Duration = Duration::from_millis(1500);
/// The same after a failure, when the last picture is still to be delivered.
const FAILURE_GRACE: Duration = Duration::from_secs(10);

/// A job, with what it works on.
pub struct Work {
    pub job: Job,
    pub buffers: Arc<Buffers>,
    /// For an ingest.
    pub picture: Option<Arc<Picture>>,
    /// For a compose.
    pub picks: Vec<Pick>,
}

/// When a thread that has no job stops asking for one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    /// At once.
    Idle,
    /// When another frame could be captured without a drop, or the source is to stop.
    Room,
    /// When the scheduler lets it go.
    Exit,
}

pub struct Board {
    state: Mutex<State>,
    changed: Condvar,
    journal: Arc<Journal>,
}

struct State {
    scheduler: Scheduler,
    /// The pixels of the frame in the scheduler's mailbox.
    picture: Option<Arc<Picture>>,
    buffers: Arc<Buffers>,
    /// The buffers as the journal knows them.
    reported: Vec<BufferStatus>,
    /// The plan asked for last.
    wanted: Arc<Plan>,
    /// The workers that the scheduler has not let go.
    workers: Vec<Name>,
    threads: usize,
    abandoned: usize,
    /// The threads that are still getting ready.
    starting: usize,
    stopping: bool,
    /// When to give up on threads that are still there.
    aborted: Option<Instant>,
    failure: Option<anyhow::Error>,
}

impl Board {
    pub fn new(plan: Arc<Plan>, journal: Arc<Journal>) -> Self {
        journal.changed(Change::SCHEDULE, &plan.name);
        let state = State {
            scheduler: Scheduler::new(Arc::clone(&plan)),
            picture: None,
            buffers: Buffers::new(Arc::clone(&plan)).into(),
            reported: Vec::new(),
            wanted: plan,
            workers: Vec::new(),
            threads: 0,
            abandoned: 0,
            starting: 0,
            stopping: false,
            aborted: None,
            failure: None,
        };
        Self { state: state.into(), changed: Condvar::new(), journal }
    }

    pub fn plan(&self) -> Arc<Plan> {
        Arc::clone(self.state.lock().scheduler.plan())
    }

    /// Those of `workers` that have no thread yet. The caller starts them.
    pub fn enlist(&self, workers: impl Iterator<Item = Name>) -> Vec<Name> {
        self.state.lock().enlist(workers)
    }

    /// Asks for `plan`, unless that changes nothing, and enlists its workers.
    pub fn switch(&self, plan: Arc<Plan>) -> Vec<Name> {
        let mut state = self.state.lock();
        if state.wanted == plan {
            return Vec::new();
        }
        let newcomers = state.enlist(plan.workers());
        state.wanted = Arc::clone(&plan);
        self.apply(&mut state, Input::Switch(plan));
        newcomers
    }

    pub fn capture(&self, frame: Stamp, picture: Arc<Picture>) {
        self.journal.event(Event::Captured(frame));
        let mut state = self.state.lock();
        state.picture = Some(picture);
        self.apply(&mut state, Input::Captured(frame));
    }

    pub fn done(&self, lane: Name) {
        self.apply(&mut self.state.lock(), Input::Done(lane));
    }

    pub fn end(&self) {
        self.apply(&mut self.state.lock(), Input::End);
    }

    fn apply(&self, state: &mut State, input: Input) {
        state.scheduler.on(self.journal.now(), input);
        let plan = state.scheduler.plan();
        if !Arc::ptr_eq(plan, &state.buffers.plan) {
            self.journal.changed(Change::SCHEDULE, &plan.name);
            state.buffers = Buffers::new(Arc::clone(plan)).into();
            state.reported.clear();
        }
        self.publish(state);
    }

    /// Reports the buffers that changed, and lets every thread look again.
    fn publish(&self, state: &mut State) {
        let now = self.journal.now();
        for (index, status) in state.scheduler.buffers().enumerate() {
            match state.reported.get_mut(index) {
                Some(reported) if *reported == status => continue,
                Some(reported) => *reported = status,
                None => state.reported.push(status),
            }
            self.journal.event(Event::Buffer(now, status));
        }
        self.changed.notify_all();
    }

    /// Waits for `lane`'s next job, and records on what.
    pub fn next(&self, lane: Name, until: Until) -> Option<Work> {
        let mut state = self.state.lock();
        let mut waiting: Option<(Blocker, Duration)> = None;
        loop {
            let (now, deadline) = (self.journal.now(), state.scheduler.deadline());
            let step =
                if state.aborted.is_some() { Step::Exit } else { state.scheduler.next(now, lane) };
            if state.scheduler.deadline() != deadline {
                self.changed.notify_all();
            }
            let patient = match until {
                Until::Idle => false,
                Until::Room => !state.scheduler.has_room() && !state.stopping,
                Until::Exit => true,
            };
            let blocker = if let (Step::Wait(blocker), true) = (step, patient) {
                Some(blocker)
            } else {
                None
            };
            if let Some((on, since)) = waiting.take_if(|(on, _)| Some(*on) != blocker) {
                self.journal.event(Event::Slice(Slice::new(
                    lane,
                    Activity::Wait(on),
                    None,
                    since,
                    now,
                )));
            }
            match (step, blocker) {
                (Step::Run(job), _) => return Some(self.hand_out(&mut state, job)),
                (_, Some(blocker)) => {
                    waiting.get_or_insert((blocker, now));
                    let sleep = state
                        .scheduler
                        .deadline()
                        .map_or(LONGEST_SLEEP, |at| at.saturating_sub(now));
                    self.changed.wait_for(&mut state, sleep.min(LONGEST_SLEEP));
                }
                (_, None) => {
                    state.workers.retain(|worker| *worker != lane);
                    return None;
                }
            }
        }
    }

    fn hand_out(&self, state: &mut State, job: Job) -> Work {
        self.publish(state);
        let picture = state.picture.take_if(|_| matches!(job, Job::Ingest { .. }));
        let picks = if matches!(job, Job::Compose { .. }) { state.scheduler.picks() } else { &[] };
        Work { job, buffers: Arc::clone(&state.buffers), picture, picks: picks.to_vec() }
    }

    /// Counts a thread that is about to start. It calls [`Board::ready`], and later [`Board::left`].
    pub fn joining(&self) {
        let mut state = self.state.lock();
        state.threads += 1;
        state.starting += 1;
    }

    pub fn ready(&self) {
        self.update(|state| state.starting -= 1);
    }

    pub fn left(&self, result: anyhow::Result<()>) {
        result.unwrap_or_else(|error| self.fail(error));
        self.update(|state| state.threads -= 1);
    }

    /// Whether every thread is ready, or the run is to stop.
    pub fn has_started(&self) -> bool {
        self.state.lock().has_started()
    }

    pub fn wait_for_start(&self) {
        let mut state = self.state.lock();
        while !state.has_started() {
            self.changed.wait_for(&mut state, LONGEST_SLEEP);
        }
    }

    pub fn stop(&self) {
        self.update(|state| state.stopping = true);
    }

    /// Whether the source is to deliver no more.
    pub fn is_stopping(&self) -> bool {
        self.state.lock().stopping
    }

    /// Whether threads are to leave without finishing.
    pub fn is_aborted(&self) -> bool {
        self.state.lock().aborted.is_some()
    }

    /// Ends the run. The first failure is the cause, and later ones are its effects.
    pub fn fail(&self, error: anyhow::Error) {
        self.update(|state| {
            if state.aborted.is_none() {
                state.failure = Some(error);
                state.abort(FAILURE_GRACE);
            }
        });
    }

    /// Ends the run because some `threads` have hung, which are then not waited for.
    pub fn abandon(&self, threads: usize, hang: anyhow::Error) {
        self.fail(hang);
        self.update(|state| state.abandoned = threads);
    }

    pub fn take_failure(&self) -> Option<anyhow::Error> {
        self.state.lock().failure.take()
    }

    pub fn is_running(&self) -> bool {
        let state = self.state.lock();
        state.threads > state.abandoned
            && state.aborted.is_none_or(|give_up| Instant::now() < give_up)
    }

    pub fn abort_and_wait(&self) {
        self.update(|state| state.abort(EXIT_GRACE));
        self.changed.wait_while_for(
            &mut self.state.lock(),
            |state| state.threads > state.abandoned,
            EXIT_GRACE,
        );
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_all();
    }
}

impl State {
    fn has_started(&self) -> bool {
        self.starting == 0 || self.stopping
    }

    fn enlist(&mut self, workers: impl Iterator<Item = Name>) -> Vec<Name> {
        let newcomers: Vec<_> = workers.filter(|worker| !self.workers.contains(worker)).collect();
        self.workers.extend(&newcomers);
        newcomers
    }

    fn abort(&mut self, grace: Duration) {
        (self.stopping, self.aborted) = (true, Some(Instant::now() + grace));
    }
}
