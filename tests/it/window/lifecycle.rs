//! What a phone does to the window, done to it here: a touch, and a spell in the background.

use std::{
    env, fs,
    process::Command,
    time::{Duration, Instant},
};

use framelab::{
    cli,
    ui::{self, App},
};
use serde_json::Value;
use winit::{
    application::ApplicationHandler,
    event::{DeviceId, Touch, TouchPhase, WindowEvent},
    event_loop::{ActiveEventLoop, EventLoop},
    platform::x11::EventLoopBuilderExtX11,
    window::WindowId,
};

use super::desktop::Desktop;
use crate::{
    program::succeed,
    webcam::mock::{Format, MockCamera, Mode},
};

const PATIENCE: Duration = Duration::from_secs(120);
const IS_APP: &str = "FRAMELAB_TEST_IS_APP";

/// Taps `sync`, sends the window to the background, brings it back, and closes it.
struct Phone {
    app: App,
    step: usize,
    deadline: Instant,
    finished_trace: String,
}

fn widget(name: &str) -> Option<[f64; 2]> {
    let map: Value = serde_json::from_slice(&fs::read("widgets.json").ok()?).unwrap();
    serde_json::from_value(map["widgets"][name].clone()).ok()
}

fn has_render_thread() -> bool {
    let mut threads = fs::read_dir("/proc/self/task").unwrap().flatten();
    threads.any(|thread| fs::read(thread.path().join("comm")).is_ok_and(|name| name == b"render\n"))
}

impl ApplicationHandler for Phone {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.app.use_demo("The camera was refused.");
        self.app.resumed(event_loop);
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        self.app.window_event(event_loop, id, event);
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        assert!(Instant::now() < self.deadline, "stuck at step {}", self.step);
        self.app.about_to_wait(event_loop);
        match self.step {
            0 if widget("double-buffer, measured").is_some() => {
                let (device_id, location) = (DeviceId::dummy(), widget("sync").unwrap().into());
                for phase in [TouchPhase::Started, TouchPhase::Ended] {
                    let touch = Touch { device_id, phase, location, force: None, id: 0 };
                    self.app.window_event(event_loop, WindowId::dummy(), WindowEvent::Touch(touch));
                }
            }
            1 if widget("sync, measured").is_some() => {
                assert!(has_render_thread() && !fs::exists("trace.json").unwrap());
                self.app.suspended(event_loop);
                self.finished_trace = fs::read_to_string("trace.json").unwrap();
                fs::remove_file("widgets.json").unwrap();
            }
            2 if !has_render_thread() => self.app.resumed(event_loop),
            3 if widget("sync, measured").is_some() => event_loop.exit(),
            _ => return,
        }
        self.step += 1;
    }
}

fn event_loop() -> EventLoop<()> {
    EventLoop::builder().with_any_thread(true).build().unwrap()
}

fn be_the_app() {
    let options = "--source missing.y4m --size 160x90 --scene mask --trace trace.json";
    let ran = cli::run_in_window(options.split(' ').map(Into::into).collect(), |launch| {
        let (app, deadline) = (App::new(launch), Instant::now() + PATIENCE);
        let mut phone = Phone { app, step: 0, deadline, finished_trace: String::new() };
        event_loop().run_app(&mut phone).unwrap();
        let ending = phone.app.finish();
        assert_eq!(phone.step, 4, "{:?}", ending.1);
        assert!(fs::read_to_string("trace.json").unwrap() == phone.finished_trace);
        ending
    });
    ran.unwrap();
}

/// The command that makes this test the app. A process gets one event loop and one display, so that
/// is another.
fn as_app(desktop: &Desktop) -> Command {
    let mut app = desktop.sandbox.program(env::current_exe().unwrap().to_str().unwrap());
    app.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    app.envs(desktop.command("").get_envs().filter_map(|(name, value)| Some((name, value?))));
    app.env(IS_APP, "1");
    app
}

#[test]
fn a_camera_that_will_not_start_gives_way_to_the_demo_with_the_cause_on_screen() {
    if env::var_os(IS_APP).is_some() {
        let options = "--source webcam --vision keyed --size 160x90 --scene mask --frames 60 --record v.y4m --json";
        let show = |launch| ui::run(event_loop(), launch);
        return cli::run_in_window(options.split(' ').map(Into::into).collect(), show).unwrap();
    }
    let camera = MockCamera::showing(&Mode::new(Format::Yuyv));
    for (fault, cause) in [("busy", "close that program"), ("hung", "sent nothing")] {
        let desktop = Desktop::new(super::SCREEN);
        camera.controls().set_fault(fault);
        let report = succeed(as_app(&desktop).envs(camera.env()));
        assert!(report.contains("\"source\": \"demo\""), "{report}");
        let says_why = |text: &String| text.contains("This is the demo") && text.contains(cause);
        assert!(desktop.widgets().keys().any(says_why) && desktop.sandbox.path("v.y4m").exists());
    }
}

#[test]
fn the_background_finishes_the_trace_and_the_window_returns_as_it_was_left() {
    if env::var_os(IS_APP).is_some() {
        return be_the_app();
    }
    let desktop = Desktop::new(super::SCREEN);
    succeed(&mut as_app(&desktop));
    let trace = super::events(&desktop.sandbox.read("trace.json"));
    assert!(trace.iter().any(|event| event["name"] == "schedule: sync"));
}

#[test]
fn an_app_refuses_what_needs_no_window_and_never_exits_the_process() {
    for (options, status) in [("--version", 0), ("--headless", 2), ("compare", 2), ("--fsp 9", 2)] {
        let options = options.split(' ').map(Into::into).collect();
        assert_eq!(cli::exit_status(cli::run_in_window(options, |_| unreachable!())), status);
    }
}
