//! The loader thread. It reads, compiles and uploads scenes in a context of its own, and makes the
//! textures and meshes that a scene needs anew for every frame, so that the render thread only draws.
//!
//! With no such thread, the render thread does the same jobs between its own.

mod orders;
mod selection;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use parking_lot::{Condvar, MappedMutexGuard, Mutex, MutexGuard};

use self::{orders::Orders, selection::Selection};
use super::{
    Settings, Shared,
    journal::Journal,
    meter::{Meter, Then},
    roster::Roster,
};
use crate::{
    frame::{Blocker, Findings, Name, Size, Stamp, lanes, stages},
    gl::{Format, Gl, Texture},
    scene::{self, Options, Prepared, Scene, Uploads, Watcher},
    timeline::{Detail, Event},
    vision::Canvas,
};

/// The idle thread looks this often for edits, and whether the run has been aborted.
const LONGEST_SLEEP: Duration = Duration::from_millis(25);

pub struct Loader {
    settings: Settings,
    journal: Arc<Journal>,
    /// Locked before `state`, and all through a reload, so that none can undo a later choice.
    watcher: Mutex<Option<Watcher>>,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    options: Options,
    selection: Selection,
    /// The newest scene that is ready, until the render thread takes it.
    prepared: Option<Prepared>,
    is_loading: bool,
    orders: Orders,
    is_closed: bool,
}

impl Loader {
    pub fn new(settings: &Settings, size: Size, journal: Arc<Journal>) -> Self {
        let state = State {
            options: Options { fuse: settings.fuse, ..Options::new(size) },
            selection: Selection::new(Arc::clone(&settings.scene)),
            prepared: None,
            is_loading: false,
            orders: Orders::new(&settings.scene),
            is_closed: false,
        };
        let (watcher, changed) = Default::default();
        let loader =
            Self { settings: settings.clone(), journal, watcher, state: state.into(), changed };
        *loader.watcher.lock() = loader.watch(&settings.scene);
        loader
    }

    pub fn has_thread(&self) -> bool {
        self.settings.has_loader_thread()
    }

    /// Which scene is to be shown, and with which parameters.
    pub fn selection(&self) -> MappedMutexGuard<'_, Selection> {
        MutexGuard::map(self.state.lock(), |state| &mut state.selection)
    }

    /// Asks for `scene`, and watches its files in place of the last one's.
    pub fn choose(&self, scene: Arc<Scene>) {
        let mut watcher = self.watcher.lock();
        *watcher = self.watch(&scene);
        self.update(|state| state.selection.choose(scene));
    }

    fn watch(&self, scene: &Scene) -> Option<Watcher> {
        let watcher = self.settings.watch_scene.then(|| Watcher::new(scene))?;
        watcher.inspect_err(|error| self.notify(format!("{error:#}"))).ok().flatten()
    }

    /// Prepares `scene` on the calling thread.
    pub fn prepare(&self, gl: &Gl, scene: &Arc<Scene>) -> Result<Prepared> {
        let options = self.state.lock().options;
        scene::prepare(gl, scene, options)
    }

    /// Has later scenes prepared for masks of this size.
    pub fn expect_masks(&self, size: Size) {
        self.state.lock().options.mask = size;
    }

    /// The scene that has become ready, if one has. With no thread, the work is done here and now.
    pub fn poll(&self, gl: &Gl, meter: &Meter, roster: &Roster) -> Option<Prepared> {
        if !self.has_thread() {
            self.load(gl, meter, roster, meter.now());
        }
        self.state.lock().prepared.take()
    }

    /// Does what a saved file or a new choice calls for, and returns whether there was anything.
    fn load(&self, gl: &Gl, meter: &Meter, roster: &Roster, idle_since: Duration) -> bool {
        let is_saved = self.watcher.lock().as_ref().is_some_and(Watcher::has_changed);
        if !is_saved && !self.selection().is_due() {
            return false;
        }
        if self.has_thread() {
            meter.waited(Blocker::Frame, idle_since);
        }
        self.update(|state| state.is_loading = true);
        if is_saved {
            self.measured(meter, || self.reload());
        }
        self.prepare_wanted(gl, meter, roster);
        self.update(|state| state.is_loading = false);
        true
    }

    fn measured<R>(&self, meter: &Meter, work: impl FnOnce() -> R) -> R {
        let (result, slice) = meter.measure(stages::SCENE_LOAD.into(), None, work);
        self.journal.event(Event::Slice(slice));
        result
    }

    fn reload(&self) {
        let mut watcher = self.watcher.lock();
        let Some(watcher) = watcher.as_mut() else { return };
        match watcher.reload() {
            Ok(scene) => {
                self.notify(format!("Reloading the scene `{}`.", scene.name()));
                self.selection().choose(scene.into());
            }
            Err(error) => self.report(&error),
        }
    }

    fn prepare_wanted(&self, gl: &Gl, meter: &Meter, roster: &Roster) {
        let Some(scene) = self.selection().take_due() else { return };
        let mut added = scene.stages();
        added.retain(|stage| self.settings.stages.is_none() && !roster.is_wanted(*stage));
        // A download may take longer than measured work can before it counts as hung.
        let fetched =
            if added.is_empty() { Ok(()) } else { self.settings.fetch_models_for(&scene) };
        let prepare =
            || self.build_stages(gl, roster, added).and_then(|()| self.prepare(gl, &scene));
        match fetched.and_then(|()| self.measured(meter, prepare)) {
            Ok(prepared) => self.update(|state| {
                state.selection.accept(scene);
                state.prepared = Some(prepared);
            }),
            Err(error) => {
                self.selection().reject(&scene);
                self.report(&error);
            }
        }
    }

    /// Builds the stages that a scene has `added`. That also tells the size of the masks that it will get.
    fn build_stages(&self, gl: &Gl, roster: &Roster, added: Vec<Name>) -> Result<()> {
        if added.is_empty() {
            return Ok(());
        }
        let size = self.state.lock().options.size;
        let (mut blank, mut canvas) = (Texture::new(gl, size, Format::Rgba8)?, Canvas::default());
        blank.clear(gl, [0.0, 0.0, 0.0, 1.0])?;
        let (mut view, mut found) =
            (canvas.view(gl, &blank, 0, Duration::ZERO), Findings::default());
        // This puts the program that stages read with into the driver's cache.
        view.pixels(size.halved())?;
        for spec in added.into_iter().filter_map(|stage| roster.spec(stage)) {
            let built = spec.build_ahead(&mut view, &mut found);
            built.with_context(|| format!("cannot start `{}`", spec.name()))?;
        }
        found.mask.into_iter().for_each(|mask| self.expect_masks(mask.size));
        Ok(())
    }

    fn report(&self, error: &anyhow::Error) {
        self.selection().fault = Some(format!("{error:#}"));
        self.notify(format!("{error:#}"));
    }

    fn notify(&self, text: String) {
        self.journal.detail(Detail::Notice(text));
    }

    /// Says which scene frames are composed with from now on.
    pub fn showing(&self, scene: &Arc<Scene>) {
        self.state.lock().orders.follow(scene);
    }

    /// Starts on what the scene needs for `frame`.
    pub fn order(&self, frame: Stamp) {
        if self.has_thread() && self.state.lock().orders.place(frame) {
            self.changed.notify_all();
        }
    }

    /// What `scene` needs for `frame`. If the thread is busy with a scene, or was never asked, the
    /// caller makes it.
    pub fn uploads(
        &self,
        gl: &Gl,
        meter: &mut Meter,
        scene: &Scene,
        frame: Stamp,
    ) -> Result<Uploads> {
        let (since, mut state) = (meter.now(), self.state.lock());
        let is_coming = |state: &mut State| state.orders.is_open(frame) && !state.is_loading;
        if is_coming(&mut state) {
            self.changed.wait_while_for(&mut state, is_coming, orders::PATIENCE);
            meter.waited(Blocker::Thread(lanes::LOADER.into()), since);
        }
        let (made, size) = (state.orders.collect(frame), state.options.size);
        drop(state);
        made.map_or_else(|| upload(gl, meter, scene, size, frame), Ok)
    }

    /// Fills the oldest order, and returns whether there was one.
    fn fill_order(&self, gl: &Gl, meter: &mut Meter, idle_since: Duration) -> Result<bool> {
        let state = self.state.lock();
        let (Some((scene, frame)), size) = (state.orders.next(), state.options.size) else {
            return Ok(false);
        };
        drop(state);
        meter.waited(Blocker::Frame, idle_since);
        let uploads = upload(gl, meter, &scene, size, frame)?;
        self.update(|state| state.orders.fill(frame, uploads));
        Ok(true)
    }

    /// Lets the thread go.
    pub fn close(&self) {
        self.update(|state| state.is_closed = true);
    }

    /// Sleeps until there may be work, and returns whether the run goes on.
    fn rest(&self) -> bool {
        let mut state = self.state.lock();
        if state.orders.next().is_none() && !state.selection.is_due() && !state.is_closed {
            self.changed.wait_for(&mut state, LONGEST_SLEEP);
        }
        !state.is_closed
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_all();
    }
}

fn upload(gl: &Gl, meter: &mut Meter, scene: &Scene, size: Size, frame: Stamp) -> Result<Uploads> {
    let work = || Uploads::new(gl, scene, size, frame.time);
    Ok(meter.stage(stages::SCENE_UPLOAD.into(), frame, Then::More, work)?.0)
}

/// The loader thread's life.
pub fn serve(shared: &Shared) -> Result<()> {
    let Shared { loader, board, roster, .. } = shared;
    let (gl, mut meter) = (shared.contexts.lease()?, Meter::new(shared, lanes::LOADER.into()));
    board.ready();
    let mut idle_since = meter.now();
    while loader.rest() && !board.is_aborted() {
        // A thread that never runs out of orders must still get to a new scene.
        if loader.load(&gl, &meter, roster, idle_since)
            || loader.fill_order(&gl, &mut meter, idle_since)?
        {
            idle_since = meter.now();
        }
    }
    meter.waited(Blocker::Frame, idle_since);
    Ok(())
}
