//! The one place that runs the ffmpeg programs.
//!
//! Video crosses a pipe as y4m in both directions, so the build needs no codec library. A child
//! never outlives its handle, is deaf to the terminal's Ctrl-C, and fails in its own words.

mod decoder;
mod encoder;

use std::{
    ffi::OsString,
    fs::File,
    io::{self, Read, Seek},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};

pub(crate) use decoder::Decoder;
pub use encoder::Encoder;

use crate::interrupt;

const HOW_TO_INSTALL: &str = "install it with `sudo apt install ffmpeg`, `brew install ffmpeg` \
    or `winget install ffmpeg`, or use a .y4m file, which needs no other program";

const UNREADABLE: &str = "it is damaged or cut off, or not a video or a still";
/// The longest that a question about one file or picture may take.
const ANSWER_LIMIT: Duration = Duration::from_secs(20);

/// The version of `ffmpeg` or `ffprobe`.
pub(crate) fn version(program: &str) -> Result<String> {
    let about =
        io::read_to_string(output_of(command(program).arg("-version"), "it does not run")?)?;
    Ok(format!("version {}", about.split_whitespace().nth(2).unwrap_or("unknown")))
}

/// A still in any format, as a temporary PNG with its transparency.
pub(crate) fn to_png(still: &Path) -> Result<File> {
    let mut command = command("ffmpeg");
    // Left to choose its reader, ffmpeg takes a name such as `my%20dog.bmp` for a numbered series.
    command.args(["-nostdin", "-f", "image2pipe", "-i"]).arg(file_url(still));
    command.args(["-frames:v", "1", "-pix_fmt", "rgba", "-c:v", "png", "-compression_level", "0"]);
    output_of(command.args(["-f", "image2pipe", "pipe:1"]), UNREADABLE)
}

/// Runs `command` to its end, and returns what it printed. If it fails, that means `failure`.
fn output_of(command: &mut Command, failure: &'static str) -> Result<File> {
    let mut output = tempfile::tempfile().context("cannot make a temporary file")?;
    let mut process = Process::spawn(command.stdout(output.try_clone()?))?;
    let ended = process.wait_unless(ANSWER_LIMIT, || interrupt::check().is_err());
    ended.or_else(|error| interrupt::check().and(Err(error.context(failure))))?;
    output.rewind()?;
    Ok(output)
}

/// A command for `ffmpeg` or `ffprobe` that prints nothing but errors.
fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-v", "error"]).stdin(Stdio::null()).stdout(Stdio::null());
    // Ctrl-C reaches a whole process group, and a recording must be finished, not interrupted.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            CREATE_NEW_PROCESS_GROUP,
        );
    }
    command
}

/// A path that ffmpeg cannot take for an option or a protocol.
fn file_url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// A running child, killed when dropped.
struct Process {
    child: Child,
    /// Its standard error: a file, which unlike a pipe never fills up and stalls it.
    log: File,
}

impl Process {
    fn spawn(command: &mut Command) -> Result<Self> {
        let log = tempfile::tempfile().context("cannot make a temporary file")?;
        let child = command.stderr(log.try_clone()?).spawn().map_err(|error| {
            let program = command.get_program().display();
            match error.kind() {
                io::ErrorKind::NotFound => anyhow!("{program} was not found; {HOW_TO_INSTALL}"),
                _ => anyhow!("cannot run {program}: {error}"),
            }
        })?;
        Ok(Self { child, log })
    }

    /// Waits for it to succeed.
    fn wait(&mut self, limit: Duration) -> Result<()> {
        self.wait_unless(limit, || false)
    }

    fn wait_unless(&mut self, limit: Duration, gives_up: impl Fn() -> bool) -> Result<()> {
        let deadline = Instant::now() + limit;
        while Instant::now() < deadline && !gives_up() {
            match self.child.try_wait()? {
                None => thread::sleep(Duration::from_millis(2)),
                Some(status) if status.success() => return Ok(()),
                Some(status) => match self.last_words()? {
                    // What it said before it was killed is not why it stopped.
                    words if words.is_empty() || status.code().is_none() => {
                        bail!("ffmpeg stopped ({status})")
                    }
                    words => bail!("ffmpeg says: {words}"),
                },
            }
        }
        bail!("ffmpeg did not finish within {} s", limit.as_secs())
    }

    /// The end of the log, on one line and without the `[mp4 @ 0x55d0]` prefixes.
    fn last_words(&mut self) -> io::Result<String> {
        let mut log = Vec::new();
        self.log.rewind()?;
        self.log.read_to_end(&mut log)?;
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<_> = log
            .lines()
            .map(|line| {
                line.strip_prefix('[').and_then(|l| l.split_once("] ")).map_or(line, |l| l.1)
            })
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect();
        Ok(lines[lines.len().saturating_sub(3)..].join("; "))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.child.kill().is_ok() {
            _ = self.child.wait();
        }
    }
}
