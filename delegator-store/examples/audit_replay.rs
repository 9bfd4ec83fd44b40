//! Who allowed an action, whether that reached the agent, and whether it ran.
//!
//! Give it a store's folder or an export, and the text to look for. It changes no file.

use delegator_store::audit::{Log, Replay};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/1/store");
    let log = args.next().filter(|arg| !arg.starts_with('-')).unwrap_or(sample.into());
    let mut replay = Replay::default();
    replay.grep = Some(args.next().unwrap_or_default());

    let replayed = Log::open(log)?.replay(&replay)?;
    if let Some(violation) = replayed.violations.first() {
        return Err(violation.to_string().into());
    }
    for record in &replayed.matches {
        let Some(permission) = &record.permission else { continue };
        // `Debug` escapes whatever an agent put in the action.
        println!(
            "{:?}\n  {:?}, outcome {}",
            permission.request.action, permission.decision, permission.outcome
        );
        for receipt in &record.receipts {
            println!("  {:20} {} by {}", receipt.stage, receipt.at, receipt.by);
        }
    }
    Ok(())
}
