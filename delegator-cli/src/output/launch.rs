//! Identity receipts, for people.

use console::style;
use delegator_core::{ConfigReview, LaunchOffer, LaunchStage, LaunchView};

use super::{table, text};

pub(crate) fn full(launch: &LaunchView) -> String {
    let identity = &launch.identity;
    let (profile, executable) = (&identity.profile, &identity.executable);
    let config = match &identity.config {
        ConfigReview::Private { path, digest } => format!("{path} (sha256 {digest})"),
        _ => "given by the program that embeds the bridge".into(),
    };
    let adopts = |resume: delegator_core::Resume| {
        format!("{}{}", resume.session, if resume.adopt { " (adopting it)" } else { "" })
    };
    let rows = [
        ("Device", Some(profile.device.to_string())),
        (
            "Agent",
            Some(format!(
                "{} {} ({})",
                profile.provider, executable.version, executable.compatibility
            )),
        ),
        ("Executable", Some(format!("{} (sha256 {})", executable.path, executable.digest))),
        ("Folder", Some(profile.folder.clone())),
        ("Project", Some(profile.project.to_string())),
        ("Mode", profile.mode.clone()),
        ("Config", Some(config)),
        ("Arguments", launch.settings.as_ref().map(|set| arguments(&set.args))),
        ("Model", launch.settings.as_ref().and_then(|set| set.model.clone())),
        ("Plan mode", launch.settings.as_ref().filter(|set| set.plan).map(|_| "on".into())),
        (
            "Stops",
            launch.settings.as_ref().filter(|set| set.once).map(|_| "after its first turn".into()),
        ),
        (
            "Not recorded",
            launch.settings.is_none().then(|| "its arguments, model and prompt".into()),
        ),
        ("Resumes", identity.resume.map(adopts)),
        ("Asks for", Some(text::list(&identity.scopes))),
        (
            "Granted",
            launch.grant.as_ref().map(|grant| {
                format!("{}, to use by {}", text::list(&grant.scopes), text::minute(grant.expires))
            }),
        ),
    ];
    let rows = table::columns(
        rows.into_iter().filter_map(|(name, value)| Some([name.into(), text::exact(&value?)])),
    );
    let prompt = launch.settings.as_ref().and_then(|set| set.prompt.as_deref());
    let rows = rows
        + &prompt.map(|text| format!("Its prompt:\n{}", text::quoted(text))).unwrap_or_default();
    let next = next(launch).map(|next| format!("\nNext: {next}")).unwrap_or_default();
    format!("{} {}  {}\n{rows}{next}", style("Identity receipt").bold(), launch.id, launch.stage)
}

fn arguments(args: &[String]) -> String {
    match args {
        [] => "none".into(),
        args => args.iter().map(text::word).collect::<Vec<_>>().join(" "),
    }
}

pub(crate) fn next(launch: &LaunchView) -> Option<String> {
    let id = launch.id.0.short();
    let scopes: String =
        launch.identity.scopes.iter().map(|scope| format!(" --scope {scope}")).collect();
    let issue = text::command(format!("grants issue {id}{scopes}"));
    // A hub of the first release lists no offers.
    let has_expired = !launch.offers.is_empty() && !launch.offers.contains(&LaunchOffer::Start);
    match launch.stage {
        LaunchStage::Waiting => Some(issue),
        LaunchStage::Granted if has_expired => Some(issue),
        LaunchStage::Granted => Some(text::command(format!("grants start {id}"))),
        _ => None,
    }
}
