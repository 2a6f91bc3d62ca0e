//! What the panels share, and what the user can do to it from a panel, a key or a dropped file.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;

use super::{
    dropped::Dropped,
    lab::Lab,
    layout::Panel,
    log::{Recent, trace_file},
    pause::Pause,
    session::Session,
    task::Task,
    viewer::Overlays,
};
use crate::{files::Output, profile::Profile, scene::Scene, schedule::Schedule, source::Origin};

/// Enough to write the longest trace to a slow disk.
const SAVE_TIME: Duration = Duration::from_secs(30);

pub struct Bench {
    // Dropped first: it holds contexts until its run has stopped.
    pub lab: Lab,
    pub session: Session,
    pub pause: Option<Pause>,
    pub overlays: Overlays,
    /// The panels to bring to the front, one a frame.
    pub to_show: Vec<Panel>,
    pub shows_help: bool,
    pub is_quitting: bool,
    folder: PathBuf,
    dialog: Task<Option<PathBuf>>,
    saving: Task<PathBuf>,
    /// The start of the pipeline that `pause` is of.
    starts: u64,
}

impl Bench {
    pub fn new(session: Session, folder: PathBuf) -> Self {
        Self {
            lab: Lab::default(),
            session,
            pause: None,
            overlays: Overlays { gap: true, ..Overlays::default() },
            to_show: Vec::new(),
            shows_help: false,
            is_quitting: false,
            folder,
            dialog: Task::default(),
            saving: Task::default(),
            starts: 0,
        }
    }

    pub fn update(&mut self) {
        self.session.pump();
        self.lab.poll(&mut self.session);
        if std::mem::replace(&mut self.starts, self.session.starts) != self.starts {
            self.pause = None;
        }
        self.await_saving(Duration::ZERO);
        let chosen = self.dialog.poll().and_then(|chosen| self.session.log.notices.check(chosen));
        chosen.flatten().into_iter().for_each(|path| self.open_file(path));
    }

    /// Says how the file that is being saved fared, if that is known within `limit`.
    fn await_saving(&mut self, limit: Duration) {
        self.saving.wait(limit);
        let notices = &mut self.session.log.notices;
        if let Some(path) = self.saving.poll().and_then(|saved| notices.check(saved)) {
            notices.saved(&path);
        }
    }

    pub fn is_done(&self) -> bool {
        self.is_quitting || self.session.is_over
    }

    /// What the panels show: the snapshot while paused.
    pub fn recent(&self) -> &Recent {
        self.pause.as_ref().map_or(&self.session.log.recent, |pause| &pause.recent)
    }

    /// The moment that the panels show.
    pub fn cursor(&self) -> Duration {
        self.pause.as_ref().map_or(self.recent().history.now(), |pause| pause.cursor)
    }

    /// Freezes the panels, if they are not frozen already.
    pub fn paused(&mut self) -> &mut Pause {
        self.pause.get_or_insert_with(|| Pause::of(&self.session))
    }

    pub fn toggle_pause(&mut self) {
        if self.pause.take().is_none() {
            self.paused();
        }
    }

    pub fn set_schedule(&mut self, name_or_path: &str) {
        self.session.change(|pipeline| pipeline.set_schedule(Schedule::find(name_or_path)?));
    }

    pub fn set_profile(&mut self, name_or_path: &str) {
        let profile = self.session.log.notices.check(Profile::find(name_or_path));
        profile.into_iter().for_each(|profile| self.session.set_profile(profile.into()));
    }

    pub fn set_scene(&mut self, name_or_path: &str) {
        let scene = self.session.log.notices.check(Scene::find(name_or_path));
        scene.into_iter().for_each(|scene| self.session.set_scene(scene.into()));
    }

    pub fn toggle_trace(&mut self) {
        let (path, begin) = (self.unused_path("trace", "json"), self.session.run_beginner());
        self.session.log.notices_of(|log| {
            if log.is_tracing() { log.stop_trace() } else { log.start_trace(path, begin) }
        });
    }

    /// Saves the history that the panels show.
    pub fn save_recent_trace(&mut self) {
        let (history, begin) = (self.recent().history.clone(), self.session.run_beginner());
        self.save("last-30-s", "json", move |path| {
            let mut trace = trace_file(path)?;
            begin(&mut trace);
            history.replay(&mut trace);
            trace.commit()
        });
    }

    pub fn save_text(
        &mut self,
        what: &str,
        extension: &str,
        text: impl FnOnce() -> Result<String> + Send + 'static,
    ) {
        self.save(what, extension, |path| Output::new(path)?.commit_bytes(text()?.as_bytes()));
    }

    fn save(
        &mut self,
        what: &str,
        extension: &str,
        write: impl FnOnce(&Path) -> Result<()> + Send + 'static,
    ) {
        self.await_saving(SAVE_TIME);
        let path = self.unused_path(what, extension);
        self.saving = Task::spawn(move || write(&path).map(|()| path));
    }

    fn unused_path(&self, what: &str, extension: &str) -> PathBuf {
        let mut paths =
            (1..).map(|number| self.folder.join(format!("framelab-{what}-{number}.{extension}")));
        paths.find(|path| !path.exists()).expect("the numbers do not run out")
    }

    /// Lets the user choose a file to [open](Bench::open_file).
    pub fn browse(&mut self) {
        #[cfg(not(target_os = "android"))]
        if !self.dialog.is_pending() {
            self.dialog = Task::spawn(choose_file);
        }
    }

    /// Uses a scene, profile, schedule, model, video or still, whichever `path` is.
    pub fn open_file(&mut self, path: PathBuf) {
        let session = &mut self.session;
        if self.lab.is_busy() || session.is_starting() {
            let why = "Nothing can be opened while the pipeline starts or schedules are compared.";
            return session.log.notices.problem(format!("{why} Try again in a moment."));
        }
        match session.log.notices.check(Dropped::read(path)) {
            Some(Dropped::Profile(profile)) => session.set_profile(profile.into()),
            Some(Dropped::Schedule(schedule)) => session.change(|live| live.set_schedule(schedule)),
            Some(Dropped::Scene(scene)) => session.set_scene(scene.into()),
            Some(Dropped::Model(path)) => {
                session.restart(|settings| settings.segment_model = Some(path))
            }
            Some(Dropped::Source(path)) => session.set_source(Origin::File(path)),
            None => {}
        }
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.await_saving(SAVE_TIME);
    }
}

#[cfg(not(target_os = "android"))]
fn choose_file() -> Result<Option<PathBuf>> {
    /// A dialog that is missing looks like one that was cancelled, but nobody cancels this soon.
    const UNSEEN: Duration = Duration::from_millis(400);
    let (asked, chosen) = (std::time::Instant::now(), rfd::FileDialog::new().pick_file());
    anyhow::ensure!(
        chosen.is_some() || asked.elapsed() > UNSEEN,
        "No file dialog opened. Install xdg-desktop-portal or zenity, or name the file on the command line."
    );
    Ok(chosen)
}
