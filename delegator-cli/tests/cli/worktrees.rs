//! Git worktrees of one repository, and the project that they may share.

use std::process::Command;

use crate::{scripts::script, support::World};

fn git(world: &World, args: &str) {
    let mut git = Command::new("git");
    git.env_clear().envs(world.env.clone()).current_dir(&world.folder);
    git.args("-c user.name=test -c user.email=test@example.invalid".split(' '));
    let output = git.args(args.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// Runs one turn. Gives its project, and whether it was told how to share one.
fn run(world: &World, name: &str) -> (String, bool) {
    let args = ["run", "scripted", &script(&[]), "--once", "--name", name];
    let output = world.command(&args).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let hints = said.lines().filter(|line| line.contains("delegator.project")).count();
    assert!(hints <= 1, "{said}");
    (world.session(name)["project"].as_str().unwrap().into(), hints == 1)
}

#[test]
fn they_share_a_project_when_told_to_and_say_how() {
    let mut world = World::new();
    git(&world, "init --initial-branch main");
    git(&world, "commit --allow-empty --message first");
    git(&world, "worktree add -b fix ../shop-fix");
    assert_eq!(run(&world, "main"), ("shop".into(), false));

    world.folder = world.path("shop-fix");
    assert_eq!(run(&world, "alone"), ("shop-fix".into(), true));
    assert_eq!(world.session("alone")["branch"], "fix");
    git(&world, "config delegator.project shop");
    assert_eq!(run(&world, "configured"), ("shop".into(), false));
    world.env.push(("DELEGATOR_PROJECT".into(), "other".into()));
    assert_eq!(run(&world, "named"), ("other".into(), false));
}
