//! Words for schedules that nobody wrote, and for the differences between two.

use crate::{
    frame::{Name, lanes, stages},
    profile::Placement,
    schedule::{Ingest, Pairing, Plan, Schedule, Track},
};

/// Numbers the `schedules` that share a name with another, or with `current`.
pub fn tell_apart(schedules: &mut [Schedule], current: Option<&Schedule>) {
    let mut taken = Vec::from_iter(current.map(|current| current.name.clone()));
    for schedule in schedules.iter_mut().filter(|schedule| Some(&**schedule) != current) {
        let numbered = (2..).map(|nth| format!("{}-{nth}", schedule.name));
        let mut names = [schedule.name.clone()].into_iter().chain(numbered);
        schedule.name = names.find(|name| !taken.contains(name)).expect("numbers do not run out");
        taken.push(schedule.name.clone());
    }
}

/// The name that a preset would give the thread, or else its first stage's, if no other can have that.
pub fn thread_name(stages: &[Name], index: usize) -> Name {
    let has = |stage: &str| stages.iter().any(|name| name == stage);
    let first = stages[0].as_str();
    let is_free = !lanes::RESERVED.contains(&first) && first != "detect" && !first.is_empty();
    if has(stages::SEGMENT) {
        stages::SEGMENT.into()
    } else if has(stages::FACE) && has(stages::GESTURE) {
        "detect".into()
    } else if is_free && first.chars().all(char::is_alphanumeric) {
        stages[0]
    } else {
        format!("worker_{}", index + 1).into()
    }
}

/// What `plan` does, in a sentence.
pub fn describe(plan: &Plan) -> String {
    let threads =
        workers(plan).map(|track| format!("{} on {}", listed(&track.stages), staffing(track)));
    let inline: Vec<_> = inline_stages(plan).collect();
    let extras = [
        (!inline.is_empty()).then(|| format!("{} inline", listed(&inline))),
        (plan.delay > 0).then(|| format!("delay {}", plan.delay)),
        (plan.ingest == Ingest::Capture).then(|| "the capture thread uploads".to_owned()),
        plan.reproject.then(|| "stale results are reprojected".to_owned()),
    ];
    threads.chain(extras.into_iter().flatten()).collect::<Vec<_>>().join("; ") + "."
}

/// What to do to `from` to get `to`.
pub fn edits(from: &Plan, to: &Plan) -> Vec<String> {
    let (mut edits, mut unchanged) = (Vec::new(), Vec::new());
    for track in workers(to) {
        // A worker that only loses stages needs no edit of its own.
        let keeps = |old: &&Track| {
            let had_them = track.stages.iter().all(|stage| old.stages.contains(stage));
            had_them && staffing(old) == staffing(track) && !unchanged.contains(&old.name())
        };
        match workers(from).find(keeps) {
            Some(old) => unchanged.push(old.name()),
            None => edits.push(format!("run {} on {}", listed(&track.stages), staffing(track))),
        }
    }
    let moved: Vec<_> =
        inline_stages(to).filter(|&stage| inline_stages(from).all(|old| old != stage)).collect();
    let others = [
        (!moved.is_empty()).then(|| format!("run {} inline", listed(&moved))),
        (from.delay != to.delay).then(|| match to.delay {
            0 => "hold no frame back".to_owned(),
            1 => "hold a frame back".to_owned(),
            delay => format!("hold {delay} frames back"),
        }),
        (from.ingest != to.ingest).then(|| format!("upload on the {} thread", to.ingest_lane())),
        (from.reproject != to.reproject).then(|| {
            if to.reproject { "reproject stale results" } else { "stop reprojecting" }.to_owned()
        }),
    ];
    edits.extend(others.into_iter().flatten());
    if edits.is_empty() && from.in_flight != to.in_flight {
        edits.push(format!("keep {} frames in flight", to.in_flight));
    }
    edits
}

/// The workers' tracks, apart from the one that comes with reprojection.
fn workers(plan: &Plan) -> impl Iterator<Item = &Track> {
    plan.tracks.iter().filter(|track| !track.is_inline() && track.stages != [stages::FLOW])
}

fn inline_stages(plan: &Plan) -> impl Iterator<Item = Name> {
    plan.tracks
        .iter()
        .filter(|track| track.is_inline())
        .flat_map(|track| track.stages.iter().copied())
}

fn listed(stages: &[Name]) -> String {
    stages.iter().map(Name::as_str).collect::<Vec<_>>().join(" + ")
}

fn staffing(track: &Track) -> String {
    let count = if track.lanes.len() == 1 {
        "a worker".to_owned()
    } else {
        format!("{} workers", track.lanes.len())
    };
    let pairing = if track.pairing == Pairing::Latest { "latest" } else { "matched" };
    let every =
        if track.every > 1 { format!(", 1 frame in {}", track.every) } else { String::new() };
    let cores = match track.cores {
        Placement::Any => "",
        Placement::Big => ", big cores",
        Placement::Little => ", little cores",
    };
    format!("{count} ({pairing}{every}{cores})")
}
