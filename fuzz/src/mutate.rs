//! Changes a transcript a line or a JSON value at a time. Flipped bytes alone would mostly test the
//! JSON parser.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::{Value, json};

/// Lines that make the player interrupt, send a message, reply, refuse, deny and resume.
const ACTS: [&str; 6] = [
    r#"{"dir":"to_native","frame":{"method":"interrupt"}}"#,
    r#"{"dir":"to_native","frame":{"method":"user"}}"#,
    r#"{"dir":"to_native","frame":{}}"#,
    r#"{"dir":"to_native","frame":{"error":0}}"#,
    r#"{"dir":"to_native","frame":{"deny":0}}"#,
    "resume",
];

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = BuildHasherDefault::<DefaultHasher>::default().hash_one(self.0);
        (self.0 % bound as u64) as usize
    }

    fn descend<'a>(&mut self, value: &'a mut Value) -> &'a mut Value {
        let count = value.as_array().map(Vec::len).or(value.as_object().map(|all| all.len()));
        let Some(count) = count.filter(|count| *count > 0 && self.below(8) > 0) else {
            return value;
        };
        let index = self.below(count);
        match value {
            Value::Array(values) => self.descend(&mut values[index]),
            Value::Object(members) => self.descend(members.values_mut().nth(index).unwrap()),
            leaf => leaf,
        }
    }
}

/// A custom mutator, as `fuzz_mutator!` takes it.
pub fn transcript(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut dice = Dice(seed.into());
    let text = String::from_utf8_lossy(&data[..size]);
    let mut lines: Vec<String> = text.split('\n').map(Into::into).collect();
    let (here, there) = (dice.below(lines.len()), dice.below(lines.len()));
    let parse = |line: &str| serde_json::from_str::<Value>(line).unwrap_or_default();
    match dice.below(10) {
        0 => drop(lines.remove(here)),
        1 => lines.insert(here, lines[there].clone()),
        2 => lines.swap(here, there),
        3 => lines.insert(here, ACTS[dice.below(ACTS.len())].into()),
        kind @ 4..=6 => {
            let odd = json!([null, "", "a/b", "é\n", -1, 1e99, [], [{}], {}, true]);
            let mut donor = if kind == 4 { odd } else { parse(&lines[there]) };
            let mut entry = parse(&lines[here]);
            if let Some(frame) = entry.get_mut("frame") {
                *dice.descend(frame) = dice.descend(&mut donor).take();
            }
            lines[here] = entry.to_string();
        }
        _ => return libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
    let text = lines.join("\n");
    let size = text.len().min(max_size);
    data[..size].copy_from_slice(&text.as_bytes()[..size]);
    size
}
