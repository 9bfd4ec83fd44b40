//! Starting a bridge: five conditions, each refused by name, and one bridge per session (R9).

use super::{Decided, Deciding, check_short, credentials::invalid_terms, room::require_at_most};
use crate::{
    command::arguments::Presenting,
    event::{Event, LaunchChange, SessionChange},
    id::{CredentialId, Id, LaunchId, SessionId},
    limits::{GENERATIONS_MAX, GRANT_LIFETIME, LIST_ITEMS_MAX, REQUEST_BYTES_MAX},
    model::{
        authority::{Scope, Scopes, Terms},
        launch::{ConfigReview, Grant, Identity, Launch, LaunchStage, Resume, Setting},
        message::Party,
        record::Transport,
        refusal::{Bounded, Refusal, within_limit},
        session::{Charter, Process, Profile, Session},
        stage::Stage,
    },
    name::{Label, NativeSession, Project, SessionName},
    state::lookup::Halt,
};

const BRIDGE_SCOPES: [Scope; 3] = [Scope::Bridge, Scope::Execute, Scope::History];
const AGENT_SCOPES: [Scope; 2] = [Scope::Message, Scope::Wake];

impl<'a> Deciding<'a> {
    pub(super) fn present(
        &mut self,
        id: LaunchId,
        identity: &Identity,
        approve: Option<&Scopes>,
    ) -> Decided {
        self.access.require_starter(&identity.profile.project)?;
        self.access.for_device(&identity.profile.device)?;
        check_identity(identity)?;
        self.require_unused(id.0)?;
        self.require_room_for_launch(&identity.profile.project)?;
        self.change_launch(id, LaunchChange::Presented(Box::new(identity.clone())));
        if let Some(scopes) = approve {
            self.access.require(Scope::Owner)?;
            self.issue_grant(id, self.access.actor.credential, scopes)?;
            self.change_launch(id, LaunchChange::Started);
        }
        Ok(Some(id.0))
    }

    pub(super) fn present_with_settings(&mut self, presenting: &Presenting) -> Decided {
        let &Presenting { launch: id, ref identity, ref settings, ref process } = presenting;
        check_short([process.as_ref().map(|process| process.realm.as_str())])?;
        self.present(id, identity, None)?;
        within_limit("the number of settings", settings.len(), LIST_ITEMS_MAX)?;
        let bytes = |setting: &Setting| match setting {
            Setting::Argument(text) | Setting::Model(text) | Setting::Prompt(text) => text.len(),
            Setting::Plan | Setting::Once => 0,
        };
        within_limit(
            "the settings, in bytes,",
            settings.iter().map(bytes).sum(),
            REQUEST_BYTES_MAX,
        )?;
        self.change_launch(id, LaunchChange::Described(settings.to_vec()));
        if let Some(process) = process {
            self.change_launch(id, LaunchChange::HeldBy(process.clone()));
        }
        Ok(Some(id.0))
    }

    pub(super) fn grant(&mut self, id: LaunchId, scopes: &Scopes) -> Decided {
        let launch = self.owned_launch(id)?;
        launch.require_unspent()?;
        self.issue_grant(id, launch.presenter, scopes)?;
        Ok(Some(id.0))
    }

    fn issue_grant(
        &mut self,
        id: LaunchId,
        presenter: Option<CredentialId>,
        scopes: &Scopes,
    ) -> Result<(), Halt> {
        if !scopes.contains(&Scope::Bridge) {
            return Err(invalid_terms("a grant needs the `bridge` scope"));
        }
        if let Some(scope) = scopes.iter().find(|scope| !Scope::GRANTABLE.contains(scope)) {
            return Err(invalid_terms(format!(
                "`{scope}` is never granted to a bridge or its agent"
            )));
        }
        if let Some(presenter) = presenter
            && let Some(scope) =
                scopes.difference(&self.reader.credential(presenter)?.terms.scopes).next()
        {
            return Err(invalid_terms(format!("the bridge's own credential lacks `{scope}`")));
        }
        self.change_launch(
            id,
            LaunchChange::Granted(Grant {
                scopes: scopes.clone(),
                expires: self.now.after(GRANT_LIFETIME),
            }),
        );
        Ok(())
    }

    pub(super) fn start(&mut self, id: LaunchId) -> Decided {
        let launch = self.owned_launch(id)?;
        launch.fresh_grant(self.now)?;
        if launch.stage != LaunchStage::Started {
            self.change_launch(id, LaunchChange::Started);
        }
        Ok(Some(id.0))
    }

    pub(super) fn revoke_grant(&mut self, id: LaunchId) -> Decided {
        self.access.require(Scope::Bridge).or(self.access.require(Scope::Owner))?;
        let launch = self.reader.launch(id)?;
        let gives_up = launch.is_open() && launch.presenter == self.access.actor.credential;
        if !gives_up {
            self.owned_launch(id)?;
        }
        if launch.stage != LaunchStage::Revoked {
            self.change_launch(id, LaunchChange::Revoked);
        }
        if let Some(transport) = launch.transport {
            self.fence(transport.session, self.reader.generation(transport)?.1)?;
        }
        Ok(Some(id.0))
    }

    pub(super) fn begin(
        &mut self,
        id: LaunchId,
        identity: &Identity,
        [bridge, agent]: [CredentialId; 2],
        process: Option<&Process>,
    ) -> Decided {
        self.access.require_starter(&identity.profile.project)?;
        self.access.for_device(&identity.profile.device)?;
        check_identity(identity)?;
        check_short([process.map(|process| process.realm.as_str())])?;
        self.reader.exists(id.0)?;
        let launch = self
            .reader
            .state
            .launch(id)
            .filter(|launch| launch.presenter == self.access.actor.credential);
        let launch = launch.ok_or(Refusal::NoIdentityReceipt)?;
        if let Some(what) = difference(&launch.identity, identity) {
            return Err(Refusal::IdentityChanged { what: what.into() }.into());
        }
        let scopes = &launch.fresh_grant(self.now)?.scopes;
        if launch.stage != LaunchStage::Started {
            return Err(Refusal::NoStartSignal.into());
        }

        let profile = &identity.profile;
        self.require_room_for_running(&profile.project)?;
        let resumed = identity.resume.map(|resume| self.resumable(resume, profile)).transpose()?;
        let session = resumed
            .map_or(SessionId(Id::derive(&[b"session", id.0.as_bytes()])), |session| session.id);
        if resumed.is_none() {
            self.require_unused(session.0)?;
        }
        if bridge == agent || [bridge.0, agent.0].contains(&session.0) {
            return Err(Refusal::IdConflict.into());
        }
        let name = match &identity.name {
            Some(name) if self.is_taken(&profile.project, name) => {
                return Err(Refusal::NameTaken { name: name.clone() }.into());
            }
            Some(name) => name.clone(),
            None => self.free_name(
                &profile.project,
                resumed.map_or(profile.provider.as_str(), |session| session.name.as_str()),
            ),
        };
        let generation = resumed
            .and_then(|session| session.generations.last())
            .map_or(1, |last| last.number.saturating_add(1));
        let charter = Charter {
            launch: id,
            scopes: scopes.clone(),
            starter: launch.presenter,
            bridge,
            agent,
            process: process.cloned(),
        };

        self.change_launch(id, LaunchChange::Used(Transport { session, generation }));
        self.change_session(
            session,
            SessionChange::Opened {
                name: name.clone(),
                profile: Box::new(profile.clone()),
                observed: false,
            },
        );
        self.change_session(session, SessionChange::Began(Box::new(charter)));
        for (credential, role, usable) in
            [(bridge, "bridge", &BRIDGE_SCOPES[..]), (agent, "agent", &AGENT_SCOPES[..])]
        {
            self.issue(
                credential,
                Terms {
                    label: Label::lossy(&format!("{role} {name}#{generation}")),
                    scopes: scopes.iter().filter(|scope| usable.contains(scope)).copied().collect(),
                    project: Some(profile.project.clone()),
                    session: Some(session),
                    expires: None,
                },
            )?;
        }
        if resumed.is_none() {
            self.make_room_for_stop(&profile.project)?;
        }
        Ok(Some(session.0))
    }

    fn resumable(&self, resume: Resume, profile: &Profile) -> Result<&'a Session, Halt> {
        let session = self.reader.session(resume.session)?;
        self.access.within(Some(&session.profile.project))?;
        let (name, old) = (session.name.clone(), &session.profile);
        let refuse = |reason: String| Err(Refusal::NotResumable { reason }.into());
        if (&old.project, &old.provider, &old.device)
            != (&profile.project, &profile.provider, &profile.device)
        {
            return refuse(format!(
                "it is a {} session of project {}, on {}",
                old.provider, old.project, old.device
            ));
        }
        if session.observed && !resume.adopt {
            return Err(Refusal::AdoptionNeeded { name }.into());
        }
        if session.is_open() {
            return Err(Refusal::SessionRunning { name }.into());
        }
        let mut open = self.reader.state.open_of(Some(session.id));
        if let Some(record) = open.find(|record| record.stage == Stage::Uncertain) {
            return Err(Refusal::UncertainDelivery { record: record.id }.into());
        }
        let Some(native) = &session.native else {
            return refuse("its agent never named a session".into());
        };
        self.require_sole_holder(session, native)?;
        let generations = session.generations.len() + 1;
        require_at_most(Bounded::GenerationsOfOneSession, generations, GENERATIONS_MAX)?;
        Ok(session)
    }

    /// Providers do not all lock their sessions, so two processes could fork one history.
    pub(super) fn require_sole_holder(
        &self,
        session: &Session,
        native: &NativeSession,
    ) -> Result<(), Refusal> {
        let mut holders = self.reader.state.holders_of(&session.profile, native);
        let Some(other) = holders.find(|other| other.id != session.id) else { return Ok(()) };
        // The caller is told no name from a project that it may not see.
        let named = if self.access.sees(&other.profile.project) { other } else { session };
        Err(Refusal::SessionRunning { name: named.name.clone() })
    }

    fn is_taken(&self, project: &Project, name: &SessionName) -> bool {
        name.as_str().eq_ignore_ascii_case(Party::OWNER)
            || self.reader.state.open_session_named(project, name).is_some()
    }

    /// `base`, or else the first of `base-2`, `base-3` and so on that is free.
    pub(super) fn free_name(&self, project: &Project, base: &str) -> SessionName {
        let stem = &base[..base.floor_char_boundary(100)];
        let mut name = SessionName::lossy(base);
        let mut number = 1_u64;
        while self.is_taken(project, &name) {
            number += 1;
            name = SessionName::lossy(&format!("{stem}-{number}"));
        }
        name
    }

    fn owned_launch(&self, id: LaunchId) -> Result<&'a Launch, Halt> {
        self.access.require(Scope::Owner)?;
        let launch = self.reader.launch(id)?;
        self.access.within(Some(&launch.identity.profile.project))?;
        Ok(launch)
    }

    fn change_launch(&mut self, id: LaunchId, change: LaunchChange) {
        self.events.push(Event::Launch { id, change });
    }
}

fn check_identity(identity: &Identity) -> Result<(), Refusal> {
    let Identity { profile, executable, config, .. } = identity;
    check_short(
        [&profile.folder, &executable.path, &executable.version, &executable.digest]
            .map(|text| Some(text.as_str())),
    )?;
    check_short([profile.mode.as_deref()])?;
    executable.check()?;
    match config {
        ConfigReview::Private { path, digest } => check_short([Some(path.as_str()), Some(digest)]),
        ConfigReview::Embedded => Ok(()),
        ConfigReview::Failed(reason) => Err(Refusal::UnreviewedConfig { reason: reason.clone() }),
    }
}

fn difference(presented: &Identity, measured: &Identity) -> Option<&'static str> {
    let parts = [
        ("config", presented.config != measured.config),
        ("executable", presented.executable != measured.executable),
        ("folder", presented.profile.folder != measured.profile.folder),
        ("session", presented != measured),
    ];
    parts.into_iter().find_map(|(what, differs)| differs.then_some(what))
}
