//! Turns any video into upright y4m with square pixels, a constant rate and known colours.

use std::{
    io::BufReader,
    path::Path,
    process::{ChildStdout, Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};

use super::{Process, UNREADABLE, command, file_url, output_of};
use crate::frame::{Matrix, Size};

const EXIT_LIMIT: Duration = Duration::from_secs(1);
/// A higher rate in a header is more often the tick of its clock than a rate of pictures.
const HIGHEST_CREDIBLE_FPS: f64 = 240.5;
/// Keeps a name such as `my%20dog.ppm` from being taken for a numbered series.
const NO_SERIES: [&str; 2] = ["-pattern_type", "none"];

/// Decodes one file, any number of times. One thread may cancel it while another reads.
pub struct Decoder {
    matrix: Matrix,
    is_still: bool,
    /// `None` once cancelled.
    job: Mutex<Option<Job>>,
}

struct Job {
    command: Command,
    process: Option<Process>,
}

impl Decoder {
    /// Examines the file. Pictures larger than `cover` will be shrunk until they just cover it.
    pub fn probe(path: &Path, cover: Option<Size>) -> Result<Self> {
        let Probe { streams, format } = ask(path, &["-show_entries", Probe::ENTRIES])?;
        // ffmpeg would draw a text file as a terminal shows it.
        let stream = streams.first().filter(|_| format.format_name != "tty");
        let stream = stream.context("it holds no video, or is cut off")?;
        let (matrix, matrix_name) = match stream.color_space.as_str() {
            "bt709" => (Matrix::Bt709, "bt709"),
            "bt2020nc" | "bt2020c" => (Matrix::Bt2020, "bt2020"),
            _ => (Matrix::Bt601, "bt601"),
        };
        let range = if stream.color_range == "pc" { "pc" } else { "tv" };
        let is_still = format.format_name == "image2" || format.format_name.ends_with("_pipe");

        // Asking for the clip's own colours costs nothing, and makes sure of them.
        let filters = format!(
            "scale={}:out_color_matrix={matrix_name}:out_range={range},format=yuv420p",
            scaled_size(cover)
        );
        let mut command = command("ffmpeg");
        // ffmpeg refuses this for any other format, where ffprobe passes over it.
        if format.format_name == "image2" {
            command.args(NO_SERIES);
        }
        command.args(["-nostdin", "-i"]).arg(file_url(path));
        command.args(["-map", "0:V:0", "-vf", &filters]);
        if let Some(fps) = stream.steady_rate(path)? {
            command.args(["-r", &fps.to_string()]);
        }
        command.args(["-f", "yuv4mpegpipe", "pipe:1"]).stdout(Stdio::piped());
        Ok(Self { matrix, is_still, job: Mutex::new(Some(Job { command, process: None })) })
    }

    /// The matrix of the stream, which y4m cannot carry.
    pub fn matrix(&self) -> Matrix {
        self.matrix
    }

    /// Whether the file is in a format for single pictures, which has no rate.
    pub fn is_still(&self) -> bool {
        self.is_still
    }

    /// Starts from the beginning, and returns the stream.
    pub fn start(&self) -> Result<ChildStdout> {
        let mut job = self.job.lock();
        let job = job.as_mut().context("decoding was cancelled")?;
        let process = job.process.insert(Process::spawn(&mut job.command)?);
        Ok(process.child.stdout.take().expect("standard output is piped"))
    }

    /// After the stream has ended, says whether that was a failure.
    pub fn finish(&self) -> Result<()> {
        let process = self.job.lock().as_mut().and_then(|job| job.process.take());
        process.map_or(Ok(()), |mut process| process.wait(EXIT_LIMIT))
    }

    /// Ends the stream now and for good.
    pub fn cancel(&self) {
        self.job.lock().take();
    }
}

/// The size as an expression, because only ffmpeg's filters see it after rotation.
fn scaled_size(cover: Option<Size>) -> String {
    let factor = match cover {
        Some(Size { width, height }) => format!("min(1,max({width}/(iw*sar),{height}/ih))"),
        None => "1".into(),
    };
    format!("w='max(1,round(iw*sar*{factor}))':h='max(1,round(ih*{factor}))'")
}

#[derive(Deserialize)]
struct Probe {
    #[serde(default)]
    streams: Vec<Stream>,
    format: Format,
}

#[derive(Deserialize)]
struct Format {
    format_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stream {
    color_space: String,
    color_range: String,
    r_frame_rate: String,
    avg_frame_rate: String,
}

impl Probe {
    const ENTRIES: &str =
        "format=format_name:stream=color_space,color_range,r_frame_rate,avg_frame_rate";
}

impl Stream {
    /// The mean rate of a clip whose rate varies widely. Left to itself, ffmpeg would repeat
    /// pictures to fill a rate on which every timestamp falls.
    fn steady_rate(&self, path: &Path) -> Result<Option<f64>> {
        let rate = |ratio: &str| {
            let (frames, seconds) = ratio.split_once('/')?;
            Some(frames.parse::<f64>().ok()? / seconds.parse::<f64>().ok()?)
        };
        let Some(finest) = rate(&self.r_frame_rate).filter(|&fps| fps > 60.5) else {
            return Ok(None);
        };
        let mean = match rate(&self.avg_frame_rate) {
            Some(mean) if mean > 0.0 && mean < HIGHEST_CREDIBLE_FPS => Some(mean),
            // What was recorded as a stream, as in a browser, names no rate.
            _ => opening_rate(path)?,
        };
        Ok(mean.filter(|mean| finest > 1.5 * mean))
    }
}

/// The usual rate of a clip's first pictures, by their timestamps.
fn opening_rate(path: &Path) -> Result<Option<f64>> {
    let answer: serde_json::Value =
        ask(path, &["-show_entries", "packet=pts_time", "-read_intervals", "%+#200"])?;
    let packets = answer["packets"].as_array().into_iter().flatten();
    let mut times: Vec<f64> =
        packets.filter_map(|packet| packet["pts_time"].as_str()?.parse().ok()).collect();
    times.sort_by(f64::total_cmp);
    // A span of several pictures evens out jitter, and the median one leaves out pauses.
    let steps = (times.len() / 4).clamp(1, 10);
    let mut spans: Vec<_> = times.windows(steps + 1).map(|run| run[steps] - run[0]).collect();
    spans.sort_by(f64::total_cmp);
    Ok(spans.get(spans.len() / 2).map(|span| steps as f64 / span))
}

/// What ffprobe says of a file's first video stream.
fn ask<T: DeserializeOwned>(path: &Path, question: &[&str]) -> Result<T> {
    let mut command = command("ffprobe");
    command.args(["-select_streams", "V:0", "-of", "json"]).args(NO_SERIES).args(question);
    let json = output_of(command.arg(file_url(path)), UNREADABLE)?;
    serde_json::from_reader(BufReader::new(json)).context("ffprobe's answer makes no sense")
}
