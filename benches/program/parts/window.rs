//! How soon the window shows a picture and goes away, and what its panels cost.

use std::{os::unix::fs::symlink, thread, time::Duration, time::Instant};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{desktop, figure, report};
use crate::{
    common::{median, percentile, table, videos},
    it::{
        webcam::mock::{Format, MockCamera, Mode},
        window::desktop::Desktop,
    },
};

const STARTS: usize = 5;

pub fn start() -> Result<()> {
    let mut table =
        table(["Source", "Shader cache", "First picture, s", "First composed frame, s"]);
    let (mut desktop, camera) = (desktop(), MockCamera::showing(&Mode::new(Format::Mjpeg)));
    symlink(videos()?.join("thumbs_up_720p.mp4"), desktop.sandbox.path("clip.mp4"))?;
    for source in ["demo", "clip.mp4", "webcam"] {
        let mut times = <[[Vec<f64>; 2]; 2]>::default();
        for _ in 0..STARTS {
            // The first of each pair fills the cache for the second.
            let cache = tempfile::tempdir()?;
            for [pictures, frames] in &mut times {
                let mut command = desktop.command(&format!("--source {source} --json"));
                command.env("MESA_SHADER_CACHE_DIR", cache.path()).envs(camera.env());
                let start = Instant::now();
                desktop.spawn(&mut command);
                pictures.push(shown_after(&desktop, start, &["Preview", "Composed frame"]));
                frames.push(shown_after(&desktop, start, &["Composed frame"]));
                desktop.window("windowfocus", "");
                desktop.quit();
            }
        }
        for (cache, times) in ["Empty", "Filled"].into_iter().zip(times) {
            let [picture, frame] = times.map(|times| format!("{:.2}", median(times)));
            table.add_row([source, cache, &picture, &frame]);
        }
    }
    println!("From the call to the window, with every default: medians of {STARTS}\n\n{table}\n");
    Ok(())
}

fn shown_after(desktop: &Desktop, start: Instant, widgets: &[&str]) -> f64 {
    let is_shown = || desktop.widgets().keys().any(|name| widgets.contains(&name.as_str()));
    desktop.until("picture", || is_shown().then(|| start.elapsed().as_secs_f64()))
}

pub fn quit() -> Result<()> {
    let (mut table, mut desktop) = (table(["Camera", "Seconds from Q to the exit"]), desktop());
    for (name, fault) in [
        ("Working", ""),
        ("Unplugged", "unplugged"),
        ("Silent", "stall"),
        ("Hung in a read", "hung"),
    ] {
        let camera = MockCamera::showing(&Mode::new(Format::Yuyv));
        desktop.start(desktop.command("--json").envs(camera.env()));
        desktop.find("Composed frame");
        camera.controls().set_fault(fault);
        thread::sleep(Duration::from_millis(500));
        let asked = Instant::now();
        desktop.quit();
        table.add_row([name, &format!("{:.2}", asked.elapsed().as_secs_f64())]);
    }
    println!("{table}\n");
    Ok(())
}

/// Over the slowest preset, for long enough to fill the plots.
pub fn panels() -> Result<()> {
    const RUN: &str = "--source demo --size 320x180 --profile mi-note2 --schedule sync --faces 5 \
                       --seconds 20 --trace w.json";
    let mut table = table([
        "Screen",
        "Building, CPU ms",
        "95th percentile",
        "Drawing, ms",
        "Redraws a second",
        "fps",
    ]);
    for screen in ["1280x720", "1920x1080"] {
        let desktop = Desktop::new(screen);
        let fps = figure(&report(&desktop, RUN)?, "/fps")?;
        let events: Vec<Value> = serde_json::from_str(&desktop.sandbox.read("w.json"))?;
        let all = |name: &str, pointer: &str| -> Vec<f64> {
            let named = events.iter().filter(|event| event["name"] == name);
            named.filter_map(|event| event.pointer(pointer)?.as_f64()).collect()
        };
        let (build, draw) = (all("build", "/args/cpu_ms"), all("draw", "/dur"));
        ensure!(!build.is_empty() && !draw.is_empty(), "the window drew nothing");
        table.add_row([
            screen.to_owned(),
            format!("{:.2}", median(build.clone())),
            format!("{:.2}", percentile(build, 95)),
            format!("{:.1}", median(draw.clone()) / 1e3),
            format!("{:.0}", draw.len() as f64 / 20.0),
            format!("{fps:.1}"),
        ]);
    }
    println!("The panels\n\n{table}\n");
    Ok(())
}
