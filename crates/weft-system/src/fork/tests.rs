use std::io::Read;
use std::os::unix::net::UnixStream;
use std::sync::Barrier;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::*;
use crate::sync::{Mutex, OnceLock};

/// Asserts that `check` holds in a forked child, and that the child does not hang.
fn in_child(check: impl FnOnce() -> bool) {
    // SAFETY: the child uses only what these tests make safe, and ends without returning.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(20);
            libc::_exit((!check()).into());
        }
        let mut status = -1;
        libc::waitpid(child, &mut status, 0);
        assert_eq!(status, 0);
    }
}

#[test]
fn a_child_finds_a_busy_lock_free_and_its_data_whole() {
    let (pair, done) = (Mutex::new((0u64, 0u64)), AtomicBool::new(false));
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                while !done.load(Relaxed) {
                    let mut pair = pair.lock();
                    pair.0 += 1;
                    std::thread::sleep(Duration::from_micros(20));
                    pair.1 += 1;
                }
            });
        }
        let is_whole = || pair.try_lock().is_some_and(|pair| pair.0 == pair.1);
        let forks = scope.spawn(move || (0..50).for_each(|_| in_child(is_whole))).join();
        done.store(true, Relaxed);
        forks.unwrap();
    });
}

/// The cell is filled with the help of a thread that the closed gate holds up.
#[test]
fn a_fork_waits_for_a_cell_and_lets_its_helpers_through() {
    let (cell, lock, begun) = (OnceLock::new(), Mutex::new(7), Barrier::new(2));
    let fill = || {
        begun.wait();
        std::thread::sleep(Duration::from_millis(50));
        std::thread::scope(|scope| scope.spawn(|| *lock.lock()).join().unwrap())
    };
    std::thread::scope(|scope| {
        scope.spawn(|| cell.get_or_init(fill));
        begun.wait();
        in_child(|| cell.get() == Some(&7));
    });
}

#[test]
fn a_child_gets_its_own_value() {
    let lock = PerProcess::<std::sync::Mutex<()>>::new();
    let _held = lock.get().lock();
    in_child(|| lock.get().try_lock().is_ok());
    assert!(lock.get().try_lock().is_err());
}

#[test]
fn a_child_lets_go_of_a_descriptor() {
    let (near, mut far) = UnixStream::pair().unwrap();
    let near = ParentOnly::open(|| Ok(near)).unwrap();
    in_child(|| near.local_addr().is_err());
    assert!(near.local_addr().is_ok());
    drop(near);
    assert_eq!(far.read(&mut [0]).unwrap(), 0);
}
