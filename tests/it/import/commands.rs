//! The commands, as docs/your-app.md uses them.

use std::fs;

use serde_json::{Value, json};

use super::{assert_within, fixture};
use crate::program::{Sandbox, assert_refused};

const SLICES: &str = "--frame onDrawFrame --map segment=Invoke@gpu --map face=detectFaces";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::copy(fixture("app.pftrace"), sandbox.path("app.pftrace")).unwrap();
    sandbox
}

#[test]
fn the_suggested_command_reports_on_the_app() {
    let sandbox = sandbox();
    let listing = sandbox.run("analyze app.pftrace");
    let row = listing.lines().find(|line| line.starts_with("Choreographer#doFrame *")).unwrap();
    assert!(row.contains("example.effects") && row.contains(" 360 "), "{listing}");
    let command = listing.lines().find_map(|line| line.strip_prefix("  framelab ")).unwrap();

    let run = &sandbox.json(command)["runs"][0];
    assert_eq!((&run["schedule"], &run["kind"]), (&json!("sync"), &json!("measured")));
    assert_eq!((&run["frames"], &run["bottleneck"]), (&json!(103), &json!("face")));
    for (figure, expected) in [
        ("/fps", 17.0),
        ("/camera_fps", 30.0),
        ("/dropped", 77.0),
        ("/stages/segment/ms/mean", 19.0),
        ("/stages/face/ms/mean", 25.0),
        ("/stages/render/ms/mean", 13.0),
    ] {
        assert_within(0.02, run.pointer(figure).and_then(Value::as_f64).unwrap(), expected, figure);
    }
}

#[test]
fn what_a_trace_cannot_tell_is_null() {
    let report = sandbox().json(&format!("analyze app.pftrace {SLICES}"));
    let figures = "latency_ms mask_age_frames gpu_busy dropped camera_fps cpu_ms_per_frame \
        misalignment/mask stages/face/cpu_ms";
    let paths = figures.split_whitespace().map(|figure| format!("/runs/0/{figure}"));
    for path in paths.chain(["/environment/cpu", "/settings/fps"].map(String::from)) {
        assert_eq!(report.pointer(&path), Some(&Value::Null), "{path}");
    }
}

#[test]
fn process_and_range_narrow_it() {
    let sandbox = sandbox();
    let listing = sandbox.json("analyze app.pftrace --process flinger --range 1..2");
    let [slice] = &listing["slices"].as_array().unwrap()[..] else { panic!("{listing}") };
    assert_eq!((&slice["name"], &slice["count"]), (&json!("composite *"), &json!(60)));
    let report = sandbox.json(&format!("analyze app.pftrace {SLICES} --process 4690 --range 3.."));
    assert_eq!(report["runs"][0]["frames"], 51);
}

#[test]
fn a_request_that_does_not_match_is_refused_with_what_would() {
    let sandbox = sandbox();
    for (arguments, status, words) in [
        ("--frame ondrawframe", 2, "The nearest names are `onDrawFrame`"),
        ("--frame onDrawFrame --map segment=Invok", 2, "The nearest names are `Invoke@-1/0`"),
        ("--frame onDrawFrame@thread=Main", 2, "runs on GLThread 41"),
        ("--frame onDrawFrame --map segment=Invoke --map face=Invoke", 2, "@thread=NAME"),
        ("--frame *o*", 2, "Choose one with --process"),
        ("--process chrome", 2, "com.example.effects (4690)"),
        ("--range 60..", 2, "is 6.0 s long"),
        ("--frame onDrawFrame --range ..0.5", 1, "record for longer"),
    ] {
        let mut command = sandbox.command(&format!("analyze app.pftrace {arguments}"));
        assert_refused(&mut command, status, &["app.pftrace", words]);
    }
    let too_many = format!("analyze app.pftrace --frame a{}", " --map face=b".repeat(32));
    assert_refused(&mut sandbox.command(&too_many), 2, &["at most 31 of --map"]);
    sandbox.write("counters.json", r#"[{"ph": "C", "ts": 1}]"#);
    assert_refused(&mut sandbox.command("analyze counters.json"), 1, &["holds no slices"]);
    assert_refused(&mut sandbox.command("analyze absent.json"), 1, &["absent.json"]);
}

#[test]
fn a_slices_name_stays_text_in_the_listing_and_the_command() {
    let sandbox = Sandbox::new();
    let event = |ts| json!({"ph": "X", "ts": ts, "dur": 1, "name": "draw $(x) \u{1b}[2J"});
    sandbox.write("odd.json", &json!([0, 10, 20].map(event)).to_string());
    let listing = sandbox.run("analyze odd.json");
    assert!(!listing.contains('\u{1b}') && listing.contains("--frame 'draw $(x) "), "{listing}");
}

#[test]
fn calibrate_checks_itself_and_advise_takes_its_files() {
    let sandbox = sandbox();
    let printed =
        sandbox.run(&format!("calibrate --from-trace app.pftrace {SLICES} --out phone.toml"));
    assert!(printed.contains("observed 17.1, modelled 17.1"), "{printed}");
    let advice = sandbox.json("advise --profile phone.toml --current phone-schedule.toml");
    assert!(advice["runs"][0]["fps"].as_f64().unwrap() > 25.0, "{advice}");
}

#[test]
fn a_model_that_does_not_fit_is_called_out_by_both_commands() {
    let sandbox = sandbox();
    let calibrate = "calibrate --from-trace app.pftrace --frame eglSwapBuffers --out phone.toml";
    for command in [calibrate, "advise --profile phone.toml"] {
        let output = sandbox.command(command).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success() && said.contains("does not fit"), "{command}: {said}");
    }
}

#[test]
fn calibrate_writes_nothing_unless_it_can_write_both() {
    let sandbox = sandbox();
    for (arguments, status, words) in [
        ("--out app.pftrace", 2, "already an input"),
        ("--out a.toml --schedule-out a.toml", 2, "already an input"),
        ("--out a.toml --schedule-out no/b.toml", 1, "no/b.toml"),
        ("--out a.toml --map draw=applyFilters@after=fcae", 1, "Did you mean `face`?"),
        ("--out a.toml --scene mask", 2, "cannot be used with"),
    ] {
        let command = format!("calibrate --from-trace app.pftrace {SLICES} {arguments}");
        assert_refused(&mut sandbox.command(&command), status, &[words]);
        assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
    }
    let mut no_trace = sandbox.command("calibrate --out a.toml --frame onDrawFrame");
    assert_refused(&mut no_trace, 2, &["--from-trace"]);
}
