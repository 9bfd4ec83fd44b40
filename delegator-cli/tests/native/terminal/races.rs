//! Both sides answer at nearly the same moment. `DELEGATOR_RACES` is the number of races for each agent, and
//! `--nocapture` prints the totals.

use std::{collections::BTreeMap, env, fs, thread::sleep, time::Duration};

use delegator_adapters::scripted_model::Step;
use serde_json::{Value, json};

use crate::{
    rig::{Rig, ask},
    support::{eventually, stages},
    ui::{ENTER, Ui},
};

in_terminals!([codex, claude]: the_log_names_the_true_winner);

fn the_log_names_the_true_winner(rig: &Rig) {
    let races = env::var("DELEGATOR_RACES").map_or(6, |count| count.parse().unwrap());
    let mut ui = Ui::open(rig, &[]);
    let mut totals = BTreeMap::<_, u32>::new();
    // Each race moves the key toward the moment at which the two tie.
    let (mut key_delay, mut step) = (Duration::from_millis(20), Duration::from_millis(16));
    for number in 0..races {
        let (call, is_question) = (format!("race{number}x"), number % 3 < 2);
        rig.model.play([if is_question {
            ask(&call)
        } else {
            Step::run(&call, format!("mktemp {call}.XXXXXX"))
        }]);
        // Claude would drop some of so many messages.
        ui.enter("Next.");
        let record = ui.dialog();
        sleep(Duration::from_millis(300));
        // The terminal's Enter picks Postgres, or allows.
        let mut reply = match is_question {
            true => rig.start(&["questions", "answer", &record, &format!("{call}-inbox")]),
            false => rig.start(&["permissions", "deny", &record]),
        };
        sleep(key_delay);
        ui.press(ENTER);
        reply.status();
        rig.result_of(&call);
        eventually("the turn's end", || rig.session(rig.agent)["last_turn"].as_str().map(drop));
        let shown = eventually("the record to settle", || {
            Some(rig.json(&["show", &record]))
                .filter(|shown| shown["open"] == false || shown["stage"] == "uncertain")
        });

        let terminal_won = if is_question {
            let result = rig.result_of(&call);
            assert_eq!(
                rig.model.count(&format!("{call}-inbox")),
                usize::from(!result.contains("Postgres")),
                "{result}"
            );
            result.contains("Postgres")
        } else {
            let names = fs::read_dir(&rig.folder).unwrap().map(|entry| entry.unwrap().file_name());
            let runs = names.filter(|name| name.to_string_lossy().starts_with(&call)).count();
            assert!(runs <= 1);
            runs == 1
        };
        let is_acknowledged = stages(&shown).contains(&"native_acknowledged");
        if shown["stage"] != "uncertain" {
            assert_eq!(is_acknowledged, !terminal_won, "{shown:#}");
            let given = match (terminal_won, is_question) {
                (true, true) => json!({"answer": [{"values": ["Postgres"], "note": null}]}),
                (true, false) => json!({"allow": {"reach": "once"}}),
                (false, _) => Value::Null,
            };
            assert_eq!(shown["in_terminal"], given, "{shown:#}");
        }
        let winner = if terminal_won { "the terminal" } else { "the inbox" };
        *totals.entry(format!("{winner} won: {}", stages(&shown).join(", "))).or_default() += 1;
        key_delay = if terminal_won { key_delay + step } else { key_delay.saturating_sub(step) };
        step = (step * 3 / 4).max(Duration::from_millis(3));
    }
    println!("{}, {races} races, the last key after {key_delay:?}: {totals:#?}", rig.agent);
    assert!(rig.text(&["log", "replay"]).contains("keeps the rules"));
}
