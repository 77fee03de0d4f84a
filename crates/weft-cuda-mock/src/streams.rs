//! Streams and events.

use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use crate::cards::{Card, current, current_outside_capture};
use crate::{Error, Outcome, export};

/// One piece of work in this many is held up, which lets other streams overtake it.
const DELAY_ODDS: u32 = 4;
const LONGEST_DELAY_MICROSECONDS: u64 = 300;

type Work = Box<dyn FnOnce() + Send>;

pub struct Stream {
    pub card: &'static Card,
    /// The end of the last work.
    tail: Mutex<Point>,
    thread: Sender<(Work, Point)>,
}

/// A point in a stream, and when it was passed.
#[derive(Clone, Default)]
struct Point(Arc<(Mutex<Option<Instant>>, Condvar)>);

struct Event {
    card: &'static Card,
    recorded: Mutex<Point>,
}

impl Point {
    fn passed() -> Self {
        let point = Self::default();
        point.pass();
        point
    }

    fn pass(&self) {
        *self.0.0.lock().unwrap() = Some(Instant::now());
        self.0.1.notify_all();
    }

    fn time(&self) -> Outcome<Instant> {
        self.0.0.lock().unwrap().ok_or(Error::NotReady)
    }

    fn wait(&self) {
        drop(self.0.1.wait_while(self.0.0.lock().unwrap(), |time| time.is_none()));
    }

    /// A fault is looked for last, so that work which it ended is never taken for done.
    fn query(&self, card: &Card) -> Outcome {
        let time = self.time();
        // The host's spin must not starve the streams on a machine with few cores.
        std::thread::yield_now();
        card.check().and(time.map(drop))
    }
}

impl Stream {
    fn new(card: &'static Card) -> Self {
        let (thread, work) = channel::<(Work, Point)>();
        std::thread::spawn(move || {
            for (work, end) in work {
                if fastrand::u32(..DELAY_ODDS) == 0 {
                    std::thread::sleep(Duration::from_micros(fastrand::u64(..LONGEST_DELAY_MICROSECONDS)));
                }
                if card.check().is_ok() {
                    work();
                }
                end.pass();
            }
        });
        Self { card, tail: Mutex::new(Point::passed()), thread }
    }

    pub fn add(&self, work: impl FnOnce() + Send + 'static) -> Outcome {
        if !std::ptr::eq(current()?, self.card) {
            return Err(Error::InvalidContext);
        }
        let mut tail = self.tail.lock().unwrap();
        *tail = Point::default();
        self.thread.send((Box::new(work), tail.clone())).expect("the thread outlives its stream");
        Ok(())
    }

    fn tail(&self) -> Point {
        self.tail.lock().unwrap().clone()
    }

    pub fn synchronize(&self) -> Outcome {
        self.tail().wait();
        self.card.check()
    }
}

impl Event {
    fn point(&self) -> Point {
        self.recorded.lock().unwrap().clone()
    }
}

export! {
    fn cuStreamCreate(stream: *mut Box<Stream>, _flags: u32) { stream.write(Box::new(Stream::new(current()?))) }
    fn cuStreamDestroy_v2(_stream: Box<Stream>) {}
    fn cuStreamQuery(stream: &Stream) { stream.tail().query(current_outside_capture()?)? }

    fn cuStreamWaitEvent(stream: &Stream, event: &Event, _flags: u32) {
        let point = event.point();
        stream.add(move || point.wait())?
    }

    fn cuEventCreate(event: *mut Box<Event>, _flags: u32) {
        event.write(Box::new(Event { card: current()?, recorded: Mutex::new(Point::passed()) }))
    }

    fn cuEventDestroy_v2(_event: Box<Event>) {}

    fn cuEventRecord(event: &Event, stream: &Stream) {
        if !std::ptr::eq(event.card, stream.card) {
            Err(Error::InvalidContext)?;
        }
        stream.add(|| {})?;
        *event.recorded.lock().unwrap() = stream.tail()
    }

    fn cuEventQuery(event: &Event) { event.point().query(current_outside_capture()?)? }

    fn cuEventSynchronize(event: &Event) {
        current_outside_capture()?;
        event.point().wait();
        event.card.check()?
    }

    fn cuEventElapsedTime(milliseconds: *mut f32, start: &Event, end: &Event) {
        let (start, end) = (start.point().time()?, end.point().time()?);
        *milliseconds = 1e3 * ((end - start).as_secs_f32() - (start - end).as_secs_f32())
    }
}
