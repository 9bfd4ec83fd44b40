//! Runs two agents on the user's own hub, and resumes either one if it crashes.
//!
//! Their questions appear in `delegator inbox`, and they can write to each other.

use delegator_adapters::{bridge::BridgeError, home::Installation, start::Config};

type Error = Box<dyn std::error::Error>;

#[tokio::main]
async fn main() -> Result<(), Error> {
    tokio::try_join!(work("codex", "Write the API."), work("claude", "Write its tests."))?;
    Ok(())
}

async fn work(provider: &str, prompt: &str) -> Result<(), Error> {
    let one_turn = |mut config: Config, prompt: &str| {
        config.prompt = Some(prompt.into());
        config.once = true;
        config
    };
    let installation = Installation::from_env()?;
    let link = installation.connect().await?;
    let config = one_turn(Config::new(provider.parse()?, std::env::current_dir()?), prompt);
    let agent = installation.run(&link, &config).await?;
    let session = agent.session().id;

    match agent.run(drop).await {
        Err(crash @ BridgeError::Exited { .. }) => println!("{provider}: {crash}; resuming it"),
        finished => return Ok(finished?),
    }
    // This settles whatever the crash left Uncertain, and restores the session's settings.
    let config = one_turn(installation.machine.resume(&link, session).await?.config, "Carry on.");
    Ok(installation.run(&link, &config).await?.run(drop).await?)
}
