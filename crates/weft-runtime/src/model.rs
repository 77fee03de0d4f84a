//! The event graph and the pool, under a model checker's schedules. A hang fails a test, as a wrong order does.

use std::sync::Arc;

use crate::cl::*;
use crate::command::from_fn;
use crate::device::{Backend, DeviceInfo, DeviceQueue, FenceNumber, Stream};
use crate::pool::Team;
use crate::program::DeviceCode;
use crate::queue::{QueueOptions, Submission};
use crate::sync::{Mutex, explore, thread};
use crate::{Completion, Context, Device, Event, Mode, Queue, Result, error};

const OUT_OF_ORDER: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

/// A device that runs only the tests' own commands.
struct Bare {
    info: DeviceInfo,
    streams: bool,
}

impl Backend for Bare {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn code(&self) -> &dyn DeviceCode {
        unreachable!("no program is built")
    }

    fn create_stream(&self) -> Result<Option<Box<dyn Stream>>> {
        Ok(self.streams.then(|| Box::new(Fences::default()) as _))
    }

    fn create_device_queue(&self, _: u32) -> Result<Box<dyn DeviceQueue>> {
        unreachable!("no on-device queue is made")
    }
}

/// Finishes each fence on a thread of its own, after those that it must follow.
#[derive(Default)]
struct Fences {
    /// Each opens when its fence is finished.
    added: Mutex<Vec<Latch>>,
    prerequisites: Mutex<Vec<Latch>>,
}

#[derive(Clone, Default)]
struct Latch(Arc<(shuttle::sync::Mutex<bool>, shuttle::sync::Condvar)>);

impl Latch {
    fn open(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }

    fn wait(&self) {
        drop(self.0.1.wait_while(self.0.0.lock().unwrap(), |open| !*open));
    }
}

impl Stream for Fences {
    fn wait_for(&self, other: &dyn Stream, fence: FenceNumber) -> Result<()> {
        let other: &Self = (other as &dyn std::any::Any).downcast_ref().unwrap();
        let latch = other.added.lock()[fence as usize].clone();
        self.prerequisites.lock().push(latch);
        Ok(())
    }

    fn fence(&self, done: Completion) -> FenceNumber {
        let (mut added, own) = (self.added.lock(), Latch::default());
        let earlier: Vec<_> = self.prerequisites.lock().drain(..).chain(added.last().cloned()).collect();
        added.push(own.clone());
        thread::spawn(move || {
            earlier.iter().for_each(Latch::wait);
            done.finish(Ok(()));
            own.open();
        });
        added.len() as FenceNumber - 1
    }

    fn is_idle(&self) -> bool {
        self.added.lock().is_empty()
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
struct World {
    context: Arc<Context>,
    log: Arc<Mutex<String>>,
}

impl World {
    fn new(streams: bool) -> Self {
        let device = Device::new(Arc::new(Bare { info: DeviceInfo::default(), streams }));
        Self { context: Context::new(&[device], Vec::new(), None).unwrap(), log: Arc::default() }
    }

    fn queue(&self, properties: u64) -> Arc<Queue> {
        let options = QueueOptions { properties, ..QueueOptions::default() };
        Queue::new(self.context.clone(), self.context.devices()[0].clone(), options).unwrap()
    }

    /// Submits a command that logs `name`. `|` is a barrier, and `!` fails.
    fn add(&self, queue: &Arc<Queue>, name: char, mode: Mode, wait_list: &[Arc<Event>]) -> Arc<Event> {
        let log = self.log.clone();
        let command = from_fn(mode, move |_| {
            log.lock().push(name);
            if name == '!' { Err(error!(CL_OUT_OF_RESOURCES, "planned")) } else { Ok(()) }
        });
        let kind = if name == '|' { CL_COMMAND_BARRIER } else { CL_COMMAND_NATIVE_KERNEL };
        queue.submit(Submission { kind, wait_list, blocking: false, observed: true }, Box::new(command)).unwrap()
    }

    /// The log, with only the commands of `names`.
    fn order(&self, names: &str) -> String {
        self.log.lock().chars().filter(|&name| names.contains(name)).collect()
    }
}

#[test]
fn two_hosts_share_an_in_order_queue() {
    explore(|| {
        let world = World::new(false);
        let queue = world.queue(0);
        let host = |first, second| {
            let (world, queue) = (world.clone(), queue.clone());
            move || {
                world.add(&queue, first, Mode::Brief, &[]);
                world.add(&queue, second, Mode::Long, &[]);
                queue.finish().unwrap();
                let names = String::from_iter([first, second]);
                assert_eq!(world.order(&names), names);
            }
        };
        let other = thread::spawn(host('x', 'y'));
        host('a', 'b')();
        other.join().unwrap();
    });
}

#[test]
fn commands_run_without_any_further_call() {
    explore(|| {
        let world = World::new(false);
        let queue = world.queue(0);
        for name in ['a', 'b', 'c'] {
            world.add(&queue, name, Mode::Brief, &[]).sleep();
        }
        assert_eq!(world.order("abc"), "abc");
    });
}

#[test]
fn a_barrier_orders_an_out_of_order_queue() {
    explore(|| {
        let world = World::new(false);
        let queue = world.queue(OUT_OF_ORDER);
        let events = ['a', 'a', '|', 'b', 'b'].map(|name| world.add(&queue, name, Mode::Long, &[]));
        Event::wait_for_all(&events[3..]).unwrap();
        assert_eq!(world.order("ab|"), "aa|bb");
    });
}

#[test]
fn independent_commands_overlap() {
    explore(|| {
        let world = World::new(false);
        let (queue, gate) = (world.queue(OUT_OF_ORDER), Event::user(world.context.clone()));
        let submission = Submission { kind: CL_COMMAND_NATIVE_KERNEL, wait_list: &[], blocking: false, observed: true };
        let (awaited, opened) = (gate.clone(), gate.clone());
        queue.submit(submission, Box::new(from_fn(Mode::Long, move |_| awaited.wait()))).unwrap();
        queue.submit(submission, Box::new(from_fn(Mode::Brief, move |_| opened.resolve(CL_COMPLETE)))).unwrap();
        queue.finish().unwrap();
        assert_eq!(gate.status(), CL_COMPLETE);
    });
}

#[test]
fn a_failure_crosses_wait_lists_only() {
    explore(|| {
        let world = World::new(false);
        let (first, second, gate) = (world.queue(0), world.queue(0), Event::user(world.context.clone()));
        let resolved = gate.clone();
        let resolver = thread::spawn(move || resolved.resolve(-3).unwrap());
        let gated = world.add(&first, 'a', Mode::Brief, &[gate]);
        let across = world.add(&second, 'b', Mode::Long, &[gated]);
        world.add(&first, '!', Mode::Brief, &[]);
        let after = world.add(&second, 'c', Mode::Brief, &[]);
        assert!(after.wait().is_ok() && across.status() < 0);
        assert_eq!(first.finish().map_err(|error| error.code()), Err(CL_OUT_OF_RESOURCES));
        assert_eq!((first.finish(), world.order("abc")), (Ok(()), "c".into()));
        resolver.join().unwrap();
    });
}

#[test]
fn a_callback_fires_once_and_may_wait_for_later_commands() {
    explore(|| {
        let world = World::new(false);
        let (queue, done) = (world.queue(0), Event::user(world.context.clone()));
        let event = world.add(&queue, 'a', Mode::Long, &[]);
        let (inner, signal) = (world.clone(), done.clone());
        let callback = move |event: &Arc<Event>, _| {
            inner.add(event.queue().unwrap(), 'b', Mode::Brief, &[]).wait().unwrap();
            signal.resolve(CL_COMPLETE).unwrap();
        };
        event.on_status(CL_COMPLETE, Box::new(callback));
        world.add(&queue, 'c', Mode::Brief, &[]);
        done.wait().unwrap();
        queue.finish().unwrap();
        assert_eq!((world.order("ab"), world.order("ac")), ("ab".into(), "ac".into()));
    });
}

#[test]
fn a_stream_takes_commands_in_order() {
    explore(|| {
        let world = World::new(true);
        let queue = world.queue(0);
        let modes = [('a', Mode::Streamed), ('b', Mode::Long), ('c', Mode::Streamed), ('d', Mode::Streamed)];
        let events = modes.map(|(name, mode)| world.add(&queue, name, mode, &[]));
        queue.finish().unwrap();
        assert!(events.iter().all(|event| event.status() == CL_COMPLETE));
        assert_eq!(world.order("abcd"), "abcd");
    });
}

#[test]
fn a_follower_in_another_stream_ends_last() {
    explore(|| {
        let world = World::new(true);
        let (first, second, gate) = (world.queue(0), world.queue(OUT_OF_ORDER), Event::user(world.context.clone()));
        let a = world.add(&first, 'a', Mode::Streamed, std::slice::from_ref(&gate));
        let resolver = thread::spawn(move || gate.resolve(CL_COMPLETE).unwrap());
        let b = world.add(&second, 'b', Mode::Streamed, std::slice::from_ref(&a));
        let [x, barrier, c] = ['x', '|', 'c'].map(|name| world.add(&second, name, Mode::Streamed, &[]));
        c.wait().unwrap();
        assert!([a, b, x, barrier].iter().all(|event| event.status() == CL_COMPLETE));
        assert_eq!(world.order("ab|c"), "ab|c");
        resolver.join().unwrap();
    });
}

#[test]
fn a_failure_in_a_stream_fails_its_followers() {
    explore(|| {
        let world = World::new(true);
        let (first, second) = (world.queue(0), world.queue(0));
        let late_failure = from_fn(Mode::Streamed, |execution| {
            execution.then(|| Err(error!(CL_OUT_OF_RESOURCES, "planned")));
            Ok(())
        });
        let submission = Submission { kind: CL_COMMAND_NATIVE_KERNEL, wait_list: &[], blocking: false, observed: true };
        let failed = first.submit(submission, Box::new(late_failure)).unwrap();
        let follower = world.add(&second, 'a', Mode::Streamed, &[failed]);
        let further = world.add(&first, 'b', Mode::Streamed, std::slice::from_ref(&follower));
        world.add(&first, 'c', Mode::Long, &[]).wait().unwrap();
        assert_eq!([follower.status(), further.status()], [CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST; 2]);
    });
}

#[test]
fn racing_loops_each_cover_their_range_once() {
    explore(|| {
        let cover = |count: usize, grain| {
            let visits = Mutex::new(vec![0; count]);
            Team::all().for_each(count, grain, |part| visits.lock()[part].iter_mut().for_each(|seen| *seen += 1));
            assert_eq!(*visits.lock(), vec![1; count]);
        };
        let other = thread::spawn(move || cover(7, 2));
        cover(4, 1);
        Team::all().for_each(2, 1, |_| cover(2, 1));
        other.join().unwrap();
    });
}

#[test]
fn every_worker_comes_to_a_loop_that_needs_it() {
    explore(|| {
        let world = World::new(false);
        let team = Team::all();
        for _ in 0..2 {
            let arrivals: Vec<_> = team.members().map(|_| Event::user(world.context.clone())).collect();
            team.for_each(team.size(), 1, |part| {
                arrivals[part.start].resolve(CL_COMPLETE).unwrap();
                Event::wait_for_all(&arrivals).unwrap();
            });
        }
    });
}
