//! The schedules that are worth trying, and the steps between them.

use super::{
    layout::{Group, Layout, Stages},
    naming,
};
use crate::{
    frame::{Name, stages},
    profile::{Cores, Placement, Unit},
    schedule::{Ingest, Pairing, Plan, Schedule, StageInfo, Thread},
    sim::Simulation,
};

/// Holding more frames back only adds latency.
const MAX_DELAY: usize = 2;

/// A stage that can be moved.
struct Movable {
    info: StageInfo,
    /// Its mean cost in camera periods, on the device's slowest core.
    load: f64,
    on: Unit,
    /// The stages that it comes after.
    needs: Vec<Name>,
}

/// The schedules that are worth trying for one simulation.
pub struct Space {
    stages: Vec<Movable>,
    may_be_stale: bool,
    may_reproject: bool,
    /// The ways of placing a thread that differ on this device.
    placements: &'static [Placement],
    max_workers: usize,
    /// The schedules that have a name already: today's, and then the presets.
    known: Vec<(Layout, Schedule)>,
}

impl Space {
    pub fn new(
        simulation: &Simulation,
        aligned: bool,
        max_workers: usize,
        current: Option<&Schedule>,
    ) -> Self {
        let profile = &simulation.profile;
        let costed = simulation.stages.iter().filter_map(|&info| {
            let cost = profile.stages.get(&info.name).filter(|_| !stages::is_fixed(&info.name))?;
            Some(Movable {
                info,
                load: simulation.slowest_ms(cost) * simulation.camera_fps / 1000.0,
                on: cost.on,
                needs: profile.prerequisites(info.name),
            })
        });
        let (flow, stages): (Vec<_>, _) = costed.partition(|stage| stage.info.name == stages::FLOW);
        let mut space = Self {
            stages,
            may_be_stale: !aligned,
            may_reproject: !flow.is_empty(),
            max_workers,
            placements: match profile.cores.as_ref().is_some_and(Cores::are_uneven) {
                true => &[Placement::Any, Placement::Big, Placement::Little],
                false => &[],
            },
            known: Vec::new(),
        };
        // A layout cannot say everything that a file can.
        let known = |schedule: Schedule| {
            let plan = simulation.plan(&schedule).ok()?;
            let layout = space.layout_of(&plan);
            let again = simulation.plan(&space.schedule(&layout)).ok()?;
            naming::edits(&plan, &again).is_empty().then_some((layout, schedule))
        };
        space.known =
            current.cloned().into_iter().chain(Schedule::presets()).filter_map(known).collect();
        space
    }

    fn members(&self, set: Stages) -> impl Iterator<Item = &Movable> {
        let stages = self.stages.iter().enumerate();
        stages.filter(move |(index, _)| set >> index & 1 == 1).map(|(_, stage)| stage)
    }

    fn load(&self, set: Stages) -> f64 {
        self.members(set).map(|stage| stage.load).sum()
    }

    fn those(&self, test: impl Fn(&Movable) -> bool) -> Stages {
        (0..self.stages.len())
            .filter(|&index| test(&self.stages[index]))
            .map(|index| 1 << index)
            .sum()
    }

    /// The layout that is most like `plan`.
    pub fn layout_of(&self, plan: &Plan) -> Layout {
        let bit = |name: &Name| self.stages.iter().position(|stage| stage.info.name == *name);
        let groups = plan.tracks.iter().filter(|track| !track.is_inline()).map(|track| Group {
            stages: track.stages.iter().filter_map(bit).map(|index| 1 << index).sum(),
            latest: track.pairing == Pairing::Latest,
            workers: track.lanes.len(),
            cores: track.cores,
        });
        let mut groups: Vec<_> = groups.filter(|group| group.stages != 0).collect();
        groups.sort_unstable();
        let Plan { delay, ingest, reproject, .. } = *plan;
        Layout { groups, delay, capture_ingest: ingest == Ingest::Capture, reproject }
    }

    /// The nearest layout that is in the space, in its one form.
    fn settle(&self, mut layout: Layout) -> Option<Layout> {
        let followers = self.those(|stage| stage.needs.contains(&stages::RENDER.into()));
        let mut strays = 0;
        for index in 0..layout.groups.len() {
            let group = &mut layout.groups[index];
            if group.stages & !followers != 0 {
                strays |= group.stages & followers;
                group.stages &= !followers;
            }
            // An encoder must get every frame.
            group.latest &= self.may_be_stale && group.stages & followers == 0;
            // Only on the same thread is a stage sure to get the frame that a `latest` one has seen.
            if let Group { latest: true, stages: held, .. } = *group {
                let is_held =
                    |name: &Name| self.members(held).any(|stage| stage.info.name == *name);
                layout.assign(
                    self.those(|stage| stage.needs.iter().any(is_held)) & !followers,
                    index,
                );
            }
        }
        layout.groups.push(Group::new(strays, false));
        layout.groups.retain(|group| group.stages != 0);
        for group in &mut layout.groups {
            // One more than it takes to keep up with the camera, to absorb jitter.
            let useful = (self.load(group.stages) + 1.5) as usize;
            // A second worker would only queue for the one GPU, in front of the render thread.
            let is_alone = |stage: &Movable| stage.info.tracks_state || stage.on == Unit::Gpu;
            let most = if self.members(group.stages).any(is_alone) { 1 } else { useful };
            group.workers = group.workers.clamp(1, most);
            if self.placements.is_empty()
                || self.members(group.stages).all(|stage| stage.on != Unit::Cpu)
            {
                group.cores = Placement::Any;
            }
        }
        layout.groups.sort_unstable();
        layout.reproject &= self.may_reproject && layout.is_stale();
        layout.capture_ingest |= layout.reproject;
        (layout.workers() <= self.max_workers).then_some(layout)
    }

    /// Where a search starts: the known schedules, and the stages spread evenly over each number of threads.
    pub fn seeds(&self) -> Vec<Layout> {
        let mut seeds = vec![Layout::default()];
        seeds.extend(self.known.iter().map(|(layout, _)| layout.clone()));
        for count in (1..=self.stages.len().min(self.max_workers)).rev() {
            for (latest, delay, capture_ingest) in
                [(false, 0, true), (false, 1, false), (true, 0, false)]
            {
                let group = |stages| Group {
                    workers: self.load(stages).ceil() as usize,
                    ..Group::new(stages, latest)
                };
                let groups = self.spread(count).into_iter().map(group).collect();
                let wide = Layout { groups, delay, capture_ingest, reproject: false };
                seeds.push(
                    wide.with(|one| one.groups.iter_mut().for_each(|group| group.workers = 1)),
                );
                seeds.push(wide);
            }
        }
        seeds.into_iter().filter_map(|seed| self.settle(seed)).collect()
    }

    /// Deals the stages to `count` threads: the longest first, each to the one with the least.
    fn spread(&self, count: usize) -> Vec<Stages> {
        let by_load = |a: &Stages, b: &Stages| self.load(*a).total_cmp(&self.load(*b));
        let mut singles: Vec<Stages> = (0..self.stages.len()).map(|index| 1 << index).collect();
        singles.sort_by(by_load);
        let mut threads = vec![0; count];
        for stage in singles.into_iter().rev() {
            *threads.iter_mut().min_by(|a, b| by_load(a, b)).expect("there are threads") |= stage;
        }
        threads
    }

    /// The layouts that are one change away.
    pub fn neighbours(&self, from: &Layout) -> Vec<Layout> {
        let mut all = vec![
            from.with(|one| one.capture_ingest ^= true),
            from.with(|one| one.reproject ^= true),
        ];
        all.extend((0..=MAX_DELAY).map(|delay| from.with(|one| one.delay = delay)));
        for index in 0..from.groups.len() {
            all.push(from.with(|one| one.groups[index].latest ^= true));
            all.push(from.with(|one| one.groups[index].workers += 1));
            all.push(from.with(|one| one.groups[index].workers -= 1));
            all.extend(
                self.placements
                    .iter()
                    .map(|&cores| from.with(|one| one.groups[index].cores = cores)),
            );
        }
        let singles = (0..self.stages.len()).map(|index| 1 << index);
        let wholes = from.groups.iter().map(|group| group.stages);
        for stages in singles.chain(wholes) {
            let places = 0..=from.groups.len();
            all.extend(places.map(|index| from.with(|one| one.assign(stages, index))));
            all.extend([false, true].map(|latest| {
                from.with(|one| {
                    one.groups.push(Group::new(stages, latest));
                    one.assign(stages, from.groups.len());
                })
            }));
        }
        all.into_iter().filter_map(|layout| self.settle(layout)).collect()
    }

    /// The known schedule that does the same.
    pub fn known(&self, layout: &Layout) -> Option<&Schedule> {
        self.known.iter().find(|(known, _)| known == layout).map(|(_, schedule)| schedule)
    }

    /// `layout` as a schedule with no name.
    pub fn schedule(&self, layout: &Layout) -> Schedule {
        let threads = layout.groups.iter().enumerate().map(|(index, group)| {
            let stages: Vec<_> = self.members(group.stages).map(|stage| stage.info.name).collect();
            let pairing = if group.latest { Pairing::Latest } else { Pairing::Matched };
            let name = naming::thread_name(&stages, index);
            (
                name,
                Thread {
                    pairing,
                    workers: group.workers,
                    cores: group.cores,
                    ..Thread::running(stages)
                },
            )
        });
        let flow = layout.reproject.then(|| Name::from(stages::FLOW));
        Schedule {
            delay: layout.delay,
            ingest: if layout.capture_ingest { Ingest::Capture } else { Ingest::Render },
            reproject: layout.reproject,
            threads: threads.chain(flow.map(|flow| (flow, Thread::running(vec![flow])))).collect(),
            ..Schedule::default()
        }
    }

    /// `layout` as a schedule to show: a known one, one with other numbers of workers, or one of its own.
    pub fn named_schedule(&self, layout: &Layout, plan: &Plan) -> Schedule {
        if let Some(known) = self.known(layout) {
            return known.clone();
        }
        let narrow = |layout: &Layout| {
            layout.with(|one| one.groups.iter_mut().for_each(|group| group.workers = 1))
        };
        let mut wide = layout.groups.iter().map(|group| group.workers).filter(|&count| count > 1);
        let kin = self.known.iter().find(|(known, _)| narrow(known) == narrow(layout));
        let name = match (kin, wide.next().unwrap_or(1), wide.next()) {
            (Some((_, known)), workers, None) => format!("{}-x{workers}", known.name),
            _ => Schedule::CUSTOM.to_owned(),
        };
        Schedule { name, description: naming::describe(plan), ..self.schedule(layout) }
    }
}
