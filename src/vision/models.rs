//! MediaPipe's weights, which are not ours to ship: where they are kept and how they get there.
//!
//! Every file is pinned by its hash, so it does not matter which route or mirror delivers it. A file
//! is checked in memory and then renamed into place, so an interrupted download leaves nothing
//! behind, and two at once write the same bytes.

mod catalog;
#[cfg(not(target_os = "android"))]
mod fetch;

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::atomic::Ordering,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
pub(super) use catalog::ModelFile;
use etcetera::BaseStrategy;
use parking_lot::RwLock;

use crate::{files, interrupt};

const GOOGLE_STORE: &str = "https://storage.googleapis.com/mediapipe-assets";
/// The ways in which pip is usually installed. The first that exists is used.
const PIPS: [&[&str]; 4] = [&["pip3"], &["pip"], &["python3", "-m", "pip"], &["py", "-m", "pip"]];

/// Held for reading by every download.
static DOWNLOADS: RwLock<()> = RwLock::new(());
/// Time for a download to notice an interruption, and to stop pip.
const ABANDON_LIMIT: Duration = Duration::from_millis(500);

/// Interrupts any download on another thread, so that an exit leaves no pip running.
pub(crate) fn abandon_downloads() {
    if DOWNLOADS.is_locked() {
        interrupt::REQUESTED.store(true, Ordering::Relaxed);
        drop(DOWNLOADS.try_write_for(ABANDON_LIMIT));
    }
}

/// A folder that holds the seven models, or will.
#[derive(Clone, Debug)]
#[cfg_attr(target_os = "android", allow(dead_code))]
pub struct ModelStore {
    folder: PathBuf,
    /// In our own cache, a file that differs is damaged. Anywhere else it may be someone's work.
    is_cache: bool,
    pips: Vec<Vec<OsString>>,
    store_url: String,
}

impl ModelStore {
    /// The store in `folder`, or in the user's cache folder. The variable `FRAMELAB_MODEL_STORE`
    /// names a mirror to use in place of Google's store.
    pub fn new(folder: Option<PathBuf>) -> Result<Self> {
        let cache = etcetera::choose_base_strategy()
            .map(|base| base.cache_dir().join("framelab").join("models"))
            .ok();
        let folder = folder
            .filter(|folder| !folder.as_os_str().is_empty())
            .or_else(|| cache.clone())
            .context("there is no home folder to keep the models in; name one with --models DIR")?;
        let mirror = env::var_os("FRAMELAB_MODEL_STORE").filter(|url| !url.is_empty());
        Ok(Self {
            is_cache: cache.as_ref() == Some(&folder),
            folder,
            pips: PIPS.iter().map(|pip| pip.iter().map(OsString::from).collect()).collect(),
            store_url: mirror.map_or(GOOGLE_STORE.into(), |url| url.display().to_string()),
        })
    }

    /// Fetches with the command `pip`, and from the mirror at `store_url` if that fails.
    pub fn via(self, pip: impl IntoIterator<Item: Into<OsString>>, store_url: &str) -> Self {
        let pip = pip.into_iter().map(Into::into).collect();
        Self { pips: vec![pip], store_url: store_url.into(), ..self }
    }

    /// Where the files are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Verifies the seven pinned hashes and fetches what is missing or damaged. Quick and silent
    /// when all is there.
    pub fn ensure(&self) -> Result<()> {
        let (wanted, _downloading) = (self.missing()?, DOWNLOADS.read());
        if wanted.is_empty() { Ok(()) } else { self.fetch(wanted) }
    }

    /// How many files [`ModelStore::ensure`] would fetch.
    pub fn count_missing(&self) -> Result<usize> {
        Ok(self.missing()?.len())
    }

    fn missing(&self) -> Result<Vec<ModelFile>> {
        let mut wanted = Vec::new();
        for file in ModelFile::ALL {
            // Asked first, or a file that another download has just put there would count as wrong.
            let may_be_replaced = self.is_cache || !self.path(file).exists();
            match self.read(file) {
                Ok(_) => {}
                Err(error) if !may_be_replaced => return Err(error),
                Err(_) => wanted.push(file),
            }
        }
        Ok(wanted)
    }

    #[cfg(target_os = "android")]
    fn fetch(&self, _: Vec<ModelFile>) -> Result<()> {
        bail!(
            "the models are not in {}; run `framelab models` on a computer, and copy them there",
            self.folder.display()
        )
    }

    /// A model's bytes, verified.
    pub(super) fn read(&self, file: ModelFile) -> Result<Vec<u8>> {
        let path = self.path(file);
        if !path.exists() {
            bail!("{} is missing; run `framelab models` to fetch it", path.display());
        }
        let fix = if self.is_cache {
            "run `framelab models` to fetch it again"
        } else {
            "it was left as it is: move it away and the right one will be fetched. To run a \
             segmentation model of your own, pass it as --segment-model"
        };
        let bytes = path.is_file().then(|| files::read(&path, ModelFile::MAX_BYTES)).transpose()?;
        let bytes = bytes.unwrap_or_default();
        ensure!(file.is(&bytes), "{} is not MediaPipe's file of that name; {fix}", path.display());
        Ok(bytes)
    }

    fn path(&self, file: ModelFile) -> PathBuf {
        self.folder.join(file.name)
    }
}
