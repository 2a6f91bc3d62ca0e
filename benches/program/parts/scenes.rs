//! Every scene, from small to 4K, through each interface.

use anyhow::{Context, Result};
use framelab::{
    frame::Size,
    pipeline::{self, Length, Outputs, Pace, Settings},
    scene::Scene,
};

use super::{desktop, figure, report};
use crate::common::table;

/// Each size, and the frames to play at it.
const SIZES: [(Size, u64); 4] = [
    (Size::new(320, 180), 200),
    (Size::new(1280, 720), 40),
    (Size::new(1920, 1080), 25),
    (Size::new(3840, 2160), 16),
];

pub fn frame_times() -> Result<()> {
    let header = SIZES.map(|(size, _)| size.to_string());
    let (mut table, desktop) = (table(["Scene".to_owned()].into_iter().chain(header)), desktop());
    for scene in Scene::builtin_names() {
        let mut row = vec![format!("`{scene}`")];
        for (size, frames) in SIZES {
            let run = format!(
                "run --source demo --pace every-frame --scene {scene} --size {size} --frames {frames}"
            );
            let by_program = |run: &str| figure(&report(&desktop, run)?, "/frame_ms/p50");
            let library = through_library(scene, size, frames)?;
            let (headless, window) = (by_program(&format!("{run} --headless"))?, by_program(&run)?);
            let decimals = usize::from(library < 10.0);
            row.push([library, headless, window].map(|ms| format!("{ms:.decimals$}")).join(" / "));
        }
        table.add_row(row);
    }
    println!("Median ms a frame: library / headless / window\n\n{table}\n");
    Ok(())
}

fn through_library(scene: &str, size: Size, frames: u64) -> Result<f64> {
    let settings = Settings {
        scene: Scene::find(scene)?.into(),
        size: Some(size),
        length: Length::Frames(frames),
        pace: Pace::EveryFrame,
        ..Settings::default()
    };
    let summary = pipeline::run(&settings, Outputs::default(), &mut ())?.summary;
    Ok(summary.frame_ms.context("no frame was counted")?.p50)
}
