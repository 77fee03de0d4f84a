//! The client against scripts that stand in for a faulty compiler.

use std::os::unix::fs::PermissionsExt;

use proptest::prelude::*;
use weft_abi::protocol::{self, ByteBuf};

use super::process::Process;
use super::*;

const AMPLE: Limits = Limits { time: Duration::from_secs(60), memory: u64::MAX };

/// Starts `script`, and returns why a request of `size` bytes failed, with the script's complaints.
fn failure(script: &str, size: usize, limits: Limits) -> String {
    // A child that another thread is starting would hold the script open for writing, and so keep it from running.
    static STARTING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let starting = STARTING.lock();
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join(install::NAME);
    std::fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o700)).unwrap();
    let mut process = Process::start(&Install::open(&path).unwrap()).unwrap();
    drop(starting);
    let reason = process.ask(&Request::Link { modules: vec![ByteBuf::from(vec![0; size])] }, limits).unwrap_err();
    format!("{reason}: {}", process.take_complaints())
}

#[test]
fn a_death_is_reported_with_its_signal_and_last_words() {
    for size in [1, 4 << 20] {
        let reason = failure("echo farewell >&2; kill -KILL $$", size, AMPLE);
        assert!(reason.contains("SIGKILL") && reason.contains("farewell"), "{reason}");
    }
}

#[test]
fn the_time_limit_covers_sending_and_waiting() {
    for size in [1, 4 << 20] {
        let reason = failure("exec sleep 60", size, Limits { time: Duration::from_millis(50), ..AMPLE });
        assert!(reason.contains("time limit"), "{reason}");
    }
}

#[test]
fn the_memory_limit_is_enforced() {
    let reason = failure("exec sleep 60", 1, Limits { memory: 1, ..AMPLE });
    assert!(reason.contains("memory limit"), "{reason}");
}

#[test]
fn nonsense_is_not_an_answer() {
    let reason = failure("echo ~~~~; exec sleep 60", 1, AMPLE);
    assert!(reason.contains("over the limit"), "{reason}");
}

#[test]
fn an_upgrade_changes_the_identity_but_not_a_running_hosts_compiler() {
    let scratch = tempfile::tempdir().unwrap();
    let (path, upgrade) = (scratch.path().join(install::NAME), scratch.path().join("upgrade"));
    std::fs::write(&path, "old").unwrap();
    let running = Install::open(&path).unwrap();
    std::fs::write(&upgrade, "new").unwrap();
    std::fs::rename(upgrade, &path).unwrap();
    assert_eq!(std::fs::read(running.program()).unwrap(), b"old");
    assert_ne!(Install::open(&path).unwrap().identity, running.identity);
}

#[test]
fn a_header_that_changes_appears_or_goes_is_noticed() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("header.h");
    let dependency = |hash| Dependency { path: ByteBuf::from(path.as_os_str().as_bytes()), hash };
    let verdicts = || [None, Some(blake3::hash(b"one"))].map(|hash| is_unchanged(&dependency(hash)));
    assert_eq!(verdicts(), [true, false]);
    std::fs::write(&path, "one").unwrap();
    assert_eq!(verdicts(), [false, true]);
    std::fs::write(&path, "two").unwrap();
    assert_eq!(verdicts(), [false, false]);
}

proptest! {
    #[test]
    fn a_message_reads_back_and_a_part_of_it_does_not(log: String, text: String, cut: proptest::sample::Index) {
        let mut bytes = Vec::new();
        protocol::send(&mut bytes, &Response { log: log.clone(), output: Some(Output::Text(text)) }).unwrap();
        prop_assert_eq!(protocol::receive::<Response>(&mut &bytes[..]).unwrap().log, log);
        prop_assert!(protocol::receive::<Response>(&mut &bytes[..cut.index(bytes.len())]).is_err());
    }

    #[test]
    fn any_body_is_refused_or_read_as_no_more_than_it_holds(body: Vec<u8>) {
        let frame = [&(body.len() as u32).to_le_bytes()[..], &body].concat();
        if let Ok(response) = protocol::receive::<Response>(&mut &frame[..]) {
            prop_assert!(postcard::to_stdvec(&response).unwrap().len() <= body.len());
        }
    }
}
