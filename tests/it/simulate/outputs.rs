//! What the commands that need no GL do to files that are already there.

use std::{fs, io};

use crate::program::{Sandbox, assert_refused, succeed};

const INPUTS: [(&str, &[u8]); 3] = [
    ("p.toml", include_bytes!("../../../profiles/mi-note2.toml")),
    ("s.toml", include_bytes!("../../../src/schedule/presets/async.toml")),
    ("app.pftrace", include_bytes!("../../fixtures/app.pftrace")),
];
const SIMULATE: &str = "simulate --profile p.toml --schedule s.toml --frames 30";
const ADVISE: &str = "advise --profile p.toml --current s.toml --max-workers 0";
/// Each command, an option that names an output, and one of the command's inputs.
const CALLS: [(&str, &str, &str); 7] = [
    (SIMULATE, "--trace", "p.toml"),
    (SIMULATE, "--csv", "s.toml"),
    (SIMULATE, "--html", "s.toml"),
    (ADVISE, "--out", "s.toml"),
    (ADVISE, "--html", "p.toml"),
    ("analyze app.pftrace --frame onDrawFrame", "--html", "app.pftrace"),
    ("calibrate --from-trace app.pftrace --frame onDrawFrame", "--out", "app.pftrace"),
];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    INPUTS.iter().for_each(|(name, bytes)| fs::write(sandbox.path(name), bytes).unwrap());
    sandbox.write("result", "earlier");
    sandbox
}

#[test]
fn an_output_never_replaces_an_input_even_through_a_link() {
    for (command, option, input) in CALLS {
        let sandbox = sandbox();
        std::os::unix::fs::symlink(input, sandbox.path("link")).unwrap();
        for output in [&format!("./{input}"), "link"] {
            let mut call = sandbox.command(&format!("{command} {option} {output}"));
            assert_refused(&mut call, 2, &["already an input"]);
        }
    }
}

#[test]
fn a_full_disk_leaves_the_earlier_result_and_no_draft() {
    for (command, option, _) in CALLS {
        let sandbox = sandbox();
        // With the signal ignored, a write past the limit on a file's size fails as on a full disk.
        let script = format!(r#"trap "" XFSZ; ulimit -f 0; exec "$0" {command} {option} result"#);
        let mut shell = sandbox.program("sh");
        let output = shell.args(["-c", &script, env!("CARGO_BIN_EXE_framelab")]).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && said.contains("cannot write"),
            "{script}: {said}"
        );
        assert_eq!(sandbox.read("result"), "earlier", "{script}");
        assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), INPUTS.len() + 1, "{script}");
    }
}

#[test]
fn a_closed_pipe_costs_no_output() {
    for (command, option, _) in CALLS {
        let (sandbox, (_, unread)) = (sandbox(), io::pipe().unwrap());
        succeed(sandbox.command(&format!("{command} {option} result")).stdout(unread));
        assert!(sandbox.read("result").contains('\n'), "{command} {option}");
    }
}
