//! Families of made-up launches, under a model checker's schedules.

use std::sync::Arc;

use weft_runtime::Result;
use weft_runtime::cl::{CL_COMPLETE, CL_OUT_OF_RESOURCES};
use weft_runtime::pool::Team;
use weft_runtime::sync::atomic::{AtomicU32, Ordering};
use weft_runtime::sync::{Mutex, explore};

use super::Room;
use super::graph::{Command, Id};
use super::scheduler::{Job, Scheduler};

const ROOM: u32 = 16;

/// Logs its name after doing its work.
struct Step(&'static str, Box<dyn FnOnce(&Scheduler<Step>, Id) + Send>);

impl Job for Step {
    type Shared = Mutex<Vec<&'static str>>;

    fn run(self, scheduler: &Scheduler<Self>, id: Id) -> Result<()> {
        self.1(scheduler, id);
        scheduler.shared.lock().push(self.0);
        Ok(())
    }
}

fn leaf(name: &'static str) -> Step {
    Step(name, Box::new(|_, _| ()))
}

fn enqueue(scheduler: &Scheduler<Step>, parent: Id, step: Step, wait_list: &[Id]) -> Id {
    assert!(scheduler.queues[0].take());
    scheduler.with_graph(|graph| {
        let id = graph.add_command(parent, Command { queue: 0, child: Some(step) }, wait_list);
        graph.hand_out(id);
        id
    })
}

fn user_event(scheduler: &Scheduler<Step>) -> Id {
    scheduler.with_graph(|graph| {
        let id = graph.add_user_event();
        graph.hand_out(id);
        id
    })
}

/// The family's error code, if any, and the order in which its launches ended.
fn run(root: impl FnOnce(&Scheduler<Step>, Id)) -> (Option<i32>, Vec<&'static str>) {
    let scheduler = Scheduler::new(Mutex::default(), vec![Arc::new(Room(AtomicU32::new(ROOM)))], Team::all());
    let outcome = scheduler.lead(|id| {
        root(&scheduler, id);
        Ok(())
    });
    assert_eq!(scheduler.queues[0].0.load(Ordering::Relaxed), ROOM, "the queue is empty again");
    let log = scheduler.shared.lock().clone();
    (outcome.err().map(|error| error.code()), log)
}

#[test]
fn an_event_covers_the_descendants() {
    explore(|| {
        let (error, log) = run(|scheduler, root| {
            let parent = |scheduler: &Scheduler<Step>, id| {
                (0..3).for_each(|_| _ = enqueue(scheduler, id, leaf("grandchild"), &[]))
            };
            let first = enqueue(scheduler, root, Step("first", Box::new(parent)), &[]);
            enqueue(scheduler, root, leaf("after"), &[first]);
            enqueue(scheduler, root, leaf("free"), &[]);
        });
        assert_eq!((error, log.len()), (None, 6));
        let ordered: Vec<_> = log.into_iter().filter(|&name| name != "free").collect();
        assert_eq!(ordered, ["first", "grandchild", "grandchild", "grandchild", "after"]);
    });
}

#[test]
fn a_sibling_resolves_a_user_event() {
    for status in [CL_COMPLETE, -7] {
        explore(move || {
            let (error, mut log) = run(|scheduler, root| {
                let gate = user_event(scheduler);
                enqueue(scheduler, root, leaf("gated"), &[gate]);
                enqueue(scheduler, root, leaf("free"), &[]);
                let open = move |scheduler: &Scheduler<Step>, _| {
                    scheduler.with_graph(|graph| graph.set_user_event(gate, status))
                };
                enqueue(scheduler, root, Step("opener", Box::new(open)), &[]);
            });
            log.sort_unstable();
            match status {
                CL_COMPLETE => assert_eq!((error, log), (None, vec!["free", "gated", "opener"])),
                _ => assert_eq!((error, log), (Some(status), vec!["free", "opener"])),
            }
        });
    }
}

#[test]
fn a_forgotten_user_event_fails_the_family() {
    explore(|| {
        let (error, log) = run(|scheduler, root| {
            enqueue(scheduler, root, leaf("gated"), &[user_event(scheduler)]);
            (0..2).for_each(|_| _ = enqueue(scheduler, root, leaf("free"), &[]));
        });
        assert_eq!((error, log), (Some(CL_OUT_OF_RESOURCES), vec!["free", "free"]));
    });
}
