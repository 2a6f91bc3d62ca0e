//! The program as users call it: every scene from small to 4K, long runs, each command, and the window.
//!
//! `cargo bench --bench program [-- scenes|commands|window]`. The window needs `xvfb-run`.

use std::{env, fs, path::Path, process::Command, time::Instant};

use anyhow::{Context, Result, ensure};
use framelab::scene::Scene;
use serde_json::Value;

const PROGRAM: &str = env!("CARGO_BIN_EXE_framelab");
/// Each size, and the frames to play at it.
const SIZES: [(&str, u32); 4] =
    [("320x180", 100), ("1280x720", 25), ("1920x1080", 18), ("3840x2160", 14)];
const FLAT_OUT: &str = "run --headless --source demo --pace every-frame";

/// Takes a folder to work in.
type Part = fn(&Path) -> Result<()>;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let chosen = env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let parts: [(&str, Part); 3] = [("scenes", scenes), ("commands", commands), ("window", window)];
    let mut parts =
        parts.iter().filter(|(name, _)| chosen.as_deref().is_none_or(|chosen| chosen == *name));
    parts.try_for_each(|(_, part)| part(folder.path()))
}

/// What a command prints, and the seconds that it takes.
fn timed(mut command: Command, folder: &Path, arguments: &str) -> Result<(Vec<u8>, f64)> {
    let start = Instant::now();
    let output = command
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .env("XDG_CONFIG_HOME", folder)
        .output()?;
    ensure!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    Ok((output.stdout, start.elapsed().as_secs_f64()))
}

fn scenes(folder: &Path) -> Result<()> {
    println!("Median ms a frame, and the s to start, show one frame and end at 1280x720");
    println!(
        "{:20}{}{:>10}",
        "",
        SIZES.map(|(size, _)| format!("{size:>11}")).concat(),
        "one frame"
    );
    for scene in Scene::builtin_names() {
        print!("{scene:20}");
        for (size, frames) in SIZES {
            let arguments =
                format!("{FLAT_OUT} --scene {scene} --size {size} --frames {frames} --json");
            let report: Value =
                serde_json::from_slice(&timed(Command::new(PROGRAM), folder, &arguments)?.0)?;
            print!(
                "{:11.1}",
                report["runs"][0]["frame_ms"]["p50"].as_f64().context("no frame time")?
            );
        }
        let arguments = format!("{FLAT_OUT} --scene {scene} --size 1280x720 --frames 1");
        println!("{:10.2}", timed(Command::new(PROGRAM), folder, &arguments)?.1);
    }
    Ok(())
}

fn commands(folder: &Path) -> Result<()> {
    let small = "--source demo --size 320x180 --scene background-blur --pace every-frame";
    println!("Seconds for 300 and for 3,000 frames");
    for (name, arguments) in [
        ("run", format!("run --headless {small} --frames N")),
        (
            "run, with every output",
            format!(
                "run --headless {small} --frames N --trace t.json --csv f.csv --record v.y4m --html r.html"
            ),
        ),
        ("compare, 2 schedules", format!("compare {small} --schedule sync,async --frames N")),
        ("calibrate", format!("calibrate {small} --frames N --out p.toml")),
        ("simulate", "simulate --profile mi-note2 --frames N --html s.html".to_owned()),
        (
            "simulate, with a trace",
            "simulate --profile mi-note2 --schedule sync --frames N --trace sN.json".to_owned(),
        ),
        ("analyze", "analyze sN.json --frame render --map segment=segment".to_owned()),
    ] {
        print!("{name:26}");
        for frames in ["300", "3000"] {
            print!(
                "{:8.2}",
                timed(Command::new(PROGRAM), folder, &arguments.replace('N', frames))?.1
            );
        }
        println!();
    }
    Ok(())
}

/// Over the slowest preset, for long enough to fill the plots.
fn window(folder: &Path) -> Result<()> {
    let mut xvfb = Command::new("xvfb-run");
    xvfb.args(["--auto-servernum", "--server-args=-screen 0 1280x720x24", PROGRAM]);
    let run = "--source demo --size 320x180 --profile mi-note2 --schedule sync --faces 5 --seconds 20 --trace w.json --json";
    let report: Value = serde_json::from_slice(&timed(xvfb, folder, run)?.0)?;
    let events: Vec<Value> = serde_json::from_slice(&fs::read(folder.join("w.json"))?)?;
    let sorted = |name: &str, value: fn(&Value) -> Option<f64>| {
        let mut values: Vec<_> =
            events.iter().filter(|event| event["name"] == name).filter_map(value).collect();
        values.sort_by(f64::total_cmp);
        values
    };
    let build = sorted("build", |event| event["args"]["cpu_ms"].as_f64());
    let draw = sorted("draw", |event| Some(event["dur"].as_f64()? / 1e3));
    let first =
        sorted("render", |event| Some((event["ts"].as_f64()? + event["dur"].as_f64()?) / 1e3));
    ensure!(!build.is_empty() && !first.is_empty(), "the window drew nothing");
    println!(
        "The window, over a pipeline at {:.1} fps",
        report["runs"][0]["fps"].as_f64().context("no fps")?
    );
    println!(
        "  building the panels: {:.2} ms of CPU, and {:.2} at the 95th percentile",
        build[build.len() / 2],
        build[build.len() * 95 / 100]
    );
    println!("  drawing them: {:.1} ms; {} redraws in 20 s", draw[draw.len() / 2], draw.len());
    println!("  the first frame: {:.0} ms after the pipeline began to start", first[0]);
    Ok(())
}
