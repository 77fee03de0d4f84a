use super::*;

fn scratch_cache(limit: u64) -> (tempfile::TempDir, Cache) {
    let scratch = tempfile::tempdir().unwrap();
    let cache = Cache::open(scratch.path().join("weft"), limit).unwrap();
    (scratch, cache)
}

fn key(number: u32) -> Hash {
    blake3::hash(&number.to_le_bytes())
}

#[test]
fn a_damaged_or_misplaced_entry_is_a_miss_and_can_be_replaced() {
    let (_scratch, cache) = scratch_cache(1 << 20);
    cache.put(&key(1), &"kept");
    let path = cache.path(&key(1), "entry");
    let whole = fs::read(&path).unwrap();
    for place in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[place] ^= 1;
        for damaged in [&flipped, &whole[..place]] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(cache.get::<String>(&key(1)), None);
        }
    }
    fs::write(cache.path(&key(2), "entry"), whole).unwrap();
    assert_eq!(cache.get::<String>(&key(2)), None);
    cache.put(&key(1), &"again");
    assert_eq!(cache.get::<String>(&key(1)).unwrap(), "again");
}

#[test]
fn a_damaged_object_is_written_again() {
    let (_scratch, cache) = scratch_cache(1 << 20);
    fs::write(cache.publish(b"code").unwrap(), b"cod").unwrap();
    assert_eq!(fs::read(cache.publish(b"code").unwrap()).unwrap(), b"code");
}

#[test]
fn the_size_is_bounded_and_only_old_entries_go() {
    let (_scratch, cache) = scratch_cache(16 * BLOCK);
    let [foreign, abandoned] = [cache.directory.join("notes.txt"), cache.path(&key(0), "entry1a2b3c.part")];
    for path in [&foreign, &abandoned] {
        File::create(path).unwrap().set_len(10).unwrap();
    }
    for number in 0..100 {
        cache.put(&key(number), &number);
        assert_eq!(cache.get(&key(number)), Some(number));
        let entries = cache.entries().unwrap();
        assert!(entries.iter().map(|entry| entry.size).sum::<u64>() <= cache.limit);
        for entry in entries {
            File::open(entry.path).unwrap().set_modified(entry.last_used - 2 * DATE_PRECISION).unwrap();
        }
        assert_eq!(cache.get(&key(0)), Some(0u32), "an entry in use must stay");
    }
    assert!(foreign.exists() && !abandoned.exists());
}

#[test]
fn it_is_private() {
    let (_scratch, cache) = scratch_cache(1 << 20);
    for path in [cache.publish(b"code").unwrap(), cache.directory.clone()] {
        assert_eq!(fs::metadata(path).unwrap().mode() & 0o077, 0);
    }
    fs::set_permissions(&cache.directory, fs::Permissions::from_mode(0o777)).unwrap();
    assert!(Cache::open(cache.directory, 1 << 20).is_err());
}

#[test]
fn a_failed_write_keeps_nothing_and_loses_nothing() {
    let (_scratch, cache) = scratch_cache(1 << 20);
    cache.put(&key(1), &1u32);
    fs::remove_file(cache.directory.join(LEDGER)).unwrap();
    fs::create_dir(cache.directory.join(LEDGER)).unwrap();
    cache.put(&key(2), &2u32);
    assert_eq!([cache.get(&key(1)), cache.get(&key(2))], [Some(1u32), None]);
    assert_eq!(cache.publish(b"code"), None);
}

#[test]
fn a_lock_excludes_its_own_key_only() {
    let (_scratch, cache) = scratch_cache(1 << 20);
    let held = cache.lock(&key(1), Duration::ZERO).unwrap();
    assert!(cache.lock(&key(1), Duration::ZERO).is_none());
    assert!(cache.lock(&key(2), Duration::ZERO).is_some());
    drop(held);
    assert!(cache.lock(&key(1), Duration::ZERO).is_some());
}
