//! `framelab run --headless`, as a user calls it.

use std::{fs, path::Path, sync::Arc};

use framelab::{
    frame::Picture,
    source::{self, Origin, Request},
};
use serde_json::Value;

use crate::{
    program::{Sandbox, assert_refused, succeed},
    source::{color_error, demo, next_picture},
};

const DEMO: &str =
    "run --headless --source demo --size 160x90 --scene background-blur --pace every-frame";
const IDENTITY: &str = "format = 1\n[[pass]]\nshader = \"same.glsl\"";

fn with_identity_scene() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("same.toml", IDENTITY);
    sandbox.write("same.glsl", "vec4 apply(vec4 color) { return color; }");
    sandbox
}

pub fn pictures(video: &Path) -> Vec<Arc<Picture>> {
    let mut source = source::open(&Origin::File(video.into()), &Request::default()).unwrap();
    std::iter::from_fn(|| next_picture(&mut *source).unwrap()).collect()
}

#[test]
fn every_output_describes_the_same_run() {
    let sandbox = Sandbox::new();
    let outputs = "--csv f.csv --trace t.json --detections d.jsonl --record v.y4m";
    let report = sandbox.json(&format!("{DEMO} --frames 20 --faces 2 {outputs}"));
    let run = &report["runs"][0];
    assert_eq!(
        (&report["format"], &report["settings"]["scene"]),
        (&1.into(), &"background-blur".into())
    );
    assert_eq!([&run["schedule"], &run["kind"]], ["double-buffer", "measured"]);
    assert_eq!([&run["frames"], &run["dropped"]], [20, 0]);
    assert_eq!(run["mask_age_frames"]["max"], 0.0);
    assert!(run["misalignment"]["mask"].is_null() && run["camera_fps"].is_null());
    assert!(run["stages"]["segment"]["cpu_ms"]["mean"].as_f64() > Some(0.0));

    let csv = sandbox.read("f.csv");
    let rows: Vec<_> = csv.lines().collect();
    assert!(rows[0].starts_with("frame,mask_frame,detect_frame,capture_ms,present_ms"));
    assert!(
        rows[1].starts_with("0,,,")
            && rows[2].starts_with("0,0,0,")
            && rows[21].starts_with("19,19,19,")
    );
    assert_eq!((rows.len(), pictures(&sandbox.path("v.y4m")).len()), (22, 21));

    let lines: Vec<Value> =
        sandbox.read("d.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().map(|line| line["frame"].as_u64()).eq((0..20).map(Some)));
    assert!(
        lines
            .iter()
            .all(|line| line["faces"][1]["landmarks"][0][1].is_f64() && line["hands"].is_array())
    );

    let trace: Vec<Value> = serde_json::from_str(&sandbox.read("t.json")).unwrap();
    let thread = |name| {
        &trace
            .iter()
            .find(|entry| entry["name"] == "thread_name" && entry["args"]["name"] == name)
            .unwrap()["tid"]
    };
    for (stage, on) in [("segment", "segment"), ("face", "detect"), ("ingest", "render")] {
        let slices =
            trace.iter().filter(|entry| entry["name"] == stage && entry["tid"] == *thread(on));
        assert!(
            slices.map(|slice| slice["args"]["frame"].as_u64()).eq((0..20).map(Some)),
            "{stage}"
        );
    }
    assert!(trace.iter().any(|entry| entry["name"] == "wait" && entry["args"]["on"].is_string()));
}

#[test]
fn a_recording_has_the_sources_colours() {
    let sandbox = with_identity_scene();
    // H.264 has no odd sizes.
    for (name, size, tolerance) in [("v.y4m", "161x91", 2), ("v.mp4", "320x180", 4)] {
        let size: framelab::frame::Size = size.parse().unwrap();
        let original = &demo(1, size, 30.0, 1)[0];
        sandbox.run(&format!("run --headless --source demo --size {size} --scene same.toml --frames 1 --record {name}"));
        let recorded = &pictures(&sandbox.path(name))[0];
        let error = |at: u32| {
            color_error(
                original.rgb_at(at % size.width, at / size.width),
                recorded.rgb_at(at % size.width, at / size.width),
            )
        };
        let mut errors: Vec<_> = (0..size.area() as u32).map(error).collect();
        // Colour is stored at half size, which blurs edges. A wrong matrix or range moves every pixel.
        let median = *errors.select_nth_unstable(size.area() / 2).1;
        assert!(median <= tolerance, "{name} is off by {median}");
    }
}

#[test]
fn a_clip_plays_once_or_loops_to_fill_the_length() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{DEMO} --schedule sync --frames 6 --record clip.y4m"));
    let play = "run --headless --source clip.y4m --vision keyed --scene mask";
    for (length, played) in [("", 6), ("--frames 15", 15), ("--seconds 0.2 --fps 100", 20)] {
        let run = &sandbox.json(&format!("{play} {length}"))["runs"][0];
        assert_eq!(run["frames"].as_u64().unwrap() + run["dropped"].as_u64().unwrap(), played);
    }
}

#[test]
fn a_profile_and_a_schedule_of_ones_own_run_a_cost_only_stage() {
    let sandbox = Sandbox::new();
    sandbox.write("p.toml", "format = 1\n[stages.encode]\nms = 2\non = \"npu\"");
    sandbox.write("s.toml", "format = 1\n[threads.codec]\nstages = [\"encode\"]");
    let run =
        &sandbox.json(&format!("{DEMO} --frames 15 --profile p.toml --schedule s.toml"))["runs"][0];
    assert_eq!(
        [&run["schedule"], &run["kind"], &run["stages"]["encode"]["thread"]],
        ["s", "emulated", "codec"]
    );
    assert_eq!(run["stages"]["segment"]["thread"], "render");
}

#[test]
fn desktop_gl_draws_what_gles_draws() {
    let sandbox = Sandbox::new();
    let record = |name| format!("{DEMO} --frames 2 --json --record {name}");
    let report = succeed(sandbox.command(&record("gl.y4m")).env("FRAMELAB_DESKTOP_GL", "1"));
    assert!(!report.contains("OpenGL ES"), "{report}");
    sandbox.run(&record("es.y4m"));
    let [gl, es] = ["gl.y4m", "es.y4m"].map(|name| pictures(&sandbox.path(name)).pop().unwrap());
    assert!(gl.bytes().iter().zip(es.bytes()).all(|(a, b)| a.abs_diff(*b) <= 2));
}

#[test]
fn a_wrong_call_names_the_fix() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", "format = 1\n\ndealy = 1");
    sandbox.write("text.mp4", "not a video");
    for (arguments, status, words) in [
        ("--schedule doublebuffer", 2, &["Did you mean `double-buffer`?"][..]),
        ("--profile minote2", 2, &["Did you mean `mi-note2`?"]),
        ("--scene blur", 2, &["no scene named `blur`", "background-blur"]),
        ("--stages segmnet", 2, &["Did you mean `segment`?"]),
        ("--size 0x0", 2, &["640x360"]),
        ("--fps nan", 2, &["frame rate must be"]),
        ("--schedule s.toml", 1, &["s.toml:3:", "Did you mean `delay`?"]),
        ("--profile gone.toml", 1, &["gone.toml", "cannot be read"]),
        ("--csv gone/f.csv", 1, &["cannot write gone/f.csv"]),
        ("--csv same --trace ./same", 2, &["already an input or an output"]),
    ] {
        assert_refused(
            &mut sandbox.command(&format!("run --headless --source demo {arguments}")),
            status,
            words,
        );
    }
    for (source, status, words) in [
        ("gone.mp4", 1, &["gone.mp4"][..]),
        ("text.mp4", 1, &["text.mp4"]),
        ("text.mp4 --record text.mp4", 2, &["already an input"]),
        ("webcam:99", 1, &["cam"]),
    ] {
        assert_refused(
            &mut sandbox.command(&format!("run --headless --vision keyed --source {source}")),
            status,
            words,
        );
    }
    assert_eq!(sandbox.read("text.mp4"), "not a video");
}

#[test]
fn no_output_replaces_a_file_that_a_scene_or_a_stage_reads() {
    let sandbox = Sandbox::new();
    let files = [
        ("s.toml", "format = 1\npass = [{ shader = 'a.glsl' }, { lut = 'c.cube' }]"),
        ("a.glsl", "#include \"b.glsl\""),
        ("b.glsl", "vec4 apply(vec4 c) { return c; }"),
        ("c.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 1"),
        ("m.tflite", "weights"),
    ];
    files.iter().for_each(|(name, text)| sandbox.write(name, text));
    for (name, text) in files {
        for call in ["run --headless --csv", "compare --html", "calibrate --out"] {
            let inputs = "--source demo --scene s.toml --segment-model m.tflite";
            let mut command = sandbox.command(&format!("{call} {name} {inputs}"));
            assert_refused(&mut command, 2, &["already an input"]);
            assert_eq!(sandbox.read(name), text);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn nothing_is_stored_that_was_not_asked_for() {
    let sandbox = Sandbox::new();
    for call in ["run --headless", "compare --schedule sync,async"] {
        let mut command =
            sandbox.command(&format!("{call} --source demo --size 96x54 --frames 20"));
        let places = ["HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];
        command.envs(places.map(|variable| (variable, sandbox.path(""))));
        // That cache is the driver's, and holds only shaders.
        succeed(
            command.env("MESA_SHADER_CACHE_DISABLE", "true").env("__GL_SHADER_DISK_CACHE", "0"),
        );
        assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 0, "{call}");
    }
}

#[test]
fn a_message_that_quotes_a_file_cannot_control_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", "format = 1\n\"\\u001b[2J\" = 1");
    assert_refused(&mut sandbox.command(&format!("{DEMO} --schedule s.toml")), 1, &["\u{fffd}[2J"]);
}

#[cfg(target_os = "linux")]
mod linux {
    use std::{
        process::{Command, Stdio},
        thread,
        time::Duration,
    };

    use super::*;
    use crate::{
        program::running::Running,
        webcam::{
            card_error,
            mock::{Format, MockCamera, Mode},
        },
    };

    #[test]
    fn what_is_missing_from_the_machine_is_named_with_its_fix_and_an_earlier_result_is_kept() {
        let sandbox = Sandbox::new();
        sandbox.write("t.json", "earlier");
        let command = |arguments| sandbox.command(&format!("{DEMO} --trace t.json {arguments}"));
        assert_refused(
            command("").env("__EGL_VENDOR_LIBRARY_FILENAMES", "/none"),
            1,
            &["OpenGL", "apt install"],
        );
        assert_refused(command("--record v.mp4").env("PATH", ""), 1, &["ffmpeg", "install"]);
        assert_refused(
            command("--vision neural --models none").env("PATH", ""),
            1,
            &["models", "pip"],
        );
        assert_eq!(sandbox.read("t.json"), "earlier");
    }

    #[test]
    fn a_full_disk_is_a_message_and_the_other_outputs_are_kept() {
        let sandbox = Sandbox::new();
        std::os::unix::fs::symlink("/dev/full", sandbox.path("full.y4m")).unwrap();
        for option in ["--trace", "--detections", "--record"] {
            let output = sandbox
                .command(&format!("{DEMO} --frames 30 {option} full.y4m --csv f.csv"))
                .output()
                .unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            assert!(
                output.status.code() == Some(1)
                    && message.contains("cannot write full.y4m: No space"),
                "{message}"
            );
            // A recording that cannot go on ends the run.
            let least = if option == "--record" { 2 } else { 32 };
            assert!((least..=32).contains(&sandbox.read("f.csv").lines().count()), "{option}");
        }
    }

    #[test]
    fn a_hang_up_ends_the_run_except_under_nohup() {
        for launcher in ["env", "nohup"] {
            let sandbox = Sandbox::new();
            let mut command = sandbox.program(launcher);
            command.arg(env!("CARGO_BIN_EXE_framelab"));
            command.args(format!("{DEMO} --seconds 100000 --trace t.json").split(' '));
            let mut running = Running::start(&sandbox, &mut command);
            running.until_it_writes(10_000);
            running.signal("HUP");
            if launcher == "nohup" {
                running.until_it_writes(200_000);
                running.signal("TERM");
            }
            running.assert_ends(1, "interrupted");
        }
    }

    #[test]
    fn a_signal_ends_the_run_with_a_whole_trace() {
        for signal in ["-INT", "-TERM"] {
            let sandbox = Sandbox::new();
            let mut command = sandbox.command(&format!("{DEMO} --seconds 100000 --trace t.json"));
            let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            let drafted = || {
                fs::read_dir(sandbox.path(""))
                    .unwrap()
                    .any(|file| file.unwrap().metadata().unwrap().len() > 50_000)
            };
            assert!(
                (0..3000).any(|_| drafted() || (thread::sleep(Duration::from_millis(20)), false).1)
            );
            succeed(Command::new("kill").args([signal, &child.id().to_string()]));
            let output = child.wait_with_output().unwrap();
            assert!(
                String::from_utf8_lossy(&output.stderr).contains("interrupted")
                    && !output.stdout.is_empty()
            );
            assert!(
                serde_json::from_str::<Vec<Value>>(&sandbox.read("t.json")).unwrap().len() > 100
            );
        }
    }

    #[test]
    fn a_signal_leaves_no_draft_of_a_command_that_has_nothing_to_finish() {
        let sandbox = Sandbox::new();
        // Nobody writes to it, so reading it takes for ever.
        succeed(sandbox.program("mkfifo").arg("trace"));
        for call in ["analyze trace --html p.html", "calibrate --from-trace trace --out p.toml"] {
            let mut running =
                Running::start(&sandbox, &mut sandbox.command(&format!("{call} --frame f")));
            running.until("draft", || running.drafts().pop());
            running.signal("TERM");
            running.assert_ends(1, "");
        }
    }

    #[test]
    fn a_webcams_picture_comes_through_the_gpu_in_its_true_colours() {
        let sandbox = with_identity_scene();
        for mode in [Format::Mjpeg, Format::Yuyv, Format::Nv12].map(Mode::new) {
            let camera = MockCamera::showing(&mode);
            let arguments =
                "run --headless --scene same.toml --schedule sync --frames 3 --record v.y4m";
            succeed(sandbox.command(arguments).envs(camera.env()));
            let picture = pictures(&sandbox.path("v.y4m")).pop().unwrap();
            let error = card_error(mode.size, |x, y| picture.rgb_at(x, y));
            assert!(picture.size() == mode.size && error <= 4, "{mode:?} is off by {error}");
        }
    }
}

#[test]
fn a_stage_with_nearly_a_built_ins_name_gets_one_warning() {
    let sandbox = Sandbox::new();
    for (stage, warnings) in
        [("segmentation", 1), ("face_detect", 0), ("gestures", 1), ("encode", 0)]
    {
        sandbox.write("p.toml", &format!("format = 1\nstages.face.ms = 5\nstages.{stage}.ms = 9"));
        let said =
            sandbox.command("simulate --profile p.toml --faces 1,2").output().unwrap().stderr;
        assert_eq!(
            String::from_utf8_lossy(&said).matches("If it is `").count(),
            warnings,
            "{stage}"
        );
    }
}

#[test]
fn a_key_in_the_wrong_place_or_shape_gets_the_fix() {
    let sandbox = Sandbox::new();
    for (option, text, fix) in [
        ("--profile", "[stages]\nsegment = 40", "a table: one [heading.name]"),
        ("--profile", "[stages.segment]\r\nms = 4\r\ncores = 4\r\n", "belongs at the top"),
        ("--schedule", "[threads.a]\nstages = ['face']\ndelay = 1", "belongs at the top"),
        ("--schedule", "[threads.a]\nstages = 'face'", "a list, in square brackets"),
        ("--schedule", "[[threads]]", "a table: one [heading.name]"),
        ("--scene", "vec4 apply(vec4 color) {", "Is it a TOML file?"),
    ] {
        sandbox.write("typed.txt", &format!("format = 1\n{text}"));
        let call = format!("run --headless --source demo {option} typed.txt");
        assert_refused(&mut sandbox.command(&call), 1, &[fix]);
    }
}
