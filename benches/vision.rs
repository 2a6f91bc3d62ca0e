//! The three neural stages against MediaPipe, side by side: CPU time and agreement.
//!
//! `FRAMELAB_MEDIA=DIR PYTHON=… cargo bench --bench vision [-- CLIP…]`

mod common;
#[path = "../tests/it/vision/peer.rs"]
mod peer;
#[path = "../tests/it/vision/playback.rs"]
mod playback;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use peer::{Agreement, Matches};
use playback::Player;

/// Both sides compile and allocate in their first frames.
const WARM_UP: usize = 5;

/// Footage that nothing was tuned on: a clip, what is done to it, and the filter for that.
const ALTERED: [(&str, &str, &str); 6] = [
    ("five_faces.mp4", "darkened", "eq=brightness=-0.15:contrast=0.8"),
    ("sign_book.mkv", "mirrored", "hflip"),
    ("sign_sister.mkv", "portrait", "crop=2*trunc(ih*3/8):ih"),
    ("sign_want.mkv", "turned", "rotate=25*PI/180"),
    ("sway.mp4", "noisy", "noise=alls=12:allf=t"),
    ("thumbs_up_720p.mp4", "small", "hflip,scale=426:240"),
];

/// CPU time for each stage, over some frames.
#[derive(Default)]
struct Cost {
    frames: usize,
    ms: [f64; 3],
}

impl Cost {
    fn add(&mut self, frame_ms: &[f64]) {
        self.frames += 1;
        self.ms.iter_mut().zip(frame_ms).for_each(|(sum, ms)| *sum += ms);
    }

    fn per_frame(&self) -> f64 {
        self.ms.iter().sum::<f64>() / self.frames as f64
    }

    fn cell(&self) -> String {
        let [segment, face, gesture] = self.ms.map(|ms| ms / self.frames as f64);
        format!("{segment:.2} + {face:.2} + {gesture:.2} = {:.2}", self.per_frame())
    }
}

fn speed_cells(name: String, [ours, theirs]: &[Cost; 2]) -> Vec<String> {
    let ratio = theirs.per_frame() / ours.per_frame();
    vec![name, ours.cell(), theirs.cell(), format!("{ratio:.2}×")]
}

fn matches_cell(matches: Option<Matches>) -> String {
    let Some(Matches { found, error, close }) = matches else { return "none".into() };
    format!("{:.1}%, {:.2}%, {:.0}%", 100.0 * found, 100.0 * error, 100.0 * close)
}

fn main() -> Result<()> {
    common::draw_on_calling_thread()?;
    compare(common::named_or(|| common::files_in(&common::videos()?))?)?;
    if !common::arguments().is_empty() {
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let alter = |(clip, change, filter): (&str, &str, &str)| {
        let path = folder.path().join(clip.replace('.', &format!(", {change}.")));
        common::alter(&common::videos()?.join(clip), filter, &path).map(|()| path)
    };
    compare(ALTERED.into_iter().map(alter).collect::<Result<_>>()?)
}

fn compare(clips: Vec<PathBuf>) -> Result<()> {
    let mut player = Player::new(None)?;
    let mut table = common::table([
        "Clip",
        "framelab, ms",
        "MediaPipe, ms",
        "Faster",
        "Mask IoU",
        "Faces: found, error, close",
        "Hands: found, error, close",
    ]);
    let mut overall = <[Cost; 2]>::default();
    for clip in clips {
        let (theirs, ours) = (peer::mediapipe(&clip)?, player.play(&clip, 1)?);
        let name = clip.file_name().unwrap_or_default().display().to_string();
        ensure!(ours.len() == theirs.len(), "the two decoders disagree on the length of {name}");
        ensure!(ours.len() > WARM_UP, "{name} must be longer than {WARM_UP} frames");
        let mut costs = <[Cost; 2]>::default();
        for (our_frame, their_frame) in ours.iter().zip(&theirs).skip(WARM_UP) {
            for [our_cost, their_cost] in [&mut costs, &mut overall] {
                our_cost.add(&our_frame.cpu_ms);
                their_cost.add(&their_frame.cpu_ms);
            }
        }
        let Agreement { mask_iou, faces, hands } = Agreement::of(&ours, &theirs);
        let mut row = speed_cells(name, &costs);
        row.extend([format!("{mask_iou:.3}"), matches_cell(faces), matches_cell(hands)]);
        table.add_row(row);
    }
    table.add_row(speed_cells("all frames".into(), &overall));
    println!("Measured CPU time a frame, as segment + face + gesture.\n\n{table}\n");
    Ok(())
}
