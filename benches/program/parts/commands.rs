//! The time and memory of every command, on small and large inputs.

use std::{
    fs,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

use super::desktop;
use crate::{
    common::{alter, peak_memory_mb, table, videos},
    it::window::desktop::Desktop,
};

/// A clip's size, and the frames to play of it.
const LOADS: [(&str, u32); 5] =
    [("320x180", 300), ("320x180", 3000), ("1920x1080", 30), ("1920x1080", 300), ("3840x2160", 30)];
const PLAYING: [(&str, &str); 5] = [
    ("`run`", "run --headless"),
    ("`run`, in the window", "run"),
    (
        "`run`, with every output",
        "run --headless --trace t.json --csv f.csv --detections d.json --record v.mp4 --html r.html",
    ),
    ("`compare`, two schedules", "compare --schedule sync,async"),
    ("`calibrate`", "calibrate --out p.toml"),
];

/// Each reads what one before it wrote. `N` is the number of frames.
const COMPUTING: [(&str, &str); 6] = [
    ("`simulate`, every preset", "simulate --profile mi-note2 --frames N"),
    ("`simulate`, with a page", "simulate --profile mi-note2 --frames N --html s.html"),
    (
        "`simulate`, one preset with a trace",
        "simulate --profile mi-note2 --schedule sync --frames N --trace sN.json",
    ),
    ("`analyze`", "analyze sN.json --frame render --map segment=segment"),
    (
        "`calibrate --from-trace`",
        "calibrate --from-trace sN.json --frame render --map segment=segment --out pN.toml",
    ),
    ("`advise`, on that profile", "advise --profile pN.toml"),
];
const LENGTHS: [u32; 3] = [300, 3000, 300_000];

pub fn times_and_memory() -> Result<()> {
    let desktop = desktop();
    playing(&desktop)?;
    computing(&desktop)?;
    desktop.sandbox.write("a.json", &desktop.sandbox.run("simulate --profile mi-note2 --json"));
    for arguments in ["diff a.json a.json", "doctor", "models", "completions bash"] {
        println!("{arguments}: {}", cost(&desktop, arguments)?);
    }
    println!();
    Ok(())
}

fn playing(desktop: &Desktop) -> Result<()> {
    for (size, _) in LOADS {
        let filter = format!("trim=end_frame=30,hflip,eq=gamma=1.2,scale={size}");
        let path = desktop.sandbox.path(&format!("{size}.mp4"));
        alter(&videos()?.join("video_call.mp4"), &filter, &path)?;
    }
    let header = LOADS.map(|(size, frames)| format!("{size}, {frames} frames"));
    let mut table = table([String::new()].into_iter().chain(header));
    for (name, command) in PLAYING {
        let mut row = vec![name.to_owned()];
        for (size, frames) in LOADS {
            let input = format!("--source {size}.mp4 --frames {frames} --pace every-frame");
            row.push(cost(desktop, &format!("{command} {input} --scene background-blur"))?);
        }
        table.add_row(row);
    }
    println!("Time and peak memory on a clip, with neural vision\n\n{table}\n");
    Ok(())
}

fn computing(desktop: &Desktop) -> Result<()> {
    let header = LENGTHS.map(|frames| format!("{frames} frames"));
    let mut table = table([String::new()].into_iter().chain(header));
    for (name, command) in COMPUTING {
        let cell = |frames: u32| cost(desktop, &command.replace('N', &frames.to_string()));
        let cells = LENGTHS.into_iter().map(cell).collect::<Result<Vec<_>>>()?;
        table.add_row([name.to_owned()].into_iter().chain(cells));
    }
    println!("Time and peak memory with no GL\n\n{table}\n");
    Ok(())
}

/// The seconds that a call takes, and the most memory that it was seen to hold, without ffmpeg's.
fn cost(desktop: &Desktop, arguments: &str) -> Result<String> {
    let (mut command, messages) = (desktop.command(arguments), desktop.sandbox.path("messages"));
    command.env_remove("FRAMELAB_WIDGET_MAP");
    command.stdout(Stdio::null()).stderr(fs::File::create(&messages)?);
    let (start, mut child, mut peak) = (Instant::now(), command.spawn()?, 0.0);
    let status = loop {
        peak = peak_memory_mb(child.id()).unwrap_or(peak);
        match child.try_wait()? {
            Some(status) => break status,
            None => thread::sleep(Duration::from_millis(2)),
        }
    };
    ensure!(status.success(), "{arguments}: {}", fs::read_to_string(messages)?);
    let seconds = start.elapsed().as_secs_f64();
    Ok(format!("{seconds:.*} s, {peak:.0} MB", if seconds < 1.0 { 2 } else { 1 }))
}
