//! A best-first walk over the space of schedules.
//!
//! Each round takes the Pareto front of the candidates that have not been expanded, and simulates their
//! neighbours. With a few stages that visits every schedule. With many, the budget ends the walk, and it
//! has been spent around the best.

use std::{collections::HashSet, sync::Arc};

use super::{Score, layout::Layout, space::Space};
use crate::{
    schedule::{Goal, Plan, Schedule},
    sim::Simulation,
};

/// The most single changes to today's schedule that are worth reading.
const MAX_NEAR_CURRENT: usize = 4;

/// How many stage runs a search may simulate. It is not a time, so that every machine finds the same.
#[derive(Clone, Copy, Debug)]
pub struct Effort(u64);

impl Effort {
    /// For a pipeline that waits for the answer.
    pub const QUICK: Self = Self(600_000);

    /// For a person who does. More stages have more schedules, and earn more patience.
    pub fn thorough(simulation: &Simulation) -> Self {
        Self(100_000 * (simulation.stages.len() as u64).clamp(5, 10).pow(2))
    }
}

/// What a search found.
pub struct Found {
    /// The Pareto front, best first. It is never empty.
    pub front: Vec<(Schedule, Score)>,
    /// The best of the schedules that are one change away from the current one, and better in some way.
    pub near_current: Vec<Schedule>,
    pub tried: usize,
}

struct Candidate {
    layout: Layout,
    plan: Arc<Plan>,
    score: Score,
    is_current: bool,
    is_known: bool,
    expanded: bool,
}

/// Looks for the schedules that suit `goal`.
pub fn search(
    simulation: &Simulation,
    goal: &Goal,
    current: Option<&Schedule>,
    Effort(effort): Effort,
) -> Found {
    let max_workers = goal.max_workers.unwrap_or(usize::MAX).min(Schedule::MAX_WORKERS);
    let space = Space::new(simulation, goal.aligned, max_workers, current);
    let today = current.and_then(|current| simulation.plan(current).ok());
    let near = today.as_ref().map_or(Vec::new(), |plan| space.neighbours(&space.layout_of(plan)));
    let mut next = space.seeds();
    let each = simulation.frames * (simulation.stages.len() as u64 + 1);
    let budget = ((effort / each) as usize).max(next.len());
    next.extend_from_slice(&near);

    let try_out = |layout: Layout| {
        let plan = simulation
            .plan(&space.schedule(&layout))
            .ok()
            .filter(|plan| !plan.has_stale_inputs())?;
        let (score, known) = (Score::of(simulation, Arc::clone(&plan)), space.known(&layout));
        let (is_known, is_current) = (known.is_some(), known.is_some() && known == current);
        Some(Candidate { layout, plan, score, is_current, is_known, expanded: false })
    };
    let (mut seen, mut candidates) = (HashSet::new(), Vec::new());
    while !next.is_empty() && candidates.len() < budget {
        let new = next.drain(..).filter(|layout| seen.insert(layout.clone()));
        let room = budget - candidates.len();
        candidates.extend(new.filter_map(try_out).take(room));

        for index in front(&candidates, goal, |candidate| !candidate.expanded) {
            candidates[index].expanded = true;
            next.extend(space.neighbours(&candidates[index].layout));
        }
    }

    let today = today.map(|plan| Candidate {
        layout: space.layout_of(&plan),
        score: Score::of(simulation, Arc::clone(&plan)),
        plan,
        is_current: true,
        is_known: true,
        expanded: true,
    });
    let to_beat = today.as_ref().map(|today| today.score);
    // It competes even from outside the space, as with `every`, or the advice could be a step back.
    if !candidates.iter().any(|one| one.is_current) {
        candidates.extend(today.filter(|today| {
            (today.score.aligned || !goal.aligned) && today.plan.workers().count() <= max_workers
        }));
    }

    let named = |index: usize| {
        let Candidate { layout, plan, is_current, .. } = &candidates[index];
        let kept = current.filter(|_| *is_current).cloned();
        kept.unwrap_or_else(|| space.named_schedule(layout, plan))
    };
    let helps = |one: &Candidate| {
        near.contains(&one.layout) && to_beat.is_some_and(|today| !today.covers(&one.score))
    };
    let best = front(&candidates, goal, |_| true);
    Found {
        front: best.into_iter().map(|index| (named(index), candidates[index].score)).collect(),
        near_current: front(&candidates, goal, helps)
            .into_iter()
            .take(MAX_NEAR_CURRENT)
            .map(named)
            .collect(),
        tried: candidates.len(),
    }
}

/// The best of the `eligible` candidates, then the best of those that it does not cover, and so on.
fn front(
    candidates: &[Candidate],
    goal: &Goal,
    eligible: impl Fn(&Candidate) -> bool,
) -> Vec<usize> {
    let mut left: Vec<_> =
        (0..candidates.len()).filter(|&index| eligible(&candidates[index])).collect();
    let mut front = Vec::new();
    let simplicity = |&index: &usize| {
        let Candidate { layout, is_current, is_known, .. } = &candidates[index];
        (!is_current, layout.workers(), !is_known, layout.intricacy())
    };
    loop {
        let equals = goal.best(left.clone(), |&index| candidates[index].score);
        let Some(best) = equals.into_iter().min_by_key(simplicity) else { return front };
        left.retain(|&index| !candidates[best].score.covers(&candidates[index].score));
        front.push(best);
    }
}
