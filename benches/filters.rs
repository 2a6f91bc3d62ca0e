//! A user's chain of colour matrices, fused and not, beside the same chain in GStreamer.
//!
//! `cargo bench --bench filters`

mod common;

use std::{fs, process::Command, sync::Arc};

use anyhow::{Context, Result};
use cpu_time::ProcessTime;
use framelab::{
    frame::Size,
    gl::{ContextPool, Format, Gl, GpuTimer, Texture},
    scene::{self, Compositor, Inputs, Options, Scene},
};

const SIZE: Size = Size::new(1280, 720);
const PASSES: u32 = 15;
const FRAMES: u32 = 24;
const ROUNDS: usize = 5;

const SHADER: &str = "uniform mat3 matrix;
vec4 apply(vec4 color) { return vec4(clamp(matrix * color.rgb, 0.0, 1.0), 1.0); }";
const PASS: &str = "[[pass]]
shader = 'matrix.glsl'
params.matrix = [[0.98, 0.01, 0.01], [0.01, 0.98, 0.01], [0.01, 0.01, 0.98]]\n";

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("matrices.toml");
    fs::write(folder.path().join("matrix.glsl"), SHADER)?;
    fs::write(&path, format!("format = 1\n{}", PASS.repeat(PASSES as usize)))?;
    let scene = Arc::new(Scene::find(&path.to_string_lossy())?);
    let gl = ContextPool::headless(1)?.lease()?;

    let mut times = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        times[0].push(gstreamer()?);
        times[1].push(framelab(&gl, &scene, true)?);
        times[2].push(framelab(&gl, &scene, false)?);
    }
    let medians = times.map(common::median);
    println!("{PASSES} passes at {SIZE} with upload and readback, on {}", gl.driver().renderer);
    for (name, ms) in ["GStreamer", "framelab", "framelab --no-fuse"].into_iter().zip(medians) {
        println!("{name:20} {ms:6.1} CPU ms a frame, {:.2} of GStreamer's", ms / medians[0]);
    }
    Ok(())
}

fn gstreamer() -> Result<f64> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/filters.py");
    let numbers = [SIZE.width, SIZE.height, PASSES, FRAMES].map(|number| number.to_string());
    let output = Command::new("python3").arg(script).args(numbers).output()?;
    let milliseconds = String::from_utf8(output.stdout)?.trim().parse();
    milliseconds.with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

/// CPU milliseconds a frame, over all of the process's threads.
fn framelab(gl: &Gl, scene: &Arc<Scene>, fuse: bool) -> Result<f64> {
    let prepared = scene::prepare(gl, scene, Options { fuse, ..Options::new(SIZE) })?;
    let (mut compositor, mut timer) = (Compositor::new(gl, prepared), GpuTimer::new(gl));
    let mut camera = Texture::new(gl, SIZE, Format::Rgba8)?;
    let mut target = Texture::new(gl, SIZE, Format::Rgba8)?;
    let picture: Vec<_> = (0..4 * SIZE.area()).map(|index| (index % 251) as u8).collect();
    let mut result = Vec::new();
    let mut frame = || -> Result<()> {
        camera.upload(gl, &picture);
        compositor.compose(gl, &Inputs::of(&camera), &mut target, &mut timer)?;
        timer.finish(gl)?;
        Ok(target.read(gl, &mut result)?)
    };
    frame()?;
    let start = ProcessTime::now();
    (0..FRAMES).try_for_each(|_| frame())?;
    Ok(start.elapsed().as_secs_f64() * 1e3 / f64::from(FRAMES))
}
