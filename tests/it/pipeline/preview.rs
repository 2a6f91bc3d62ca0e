//! What a window gets while the threads are not ready yet.

use std::{
    sync::{Arc, Barrier},
    thread,
    time::Duration,
};

use framelab::{
    pipeline::{Length, Outputs, Pace, Pipeline, Screen, Settings},
    timeline::Event,
    vision::StageSpec,
};

use super::{Custom, SIZE};

#[test]
fn the_source_is_shown_while_a_stage_loads_and_no_frame_is_lost_to_that() {
    let (loaded, screen) = (Arc::new(Barrier::new(2)), Screen::new(false));
    let loading = Arc::clone(&loaded);
    let slow = StageSpec::new("slow", move || Ok((loading.wait(), Custom(|_| Ok(()))).1));
    let settings = Settings {
        custom_stages: vec![slow],
        size: Some(SIZE),
        length: Length::Frames(3),
        pace: Pace::EveryFrame,
        ..Settings::default()
    };
    let outputs = Outputs { screen: Some(screen.clone()), ..Outputs::default() };
    let mut pipeline = Pipeline::headless(&settings, outputs).unwrap();
    let look =
        |_| screen.take_preview().or_else(|| (thread::sleep(Duration::from_millis(20)), None).1);
    let preview = (0..3000).find_map(look).unwrap();
    assert!(screen.take().is_none());

    loaded.wait();
    let mut events = Vec::new();
    pipeline.wait(&mut events, |_| ()).unwrap();
    let shown = events.iter().filter_map(Event::presented).map(|shown| shown.frame.id);
    assert_eq!(shown.collect::<Vec<_>>(), [0, 0, 1, 2]);
    assert!(Arc::ptr_eq(&screen.take_captured()[0].1, &preview));
}
