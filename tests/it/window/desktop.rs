//! The real window on a private Xvfb, worked with xdotool.

use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;

use crate::program::{Sandbox, succeed};

/// Generous, because a loaded machine draws a frame a second.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Default, serde::Deserialize)]
struct Map {
    frame: u64,
    widgets: HashMap<String, [f32; 2]>,
}

/// A process that does not outlive its test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Desktop {
    app: Option<Process>,
    _server: Process,
    display: String,
    pub sandbox: Sandbox,
}

impl Desktop {
    /// A screen of this size, which the window fills.
    pub fn new(size: &str) -> Self {
        let mut server = Command::new("Xvfb");
        server.args([
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-noreset",
            "-screen",
            "0",
            &format!("{size}x24"),
        ]);
        let mut server = server
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map(Process)
            .expect("Xvfb is needed");
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { app: None, _server: server, display: format!(":{number}"), sandbox: Sandbox::new() }
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.sandbox.command(arguments);
        command.env("DISPLAY", &self.display).env("WINIT_X11_SCALE_FACTOR", "1");
        command.env("XDG_CONFIG_HOME", self.sandbox.path("config"));
        command.env("FRAMELAB_WIDGET_MAP", self.sandbox.path("widgets.json"));
        command
    }

    /// Opens the window on a small demo.
    pub fn open(&mut self, arguments: &str) {
        self.start(&mut self.command(&format!("--source demo --size 160x90 --json {arguments}")));
    }

    /// Opens the window with any [`Desktop::command`].
    pub fn start(&mut self, command: &mut Command) {
        self.spawn(command);
        self.find("Pause");
        self.window("windowfocus", "");
    }

    /// The same, without waiting for it.
    pub fn spawn(&mut self, command: &mut Command) {
        _ = fs::remove_file(self.sandbox.path("widgets.json"));
        command.stdout(fs::File::create(self.sandbox.path("report.json")).unwrap());
        command.stderr(fs::File::create(self.sandbox.path("messages")).unwrap());
        self.app = Some(Process(command.spawn().unwrap()));
    }

    fn xdotool(&self, arguments: &str) {
        succeed(
            Command::new("xdotool")
                .args(arguments.split_whitespace())
                .env("DISPLAY", &self.display),
        );
    }

    /// Runs an xdotool command on the window.
    pub fn window(&self, command: &str, arguments: &str) {
        self.xdotool(&format!("search --name ^framelab$ {command} %1 {arguments}"));
    }

    pub fn until<T>(&self, what: &str, mut look: impl FnMut() -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(found) = look() {
                return found;
            }
            let messages = || self.sandbox.read("messages");
            assert!(
                Instant::now() < deadline,
                "no {what} among {:?}: {}",
                self.widgets().keys(),
                messages()
            );
            assert!(!messages().contains("panicked"), "{}", messages());
            thread::sleep(Duration::from_millis(20));
        }
    }

    fn map(&self) -> Map {
        let text = fs::read_to_string(self.sandbox.path("widgets.json"));
        text.map(|text| serde_json::from_str(&text).unwrap()).unwrap_or_default()
    }

    pub fn widgets(&self) -> HashMap<String, [f32; 2]> {
        self.map().widgets
    }

    /// Waits for a widget to appear and keep its place for some frames, and returns its middle.
    pub fn find(&self, widget: &str) -> [f32; 2] {
        let (mut place, mut since) = (None, 0);
        self.until(widget, || {
            let Map { frame, widgets } = self.map();
            if std::mem::replace(&mut place, widgets.get(widget).copied()) != place {
                since = frame;
            }
            place.filter(|_| frame >= since + 3)
        })
    }

    pub fn click(&self, widget: &str) {
        let [x, y] = self.find(widget);
        self.xdotool(&format!("mousemove {x} {y} click 1"));
    }

    pub fn pick(&self, list: &str, option: &str) {
        self.click(list);
        self.click(&format!("{list}: {option}"));
    }

    pub fn press(&self, keys: &str) {
        self.xdotool(&format!("key {keys}"));
    }

    /// Waits for a file that the window saves.
    pub fn saved(&self, name: &str) -> String {
        self.until(name, || fs::read_to_string(self.sandbox.path(name)).ok())
    }

    /// Waits for the program to end well, and returns its report.
    pub fn report(&mut self) -> Value {
        self.report_after(0)
    }

    /// The same for any exit status.
    pub fn report_after(&mut self, expected: i32) -> Value {
        let mut app = self.app.take().unwrap();
        let status = self.until("exit", || app.0.try_wait().unwrap());
        assert_eq!(status.code(), Some(expected), "{}", self.sandbox.read("messages"));
        serde_json::from_str(&self.sandbox.read("report.json")).unwrap()
    }

    pub fn quit(&mut self) -> Value {
        self.press("q");
        self.report()
    }
}
