//! A bridge with no agent behind it, for tests and benchmarks that need a lawful log.

use delegator_core::{
    Answer, Ask, Caller, ClaimId, Command, Compatibility, ConfigReview, Device, Evidence,
    Executable, Fact, Field, FieldKind, Id, Identity, LaunchId, NativeRequest, Outcome, Profile,
    Project, Provider, Question, RecordId, Request, RequestKey, Scope, SessionName, Token,
};

use crate::ledger::{Ledger, LedgerError};

/// Gives the commands of one generation's bridge, and of its owner. Its ids follow from its name.
#[derive(Clone, Debug)]
pub struct ScriptedBridge {
    name: String,
    pub token: Token,
    pub caller: Caller,
    pub owner: Caller,
}

impl ScriptedBridge {
    pub fn new(name: &str) -> Self {
        let token = Token::new(format!("bridge of {name}"));
        let (caller, owner) = (Caller::bearer(&token), Caller::host("owner"));
        Self { name: name.into(), token, caller, owner }
    }

    /// What a session of this name would present.
    pub fn identity(name: &str) -> Identity {
        Identity {
            profile: Profile {
                project: Project::lossy("shop"),
                task: None,
                provider: Provider::lossy("scripted"),
                device: Device::lossy("desk"),
                folder: "/shop".into(),
                mode: None,
            },
            name: Some(SessionName::lossy(name)),
            executable: Executable {
                path: "/bin/scripted".into(),
                version: "1".into(),
                digest: "0".into(),
                compatibility: Compatibility::Tested,
            },
            config: ConfigReview::Embedded,
            resume: None,
            scopes: [Scope::Bridge, Scope::Execute].into(),
        }
    }

    /// Begins a generation under this session name.
    pub async fn begin(ledger: &Ledger, name: &str) -> Result<Self, LedgerError> {
        let (bridge, identity) = (Self::new(name), Box::new(Self::identity(name)));
        let launch = LaunchId(bridge.id("launch", 0));
        let approve = Some(identity.scopes.clone());
        let present = Command::Present { launch, identity: identity.clone(), approve };
        ledger.execute(&bridge.owner, present).await?;
        let agent = Token::new(format!("agent of {name}")).credential();
        let begin = Command::Begin {
            launch,
            identity,
            bridge: bridge.token.credential(),
            agent,
            process: None,
        };
        ledger.execute(&bridge.owner, begin).await?;
        Ok(bridge)
    }

    /// The id of its request with this number.
    pub fn record(&self, number: u64) -> RecordId {
        RecordId(self.id("record", number))
    }

    pub fn ask(&self, number: u64, ask: Ask) -> Command {
        let native = Box::new(NativeRequest { key: format!("call-{number}"), thread: None, ask });
        Command::Ask { record: self.record(number), native, context: None }
    }

    pub fn question(&self, number: u64, kind: FieldKind) -> Command {
        let field = Field::new(kind, "Which database should the order service use?");
        self.ask(number, Ask::Question(Question::new(vec![field])))
    }

    pub fn answer(&self, number: u64, text: &str) -> Command {
        Command::Answer { record: self.record(number), revision: None, answer: Answer::of([text]) }
    }

    pub fn claim(&self, number: u64) -> Command {
        Command::Claim { record: self.record(number), claim: ClaimId(self.id("claim", number)) }
    }

    pub fn observe(&self, number: u64, fact: Fact) -> Command {
        let evidence = Evidence::direct(fact, format!("the script's frame for call-{number}"));
        Command::Observe { record: self.record(number), evidence }
    }

    /// The five commands that take one question from Pending to Completed, each with a request id.
    pub fn lifecycle(&self, number: u64) -> [(&Caller, Request); 5] {
        [
            ("ask", &self.caller, self.question(number, FieldKind::Text)),
            ("answer", &self.owner, self.answer(number, "Postgres")),
            ("claim", &self.caller, self.claim(number)),
            ("accept", &self.caller, self.observe(number, Fact::Accepted)),
            ("finish", &self.caller, self.observe(number, Fact::Finished)),
        ]
        .map(|(step, caller, command)| {
            let id = Some(RequestKey::lossy(&format!("{}-{number}-{step}", self.name)));
            (caller, Request { id, command })
        })
    }

    /// Runs a [`lifecycle`](Self::lifecycle), one commit after another.
    pub async fn complete(&self, ledger: &Ledger, number: u64) -> Result<Outcome, LedgerError> {
        let [earlier @ .., (caller, last)] = self.lifecycle(number);
        for (caller, request) in earlier {
            ledger.execute(caller, request).await?;
        }
        ledger.execute(caller, last).await
    }

    fn id(&self, kind: &str, number: u64) -> Id {
        Id::derive(&[self.name.as_bytes(), kind.as_bytes(), &number.to_be_bytes()])
    }
}
