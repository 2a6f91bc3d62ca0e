//! What the loader thread wins: on a change of scene, and on a scene that uploads for every frame.
//!
//! `cargo bench --bench loader [-- SOURCE…]`

mod common;

use std::{env, process::Command, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use framelab::{
    frame::{Name, Size, lanes},
    pipeline::{self, Length, Loading, Outputs, Pipeline, Settings},
    report::word,
    scene::Scene,
    timeline::{Event, Stats, millis},
};

const SIZE: Size = Size::new(640, 360);
/// The frames for which each scene is shown before the next is asked for.
const DWELL: usize = 15;
/// Set in the process that does one side's measuring.
const SIDE: &str = "FRAMELAB_BENCH_LOADER";

fn main() -> Result<()> {
    let Ok(side) = env::var(SIDE) else {
        let usual = || Ok(vec!["demo".into(), common::videos()?.join("sway.mp4")]);
        for source in common::named_or(usual)? {
            // Each side gets an empty shader cache, so that neither is spared a compile by the other.
            for loader in Loading::value_variants() {
                let (cache, mut child) = (tempfile::tempdir()?, Command::new(env::current_exe()?));
                child.arg(&source).env(SIDE, word(loader));
                let status = child.env("MESA_SHADER_CACHE_DIR", cache.path()).status()?;
                ensure!(status.success(), "the benchmark failed");
            }
        }
        return Ok(());
    };
    let settings = Settings {
        source: common::arguments()[0].parse().map_err(anyhow::Error::msg)?,
        models: env::var_os("FRAMELAB_MODELS").map(Into::into),
        size: Some(SIZE),
        loader: Loading::from_str(&side, false).map_err(anyhow::Error::msg)?,
        scene: Scene::find("banner")?.into(),
        ..Settings::default()
    };
    println!("{}, --loader {side}, at {SIZE}", settings.source);
    changes(&Settings { length: Length::Endless, ..settings.clone() })?;
    uploads(&Settings { length: Length::Seconds(3.0), ..settings })
}

/// Goes through every built-in scene.
fn changes(settings: &Settings) -> Result<()> {
    let mut names = Scene::builtin_names();
    names.retain(|name| *name != settings.scene.name());
    names.push(settings.scene.name());
    let scenes = names.iter().map(|name| Scene::find(name)).collect::<Result<Vec<_>>>()?;
    let (mut pipeline, mut events) = (Pipeline::headless(settings, Outputs::default())?, vec![]);
    dwell(&mut pipeline, &mut events, 0)?;
    let mut asked = Vec::new();
    for (changes, scene) in (1..).zip(scenes) {
        asked.push(pipeline.now());
        pipeline.set_scene(scene.into())?;
        dwell(&mut pipeline, &mut events, changes)?;
    }
    asked.push(pipeline.now());

    let shown: Vec<_> = events.iter().filter(is_frame).map(Event::at).collect();
    let frames = &shown[Stats::WARM_UP as usize..];
    let median = pipeline.outcome().summary.frame_ms.context("no frame was shown")?.p50;
    println!("  median frame {median:.1} ms");
    let changed = events.iter().filter(is_change).map(Event::at);
    for ((name, span), changed) in names.iter().zip(asked.windows(2)).zip(changed) {
        let during = frames.windows(2).filter(|pair| (span[0]..span[1]).contains(&pair[1]));
        let longest = millis(during.map(|pair| pair[1] - pair[0]).max().unwrap_or_default());
        let (wait, ratio) = (millis(changed - span[0]), longest / median);
        println!(
            "  {name:20} shown after {wait:5.0} ms, longest frame {longest:6.1} ms, {ratio:5.2} × median"
        );
    }
    Ok(())
}

/// Pumps until the scene has changed this many times, and has then been shown for a while.
fn dwell(pipeline: &mut Pipeline, events: &mut Vec<Event>, changes: usize) -> Result<()> {
    loop {
        ensure!(pipeline.pump(events)?, "the run ended");
        ensure!(pipeline.scene_fault().is_none(), "{:?}", pipeline.scene_fault());
        let mut by_scene = events.split(|event| is_change(&event));
        if by_scene.nth(changes).is_some_and(|its| its.iter().filter(is_frame).count() >= DWELL) {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn is_frame(event: &&Event) -> bool {
    matches!(event, Event::Presented(_))
}

fn is_change(event: &&Event) -> bool {
    matches!(event, Event::Changed(change) if change.setting == "scene")
}

fn uploads(settings: &Settings) -> Result<()> {
    let summary = pipeline::run(settings, Outputs::default(), &mut ())?.summary;
    let period = summary.frame_ms.context("no frame was shown")?.mean;
    let busy = summary.threads[&Name::from(lanes::RENDER)].busy * period;
    println!("  `banner` keeps the render thread busy for {busy:.1} ms a frame");
    Ok(())
}
