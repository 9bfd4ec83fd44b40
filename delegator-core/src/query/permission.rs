//! A permission as people and programs are shown it (R13). These shapes are never stored.

use serde::{Deserialize, Serialize};

use crate::model::{
    circumstance::Circumstance,
    permission::{Action, ActionOutcome, ActionResult, Permission},
    record::{Record, Reply},
};

/// A permission. Its decision, its stage, its outcome and its result are four different facts (R1).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PermissionView {
    /// The action and the choices.
    #[serde(flatten)]
    pub request: Permission,
    /// The owner's decision: an allow or a deny.
    pub decision: Option<Reply>,
    /// Whether the action started.
    pub outcome: ActionOutcome,
    /// How it ended, if the provider has said.
    #[serde(default)]
    pub result: Option<ActionResult>,
    /// The provider's words or exit status for that result.
    #[serde(default)]
    pub result_detail: Option<String>,
    /// Everything else that the provider says about the action, and what it does not say.
    #[serde(default)]
    pub circumstances: Circumstances,
}

/// What bears on a permission beside its action. An empty field means that the provider said nothing
/// of the kind, not that there is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Circumstances {
    /// The environment or machine that it runs in, if the provider names one.
    pub environment: Option<String>,
    /// Where it runs. Every command has this, if only to say that it is unknown.
    pub folder: Option<WorkingFolder>,
    /// Paths that the provider says it touches.
    pub paths: Vec<String>,
    /// Rights that it would have beyond the agent's sandbox.
    pub rights: Vec<String>,
    /// The provider's own title. It is a caption, and may not be what runs.
    pub title: Option<String>,
    /// The provider's own description.
    pub description: Option<String>,
    /// What to weigh before allowing it.
    pub warnings: Vec<String>,
    /// The parts of the action that the provider does not reveal.
    pub withheld: Vec<String>,
    /// Whatever else the provider says about it.
    pub details: Vec<Detail>,
    /// Whether some of its text held a secret answer, and reads `[secret]` in that place.
    pub masked: bool,
}

/// The folder that an action runs in.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct WorkingFolder {
    /// Whether the provider says which it is.
    pub known: bool,
    /// The folder, if it is known.
    pub path: Option<String>,
    /// If it is not: the folder that the agent was started in, and may since have left.
    pub started_in: Option<String>,
}

/// Something that a provider says about an action, under a name of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Detail {
    /// What it is.
    pub name: String,
    /// What the provider gave.
    pub value: String,
}

impl PermissionView {
    /// `started_in` is the folder of the session that asks.
    pub(crate) fn new(record: &Record, request: Permission, started_in: Option<&str>) -> Self {
        let (result, words) = record.result().unzip();
        let mut circumstances = Circumstances::gather(&record.circumstances);
        if let Action::Command { folder, .. } = &request.action {
            let known = folder.as_deref().map(WorkingFolder::known).or(circumstances.folder);
            circumstances.folder = known.or_else(|| Some(WorkingFolder::unknown(started_in)));
        }
        Self {
            request,
            decision: record.reply.clone(),
            outcome: record.outcome,
            result,
            result_detail: words.map(Into::into),
            circumstances,
        }
    }

    /// Each circumstance that the action does not state itself, as a label and a text, in the order in
    /// which to show them.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        self.circumstances.lines_beside(&self.request.action)
    }

    /// The outcome and the result as one phrase, so that a failure never reads as a plain "ran".
    pub fn what_happened(&self) -> String {
        what_happened(self.outcome, self.result, self.result_detail.as_deref().unwrap_or_default())
    }
}

pub(super) fn what_happened(
    outcome: ActionOutcome,
    result: Option<ActionResult>,
    detail: &str,
) -> String {
    let phrase = match (outcome, result) {
        (_, Some(ActionResult::Succeeded)) => "ran and succeeded",
        (ActionOutcome::Ran, Some(ActionResult::Failed)) => "ran and failed",
        (ActionOutcome::Ran, None) => "started; its result is not known",
        (ActionOutcome::DidNotRun, Some(ActionResult::Failed)) => "failed, and did not run",
        (ActionOutcome::DidNotRun, None) => "did not run",
        (ActionOutcome::Unknown, Some(ActionResult::Failed)) => {
            "failed; whether it started is not known"
        }
        (ActionOutcome::Unknown, None) => "unknown",
    };
    if detail.is_empty() { phrase.into() } else { format!("{phrase}: {detail}") }
}

impl Circumstances {
    pub(crate) fn gather(said: &[Circumstance]) -> Self {
        let mut all = Self::default();
        for circumstance in said.iter().cloned() {
            // A second value for a single field is kept as a detail, so that nothing is dropped.
            let mut set = |field: &mut Option<String>, name: &str, value| match field {
                None => *field = Some(value),
                Some(_) => all.details.push(Detail { name: name.into(), value }),
            };
            match circumstance {
                Circumstance::Environment(name) => set(&mut all.environment, "environment", name),
                Circumstance::Title(text) => set(&mut all.title, "title", text),
                Circumstance::Description(text) => set(&mut all.description, "description", text),
                Circumstance::Folder(path) if all.folder.is_none() => {
                    all.folder = Some(WorkingFolder::known(&path));
                }
                Circumstance::Folder(path) | Circumstance::Path(path) => all.paths.push(path),
                Circumstance::Right(text) => all.rights.push(text),
                Circumstance::Warning(text) => all.warnings.push(text),
                Circumstance::Withheld(text) => all.withheld.push(text),
                Circumstance::Detail { name, value } => all.details.push(Detail { name, value }),
                Circumstance::Masked => all.masked = true,
            }
        }
        all
    }

    /// The environment, unless it is `local`, which stands for the agent's own machine. A short summary
    /// names only this, so that the usual case does not teach the owner to overlook it.
    pub fn elsewhere(&self) -> Option<&str> {
        self.environment.as_deref().filter(|name| *name != "local")
    }

    pub(crate) fn lines_beside(&self, action: &Action) -> Vec<(&'static str, String)> {
        let names_folder = matches!(action, Action::Command { folder: Some(_), .. });
        let mut lines = Vec::new();
        let mut add = |label, texts: &mut dyn Iterator<Item = String>| {
            lines.extend(texts.map(|text| (label, text)));
        };
        let masked =
            "a secret answer that you gave is shown as [secret]; the action has the real text";
        add("Environment", &mut self.environment.iter().cloned());
        add(
            "Folder",
            &mut self.folder.iter().filter(|_| !names_folder).map(WorkingFolder::in_words),
        );
        add("Path", &mut self.paths.iter().cloned());
        add("Extra right", &mut self.rights.iter().cloned());
        add("Warning", &mut self.warnings.iter().cloned());
        add("Not revealed", &mut self.withheld.iter().cloned());
        add("Masked", &mut self.masked.then(|| masked.into()).into_iter());
        add("Agent's title", &mut self.title.iter().cloned());
        add("Agent's description", &mut self.description.iter().cloned());
        let detail = |Detail { name, value }: &Detail| format!("{name}: {value}");
        add("Detail", &mut self.details.iter().map(detail));
        lines
    }
}

impl WorkingFolder {
    fn known(path: &str) -> Self {
        Self { known: true, path: Some(path.into()), started_in: None }
    }

    fn unknown(started_in: Option<&str>) -> Self {
        let started_in = started_in.filter(|folder| !folder.is_empty()).map(Into::into);
        Self { known: false, path: None, started_in }
    }

    fn in_words(&self) -> String {
        match (&self.path, &self.started_in) {
            (Some(path), _) => path.clone(),
            (None, Some(start)) => format!("unknown; the agent started in {start}"),
            (None, None) => "unknown".into(),
        }
    }
}
