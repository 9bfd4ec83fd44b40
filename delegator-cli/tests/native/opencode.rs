//! The real opencode, judged by what happens on disk.

use std::fs;

use delegator_adapters::scripted_model::Step;
use serde_json::json;

use crate::{
    acp_permissions::{add_ops_server, asked, ending},
    rig::{Rig, assert_holds},
};

on_agents!([opencode]:
    a_command_shows_its_real_folder_and_its_exit_status,
    a_folder_that_the_model_made_up_is_not_shown_as_real,
    a_command_that_cannot_start_or_finish_fails,
    an_mcp_call_shows_its_whole_input,
    leaving_the_folder_is_shown_as_a_right,
    indented_text_is_shown_as_it_is_written,
    a_patch_says_what_it_replaces_moves_and_deletes,
    a_refusal_fails_the_turn,
);

fn a_command_shows_its_real_folder_and_its_exit_status(rig: &Rig) {
    fs::create_dir(rig.file("sub")).unwrap();
    let within = json!({"command": "touch made; exit 3", "workdir": "sub"});
    let mut run = rig.turn([Step::run("a", "touch made"), Step::raw("b", "bash", within)]);
    let folders = [rig.folder.clone(), rig.file("sub")];
    let ids = folders.clone().map(|folder| {
        let (permission, id) = asked(rig);
        assert_eq!(permission["action"]["command"]["folder"], json!(folder));
        rig.json(&["permissions", "allow", &id]);
        id
    });
    run.succeeds();
    assert!(folders.iter().all(|folder| folder.join("made").exists()));
    assert_eq!(
        ids.map(|id| ending(&rig.reach(&id, "completed"))),
        [json!(["ran", "succeeded", "exit status 0"]), json!(["ran", "failed", "exit status 3"])]
    );
    assert_eq!(rig.json(&["inbox", "--all"]).as_array().unwrap().len(), 2, "each is asked once");
}

fn a_folder_that_the_model_made_up_is_not_shown_as_real(rig: &Rig) {
    fs::create_dir(rig.file("sub")).unwrap();
    let input = json!({"command": "touch made", "cwd": rig.file("sub")});
    let mut run = rig.turn([Step::raw("make", "bash", input)]);
    let (permission, id) = asked(rig);
    let unknown = json!({"known": false, "path": null, "started_in": rig.folder});
    assert_eq!(permission["circumstances"]["folder"], unknown);
    rig.allow(&id);
    run.succeeds();
    assert!(rig.file("made").exists());
}

fn a_command_that_cannot_start_or_finish_fails(rig: &Rig) {
    let mut run = rig.turn([
        Step::raw("lost", "bash", json!({"command": "touch made", "workdir": "missing"})),
        Step::raw("slow", "bash", json!({"command": "sleep 600", "timeout": 100})),
    ]);
    let ids = [(); 2].map(|()| {
        let id = rig.next_pending();
        rig.json(&["permissions", "allow", &id]);
        id
    });
    run.succeeds();
    let [lost, slow] = ids.map(|id| ending(&rig.json(&["show", &id])));
    assert_eq!([&lost[0], &lost[1]], ["did_not_run", "failed"]);
    assert_holds(&lost[2], "missing");
    assert_eq!(slow, json!(["ran", "failed", "it was stopped at its time limit"]));
}

fn an_mcp_call_shows_its_whole_input(rig: &Rig) {
    add_ops_server(rig);
    let input = json!({"command": "make reset", "target": "prod"});
    let mut run = rig.turn([Step::mcp("call", "ops", "deploy", input.clone())]);
    let (permission, id) = asked(rig);
    let tool = json!({"name": "ops_deploy", "input": input.to_string()});
    assert_eq!(permission["action"]["tool"], tool);
    assert_eq!(rig.allow(&id)["permission"]["result"], "succeeded");
    run.succeeds();
    assert_holds(rig.result_of("call"), "make reset");
}

fn leaving_the_folder_is_shown_as_a_right(rig: &Rig) {
    let home = rig.sandbox.home();
    let command = format!("touch {}/made", home.display());
    let mut run = rig.turn([Step::run("make", &command)]);
    let (permission, leaving) = asked(rig);
    assert_eq!(permission["action"]["command"]["command"], command);
    assert_holds(&permission["circumstances"]["rights"], home.to_str().unwrap());
    rig.json(&["permissions", "allow", &leaving]);

    // The command needs a permission of its own, and denying that ends both.
    let denied = rig.complete(["permissions", "deny"], &rig.next_pending(), &[]);
    run.succeeds();
    for record in [rig.reach(&leaving, "completed"), denied] {
        assert_eq!(ending(&record), json!(["did_not_run", null, null]));
    }
    assert!(!home.join("made").exists());
}

fn indented_text_is_shown_as_it_is_written(rig: &Rig) {
    let (new, old) = (rig.file("new.txt"), rig.file("old.txt"));
    fs::write(&old, "  one\n").unwrap();
    let mut run = rig.turn([Step::write("a", &new, "  two\n"), Step::write("b", &old, "  two\n")]);
    let (permission, id) = asked(rig);
    assert_eq!(permission["action"]["files"][0]["diff"], "+  two\n");
    rig.json(&["permissions", "allow", &id]);

    let (permission, id) = asked(rig);
    let change = json!({"path": old, "change": "update", "diff": "@@ -1,1 +1,1 @@\n-one\n+two\n"});
    assert_eq!(permission["action"]["files"][0], change);
    let circumstances = &permission["circumstances"];
    assert_holds(&circumstances["withheld"], "indentation");
    assert_eq!(circumstances["details"][0], json!({"name": "content", "value": "  two\n"}));
    rig.allow(&id);
    run.succeeds();
    assert_eq!([new, old].map(|path| fs::read_to_string(path).unwrap()), ["  two\n"; 2]);
}

fn a_patch_says_what_it_replaces_moves_and_deletes(rig: &Rig) {
    let [kept, gone, from, to] = ["kept", "gone", "from", "to"].map(|name| rig.file(name));
    [&kept, &gone, &from].iter().for_each(|path| fs::write(path, "old\n").unwrap());
    let patch = "*** Begin Patch\n*** Add File: kept\n+new\n*** Delete File: gone\n\
        *** Update File: from\n*** Move to: to\n@@\n-old\n+new\n*** End Patch";
    let step = Step::raw("patch", "apply_patch", json!({"patchText": patch}));
    let mut run = rig.turn_with(&["--model", "scripted/gpt-5"], [step]);
    let (permission, id) = asked(rig);
    let files = permission["action"]["files"].as_array().unwrap();
    assert_eq!(
        files.iter().map(|file| json!([file["path"], file["change"]])).collect::<Vec<_>>(),
        [
            json!([kept, "overwrite"]),
            json!([gone, "delete"]),
            json!([from, format!("move to {}", to.display())])
        ]
    );
    assert_holds(files[0]["diff"].as_str().unwrap(), "-old\n");
    rig.allow(&id);
    run.succeeds();
    assert_eq!([kept, to].map(|path| fs::read_to_string(path).unwrap()), ["new\n"; 2]);
    assert!(!gone.exists() && !from.exists());
}

fn a_refusal_fails_the_turn(rig: &Rig) {
    assert_holds(&rig.turn([Step::refuse()]).fails()["message"], "refusal");
}
