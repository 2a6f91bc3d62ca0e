//! Times the demo, the `keyed` stages, and how late looping clips deliver.
//!
//! `cargo bench --bench sources [-- CLIP…]`

mod common;

use std::{
    path::Path,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use framelab::{
    frame::{Findings, Picture, Size},
    gl::{ContextPool, Format, Texture},
    source::{self, Delivery, Origin, Request, Source},
    timeline::millis,
    vision::{Canvas, keyed},
};

/// One cycle of the demo's motion.
const FRAMES: usize = 162;
const CLIP_SECONDS: f64 = 8.0;

fn main() -> Result<()> {
    common::draw_on_calling_thread()?;
    println!("Median ms: draw, readback alone, then segment, face and gesture with their readback");
    for size in [Size::new(320, 180), Size::new(960, 540)] {
        for people in [1, 5] {
            println!("demo {size}, {people}: {:.2?}", time_demo(size, people)?);
        }
    }
    for clip in common::named_or_clips(&["sway.mp4", "five_faces.mp4", "thumbs_up_720p.mp4"])? {
        let (opening, longest_wait) = time_clip(&clip)?;
        let clip = clip.file_name().unwrap_or_default().display();
        println!("{clip}: opens in {opening:.0?}; longest wait for a due frame {longest_wait:.2?}");
    }
    Ok(())
}

fn time_demo(size: Size, people: usize) -> Result<[f64; 5]> {
    let request = Request { size: Some(size), people: Some(people), ..Request::default() };
    let mut demo = source::open(&Origin::Demo, &request)?;
    let pool = ContextPool::headless(1)?;
    let (gl, mut canvas) = (pool.lease()?, Canvas::default());
    let stages = keyed::stages().into_iter().map(|spec| spec.build());
    let mut stages = stages.collect::<Result<Vec<_>>>()?;
    let mut times = [const { Vec::new() }; 5];
    for _ in 0..FRAMES {
        let picture = timed(&mut times[0], || next_picture(&mut *demo))?;
        let camera = Texture::with_texels(&gl, size, Format::Rgba8, picture.bytes())?;
        let mut view = canvas.view(&gl, &camera, 0, Duration::ZERO);
        timed(&mut times[1], || view.pixels(Size::new(320, 180)).map(drop))?;
        for (stage, times) in stages.iter_mut().zip(&mut times[2..]) {
            timed(times, || stage.run(&mut view, &mut Findings::default()))?;
        }
    }
    Ok(times.map(|times| common::median(times.into_iter().map(millis).collect())))
}

/// The time to the first picture, and the longest wait for any later one at the clip's own pace.
fn time_clip(path: &Path) -> Result<(Duration, Duration)> {
    let start = Instant::now();
    let request = Request { looping: true, ..Request::default() };
    let mut clip = source::open(&Origin::File(path.into()), &request)?;
    next_picture(&mut *clip)?;
    let (opening, fps, mut waits) = (start.elapsed(), clip.info().fps, Vec::new());
    for frame in 1..(CLIP_SECONDS * fps) as u32 {
        let due = start + opening + Duration::from_secs_f64(f64::from(frame) / fps);
        thread::sleep(due.saturating_duration_since(Instant::now()));
        timed(&mut waits, || next_picture(&mut *clip))?;
    }
    Ok((opening, waits.into_iter().max().unwrap_or_default()))
}

fn next_picture(source: &mut dyn Source) -> Result<Arc<Picture>> {
    loop {
        match source.next()? {
            Delivery::Picture { picture, .. } => return Ok(picture),
            Delivery::NotYet => {}
            Delivery::End => bail!("an endless source ended"),
        }
    }
}

fn timed<T>(times: &mut Vec<Duration>, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    times.push(start.elapsed());
    result
}
