//! A long run with random changes of schedule, scene, size and source.
//!
//! `FRAMELAB_CHANGES=1000` makes it the full test: 1,000 changes over 100,000 frames. `--nocapture` shows
//! its readings. `FRAMELAB_CLIP=clip.y4m` does without ffmpeg.

use std::{
    env, fs,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use framelab::{
    frame::{Picture, Size},
    gl::{ContextPool, Usage},
    pipeline::{Length, Outputs, Pace, Pipeline, Settings},
    profile::Profile,
    scene::Scene,
    schedule::Schedule,
    source::{Origin, Source},
    timeline::{Change, Event, Presented, Sink},
};
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64;

use super::{Bars, COLUMNS, MATCHED, SIZE, Seen, pairing_scene, scene};
use crate::{gl::spoil_freed_memory, program::Sandbox, source::in_own_process};

const FRAMES_PER_CHANGE: u64 = 100;
/// With no new frame for this long, the pipeline has deadlocked.
const STALL: Duration = Duration::from_secs(60);
/// How far memory may swing. llvmpipe's pools take several hundred changes to fill, so a short run
/// gets twice as much.
const MEMORY_SLACK_MIB: usize = 24;

/// Checks each frame against the schedule that it was shown under.
#[derive(Default)]
struct Referee {
    is_matched: bool,
    frames: u64,
    last: Option<u64>,
}

impl Sink for Referee {
    fn record(&mut self, event: &Event) {
        match event {
            Event::Changed(Change { setting: Change::SCHEDULE, value, .. }) => {
                self.is_matched = MATCHED.contains(&value.as_str())
            }
            Event::Presented(shown) => {
                let id = shown.frame.id;
                assert!(
                    id == 0 || self.last == Some(id - 1),
                    "frame {id} came after {:?}",
                    self.last
                );
                assert!(
                    !self.is_matched || shown.mask_age().is_none_or(|age| age == 0),
                    "{shown:?}"
                );
                (self.frames, self.last) = (self.frames + 1, Some(id));
            }
            _ => {}
        }
    }
}

/// What the process holds between two pipelines.
#[derive(Clone, Copy, Debug)]
struct Reading {
    threads: usize,
    descriptors: usize,
    memory_mib: usize,
}

impl Reading {
    fn now() -> Self {
        let entries = |folder| fs::read_dir(folder).unwrap().flatten();
        // Mesa adds threads to its shader cache, up to four, whenever that falls behind.
        let is_cache = |thread: &fs::DirEntry| {
            fs::read_to_string(thread.path().join("comm")).is_ok_and(|name| name.contains("disk$"))
        };
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let kib = status.lines().find_map(|line| {
            line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB")?.parse::<usize>().ok()
        });
        Self {
            threads: entries("/proc/self/task").filter(|thread| !is_cache(thread)).count(),
            descriptors: entries("/proc/self/fd").count(),
            memory_mib: kib.unwrap() >> 10,
        }
    }

    /// Threads that have been let go take a moment to end.
    fn settled(limit: Option<Self>) -> Self {
        let deadline = Instant::now() + Duration::from_secs(10);
        let is_over = |now: Self| {
            limit.is_some_and(|limit| {
                now.threads > limit.threads || now.descriptors > limit.descriptors
            })
        };
        while is_over(Self::now()) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(10));
        }
        Self::now()
    }
}

struct Trial {
    random: Pcg64,
    pool: ContextPool,
    /// Those whose pixels say which frames they were made from.
    telling_scenes: Vec<Arc<Scene>>,
    product_scenes: Vec<Arc<Scene>>,
    clip: Origin,
    changes: u64,
    frames: u64,
    pictures_checked: Arc<AtomicU64>,
    most_objects: usize,
}

impl Trial {
    /// One source at one size, through a few changes of schedule and scene.
    fn leg(&mut self, kind: u64) {
        let shows_bars = kind % 4 < 2;
        let mut schedules = Schedule::presets();
        // A mask that flow has moved is from no one frame.
        schedules.retain(|schedule| !(shows_bars && schedule.reproject));
        let scenes = if shows_bars { &self.telling_scenes } else { &self.product_scenes };
        let scale = self.random.random_range(1..=2);
        let settings = Settings {
            source: if kind % 4 == 3 { self.clip.clone() } else { Origin::Demo },
            size: Some(if shows_bars {
                Size::new(scale * SIZE.width, scale * SIZE.height)
            } else {
                Size::new(48 * scale, 27 * scale)
            }),
            schedule: schedules.choose(&mut self.random).unwrap().clone(),
            scene: Arc::clone(scenes.choose(&mut self.random).unwrap()),
            vision: Some(framelab::pipeline::Vision::Keyed),
            profile: Profile::native().into(),
            length: Length::Endless,
            pace: Pace::EveryFrame,
            ..Settings::default()
        };
        let (source, outputs): (Box<dyn Source>, _) = if shows_bars {
            let checked = Arc::clone(&self.pictures_checked);
            let tap = move |shown: &Presented, picture: &Arc<Picture>| {
                let claimed = Seen {
                    picture: Some(shown.frame.id % COLUMNS),
                    mask: shown.mask_frame.map(|id| id % COLUMNS),
                };
                assert_eq!(Seen::in_picture(picture), claimed);
                checked.fetch_add(1, Ordering::Relaxed);
            };
            (Box::new(Bars::new()), Outputs::tap(tap))
        } else {
            (settings.open_source().unwrap(), Outputs::default())
        };

        let mut pipeline = Pipeline::start(&settings, source, &self.pool, outputs).unwrap();
        let mut referee = Referee::default();
        for change in 1..=self.random.random_range(2..8) {
            let (mut progress, due) =
                ((referee.frames, Instant::now()), change * FRAMES_PER_CHANGE);
            if change > 1 && self.random.random_bool(0.6) {
                pipeline.set_schedule(schedules.choose(&mut self.random).unwrap().clone()).unwrap();
            } else if change > 1 {
                pipeline.set_scene(Arc::clone(scenes.choose(&mut self.random).unwrap())).unwrap();
            }
            while referee.frames < due {
                assert!(pipeline.pump(&mut referee).unwrap() && progress.1.elapsed() < STALL);
                progress = if progress.0 == referee.frames {
                    progress
                } else {
                    (referee.frames, Instant::now())
                };
                self.most_objects = self.most_objects.max(self.pool.usage().objects);
                thread::sleep(Duration::from_millis(2));
            }
            self.changes += 1;
        }
        pipeline.stop();
        pipeline.wait(&mut referee, |_| ()).unwrap();
        self.frames += referee.frames;
    }
}

#[test]
fn random_changes_mismatch_no_frame_and_leak_nothing() {
    // glibc otherwise adds an arena for each new thread, up to eight a core, which looks like a leak.
    if !in_own_process(|child| spoil_freed_memory(child.env("MALLOC_ARENA_MAX", "1"))) {
        return;
    }
    let changes = env::var("FRAMELAB_CHANGES").map_or(60, |count| count.parse().unwrap());
    let slack = MEMORY_SLACK_MIB * if changes < 1000 { 2 } else { 1 };
    let sandbox = Sandbox::new();
    let clip = env::var("FRAMELAB_CLIP").unwrap_or("clip.mp4".to_owned());
    let demo = "--source demo --size 96x54 --scene mask --frames 90 --pace every-frame";
    sandbox.run(&format!("run --headless {demo} --record {clip}"));
    let with_blue = "uniform sampler2D mask;\nvec4 apply(vec4 color) { return vec4(color.r, here(mask).r, color.g, 1.0); }";
    let mut trial = Trial {
        random: Pcg64::seed_from_u64(1),
        pool: ContextPool::headless(8).unwrap(),
        telling_scenes: vec![pairing_scene(), scene(with_blue)],
        product_scenes: ["background-blur", "stickers", "banner"]
            .map(|name| Scene::find(name).unwrap().into())
            .into(),
        clip: Origin::File(sandbox.path(&clip)),
        changes: 0,
        frames: 0,
        pictures_checked: Arc::default(),
        most_objects: 0,
    };

    // Drivers start threads and open files on a context's first use, so the first half only warms up.
    let mut warm: Option<Reading> = None;
    for kind in 0.. {
        trial.leg(kind);
        assert_eq!(trial.pool.usage(), Usage::default());
        let now = Reading::settled(warm);
        println!(
            "{} changes, {} frames, {} GL objects at most: {now:?}",
            trial.changes, trial.frames, trial.most_objects
        );
        if let Some(warm) = warm {
            assert!(
                now.threads <= warm.threads && now.descriptors <= warm.descriptors,
                "{warm:?} became {now:?}"
            );
            assert!(now.memory_mib <= warm.memory_mib + slack, "{warm:?} became {now:?}");
        } else if trial.changes >= changes / 2 {
            warm = Some(now);
        }
        if trial.changes >= changes {
            break;
        }
    }
    assert!(trial.most_objects < 200, "{}", trial.most_objects);
    assert!(trial.pictures_checked.load(Ordering::Relaxed) > trial.frames / 4);
}
