//! The example that opens the library's docs, on the real Codex.

use std::{path::Path, process::Command};

use delegator_adapters::scripted_model::Step;

use crate::rig::Rig;

#[test]
fn the_embedded_bridge_example_answers_a_real_codex() {
    // `cargo test` builds the examples, beside the `delegator` binary.
    let example =
        Path::new(env!("CARGO_BIN_EXE_delegator")).with_file_name("examples/embedded_bridge");
    assert!(example.exists(), "run `cargo test --workspace` first");
    let rig = Rig::new("codex");
    rig.model.play([Step::ask("db", "Which database?", &["MySQL", "SQLite"])]);

    let path =
        format!("{}:/usr/bin:/bin", Path::new(&rig.executable()).parent().unwrap().display());
    let output = Command::new(example)
        .env_clear()
        .envs(rig.env.clone())
        .env("PATH", path)
        .current_dir(&rig.folder)
        .output()
        .unwrap();
    assert!(output.status.success() && output.stdout == b"completed\n", "{output:?}");
    assert!(rig.model.result_of("db").unwrap().contains("Postgres"));
}
