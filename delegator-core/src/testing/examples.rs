//! Ordinary values, for tests in which their details do not matter.

use crate::{
    model::{
        authority::Scope,
        launch::{Compatibility, ConfigReview, Executable, Identity},
        permission::{Action, Choice, Permission, Reach},
        question::{Field, FieldKind, Question},
        record::Ask,
        session::Profile,
    },
    name::{Device, Project, Provider, SessionName, Task},
};

/// A form with one field of free text.
pub fn question() -> Ask {
    Ask::Question(Question::new(vec![Field::new(FieldKind::Text, "Which database?")]))
}

/// A form with one secret field.
pub fn secret_question() -> Ask {
    Ask::Question(Question::new(vec![Field::new(FieldKind::Secret, "Its password?")]))
}

/// A command that may be allowed once, or for the session.
pub fn permission() -> Ask {
    let choice = |reach: Reach| Choice { label: reach.to_string(), reach };
    Ask::Permission(Permission {
        action: Action::Command { command: "make install".into(), folder: None },
        reason: None,
        choices: vec![choice(Reach::Once), choice(Reach::Session)],
        passes_reason: true,
    })
}

/// An agent on device `desk`, in project `shop` and task `checkout`, that asks for every scope that
/// a grant can list.
pub fn identity(name: &str) -> Identity {
    Identity {
        profile: Profile {
            project: Project::lossy("shop"),
            task: Some(Task::lossy("checkout")),
            provider: Provider::lossy("example"),
            device: Device::lossy("desk"),
            folder: "/shop".into(),
            mode: None,
        },
        name: Some(SessionName::lossy(name)),
        executable: Executable {
            path: "/bin/agent".into(),
            version: "1".into(),
            digest: "00".into(),
            compatibility: Compatibility::Tested,
        },
        config: ConfigReview::Embedded,
        scopes: [Scope::Bridge, Scope::Execute, Scope::History, Scope::Message, Scope::Wake].into(),
        resume: None,
    }
}
