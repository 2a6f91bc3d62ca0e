//! The thread that owns a camera.
//!
//! A driver queues frames for a reader that is late, and a read can hang. So this thread does
//! nothing but read, and keeps only the newest frame. When the camera fails, it keeps trying to open
//! it again. If it hangs, it is abandoned.

use std::{
    mem,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use parking_lot::{Condvar, Mutex};

use super::{Decoder, Device, Mode, RECONNECT, Shot, list};
use crate::{
    frame::Size,
    interrupt,
    source::{CameraInfo, PATIENCE, Request},
};

const OPEN_LIMIT: Duration = Duration::from_secs(10);
/// Time for the read in progress to return, so that the camera is free to be opened again.
const CLOSE_LIMIT: Duration = Duration::from_millis(500);
const RETRY_INTERVAL: Duration = Duration::from_millis(250);

/// What a wait for a frame came to.
pub enum News {
    /// The newest frame, and how many it overwrote. After a reconnection, its decoder comes with it.
    Frame {
        shot: Shot,
        overwritten: u64,
        decoder: Option<Decoder>,
    },
    /// The camera has failed, and why it is not back.
    Lost(String),
    Silence,
}

pub struct Reader {
    mailbox: Arc<Mailbox>,
    /// Disconnects when the thread has released the camera.
    opened: mpsc::Receiver<Result<(Mode, Decoder)>>,
}

impl Reader {
    /// Opens `camera`, which is one of `listed`.
    pub fn start(
        camera: &CameraInfo,
        mut listed: Vec<CameraInfo>,
        request: &Request,
    ) -> Result<(Self, Mode, Decoder)> {
        listed.retain(|other| other != camera);
        let wanted = Wanted { camera: camera.clone(), others: listed, request: request.clone() };
        let (mailbox, (report, opened)) = (Arc::new(Mailbox::default()), mpsc::channel());
        let reader = Self { mailbox: Arc::clone(&mailbox), opened };
        thread::Builder::new().name("camera".into()).spawn(move || {
            match Device::open(wanted.camera.index, &wanted.request) {
                Ok((device, decoder)) => {
                    if report.send(Ok((device.mode, decoder))).is_ok() {
                        mailbox.serve(device, &wanted);
                    }
                }
                Err(error) => _ = report.send(Err(error)),
            }
        })?;
        let (mode, decoder) = interrupt::receive(&reader.opened, OPEN_LIMIT)?
            .with_context(|| format!("it does not answer; {RECONNECT}"))??;
        Ok((reader, mode, decoder))
    }

    /// Waits a little for a frame.
    pub fn take(&self) -> News {
        let mut slot = self.mailbox.slot.lock();
        self.mailbox.changed.wait_while_for(&mut slot, |slot| slot.newest.is_none(), PATIENCE);
        let Some(shot) = slot.newest.take() else {
            return slot.failure.clone().map_or(News::Silence, News::Lost);
        };
        let overwritten = mem::take(&mut slot.overwritten);
        News::Frame { shot, overwritten, decoder: slot.decoder.take() }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.mailbox.update(|slot| slot.is_closed = true);
        _ = self.opened.recv_timeout(CLOSE_LIMIT);
    }
}

/// What it takes to find a camera again, since it may come back under another number.
struct Wanted {
    camera: CameraInfo,
    /// A second camera of the same make must not take its place.
    others: Vec<CameraInfo>,
    request: Request,
}

impl Wanted {
    /// `None` while it is not plugged in.
    fn reopen(&self, size: Size) -> Result<Option<(Device, Decoder)>> {
        let is_it =
            |found: &CameraInfo| found.name == self.camera.name && !self.others.contains(found);
        let Some(camera) = list().into_iter().find(is_it) else { return Ok(None) };
        let (device, decoder) = Device::open(camera.index, &self.request)?;
        ensure!(device.mode.size == size, "it no longer offers {size}; choose it again");
        Ok(Some((device, decoder)))
    }
}

#[derive(Default)]
struct Mailbox {
    slot: Mutex<Slot>,
    changed: Condvar,
}

#[derive(Default)]
struct Slot {
    newest: Option<Shot>,
    overwritten: u64,
    decoder: Option<Decoder>,
    failure: Option<String>,
    is_closed: bool,
}

impl Mailbox {
    /// Reads until the mailbox is closed.
    fn serve(&self, device: Device, wanted: &Wanted) {
        let (size, mut device) = (device.mode.size, Some(device));
        while !self.slot.lock().is_closed {
            let step = match &mut device {
                Some(device) => device.read().map(|shot| self.post(shot)),
                None => self.retry(wanted, size).map(|reopened| device = reopened),
            };
            if let Err(error) = step {
                self.update(|slot| slot.failure = Some(format!("{error:#}")));
                device = None;
            }
        }
    }

    fn post(&self, shot: Shot) {
        self.update(|slot| {
            slot.overwritten += u64::from(slot.newest.replace(shot).is_some());
            slot.failure = None;
        });
    }

    fn retry(&self, wanted: &Wanted, size: Size) -> Result<Option<Device>> {
        let is_open = |slot: &mut Slot| !slot.is_closed;
        if !self.changed.wait_while_for(&mut self.slot.lock(), is_open, RETRY_INTERVAL).timed_out()
        {
            return Ok(None);
        }
        let (device, decoder) = wanted.reopen(size)?.unzip();
        self.update(|slot| (slot.newest, slot.decoder) = (None, decoder));
        Ok(device)
    }

    fn update(&self, change: impl FnOnce(&mut Slot)) {
        change(&mut self.slot.lock());
        self.changed.notify_all();
    }
}
