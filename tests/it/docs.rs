//! Every `framelab` command in the README and the docs, typed into a shell.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use crate::program::{Sandbox, media};

/// Stands in for the program. It keeps real runs short, small and away from a real webcam.
pub const FRAMELAB: &str = r#"framelab() {
    case ${1:--} in --help | --version) ;; -*) set -- run "$@" ;; esac
    case " $* " in *" --from-trace "* | *" --help "*) ;; " run "* | " compare "* | " calibrate "*)
        case " $* " in *" --source"*) ;; *) set -- "$@" --source demo ;; esac
        case " $* " in *" --size"*) ;; *) set -- "$@" --size 160x90 ;; esac
        case " $* " in *" --frames"* | *" --seconds"*) ;; *) set -- "$@" --frames 24 ;; esac
        case " $* " in *" --pace"*) ;; " calibrate "*) set -- "$@" --pace every-frame ;; esac
    esac
    "$PROGRAM" "$@"
}
"#;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|page| page.extension().is_some_and(|end| end == "md"))
        .chain([root().join("README.md")])
}

/// The commands in a page's `sh` blocks, and after the prompts in its `console` blocks.
fn commands(page: &str) -> Vec<String> {
    let (page, mut commands) = (page.replace("\\\n", ""), Vec::new());
    for block in page.split("```").skip(1).step_by(2) {
        let prompt = match block.lines().next() {
            Some("sh") => "",
            Some("console") => "$ ",
            _ => continue,
        };
        // A block may define one function around the program, and then call that.
        let (function, name, rest) = match block.split_once("\n}\n") {
            Some((before, rest)) => {
                let (name, body) = before.split_once("() {").unwrap();
                let name = name.lines().last().unwrap();
                (format!("{name}() {{{body}\n}}\n"), name, rest)
            }
            None => (String::new(), "framelab", block),
        };
        let typed = rest.lines().filter_map(|line| line.trim().strip_prefix(prompt));
        let calls = typed
            .filter(|line| line.starts_with("framelab ") || line.starts_with(&format!("{name} ")));
        commands.extend(calls.map(|call| function.clone() + &call.replace("../base/", "")));
    }
    commands
}

/// A folder with the files that the docs take a reader to have.
pub fn readers_folder() -> Sandbox {
    let sandbox = Sandbox::new();
    let copy = |from: &Path, names: &[&str]| {
        names.iter().for_each(|name| _ = fs::copy(from, sandbox.path(name)).unwrap())
    };
    let models = env::var_os("FRAMELAB_MODELS").expect("FRAMELAB_MODELS is not set");
    copy(&media("video/sway.mp4"), &["clip.mp4"]);
    copy(&Path::new(&models).join("selfie_segmentation.tflite"), &["mine.tflite"]);
    copy(&root().join("src/schedule/presets/fork-join.toml"), &["mine.toml"]);
    copy(&root().join("profiles/mi-note2.toml"), &["phone.toml", "my-phone.toml"]);
    copy(
        &root().join("tests/fixtures/app.pftrace"),
        &["app.pftrace", "after.pftrace", "1.pftrace", "2.pftrace", "3.pftrace"],
    );
    fs::create_dir(sandbox.path("effects")).unwrap();
    copy(&root().join("scenes/mask.toml"), &["effects/glow.toml"]);
    let report = sandbox.run("analyze app.pftrace --range 2.. --frame onDrawFrame --map segment=Invoke@gpu --map face=detectFaces --json");
    ["before.json", "after.json", "baseline.json"]
        .iter()
        .for_each(|name| sandbox.write(name, &report));
    sandbox
}

#[test]
#[ignore = "needs FRAMELAB_MEDIA and FRAMELAB_MODELS"]
fn the_documented_commands_work() {
    let (mut tried, mut failures) = (0, Vec::new());
    for page in pages() {
        let sandbox = readers_folder();
        for command in commands(&fs::read_to_string(&page).unwrap()) {
            let mut shell = sandbox.program("sh");
            shell.args(["-c", &[FRAMELAB, &command].concat()]);
            let output = shell.env("PROGRAM", env!("CARGO_BIN_EXE_framelab")).output().unwrap();
            // 3 is an answer too: a gate or a constraint that these stand-ins do not meet.
            if !matches!(output.status.code(), Some(0 | 3)) {
                failures.push(format!("{command}\n{}", String::from_utf8_lossy(&output.stderr)));
            }
            tried += 1;
        }
    }
    assert!(tried > 20 && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_link_between_the_docs_leads_to_a_file() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for link in links.filter(|link| !link.starts_with("http")) {
            assert!(
                page.parent().unwrap().join(link).exists(),
                "{} links to {link}",
                page.display()
            );
        }
    }
}
