//! `framelab diff`. The fixtures are reports as the first release stored them: never regenerate them.

use framelab::report::Report;
use serde_json::{Value, json};

use crate::program::{Sandbox, assert_refused};

/// `compare --repeat 3` under a profile.
const EMULATED: &str = include_str!("../fixtures/report-1-emulated.json");
/// `analyze` of `app.pftrace`.
const APP: &str = include_str!("../fixtures/report-1-app.json");

/// A folder with `report` as a.json, and as b.json with some values replaced.
fn changed(report: &str, changes: &[(&str, Value)]) -> Sandbox {
    let (sandbox, mut json) = (Sandbox::new(), serde_json::from_str::<Value>(report).unwrap());
    changes.iter().for_each(|(path, value)| *json.pointer_mut(path).unwrap() = value.clone());
    sandbox.write("a.json", report);
    sandbox.write("b.json", &json.to_string());
    sandbox
}

/// The exit status, and everything printed.
fn gate(sandbox: &Sandbox, gates: &str) -> (i32, String) {
    let output =
        sandbox.command(&format!("diff a.json b.json --fail-on {gates}")).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[test]
fn stored_reports_still_open_and_compare_with_todays() {
    for report in [EMULATED, APP] {
        assert!(serde_json::from_str::<Report>(report).unwrap().runs[0].summary.fps.is_some());
    }
    let sandbox = changed(APP, &[]);
    let trace = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/app.pftrace");
    let mut analyze =
        sandbox.command("analyze --json --map face=detectFaces --map segment=Invoke@gpu");
    sandbox
        .write("b.json", &crate::program::succeed(analyze.args(["--frame", "onDrawFrame", trace])));
    assert_eq!(gate(&sandbox, "fps<-0.1%,fps>+0.1%,stages.*.ms.p95>+0.1%").0, 0);
}

#[test]
fn a_regression_exits_3_and_names_each_gate() {
    let slower = [("/runs/0/fps", json!(15.0)), ("/runs/0/stages/face/ms/mean", json!(33.0))];
    let sandbox = changed(APP, &slower);
    let (status, said) = gate(&sandbox, "fps<-5%,stages.*.ms.mean>+2,frame_ms.p95>120");
    assert_eq!(
        (status, said.matches("FAILED").count(), said.matches("passed").count()),
        (3, 2, 3),
        "{said}"
    );
    assert!(said.contains("fps is 15.00, from 17.08, which fails `fps<-5%`"), "{said}");
    assert_eq!(gate(&sandbox, "fps<-15%").0, 0);
    assert!(sandbox.run("diff a.json b.json").contains("-12.2%"));
    assert_eq!(sandbox.json("diff a.json b.json")["runs"][0]["figures"][0]["after"]["value"], 15.0);
}

#[test]
fn a_change_within_the_repeats_spread_passes_with_a_notice() {
    let with_repeats = |rates: [f64; 3]| {
        let paths = [
            "/runs/0/repeats/0/fps",
            "/runs/0/fps",
            "/runs/0/repeats/1/fps",
            "/runs/0/repeats/2/fps",
        ];
        let rates = [rates[0], rates[1], rates[1], rates[2]].map(Value::from);
        gate(&changed(EMULATED, &Vec::from_iter(paths.into_iter().zip(rates))), "fps<-5%")
    };
    let (status, said) = with_repeats([14.0, 17.0, 21.0]);
    assert!(status == 0 && said.contains("within the repeats' spread"), "{said}");
    assert_eq!(with_repeats([16.9, 17.0, 17.1]).0, 3);
    assert_eq!(with_repeats([5.0, 17.0, 17.1]).0, 3, "one bad repeat must not excuse the others");
}

#[test]
fn runs_of_one_name_are_paired_in_order() {
    let with_rates = |rates: &[f64]| {
        let run = |fps| json!({"schedule": "mine", "kind": "measured", "fps": fps});
        json!({"format": 1, "settings": {}, "runs": Vec::from_iter(rates.iter().map(run))})
            .to_string()
    };
    let sandbox = Sandbox::new();
    sandbox.write("a.json", &with_rates(&[30.0, 20.0]));
    for (rates, status) in [(&[30.0, 20.0][..], 0), (&[30.0, 10.0], 3), (&[30.0], 2)] {
        sandbox.write("b.json", &with_rates(rates));
        assert_eq!(gate(&sandbox, "fps<-5%").0, status, "{rates:?}");
    }
}

#[test]
fn what_cannot_be_judged_is_refused() {
    let null = Value::Null;
    for (report, change, gates, words) in [
        (
            EMULATED,
            ("/settings/size", json!("64x36")),
            "fps<1",
            r#"size is "160x90", then "64x36""#,
        ),
        (EMULATED, ("/runs/0/faces", json!(5)), "fps<1", "no run of double-buffer, 1 face"),
        (EMULATED, ("/runs/0/kind", json!("simulated")), "fps<1", "emulated in one report"),
        (EMULATED, ("/runs/0/latency_ms", null.clone()), "latency_ms.p95>1", "null in the second"),
        (EMULATED, ("/format", json!(1)), "stages.segment.ms.mean>+5%", "hides a regression"),
        (EMULATED, ("/format", json!(1)), "cpu_ms_per_frame>+5%", "hides a regression"),
        (APP, ("/format", json!(1)), "latency_ms.p95>120", "is null"),
        (APP, ("/runs/0/fps", null), "fps<-5%", "is null"),
        (APP, ("/format", json!(1)), "frame_ms.p59>1", "Did you mean `frame_ms.p"),
        (APP, ("/settings/slices/0", json!("doFrame")), "fps<1", "slices is"),
    ] {
        let sandbox = changed(report, &[change]);
        let mut command = sandbox.command(&format!("diff a.json b.json --fail-on {gates}"));
        assert_refused(&mut command, 2, &[words]);
    }
    assert_eq!(gate(&changed(EMULATED, &[]), "stages.segment.cpu_ms.mean>+5%").0, 0);
}

#[test]
fn a_file_that_is_no_report_is_a_failure() {
    let sandbox = changed(APP, &[]);
    sandbox.write("b.json", "\n");
    assert_refused(&mut sandbox.command("diff a.json b.json"), 1, &["b.json", "it is empty"]);
    for (change, words) in [
        (("/format", json!(2)), "upgrade it"),
        (("/format", json!("1")), "whole number"),
        (("/runs", json!([])), "no runs"),
    ] {
        assert_refused(
            &mut changed(APP, &[change]).command("diff a.json b.json"),
            1,
            &["b.json", words],
        );
    }
}
