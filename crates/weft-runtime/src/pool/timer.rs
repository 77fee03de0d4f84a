//! The thread that remembers work which the host was expected to run itself.

use std::mem::take;
use std::sync::Weak;
use std::time::Duration;

use super::{Task, spawn};
use crate::sync::{BlockingMutex, thread};

const TICK: Duration = Duration::from_micros(250);

#[derive(Default)]
pub struct Timer(BlockingMutex<State>);

#[derive(Default)]
struct State {
    tasks: Vec<Weak<dyn Task>>,
    started: bool,
    /// The timer's thread, while it sleeps for want of tasks.
    sleeper: Option<thread::Thread>,
}

impl Timer {
    pub fn add(&'static self, task: Weak<dyn Task>) {
        let mut state = self.0.lock();
        state.tasks.push(task);
        let (sleeper, started) = (state.sleeper.take(), std::mem::replace(&mut state.started, true));
        drop(state);
        if let Some(sleeper) = sleeper {
            sleeper.unpark();
        } else if !started && spawn("weft-timer", || self.serve()).is_err() {
            self.0.lock().started = false;
            self.remind_all();
        }
    }

    fn serve(&self) {
        loop {
            thread::sleep(TICK);
            if !self.remind_all() {
                let mut state = self.0.lock();
                while state.tasks.is_empty() {
                    state.sleeper = Some(thread::current());
                    drop(state);
                    thread::park();
                    state = self.0.lock();
                }
            }
        }
    }

    /// Says whether there was any task.
    fn remind_all(&self) -> bool {
        let tasks = take(&mut self.0.lock().tasks);
        tasks.iter().filter_map(Weak::upgrade).for_each(Task::remind);
        !tasks.is_empty()
    }
}
