//! Tests of the size limit.

use super::*;

const OUTPUT: usize = 48 << 10;
/// One result with its folder, checksums, lock and list.
const RESULT: u64 = 64 << 10;

fn cache_for(results: u64) -> (tempfile::TempDir, Cache) {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::at(folder.path(), results * RESULT).unwrap();
    (folder, cache)
}

fn get(cache: &Cache, job: u8) -> Entry {
    let entry = cache.get_or_create(&Key::new("job").with([job]), |folder| {
        fs::write(folder.join("output"), [job; OUTPUT]).cannot("write in", folder)?;
        Ok(Some(Inputs::default()))
    });
    entry.unwrap()
}

fn is_whole(entry: &Entry, job: u8) -> bool {
    checksums::is_intact(&entry.folder) && fs::read(entry.folder.join("output")).unwrap() == [job; OUTPUT]
}

fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|item| item.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn the_results_used_longest_ago_go_until_the_cache_is_well_below_its_limit() {
    let (_folder, cache) = cache_for(4);
    let folders = [0, 1, 2, 3].map(|job| get(&cache, job).folder);
    cache.trim_if_grown().unwrap();
    assert!(folders.iter().all(|folder| folder.exists()));
    drop([get(&cache, 0), get(&cache, 4)]);
    cache.trim_if_grown().unwrap();
    assert_eq!(folders.map(|folder| folder.exists()), [true, false, false, true]);
}

#[test]
fn a_result_in_use_stays_and_can_still_be_found() {
    let (folder, cache) = cache_for(0);
    let held = get(&cache, 0);
    let other_build = Cache::at(folder.path(), 0).unwrap();
    let unused = get(&other_build, 1).folder;
    other_build.trim_if_grown().unwrap();
    assert!(is_whole(&held, 0) && !unused.exists());
    assert!(other_build.find(&Key::new("job").with([0]).hex()).unwrap().is_some());
}

#[test]
fn a_build_that_stores_nothing_does_not_trim() {
    let (folder, cache) = cache_for(4);
    drop(get(&cache, 0));
    let later_build = Cache::at(folder.path(), 0).unwrap();
    let hit = get(&later_build, 0).folder;
    later_build.trim_if_grown().unwrap();
    assert!(hit.exists());
}

#[test]
fn the_cache_is_walked_only_if_its_total_is_too_high_or_lost() {
    let (_folder, cache) = cache_for(8);
    let build = |job| {
        drop(get(&cache, job));
        cache.trim_if_grown().unwrap();
        fs::read_to_string(cache.root.join("total")).unwrap().trim().parse::<u64>().unwrap()
    };
    assert_eq!(build(0), RESULT);
    // Only a walk removes it.
    let orphan = cache.lists_of(&Key::new("orphan").hex());
    fs::write(&orphan, "").unwrap();
    assert_eq!((build(1), orphan.exists()), (2 * RESULT, true));
    fs::write(cache.root.join("total"), "damaged beyond reading").unwrap();
    assert_eq!((build(2), orphan.exists()), (3 * RESULT, false));
}

#[test]
#[cfg(unix)]
fn leftovers_go_and_foreign_names_stay() {
    let (_folder, cache) = cache_for(0);
    let (key, jobs) = (Key::new("killed").hex(), cache.root.join(JOBS));
    let result = format!("{key}-{}", &key[..STATE_DIGITS]);
    fs::create_dir_all(jobs.join(format!("{key}.scratch/work"))).unwrap();
    let ours = [format!("jobs/{key}.lock"), format!("{key}.inputs"), format!("{result}.lock")];
    let foreign = [format!("{key}.txt"), format!("{result}.bak"), "a-b".into(), "notes.lock".into()];
    for name in ours.iter().chain(&foreign).chain([&"jobs/notes.scratch".into()]) {
        fs::write(cache.root.join(name), "").unwrap();
    }
    drop(get(&cache, 0));
    cache.trim_if_grown().unwrap();
    let mut expected = [&foreign[..], &[JOBS, "total", "writable"].map(String::from)].concat();
    expected.sort();
    assert_eq!(names(&cache.root), expected);
    let left = jobs.join(format!("{key}.scratch"));
    assert_eq!((names(&jobs).len(), names(&left).len()), (2, 0));

    File::open(&left).unwrap().set_modified(std::time::SystemTime::now() - 2 * scratch::QUARANTINE).unwrap();
    drop(get(&cache, 1));
    cache.trim_if_grown().unwrap();
    assert_eq!(names(&jobs), ["notes.scratch"]);
}

#[test]
fn a_key_tells_whether_an_evicted_result_came_back_different() {
    let (_folder, cache) = cache_for(0);
    let [first, same, different] = ["one", "one", "two"].map(|text| {
        let entry = cache.get_or_create(&Key::new("library"), |folder| {
            fs::write(folder.join("output"), text).cannot("write in", folder)?;
            Ok(Some(Inputs::default()))
        });
        let key = Key::new("user").with_entry(&entry.unwrap()).hex();
        cache.trim_if_grown().unwrap();
        key
    });
    assert!(first == same && first != different);
}

#[test]
fn a_running_job_keeps_its_folder() {
    let (_folder, cache) = cache_for(0);
    let entry = cache.get_or_create(&Key::new("outer"), |folder| {
        fs::write(folder.join("output"), [7; OUTPUT]).unwrap();
        drop(get(&cache, 0));
        cache.trim_if_grown().map(|()| Some(Inputs::default()))
    });
    assert!(is_whole(&entry.unwrap(), 7));
}

#[test]
fn builds_that_get_store_and_trim_at_once_see_only_whole_results() {
    let (folder, cache) = cache_for(2);
    let build = |seed: usize| {
        let cache = Cache::at(folder.path(), 2 * RESULT).unwrap();
        for round in 0..150 {
            let job = ((round * (seed + 1) + seed) % 7) as u8;
            let entry = get(&cache, job);
            assert!(is_whole(&entry, job));
            cache.trim_if_grown().unwrap();
            std::thread::yield_now();
            assert!(is_whole(&entry, job));
        }
    };
    std::thread::scope(|scope| (0..6).for_each(|seed| drop(scope.spawn(move || build(seed)))));

    drop(get(&cache, 7));
    cache.trim_if_grown().unwrap();
    let results = names(&cache.root).iter().filter(|name| name.ends_with(".inputs")).count();
    assert!((1..=2).contains(&results), "{:?}", names(&cache.root));
    assert!(names(&cache.root).len() <= 3 + 3 * 2, "{:?}", names(&cache.root));
    assert_eq!(names(&cache.root.join(JOBS)), [""; 0]);
}
