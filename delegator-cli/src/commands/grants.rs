//! `grants issue|start|list|revoke`.

use delegator_core::{LaunchView, Query, Scope, Subject};

use crate::{
    app::App,
    hints::Done,
    output::{launch, table, text},
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Grant a waiting bridge's identity receipt, for one use within ten minutes
    Issue {
        /// The identity receipt's id
        receipt: String,
        /// What it may do: bridge, and any of execute, history, message and wake
        #[arg(long = "scope", value_name = "S", required = true, num_args = 1.., value_delimiter = ',')]
        scopes: Vec<Scope>,
    },
    /// Give a granted bridge its start signal
    Start {
        /// The identity receipt's id
        receipt: String,
    },
    /// List waiting bridges, and the grants of running ones
    List,
    /// Revoke a grant. A bridge that is running on it stops its agent
    Revoke {
        /// The identity receipt's id
        id: String,
    },
}

pub(crate) async fn run(app: &App, command: Command) -> Done {
    use delegator_core::Command::{Grant, RevokeGrant, Start};
    let hub = app.connect().await?;
    let find = async |id: &str| {
        hub.find::<LaunchView>(id, Some(Subject::Launch)).await.map(|found| found.id)
    };
    match command {
        Command::Issue { receipt, scopes } => {
            let launch = find(&receipt).await?;
            app.out.show(
                &hub.act(launch.0, Grant { launch, scopes: scopes.into_iter().collect() }).await?,
                launch::full,
            );
        }
        Command::Start { receipt } => {
            let launch = find(&receipt).await?;
            let said =
                "The start signal is saved. The bridge now checks its config and executable again.";
            app.out
                .show::<LaunchView>(&hub.act(launch.0, Start { launch }).await?, |_| said.into());
        }
        Command::Revoke { id } => {
            let launch = find(&id).await?;
            app.out.show::<LaunchView>(&hub.act(launch.0, RevokeGrant { launch }).await?, |_| {
                "Revoked. Its bridge stops when it learns this.".into()
            });
        }
        Command::List => {
            let heading = ["ID", "STAGE", "AGE", "AGENT", "PROJECT", "SCOPES", "FOLDER"];
            let launches: Vec<LaunchView> = hub.read(Query::Launches).await?;
            app.out.show(&launches, |launches| {
                table::listing(
                    heading,
                    launches.iter().map(row),
                    "No bridge is waiting or running.",
                )
            });
        }
    }
    Ok(())
}

fn row(launch: &LaunchView) -> [String; 7] {
    let profile = &launch.identity.profile;
    let scopes = text::or_dash(launch.grant.as_ref().map(|grant| text::list(&grant.scopes)));
    let folder = text::line(&format!("{}:{}", profile.device, profile.folder));
    [
        launch.id.0.short(),
        launch.stage.to_string(),
        text::age(launch.created_at),
        profile.provider.to_string(),
        profile.project.to_string(),
        scopes,
        folder,
    ]
}
