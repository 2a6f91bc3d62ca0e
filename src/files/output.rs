//! Files that appear whole or not at all.

use std::{
    fs::{self, File},
    io::{BufWriter, ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};
use parking_lot::Mutex;
use tempfile::TempPath;

/// Every draft that exists, for an exit that runs no destructor.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// An output on its way to a path. Whatever is at that path stays until [`Output::commit`].
#[derive(Debug)]
pub struct Output {
    destination: PathBuf,
    /// `None` for a device or a pipe, which is written in place.
    draft: Option<Draft>,
}

#[derive(Debug)]
struct Draft {
    path: TempPath,
    _listing: Listing,
}

/// An entry in [`DRAFTS`].
#[derive(Debug)]
struct Listing(PathBuf);

impl Drop for Listing {
    fn drop(&mut self) {
        DRAFTS.lock().retain(|draft| *draft != self.0);
    }
}

impl Output {
    /// Reserves a draft beside `path`, so that a path that cannot be written fails before the work.
    pub fn new(path: &Path) -> Result<Self> {
        // A link is written through, not replaced.
        let destination = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if destination.is_dir() {
            bail!("cannot write {}: it is a folder; name a file in it", path.display());
        }
        if path.exists() && !destination.is_file() {
            return Ok(Self { destination: path.to_owned(), draft: None });
        }
        let folder = destination.parent().filter(|folder| !folder.as_os_str().is_empty());
        // ffmpeg picks its format by the extension.
        let suffix = format!(".{}", path.extension().unwrap_or_default().to_string_lossy());
        let draft = tempfile::Builder::new()
            .prefix(".framelab-")
            .suffix(&suffix)
            .make_in(folder.unwrap_or(Path::new(".")), |draft| File::create_new(draft))
            .map_err(|error| match error.kind() {
                ErrorKind::NotFound => anyhow!("it does not exist"),
                kind => anyhow!("{kind}"),
            })
            .with_context(|| format!("cannot write {}; check its folder", path.display()))?;
        let path = draft.into_temp_path();
        DRAFTS.lock().push(path.to_path_buf());
        Ok(Self { destination, draft: Some(Draft { _listing: Listing(path.to_path_buf()), path }) })
    }

    /// Removes the drafts of all outputs, ahead of an abrupt exit.
    pub fn discard_all() {
        DRAFTS.lock().drain(..).for_each(|draft| _ = fs::remove_file(draft));
    }

    /// Where to write until the output is committed.
    pub fn draft(&self) -> &Path {
        self.draft.as_ref().map_or(&self.destination, |draft| &draft.path)
    }

    /// Opens the draft.
    pub fn create(&self) -> Result<BufWriter<File>> {
        Ok(BufWriter::new(File::create(self.draft()).with_context(|| self.failure())?))
    }

    /// What to say when a write fails.
    pub fn failure(&self) -> String {
        format!("cannot write {}", self.destination.display())
    }

    /// Puts the draft in place.
    pub fn commit(mut self) -> Result<()> {
        let Some(draft) = self.draft.take() else { return Ok(()) };
        // Some file systems report a full disk only now.
        let stored = File::options().write(true).open(&draft.path).and_then(|file| file.sync_all());
        stored.with_context(|| self.failure())?;
        // A result that was made private stays so. Some file systems have no permissions to copy.
        if let Ok(earlier) = self.destination.metadata() {
            _ = fs::set_permissions(&draft.path, earlier.permissions());
        }
        let moved = draft.path.persist(&self.destination);
        moved.map_err(|failed| failed.error).with_context(|| self.failure())
    }

    /// Writes `bytes` and commits.
    pub fn commit_bytes(self, bytes: &[u8]) -> Result<()> {
        let mut file = self.create()?;
        file.write_all(bytes).and_then(|()| file.flush()).with_context(|| self.failure())?;
        drop(file);
        self.commit()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_earlier_result_stays_until_the_commit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.json");
        fs::write(&path, "old").unwrap();

        let abandoned = Output::new(&path).unwrap();
        fs::write(abandoned.draft(), "half").unwrap();
        drop(abandoned);
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");

        Output::new(&path).unwrap().commit_bytes(b"new").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_private_result_stays_private() {
        use std::os::unix::fs::PermissionsExt;
        let earlier = tempfile::NamedTempFile::new().unwrap();
        Output::new(earlier.path()).unwrap().commit_bytes(b"new").unwrap();
        assert_eq!(earlier.path().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}
