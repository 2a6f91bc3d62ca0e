//! The files that a benchmark runs on.

use std::{env, fs, io, path::PathBuf};

use anyhow::{Context, Result};

/// The files on the command line, or else those in `subfolder` of the folder that `variable` names.
pub fn named_or_in(variable: &str, subfolder: &str) -> Result<Vec<PathBuf>> {
    let arguments = env::args_os().skip(1).filter(|argument| argument != "--bench");
    let mut files: Vec<PathBuf> = arguments.map(Into::into).collect();
    if files.is_empty() {
        let root =
            env::var_os(variable).with_context(|| format!("name files, or set {variable}"))?;
        let folder = PathBuf::from(root).join(subfolder);
        let entries = fs::read_dir(&folder).with_context(|| folder.display().to_string())?;
        files = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
        files.sort();
    }
    Ok(files)
}
