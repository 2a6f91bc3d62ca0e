//! Stages and contexts that fail in the middle of a run.

use std::{fs, sync::mpsc, thread, time::Duration};

use framelab::{
    experiment::{RunFiles, RunLabel, RunPaths},
    frame::{Face, Findings, Point},
    gl::ContextPool,
    pipeline::{self, Outputs, Recorder, Settings},
    report::Kind,
    vision::{Stage, StageSpec, View},
};

use super::{Played, SIZE, settings, with_custom};

fn panics(frame: u64) -> anyhow::Result<()> {
    if frame < 5 { Ok(()) } else { panic!("out of film") }
}

#[test]
fn a_stage_that_fails_or_panics_ends_the_run_with_the_cause_and_keeps_what_was_shown() {
    let fails = |id| if id < 5 { Ok(()) } else { Err(anyhow::anyhow!("out of film")) };
    for (settings, expected) in [
        (with_custom("sync", fails), "`custom` failed on frame 5: out of film"),
        (with_custom("fork-join", panics), "the `segment` thread panicked: out of film"),
    ] {
        let played = Played::new(&settings);
        assert_eq!(format!("{:#}", played.result.unwrap_err()), expected);
        assert_eq!(played.shown.len(), 5);
    }
}

#[test]
fn a_face_with_too_few_landmarks_is_refused_before_a_sticker_needs_them() {
    struct Eyes;
    impl Stage for Eyes {
        fn run(&mut self, _: &mut View<'_>, findings: &mut Findings) -> anyhow::Result<()> {
            findings.faces = Some(vec![Face { id: 0, landmarks: vec![Point::ZERO, Point::X] }]);
            Ok(())
        }
    }
    let custom_stages = vec![StageSpec::new("face", || Ok(Eyes))];
    let settings = Settings { custom_stages, size: Some(SIZE), ..Settings::default() };
    let error = pipeline::run(&settings, Outputs::default(), &mut ()).unwrap_err();
    assert!(format!("{error:#}").contains("`face` failed on frame 0: its face has 2 landmarks"));
}

#[test]
fn a_trace_is_whole_after_a_workers_panic() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    let mut files =
        RunFiles::create(&RunPaths { trace: Some(path.clone()), ..RunPaths::default() }).unwrap();
    files.begin_run(
        &RunLabel { schedule: "fork-join", kind: Kind::Emulated, faces: None, repeat: 0 },
        &Default::default(),
    );
    let settings =
        Settings { size: Some(SIZE), trace_spans: true, ..with_custom("fork-join", panics) };
    assert!(pipeline::run(&settings, Outputs::default(), &mut files).is_err());
    files.commit().unwrap();
    let events: Vec<serde_json::Value> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    assert_eq!(events.iter().filter(|event| event["name"] == "render").count(), 5);
}

fn hangs(frame: u64) -> anyhow::Result<()> {
    thread::sleep(Duration::from_secs(if frame < 5 { 0 } else { 3600 }));
    Ok(())
}

#[test]
fn a_stage_that_hangs_is_named_and_left_behind() {
    let played = Played::new(&Settings {
        hang_limit: Duration::from_secs(5),
        ..with_custom("fork-join", hangs)
    });
    assert_eq!(
        played.result.unwrap_err().to_string(),
        "`custom` has not returned for 5 s on the `segment` thread"
    );
    assert_eq!(played.shown.len(), 5);
}

#[test]
fn a_recording_is_kept_when_the_render_thread_hangs() {
    let folder = tempfile::tempdir().unwrap();
    let (path, hang_limit) = (folder.path().join("run.y4m"), Duration::from_secs(5));
    let settings = Settings { size: Some(SIZE), hang_limit, ..with_custom("sync", hangs) };
    let outputs = Outputs::tap(Recorder::new(&path, SIZE, 30.0).unwrap());
    let error = pipeline::run(&settings, outputs, &mut ()).unwrap_err();
    assert!(error.to_string().contains("on the `render` thread"), "{error}");
    // The fifth picture was still on the GPU.
    assert_eq!(fs::read(path).unwrap().windows(6).filter(|it| it == b"FRAME\n").count(), 4);
}

#[cfg(target_os = "linux")]
#[test]
fn a_context_that_is_lost_ends_the_run_with_the_cause() {
    #[expect(unsafe_code, reason = "nothing safe takes a thread's context away")]
    fn loses_context(frame: u64) -> anyhow::Result<()> {
        if frame == 5 {
            // SAFETY: the function has this signature. GL calls do nothing on a thread with no context.
            unsafe {
                let egl = libc::dlopen(c"libEGL.so.1".as_ptr(), libc::RTLD_LAZY);
                let release = libc::dlsym(egl, c"eglReleaseThread".as_ptr());
                std::mem::transmute::<*mut libc::c_void, extern "C" fn() -> u32>(release)();
            }
        }
        Ok(())
    }
    for schedule in ["sync", "fork-join"] {
        let played = Played::new(&with_custom(schedule, loses_context));
        let error = format!("{:#}", played.result.unwrap_err());
        assert!(error.contains("the context was lost"), "{schedule}: {error}");
        assert!((4..=6).contains(&played.shown.len()), "{schedule}");
    }
}

#[test]
fn a_thread_that_gets_no_context_ends_the_run_with_the_cause() {
    let pool = ContextPool::headless(4).unwrap();
    let (release, released) = mpsc::channel::<()>();
    let (held, is_held) = mpsc::channel();
    let thief = pool.clone();
    thread::spawn(move || {
        let _gl = thief.lease().unwrap();
        held.send(()).unwrap();
        _ = released.recv();
    });
    is_held.recv().unwrap();
    let error = Played::on(&pool, &settings("double-buffer"), |_| ()).result.unwrap_err();
    assert!(format!("{error:#}").contains("GL contexts are in use"), "{error:#}");
    drop(release);
}
