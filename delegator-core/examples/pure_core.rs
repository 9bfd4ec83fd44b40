//! One question, from Pending to Completed, with no runtime and no I/O.

use delegator_core::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Time, ids and tokens are arguments. A real host draws them from a clock and at random.
    let (now, id) = (Timestamp::from_millis(0), |byte| Id::from_bytes([byte; 16]));
    let (launch, record, token) = (LaunchId(id(1)), RecordId(id(2)), Token::new("a secret"));
    let (owner, bridge, mut state) = (Caller::host("me"), Caller::bearer(&token), State::default());
    let mut run = |caller, command| state.execute(caller, command, now).map(drop);

    let identity = Box::new(Identity::embedded("shop".parse()?, "bot".parse()?, "pc".parse()?));
    let (approve, agent) = (Some(identity.scopes.clone()), CredentialId(id(3)));
    run(&owner, Command::Present { launch, identity: identity.clone(), approve })?;
    let process = None;
    run(&owner, Command::Begin { launch, identity, bridge: token.credential(), agent, process })?;

    let native = NativeRequest::new("7", Ask::Question(Question::text("Which database?"))).into();
    run(&bridge, Command::Ask { record, native, context: None })?;
    run(&owner, Command::Answer { record, revision: None, answer: Answer::of(["Postgres"]) })?;
    run(&bridge, Command::Claim { record, claim: ClaimId(id(4)) })?; // Now write it, once.
    for (fact, frame) in [(Fact::Accepted, "its echo"), (Fact::Finished, "its turn's end")] {
        run(&bridge, Command::Observe { record, evidence: Evidence::direct(fact, frame) })?;
    }

    assert_eq!(state.record(record).map(|record| record.stage), Some(Stage::Completed));
    Ok(())
}
