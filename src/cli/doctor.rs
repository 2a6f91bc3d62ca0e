//! `framelab doctor`: what this machine has, and the fix for what it lacks. It downloads nothing.

use anyhow::{Result, anyhow, ensure};

use super::{options, print};
use crate::{
    ffmpeg,
    frame::Size,
    gl::ContextPool,
    report::{Environment, printable},
    source::{self, CameraInfo, Delivery, Origin, Request},
    ui,
    vision::models::ModelStore,
};

/// One line of the report, and any that go under it.
struct Finding {
    topic: &'static str,
    verdict: Verdict,
    lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Fine,
    /// Something is lost, but pipelines run.
    Warning,
    Fatal,
}

impl Finding {
    fn new(topic: &'static str, verdict: Verdict, text: impl Into<String>) -> Self {
        Self { topic, verdict, lines: vec![text.into()] }
    }

    /// What was found, or a warning with the error.
    fn of(topic: &'static str, found: Result<String>) -> Self {
        match found {
            Ok(text) => Self::new(topic, Verdict::Fine, text),
            Err(error) => Self::new(topic, Verdict::Warning, format!("{error:#}")),
        }
    }

    fn print(&self) -> Result<()> {
        let verdict = match self.verdict {
            Verdict::Fine => "ok",
            Verdict::Warning => "warn",
            Verdict::Fatal => "FAIL",
        };
        let head = format!("{verdict:<5} {:<9}", self.topic);
        let lines: Vec<_> = self.lines.iter().map(|line| printable(line)).collect();
        print(&format!("{head}{}\n", lines.join(&format!("\n{:1$}", "", head.len()))))
    }
}

pub fn main(args: options::Models) -> Result<()> {
    let host = Environment::host();
    let about = [Some(format!("framelab {}", host.framelab)), host.platform, host.cpu];
    print(&format!("{}\n\n", Vec::from_iter(about.into_iter().flatten()).join(" · ")))?;

    // Each is printed as it comes, so that a driver which hangs or crashes is plain to see.
    let graphics = graphics()
        .unwrap_or_else(|error| vec![Finding::new("GL", Verdict::Fatal, format!("{error:#}"))]);
    graphics.iter().try_for_each(Finding::print)?;
    // On Android only the app has a window.
    if !cfg!(target_os = "android") {
        Finding::of("display", display()).print()?;
    }
    let cameras = source::cameras();
    if cameras.is_empty() {
        let text = "none was found; plug one in, or use `--source demo` or a file";
        Finding::new("camera", Verdict::Warning, text).print()?;
    }
    cameras.iter().try_for_each(|found| camera(found).print())?;
    for program in ["ffmpeg", "ffprobe"] {
        Finding::of(program, ffmpeg::version(program)).print()?;
    }
    Finding::of("models", models(args)).print()?;
    ensure!(
        graphics.iter().all(|finding| finding.verdict != Verdict::Fatal),
        "no pipeline can run without GL; `simulate`, `advise`, `analyze` and `diff` still work"
    );
    Ok(())
}

fn graphics() -> Result<Vec<Finding>> {
    let contexts = ContextPool::headless(2)?;
    let driver = contexts.lease()?.driver().clone();
    let mut found =
        Finding::new("GL", Verdict::Fine, format!("{}, {}", driver.renderer, driver.version));
    if driver.is_software() {
        found.verdict = Verdict::Warning;
        found.lines.push(
            "the CPU does the drawing; install your GPU's driver, or use `--size 640x360`".into(),
        );
    }
    let sharing = if contexts.capacity() > 1 {
        Ok("can be shared between threads".into())
    } else {
        Err(anyhow!("cannot be shared, so every schedule runs on one thread; update the driver"))
    };
    Ok(vec![found, Finding::of("contexts", sharing)])
}

fn display() -> Result<String> {
    ensure!(
        ui::event_loop()?.is_some(),
        "there is none, so runs are headless; for a window, start from a desktop or set DISPLAY"
    );
    Ok("there is one for the window".into())
}

fn camera(CameraInfo { index, name }: &CameraInfo) -> Finding {
    let mut finding = Finding::of("camera", first_picture(*index));
    finding.lines.insert(0, format!("webcam:{index}, {name}"));
    let modes = source::camera_modes(Some(*index)).unwrap_or_default();
    let line = |modes: &[(Size, u32)]| {
        let rates: Vec<_> = modes.iter().map(|(_, fps)| fps.to_string()).collect();
        format!("  {:<9} at {} fps", modes[0].0.to_string(), rates.join(", "))
    };
    finding.lines.extend(modes.chunk_by(|a, b| a.0 == b.0).map(line));
    finding
}

/// Only a picture shows that a camera works: a busy one still lists its modes.
fn first_picture(index: u32) -> Result<String> {
    let mut camera = source::open(&Origin::Webcam(Some(index)), &Request::default())?;
    // A camera that sends nothing usable ends this with an error.
    while !matches!(camera.next()?, Delivery::Picture { .. }) {}
    let info = camera.info();
    Ok(format!("it works, by default at {} and {:.0} fps", info.size, info.fps))
}

fn models(args: options::Models) -> Result<String> {
    let store = ModelStore::new(args.models)?;
    let (missing, folder) = (store.count_missing()?, store.folder().display());
    ensure!(
        missing == 0,
        "{missing} not yet in {folder}; `framelab models` or the first run on a camera fetches them"
    );
    Ok(format!("verified, in {folder}"))
}
