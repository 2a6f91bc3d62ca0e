//! The parts of the benchmark, and what they share.

mod commands;
mod recipes;
mod scenes;
mod window;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::it::window::desktop::Desktop;

type Part = fn() -> Result<()>;

pub const ALL: [(&str, Part); 8] = [
    ("scenes", scenes::frame_times),
    ("commands", commands::times_and_memory),
    ("start", window::start),
    ("quit", window::quit),
    ("panels", window::panels),
    ("footage", recipes::footage),
    ("auto", recipes::auto),
    ("own-traces", recipes::own_traces),
];

fn desktop() -> Desktop {
    Desktop::new("1280x720")
}

/// The report of `framelab ARGUMENTS`, with a display that does not list its widgets.
fn report(desktop: &Desktop, arguments: &str) -> Result<Value> {
    let mut command = desktop.command(&format!("{arguments} --json"));
    Ok(serde_json::from_str(&crate::program::succeed(command.env_remove("FRAMELAB_WIDGET_MAP")))?)
}

/// The figure at a JSON `pointer` into a report's first run.
fn figure(report: &Value, pointer: &str) -> Result<f64> {
    report["runs"][0].pointer(pointer).and_then(Value::as_f64).context(pointer.to_owned())
}
