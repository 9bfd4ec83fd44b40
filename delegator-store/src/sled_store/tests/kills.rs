//! No saved event is lost when a process is killed as it writes and erases, and no erased text is left.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use super::*;

const KILLS_PER_STORE: u64 = 5;
/// Makes the test below act as the writer that it kills.
const WRITER_FOLDER: &str = "DELEGATOR_TEST_WRITER_FOLDER";

#[test]
fn no_saved_event_is_lost_in_a_kill() {
    if let Some(folder) = env::var_os(WRITER_FOLDER) {
        return write_until_killed(Path::new(&folder));
    }
    let kills = setting("DELEGATOR_TEST_KILLS", 15);
    let (mut events, mut while_opening, mut while_erasing) = (0, 0, 0);
    for trial in 0..kills.div_ceil(KILLS_PER_STORE) {
        let (folder, mut rng) = (tempfile::tempdir().unwrap(), rng(trial));
        let (mut saved, mut erased) = (0, 0);
        for round in 1..=KILLS_PER_STORE {
            let reported = kill_a_writer(folder.path(), &mut rng);
            while_opening += u64::from(reported.saved.is_none());
            assert!(reported.saved.is_none_or(|reported| reported >= saved));
            (saved, erased) = (reported.saved.unwrap_or(saved), reported.erased.unwrap_or(erased));
            while_erasing +=
                u64::from(reported.saved.is_some() && erasures(erased, saved).count() > 0);
            // Some kills follow each other with no clean close between, and some meet a rebuild.
            if rng.random_bool(0.2) {
                reboot(folder.path());
            } else if round == KILLS_PER_STORE || rng.random_bool(0.4) {
                assert_intact_and_erased(&SledStore::open(&folder).unwrap(), saved, erased);
            }
        }
        assert_intact_and_erased(&SledStore::open(&folder).unwrap(), saved, erased);
        events += saved;
    }
    println!(
        "{kills} kills, {while_opening} while opening, {while_erasing} while erasing, {events} saved events, none lost"
    );
}

/// Kills the writer on a real file system, and checks a copy of the device, which lacks whatever
/// the kernel had not yet sent to it.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root, for loop devices"]
fn no_saved_event_is_lost_when_a_device_stops() {
    let cuts = setting("DELEGATOR_TEST_POWER_CUTS", 5);
    let mut events = 0;
    for trial in 0..cuts {
        let (scratch, mut rng) = (tempfile::tempdir().unwrap(), rng(trial));
        let [image, copy] = ["image", "copy"].map(|name| scratch.path().join(name));
        File::create(&image).unwrap().set_len(32 << 20).unwrap();
        run(Command::new("mkfs.ext4").args(["-q", "-E", "lazy_itable_init=0"]).arg(&image));
        let live = Mount::new(Command::new("mount").args(["-o", "loop"]).arg(&image));
        let reported = kill_a_writer(&live.path().join("store"), &mut rng);
        let (saved, erased) = (reported.saved.unwrap_or(0), reported.erased.unwrap_or(0));
        fs::copy(&image, &copy).unwrap();
        let after = Mount::new(Command::new("mount").args(["-o", "loop"]).arg(&copy));
        reboot(&after.path().join("store"));
        assert_intact_and_erased(
            &SledStore::open(after.path().join("store")).unwrap(),
            saved,
            erased,
        );
        events += saved;
    }
    println!("{cuts} stopped devices, {events} saved events, none lost");
}

/// A file system on a temporary folder.
#[cfg(target_os = "linux")]
pub(super) struct Mount(tempfile::TempDir);

#[cfg(target_os = "linux")]
impl Mount {
    pub(super) fn new(mount: &mut Command) -> Self {
        let folder = tempfile::tempdir().unwrap();
        run(mount.arg(folder.path()));
        Self(folder)
    }

    pub(super) fn path(&self) -> &Path {
        self.0.path()
    }
}

#[cfg(target_os = "linux")]
impl Drop for Mount {
    fn drop(&mut self) {
        run(Command::new("umount").arg("--lazy").arg(self.path()));
    }
}

#[cfg(target_os = "linux")]
fn run(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?} failed");
}

fn write_until_killed(folder: &Path) {
    println!("\nopening");
    let store = SledStore::open(folder).unwrap();
    println!("saved {}", end(&store));
    // Printing fails once the test is gone, so this cannot outlive it.
    let mut erased = 0;
    loop {
        erased = erase_since(&store, erased).unwrap();
        println!("erased {erased}");
        println!("saved {}", commit(&store).unwrap());
    }
}

/// The last positions up to which a writer said that it had saved, and had carried erasures out.
struct Reported {
    /// None if it was still opening the store.
    saved: Option<u64>,
    erased: Option<u64>,
}

fn kill_a_writer(folder: &Path, rng: &mut TestRng) -> Reported {
    let test = "sled_store::tests::kills::no_saved_event_is_lost_in_a_kill";
    let mut writer = Command::new(env::current_exe().unwrap())
        .args([test, "--exact", "--nocapture"])
        .env(WRITER_FOLDER, folder)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(writer.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == "opening"), "the writer did not start");
    let reports = if rng.random_bool(0.25) { 0 } else { rng.random_range(1..40) };
    let mut heard: Vec<_> = lines.by_ref().take(reports).collect();
    thread::sleep(Duration::from_micros(rng.random_range(0..10_000)));
    writer.kill().unwrap();
    assert_ne!(writer.wait().unwrap().code(), Some(101), "the writer failed by itself");
    heard.extend(lines);
    let last = |word| heard.iter().filter_map(|line| line.strip_prefix(word)?.parse().ok()).max();
    Reported { saved: last("saved "), erased: last("erased ") }
}
