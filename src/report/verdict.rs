//! What limits a run, in words.

use super::{Run, table::percent};
use crate::{
    frame::{Name, lanes, stages},
    schedule::Schedule,
    timeline::{Stats, Summary},
};

/// A thread that is this busy sets the rate alone.
const SATURATED: f64 = 0.9;
/// A stage that takes less than this share of its thread's longest is not worth naming.
const NEGLIGIBLE: f64 = 0.03;
/// A sentence names no more stages than this.
const MOST_NAMED: usize = 4;

impl Run {
    /// What limits this run, in a sentence.
    pub fn verdict(&self) -> String {
        let summary = &self.summary;
        let Some(limit) = summary.bottleneck else {
            if summary.fps.is_some() {
                return "No known stage is the limit.".to_owned();
            }
            return format!(
                "The first {} frames are left out, and none came after; play more with --seconds.",
                Stats::WARM_UP
            );
        };
        let cause = match summary.stages.get(&limit).filter(|_| !summary.is_camera_limited()) {
            Some(stage) if summary.short_of_cores => format!(
                "The cores are the limit: threads queue for them, and `{limit}` ({} ms) holds them \
                 longest",
                ms(stage.ms.mean)
            ),
            Some(stage) => thread_limit(summary, limit, stage.thread),
            None if summary.is_camera_limited() => camera_limit(summary),
            None if limit == Summary::DISPLAY => "The display is the limit".to_owned(),
            None => format!("`{limit}` is the limit"),
        };
        let age = summary.mask_age_frames.map(|age| age.mean).filter(|&age| age >= 0.05);
        let trail = age.map_or(String::new(), |age| format!("; the mask is {age:.1} frames old"));
        let caveat = if summary.host_limited {
            " This machine is too slow to emulate the profile; try a smaller --size."
        } else {
            ""
        };
        let edge = self.knife_edge.map_or(String::new(), |edge| {
            format!(
                " Latency is on a knife edge: with costs up to 3% higher, it is from {:.0} to {:.0} ms.",
                edge.min_latency_ms, edge.max_latency_ms
            )
        });
        let what = self.description.as_ref().map_or(String::new(), |what| format!("{what} "));
        format!("{what}{cause}{trail}.{caveat}{edge}{}", self.course())
    }

    /// What `auto` chose, and why.
    fn course(&self) -> String {
        let stints = &self.summary.schedules;
        let Some(first) = stints.first().filter(|_| self.schedule == Schedule::AUTO) else {
            return String::new();
        };
        let switches = stints
            .iter()
            .filter_map(|stint| Some(format!(" At {:.1} s, {}.", stint.from_s, stint.reason?)));
        match switches.collect::<String>() {
            none if none.is_empty() => format!(" It kept to `{}`.", first.schedule),
            switches => format!(" It began with `{}`.{switches}", first.schedule),
        }
    }
}

fn camera_limit(summary: &Summary) -> String {
    let rate = summary.camera_fps.map_or(String::new(), |fps| format!(", at {fps:.1} fps"));
    let load = busy(summary, lanes::RENDER.into())
        .map_or(String::new(), |busy| format!(", with the render thread {} busy", percent(busy)));
    format!("The camera is the limit{rate}{load}")
}

fn thread_limit(summary: &Summary, limit: Name, thread: Name) -> String {
    let (render, work) = (Name::from(lanes::RENDER), work_of(summary, thread));
    let is_saturated = busy(summary, thread).is_none_or(|busy| busy >= SATURATED);
    let render_wait = busy(summary, render).map(|busy| percent(1.0 - busy));
    let gpu = summary.gpu_busy.map_or(String::new(), |busy| match busy < SATURATED {
        true => format!(", and the GPU idles {} of the time", percent(1.0 - busy)),
        false => format!(", and the GPU is {} busy, so more threads cannot help", percent(busy)),
    });
    match (is_saturated, thread == render, render_wait) {
        (false, ..) if summary.gpu_busy.is_some_and(|busy| busy >= SATURATED) => format!(
            "`{limit}` is the limit: the threads queue for the GPU, which it holds for {} ms a frame",
            ms(summary.stages[&limit].ms.mean)
        ),
        (false, false, Some(_)) => format!(
            "`{limit}` is the limit, and the threads take turns: {} on one, then {} on the render \
             thread{gpu}",
            listed(&work),
            listed(&work_of(summary, render))
        ),
        (false, true, Some(wait)) => format!(
            "`{limit}` is the limit: the render thread runs {}, and waits for other work {wait} of the \
             time",
            listed(&work)
        ),
        _ if work.len() > 1 => format!(
            "`{limit}` is the limit: the {thread} thread runs {} in turn{gpu}",
            listed(&work)
        ),
        _ => format!(
            "`{limit}` is the limit: {} ms a frame fills the {thread} thread{gpu}",
            ms(summary.stages[&limit].ms.mean)
        ),
    }
}

fn busy(summary: &Summary, thread: Name) -> Option<f64> {
    summary.threads.get(&thread).map(|thread| thread.busy)
}

/// The stages that matter on `thread` with their mean times, the longest first.
fn work_of(summary: &Summary, thread: Name) -> Vec<(Name, f64)> {
    let own = summary
        .stages
        .iter()
        .filter(|(name, stage)| stage.thread == thread && *name != stages::CAPTURE);
    let mut work: Vec<_> = own.map(|(&name, stage)| (name, stage.ms.mean)).collect();
    let longest = work.iter().map(|(_, ms)| *ms).fold(0.0, f64::max);
    work.retain(|(_, ms)| *ms >= NEGLIGIBLE * longest);
    work.sort_by(|a, b| b.1.total_cmp(&a.1));
    work
}

fn listed(work: &[(Name, f64)]) -> String {
    let named =
        work.iter().take(MOST_NAMED).map(|&(name, time)| format!("{name} ({} ms)", ms(time)));
    let others = work.len().saturating_sub(MOST_NAMED);
    let mut items: Vec<_> = named.chain((others > 0).then(|| format!("{others} more"))).collect();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        only => only.unwrap_or_else(|| "nothing".to_owned()),
    }
}

fn ms(time: f64) -> String {
    format!("{time:.*}", usize::from(time < 9.95))
}
