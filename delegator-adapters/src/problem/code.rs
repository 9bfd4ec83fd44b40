//! Every error code that is not the name of a refusal. Scripts depend on them, so there is one list.

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $word:literal,)*) => {
        /// A [`Problem`](super::Problem)'s code, where it is not that of a
        /// [`Refusal`](delegator_core::Refusal). The hub and the `delegator` command give no other.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its spelling in JSON.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }
    };
}

codes! {
    /// The agent's process left by itself.
    AgentExited = "agent_exited",
    /// The agent reported a failure.
    AgentFailed = "agent_failed",
    /// The hub cannot listen where its settings say.
    CannotListen = "cannot_listen",
    /// A file or a program that an agent needs could not be used.
    CannotStart = "cannot_start",
    /// An executable failed its check against the scripted model.
    CheckFailed = "check_failed",
    /// A single turn was stopped before its work was done.
    CutShort = "cut_short",
    /// Saved events are damaged or missing.
    DamagedLog = "damaged_log",
    /// The database does not take that role or that password.
    DatabaseLogin = "database_login",
    /// The database's role lacks a privilege.
    DatabasePrivilege = "database_privilege",
    /// No connection to the database can be made, or none as secure as its URL asks.
    DatabaseUnreachable = "database_unreachable",
    /// The database is too old, is a replica, or is set up so that a commit might not last.
    DatabaseUnsuitable = "database_unsuitable",
    /// The disk has no room.
    DiskFull = "disk_full",
    /// Some of what was to be erased is still in the data folder.
    ErasureIncomplete = "erasure_incomplete",
    /// The agent's executable is missing.
    ExecutableNotFound = "executable_not_found",
    /// A file would have been overwritten.
    FileExists = "file_exists",
    /// The hub does not answer to that Host or Origin.
    ForeignOrigin = "foreign_origin",
    /// A text is stored in format 1, under whose hashes it can be neither erased nor left out.
    Format1 = "format_1",
    /// The log does not pass through the given head.
    HeadNotFound = "head_not_found",
    /// Another hub is in the way.
    HubRunning = "hub_running",
    /// A program that an agent runs tried to act as the owner.
    InsideAgent = "inside_agent",
    /// The demo was interrupted.
    Interrupted = "interrupted",
    /// What was typed cannot be made into an answer.
    InvalidAnswer = "invalid_answer",
    /// An MCP tool's argument is wrong.
    InvalidArgument = "invalid_argument",
    /// A key cannot be read.
    InvalidKey = "invalid_key",
    /// A hook's payload is not one that an agent sends.
    InvalidPayload = "invalid_payload",
    /// A proof or a signed head cannot be read, has been changed, or was signed with another key.
    InvalidProof = "invalid_proof",
    /// A setting means nothing to that agent.
    InvalidSetting = "invalid_setting",
    /// The hub's kept settings cannot be read.
    InvalidSettings = "invalid_settings",
    /// The operating system refused.
    Io = "io",
    /// A one-time link has been used, or has expired.
    LinkSpent = "link_spent",
    /// The log is read from files, and the hub is on another machine.
    LocalOnly = "local_only",
    /// The log ends before the given position.
    LogTooShort = "log_too_short",
    /// The hub cannot read the request.
    Malformed = "malformed",
    /// The other side does not speak MCP.
    McpFailed = "mcp_failed",
    /// A newer release wrote the log.
    NewerFormat = "newer_format",
    /// The user has no data folder.
    NoHome = "no_home",
    /// The data folder has no log.
    NoLog = "no_log",
    /// The credential is for no one project.
    NoProject = "no_project",
    /// The hub has no such route.
    NoRoute = "no_route",
    /// An agent's terminal UI needs a terminal, and there is none.
    NoTerminal = "no_terminal",
    /// There is no token to act as.
    NoToken = "no_token",
    /// The owner backed out of answering.
    NotAnswered = "not_answered",
    /// The session cannot be opened in a terminal here and now.
    NotAttachable = "not_attachable",
    /// The demo's question did not reach Completed.
    NotCompleted = "not_completed",
    /// The store is not empty, or the export lacks texts.
    NotImportable = "not_importable",
    /// The agent has no working sign-in or key.
    NotSignedIn = "not_signed_in",
    /// The command may or may not have been saved.
    OutcomeUnknown = "outcome_unknown",
    /// The hub serves another log than the one that was named.
    OtherLog = "other_log",
    /// The hub cannot send pushes, or will not send them there.
    PushRefused = "push_refused",
    /// The hub would not take the request.
    Rejected = "rejected",
    /// A hook's report was given up.
    ReportLate = "report_late",
    /// The log breaks a rule.
    RuleBroken = "rule_broken",
    /// The config that a session ran with is not on this machine as it was granted.
    SettingsGone = "settings_gone",
    /// The record can no longer reach that stage.
    StageUnreachable = "stage_unreachable",
    /// A request's body did not arrive in time.
    Stalled = "stalled",
    /// The hub is not its team's active one.
    Standby = "standby",
    /// The hub's owner has not let it start agents.
    StartNotAllowed = "start_not_allowed",
    /// The store could not be read or written.
    StoreFailed = "store_failed",
    /// Another process holds the store.
    StoreInUse = "store_in_use",
    /// A wait ran out of time.
    TimedOut = "timed_out",
    /// A body or an input is over its limit.
    TooLarge = "too_large",
    /// One address or one credential has as many connections as it may.
    TooManyConnections = "too_many_connections",
    /// The ledger is out of reach, or cannot write.
    Unavailable = "unavailable",
    /// A start condition was not checked, because an earlier one failed.
    Unchecked = "unchecked",
    /// The command line is wrong.
    Usage = "usage",
}
