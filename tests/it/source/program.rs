//! Users' files and their names, through the program.

use std::fs;

use super::ffmpeg;
use crate::program::{Sandbox, assert_refused};

const RUN: &str = "run --headless --vision keyed --scene mask --pace every-frame";

fn make(sandbox: &Sandbox, name: &str, graph: &str, options: &str) {
    ffmpeg(&["-f", "lavfi", "-i", graph], options, &sandbox.path(name));
}

#[test]
fn videos_of_every_shape_run_to_their_end() {
    let sandbox = Sandbox::new();
    for (name, size, frames, options) in [
        ("PORTRAIT.MOV", "90x160", 3, "-pix_fmt yuv420p"),
        ("10-bit.mp4", "160x90", 3, "-pix_fmt yuv420p10le -color_trc arib-std-b67"),
        ("odd.mkv", "127x95", 3, "-c:v ffv1"),
        ("one-frame.mp4", "160x90", 1, ""),
        ("4k.mp4", "3840x2160", 1, "-pix_fmt yuv420p -preset ultrafast"),
    ] {
        make(
            &sandbox,
            name,
            &format!("color=red:64x64,format=rgb24,scale=s={size},setsar=1"),
            &format!("-frames:v {frames} {options}"),
        );
        let report = sandbox.json(&format!("{RUN} --source {name}"));
        assert_eq!(report["settings"]["size"], size);
        assert_eq!(report["runs"][0]["frames"], frames, "{name}");
    }
}

#[test]
fn a_cut_off_mp4_plays_if_it_has_its_index_and_else_says_so() {
    let sandbox = Sandbox::new();
    for (name, options) in [("first.mp4", "-movflags faststart"), ("last.mp4", "")] {
        make(&sandbox, name, "testsrc=s=64x48:d=4,format=yuv420p", options);
        let bytes = fs::read(sandbox.path(name)).unwrap();
        fs::write(sandbox.path(name), &bytes[..bytes.len() * 3 / 4]).unwrap();
    }
    let frames = sandbox.json(&format!("{RUN} --source first.mp4"))["runs"][0]["frames"].as_u64();
    assert!((10..100).contains(&frames.unwrap()), "{frames:?}");
    assert_refused(&mut sandbox.command(&format!("{RUN} --source last.mp4")), 1, &["cut off"]);
}

#[test]
fn what_is_past_a_limit_is_refused_with_the_limit() {
    let sandbox = Sandbox::new();
    let stages: String = (0..65).map(|number| format!("[stages.s{number}]\nms = 1\n")).collect();
    for (option, text, limit) in [
        ("--scene", "[[pass]]\nshader = 'grain'\n".repeat(257), "256 passes"),
        ("--profile", stages, "64 stages"),
        ("--profile", "#".repeat(16 << 20), "16 MiB"),
        ("--schedule", "[threads.a]\nstages = ['segment']\nworkers = 25".into(), "24 workers"),
    ] {
        sandbox.write("f.toml", &format!("format = 1\n{text}"));
        let arguments = format!("run --headless --source demo {option} f.toml");
        assert_refused(&mut sandbox.command(&arguments), 1, &["f.toml", limit]);
    }
    assert_refused(&mut sandbox.command(&format!("{RUN} --size 8193x10")), 2, &["8192"]);
    for (name, codec) in [("wide.png", "png"), ("wide.bmp", "bmp"), ("wide.mkv", "ffv1")] {
        make(&sandbox, name, "color=s=8194x16", &format!("-frames:v 1 -c:v {codec}"));
        assert_refused(&mut sandbox.command(&format!("{RUN} --source {name}")), 1, &["8192"]);
    }
}

#[cfg(unix)]
#[test]
fn every_command_takes_any_name_for_its_inputs_and_outputs() {
    const SMALL: &str = "--vision keyed --size 32x18 --frames 24 --pace every-frame";
    let (sandbox, name) = (Sandbox::new(), "-my 映画: 12:30 100%d");
    let path = |end: &str| sandbox.path(&format!("{name}{end}"));
    let command = |arguments: &str| {
        let mut command = sandbox.command("");
        command.args(arguments.split_whitespace().map(|word| word.replace("NAME", name)));
        command
    };
    make(&sandbox, &format!("{name}.mp4"), "testsrc=s=64x48", "-frames:v 2");
    fs::write(path(".scene"), "format = 1\n[[pass]]\nshader = 'show-mask'").unwrap();
    fs::write(path(".profile"), "format = 1\n[stages.segment]\nms = 1").unwrap();
    fs::write(path(".pftrace"), include_bytes!("../../fixtures/app.pftrace")).unwrap();

    let work = format!("--source NAME.mp4 --scene NAME.scene {SMALL}");
    let model = "--profile NAME.profile --schedule NAME.schedule";
    for arguments in [
        "advise --profile NAME.profile --frames 30 --out NAME.schedule".to_owned(),
        format!("simulate {model} --trace NAME.1 --csv NAME.2 --html NAME.3"),
        format!("run --headless {work} {model} --record NAME.mkv --detections NAME.4"),
        format!("compare {work} {model} --trace NAME.5 --csv NAME.6"),
        format!("calibrate {work} --out NAME.7"),
        "calibrate --from-trace NAME.pftrace --frame onDrawFrame --out NAME.8".to_owned(),
        "analyze NAME.pftrace NAME.pftrace --frame onDrawFrame --html NAME.9 --json".to_owned(),
    ] {
        fs::write(path(".json"), crate::program::succeed(&mut command(&arguments))).unwrap();
    }
    crate::program::succeed(&mut command("diff NAME.json NAME.json"));
    for end in (1..=9).map(|number| number.to_string()).chain(["mkv".into()]) {
        assert!(path(&format!(".{end}")).metadata().unwrap().len() > 0, "{end}");
    }
    let onto_input = format!("run --headless {work} --record ./NAME.mp4");
    assert_refused(&mut command(&onto_input), 2, &["already an input"]);
}

#[cfg(target_os = "linux")]
mod linux {
    use std::{io, os::unix::fs::PermissionsExt};

    use super::*;
    use crate::program::running::{Running, exists, kill};

    #[test]
    fn when_either_ffmpeg_dies_the_results_are_kept_and_the_other_is_not_left_behind() {
        for (victim, words) in [("pipe:1", "cannot play long.mp4"), ("pipe:0", "v.mp4")] {
            let sandbox = Sandbox::new();
            make(&sandbox, "long.mp4", "color=s=64x48:d=120", "-preset ultrafast");
            sandbox.write("v.mp4", "earlier");
            let arguments = "run --headless --vision keyed --scene mask --source long.mp4 --json \
                             --record v.mp4 --trace t.json";
            let mut running = Running::start(&sandbox, &mut sandbox.command(arguments));
            running.until_it_writes(30_000);
            let both = running.children();
            let is_victim = |id: &&String| {
                fs::read_to_string(format!("/proc/{id}/cmdline")).unwrap().contains(victim)
            };
            kill("KILL", both.iter().find(is_victim).unwrap());
            running.assert_ends(1, &format!("{words}: ffmpeg stopped"));
            assert!(both.len() == 2 && !both.iter().any(|id| exists(id)));
            assert!(running.run()["frames"].as_u64() > Some(0) && sandbox.path("t.json").exists());
            let is_earlier = fs::read(sandbox.path("v.mp4")).unwrap() == b"earlier";
            assert_eq!(is_earlier, victim == "pipe:0");
        }
    }

    #[test]
    fn an_interruption_stops_an_ffprobe_or_ffmpeg_that_hangs_on_opening() {
        const PROBE: &str = r#"echo '{"streams": [{}], "format": {"format_name": "mov"}}'"#;
        const HANG: &str = ": >hung; exec /bin/sleep 200";
        for probe in [HANG, PROBE] {
            let sandbox = Sandbox::new();
            for (program, script) in [("ffprobe", probe), ("ffmpeg", HANG)] {
                sandbox.write(program, &format!("#!/bin/sh\n{script}"));
                fs::set_permissions(sandbox.path(program), fs::Permissions::from_mode(0o755))
                    .unwrap();
            }
            sandbox.write("v.mp4", "anything");
            let mut command = sandbox.command(&format!("{RUN} --source v.mp4"));
            let mut running = Running::start(&sandbox, command.env("PATH", sandbox.path("")));
            running.until("hang", || sandbox.path("hung").exists().then_some(()));
            let hung = running.children().remove(0);
            running.assert_quits();
            assert!(!exists(&hung) && !sandbox.read("err").contains("damaged"));
        }
    }

    #[test]
    fn a_second_ctrl_c_leaves_no_draft() {
        let sandbox = Sandbox::new();
        let arguments = format!(
            "{RUN} --source demo --size 64x36 --seconds 9999 --record v.mp4 --trace t.json"
        );
        let mut running = Running::start(&sandbox, &mut sandbox.command(&arguments));
        running.until_it_writes(10_000);
        // An encoder that is stuck, so that the first one cannot end the run.
        let encoder = running.children().remove(0);
        kill("STOP", &encoder);
        running.signal("INT");
        running.signal("TERM");
        running.assert_ends(1, "");
        // An orphan that is stopped gets SIGHUP, and may be gone already.
        _ = sandbox.program("sh").args(["-c", &format!("kill -s KILL {encoder}")]).output();
    }

    #[test]
    fn a_closed_pipe_loses_no_file_and_is_no_crash() {
        let sandbox = Sandbox::new();
        let closed = || io::pipe().unwrap().1;
        let run = format!("{RUN} --source demo --size 32x18 --frames 2");
        for (arguments, status, file) in [
            (format!("{run} --csv 1.csv"), 0, "1.csv"),
            (format!("{run} --csv 2.csv --trace /dev/stdout"), 1, "2.csv"),
            ("models --models none".into(), 1, "none"),
            ("simulate --profile ideal --frames 20 --json --csv 3.csv".into(), 0, "3.csv"),
            ("advise --profile ideal --frames 20 --max-workers 0 --out s.toml".into(), 0, "s.toml"),
            ("completions bash".into(), 0, ""),
            ("--help".into(), 0, ""),
        ] {
            let mut command = sandbox.command(&arguments);
            let ended = command.env("PATH", "").stdout(closed()).stderr(closed()).status().unwrap();
            assert!(
                ended.code() == Some(status) && sandbox.path(file).exists(),
                "{arguments}: {ended}"
            );
        }
    }
}
