//! `doctor` checks the terminal route, and an agent that fails there still starts.

use crate::{
    rig::{Rig, assert_holds},
    support::eventually,
    ui::Ui,
};

in_terminals!([codex, claude]: doctor_passes);
in_terminals!([codex]: an_update_that_breaks_the_route_still_starts);

fn doctor_passes(rig: &Rig) {
    let report = &rig.json(&["doctor", rig.agent, "--exe", &rig.executable()])[0];
    for found in [report, &report["terminal"]] {
        assert_eq!(found["passed"], true, "{found:#}");
        assert_eq!(found["checks"].as_array().unwrap().len(), 3);
    }
    assert!(rig.model.requests().is_empty(), "it used the user's own model");
}

fn an_update_that_breaks_the_route_still_starts(rig: &Rig) {
    let script = format!(
        "#!/bin/sh\ncase $1 in --version) exec echo 99.0.0;; --remote*) exit 2;; app-server) ;; *) set -- --no-daemon \"$@\";; esac\nexec '{}' \"$@\"\n",
        rig.executable()
    );
    let update = &rig.script("update", &script);

    let mut ui = Ui::run(rig, &["codex", "--exe", update, "Begin."]);
    eventually("its turn", || rig.model_got("Begin.").then_some(()));
    ui.quit();
    assert_holds(ui.shows("not answerable").replace('\n', ""), "failed the check of its terminal");
    assert_eq!(rig.json(&["sessions", "list", "--all"]), serde_json::json!([]));
    // Without its UI it is as good as before.
    rig.run(&["Begin.", "--once", "--exe", update]).succeeds();
}
