//! What the benchmarks share: their arguments, their inputs and their tables.

#![allow(dead_code, reason = "no benchmark uses all of it")]

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::{self, Command},
};

use anyhow::{Context, Result, ensure};
use comfy_table::{Row, Table, presets::ASCII_MARKDOWN};

/// The command line, without the flag that cargo adds.
pub fn arguments() -> Vec<String> {
    env::args().skip(1).filter(|argument| argument != "--bench").collect()
}

/// Whether the command line names this part, or none.
pub fn is_chosen(part: &str) -> bool {
    let chosen = arguments();
    chosen.is_empty() || chosen.iter().any(|word| word == part)
}

/// The folder of third-party footage.
pub fn videos() -> Result<PathBuf> {
    Ok(folder_in("FRAMELAB_MEDIA")?.join("video"))
}

pub fn folder_in(variable: &str) -> Result<PathBuf> {
    Ok(env::var_os(variable).with_context(|| format!("set {variable}"))?.into())
}

pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

/// The files on the command line, or else the `usual` ones.
pub fn named_or(usual: impl FnOnce() -> Result<Vec<PathBuf>>) -> Result<Vec<PathBuf>> {
    let named: Vec<PathBuf> = arguments().into_iter().map(Into::into).collect();
    if named.is_empty() { usual() } else { Ok(named) }
}

/// The clips on the command line, or else these of the footage.
pub fn named_or_clips(usual: &[&str]) -> Result<Vec<PathBuf>> {
    named_or(|| usual.iter().map(|name| Ok(videos()?.join(name))).collect())
}

/// Writes `clip` to `path` through an ffmpeg `filter`: footage that nothing was tuned on.
pub fn alter(clip: &Path, filter: &str, path: &Path) -> Result<()> {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-v", "error", "-nostdin", "-y", "-i"]).arg(clip);
    ffmpeg.args(["-vf", filter, "-an", "-pix_fmt", "yuv420p", "-preset", "veryfast"]).arg(path);
    ensure!(ffmpeg.status()?.success(), "ffmpeg cannot alter {}", clip.display());
    Ok(())
}

/// Has llvmpipe draw on the thread that asks it to, so that its work counts as that thread's. The
/// driver reads its setting from the environment, so this runs the benchmark again and exits.
pub fn draw_on_calling_thread() -> Result<()> {
    const THREADS: &str = "LP_NUM_THREADS";
    if env::var(THREADS).is_ok_and(|count| count == "0") {
        return Ok(());
    }
    let status = Command::new(env::current_exe()?).args(arguments()).env(THREADS, "0").status()?;
    process::exit(status.code().unwrap_or(1))
}

pub fn median(samples: Vec<f64>) -> f64 {
    percentile(samples, 50)
}

pub fn percentile(mut samples: Vec<f64>, percent: usize) -> f64 {
    let rank = samples.len() * percent / 100;
    *samples.select_nth_unstable_by(rank, f64::total_cmp).1
}

pub fn table(header: impl Into<Row>) -> Table {
    let mut table = Table::new();
    table.load_preset(ASCII_MARKDOWN).set_header(header);
    table
}

/// The most memory that a process has held so far. Only Linux tells.
pub fn peak_memory_mb(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(kib.trim().parse::<f64>().ok()? * 1024e-6)
}
