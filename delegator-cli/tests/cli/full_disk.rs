//! A data folder on a disk with no room.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use serde_json::Value;

use crate::support::{World, eventually, is_running, signal};

/// A small file system in a mount namespace of its own, which lasts until the holder's input closes.
struct Disk {
    holder: Child,
    ballast: PathBuf,
}

impl Disk {
    fn under(world: &World) -> Self {
        let point = world.path("disk");
        fs::create_dir(&point).unwrap();
        let script = "mount -t tmpfs -o size=8m tmpfs \"$0\" && echo mounted && exec cat";
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", script]).arg(&point);
        let mut holder = unshare.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let said = BufReader::new(holder.stdout.take().unwrap()).lines().next();
        assert!(said.is_some(), "this test needs to mount a tmpfs in a user namespace");
        let root = PathBuf::from(format!("/proc/{}/root{}", holder.id(), point.display()));
        fs::create_dir(root.join("data")).unwrap();
        std::os::unix::fs::symlink(root.join("data"), world.home()).unwrap();
        Self { holder, ballast: root.join("ballast") }
    }

    fn fill(&self) {
        let mut ballast = File::options().create(true).append(true).open(&self.ballast).unwrap();
        let mut more_than_fits = io::Read::take(io::repeat(1), 9 << 20);
        let error = io::copy(&mut more_than_fits, &mut ballast).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::StorageFull);
    }

    fn clear(&self) {
        fs::remove_file(&self.ballast).unwrap();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        drop(self.holder.stdin.take());
        let _ = self.holder.wait();
    }
}

/// Kills a hub that would not stop, so that a failing test leaves none behind.
struct Hub(Value);

impl Drop for Hub {
    fn drop(&mut self) {
        if is_running(&self.0) {
            signal("KILL", self.0["pid"].as_u64().unwrap());
        }
    }
}

fn notes(world: &World) -> usize {
    world.json(&["board", "list"]).as_array().unwrap().len()
}

#[test]
fn a_hub_stops_on_a_full_disk_and_the_next_has_everything() {
    let world = World::new();
    let disk = Disk::under(&world);
    // Notes this long make sled write files of their own, and failing at that is what hangs it.
    let long = "x".repeat(60_000);
    (0..12).for_each(|_| drop(world.json(&["board", "post", &long])));
    world.json(&["serve", "--stop"]);
    world.json(&["board", "post", "one more"]);
    let hub = Hub(world.hub()["process"].take());
    disk.fill();
    let posts = || world.command(&["board", "post", &long]).output().unwrap().status.success();
    let saved = 13 + std::iter::repeat_with(posts).take_while(|is_saved| *is_saved).count();
    assert_eq!(notes(&world), saved);

    assert_eq!(world.json(&["serve", "--stop"])["stopped"], true);
    assert!(!is_running(&hub.0));
    disk.fill();
    assert_eq!(notes(&world), saved, "the index cannot be built, so the log is served from memory");
    disk.clear();
    world.json(&["board", "post", &long]);
    world.json(&["serve", "--stop"]);
    assert_eq!(notes(&world), saved + 1);
    world.json(&["log", "verify"]);
    world.json(&["serve", "--stop"]);
}

#[test]
fn a_hub_starts_on_a_full_disk_however_the_last_one_ended() {
    let world = World::new();
    let disk = Disk::under(&world);
    world.json(&["board", "post", "kept"]);
    let url = world.hub()["url"].take();
    world.json(&["serve", "--stop"]);
    disk.fill();
    assert_eq!(notes(&world), 1);

    let process = world.hub()["process"].take();
    signal("KILL", process["pid"].as_u64().unwrap());
    eventually("the hub to die", || (!is_running(&process)).then_some(()));
    disk.fill();
    assert_eq!(notes(&world), 1);

    disk.fill();
    assert!(world.text(&["serve", "--detach"]).contains(url.as_str().unwrap()));
    assert_eq!(notes(&world), 1);
    assert_eq!(world.json(&["serve", "--stop"])["stopped"], true);
}
