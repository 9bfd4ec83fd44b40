//! Erasing from a data folder: the log's texts through its hub, and the copies in the files beside it.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
};

use delegator_core::{
    Command, Erasure, ErasureTarget, Holder, NotErasable, Query, Selection, Selector, SessionId,
};
use delegator_store::{Progress, audit::Erasable};
use serde::Serialize;

use super::{
    error::{HomeError, failed_to},
    installation::Installation,
    log::{Place, off_thread},
    update::Update,
};
use crate::{
    config::Reviewed,
    link::{Link, mint},
};

/// The log is read again after each round, since a running agent may have repeated a text meanwhile.
const ROUNDS_MAX: usize = 3;
/// Only the journal is larger, and it is read as a log.
const SEARCHED_FILE_BYTES_MAX: u64 = 256 << 20;

/// What an erasure took, or would take, and what it has to leave.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ErasureReport {
    /// Whether this is only a preview, and nothing was erased.
    pub dry_run: bool,
    /// How many texts.
    pub texts: u64,
    /// What they belong to.
    pub holders: Vec<Holder>,
    /// The files that held copies: kept settings, which are removed, and the hub's own log, which is emptied.
    pub files: Vec<PathBuf>,
    /// Where providers keep their own history of those sessions, which is not touched: a file, or else
    /// words that give the provider's id for the session.
    pub provider_histories: BTreeSet<String>,
    /// For a session: the others that have had its name, which keep their texts.
    pub namesakes: Vec<SessionId>,
    /// What is still open, and so keeps its texts.
    pub open: Vec<Holder>,
    /// How many texts stay because they are stored in format 1.
    pub in_format_1: u64,
    /// The positions of the entries that hold the sought text in a fact, such as a name or a folder.
    pub in_facts: Vec<u64>,
    /// How many texts were written while the erasure ran, too late for it.
    pub written_since: u64,
    /// Other files in the data folder that still hold the sought text.
    pub files_left: Vec<PathBuf>,
    /// Whether the log is in a database. Its rows then lose the texts, but its files, its write-ahead log and
    /// its backups keep the old rows until they are overwritten or expire, and so do other machines' folders.
    pub in_database: bool,
}

impl ErasureReport {
    /// Whether nothing that was asked for is left in the data folder.
    pub fn is_complete(&self) -> bool {
        self.open.is_empty()
            && self.in_facts.is_empty()
            && self.files_left.is_empty()
            && self.in_format_1 + self.written_since == 0
    }

    fn add_taken(&mut self, selection: &Selection) {
        self.texts += selection.texts.len() as u64;
        self.holders.extend(selection.holders.iter().cloned());
    }

    /// What the latest reading of the log found that cannot be erased.
    fn set_left(&mut self, Erasable { selection, in_facts, .. }: &Erasable) {
        self.namesakes.clone_from(&selection.namesakes);
        self.open.clone_from(&selection.open);
        self.in_facts.clone_from(in_facts);
        self.in_format_1 = selection.in_format_1;
    }
}

impl Installation {
    /// Says what [`erase`](Self::erase) would do now, and erases nothing.
    ///
    /// # Errors
    ///
    /// If `erase` would be refused.
    pub async fn preview_erasure(
        &self,
        link: &Arc<dyn Link>,
        selector: &Selector,
        reason: &str,
    ) -> Result<ErasureReport, HomeError> {
        let found = self.check_and_select(link, selector, reason).await?;
        let files = self.files_with_copies(selector, &found.selection);
        let provider_histories = self.provider_histories(link, &found.selection).await?;
        let mut report = ErasureReport {
            dry_run: true,
            files,
            provider_histories,
            in_database: self.is_in_database(),
            ..ErasureReport::default()
        };
        report.add_taken(&found.selection);
        report.set_left(&found);
        Ok(report)
    }

    /// Erases the texts that a selector finds, while agents run (R16). It reads the log afterwards, so its
    /// report says what is really left. After a kill at any point, the same call finishes the work.
    ///
    /// # Errors
    ///
    /// If the log is on another machine or is not the hub's, the caller is not an owner of every project, or the record or
    /// session that is named is still open.
    pub async fn erase(
        &self,
        link: &Arc<dyn Link>,
        selector: &Selector,
        reason: &str,
    ) -> Result<ErasureReport, HomeError> {
        let mut found = self.check_and_select(link, selector, reason).await?;
        let provider_histories = self.provider_histories(link, &found.selection).await?;
        // These go first, because once the log's texts are gone, nothing leads to them.
        let files = self.files_with_copies(selector, &found.selection);
        files.iter().try_for_each(|file| self.destroy(file))?;
        let mut report = ErasureReport {
            files,
            provider_histories,
            in_database: self.is_in_database(),
            ..ErasureReport::default()
        };
        for _ in 0..ROUNDS_MAX {
            if found.selection.texts.is_empty() {
                break;
            }
            let (mut done, total) = (0, found.selection.texts.len() as u64);
            for erasure in found.selection.erasures(reason) {
                done += erasure.texts.len() as u64;
                link.execute_with_retries(mint::key(), Command::Erase(erasure)).await?;
                (self.on_update)(Update::Erasing { done, total });
            }
            report.add_taken(&found.selection);
            found = self.select(selector).await?;
        }
        report.set_left(&found);
        report.written_since = found.selection.texts.len() as u64;
        // The checkpoint has whatever the log has to keep, which is then no news.
        let is_log_clean = report.is_complete();
        let is_news = |file: &PathBuf| is_log_clean || !file.starts_with(self.home.store());
        report.files_left = self.files_holding(selector).into_iter().filter(is_news).collect();
        Ok(report)
    }

    /// An erasure of no texts has the rules checked, and has the hub finish any that a kill cut short.
    async fn check_and_select(
        &self,
        link: &Arc<dyn Link>,
        selector: &Selector,
        reason: &str,
    ) -> Result<Erasable, HomeError> {
        let place = self.existing_place()?;
        if selector.finds_in(reason.as_bytes()) {
            return Err(NotErasable::refusal(
                "the reason, which is recorded, holds that very text",
            )
            .into());
        }
        let nothing = Erasure::new(selector.target(), reason, Vec::new());
        link.execute_with_retries(mint::key(), Command::Erase(nothing)).await?;
        // An erasure names its texts by position, which in another log would be other texts.
        let counts = async { Ok(link.read(Query::Counts).await?) };
        if let Place::Database(team) = place
            && !team.is_served_by(counts).await?
        {
            return Err(HomeError::OtherLog);
        }
        self.select(selector).await
    }

    fn is_in_database(&self) -> bool {
        matches!(self.existing_place(), Ok(Place::Database(_)))
    }

    async fn select(&self, selector: &Selector) -> Result<Erasable, HomeError> {
        let (place, selector, tell) =
            (self.existing_place()?, selector.clone(), self.on_update.clone());
        let report = move |Progress { done, total, .. }| tell(Update::Searching { done, total });
        off_thread(move || Ok(place.log()?.on_progress(report).select(selector)?)).await?
    }

    async fn provider_histories(
        &self,
        link: &Arc<dyn Link>,
        selection: &Selection,
    ) -> Result<BTreeSet<String>, HomeError> {
        let mut histories = BTreeSet::new();
        for (id, files) in &selection.sessions {
            histories.extend(files.iter().cloned());
            if files.is_empty() {
                let session = link.session_by_id(*id).await?;
                let file = self.machine.history_file(link, &session).await;
                let by_id = session.native.map(|native| {
                    format!("wherever the agent of {} keeps its session {native}", session.name)
                });
                histories.extend(file.map(|file| file.display().to_string()).or(by_id));
            }
        }
        Ok(histories)
    }

    /// A session's arguments stay in its kept settings, so that it can be resumed, unless the session
    /// itself is erased or they hold the sought text. The first release kept its first prompt there too.
    fn files_with_copies(&self, selector: &Selector, selection: &Selection) -> Vec<PathBuf> {
        if selector.target() == ErasureTarget::Text {
            let is_ours =
                |file: &PathBuf| self.home.is_run_file(file) || *file == self.home.hub_log();
            return self.files_holding(selector).into_iter().filter(is_ours).collect();
        }
        let is_session = matches!(selector.target(), ErasureTarget::Session(_));
        let has_copy = |kept: &Reviewed| {
            let config = kept.config();
            config.prompt.is_some()
                || is_session && !(config.args.is_empty() && config.terminal_args.is_empty())
        };
        let kept =
            selection.configs.iter().map(PathBuf::from).filter(|file| self.home.is_run_file(file));
        let copies = kept.filter(|file| Reviewed::file(file).is_ok_and(|kept| has_copy(&kept)));
        copies
            .flat_map(|file| [Reviewed::prompt_file(&file), file])
            .filter(|file| file.exists())
            .collect()
    }

    /// The index holds no text, and the journal is read as a log, unless that has moved to a database.
    fn files_holding(&self, selector: &Selector) -> Vec<PathBuf> {
        let skipped = if self.is_in_database() { &["index"][..] } else { &["index", "journal"] };
        let skipped: Vec<_> = skipped.iter().map(|name| self.home.store().join(name)).collect();
        let mut files = Vec::new();
        if selector.target() == ErasureTarget::Text {
            list_files(self.home.path(), &skipped, &mut files);
        }
        files.retain(|file| fs::read(file).is_ok_and(|bytes| selector.finds_in(&bytes)));
        files.sort();
        files
    }

    /// The hub has its log open, and would go on writing to one that was removed.
    fn destroy(&self, file: &Path) -> Result<(), HomeError> {
        let destroyed = match file == self.home.hub_log() {
            true => File::create(file).map(drop),
            false => fs::remove_file(file),
        };
        destroyed.map_err(failed_to(format!("erase {}", file.display())))
    }
}

/// It follows no link, and passes over whatever vanishes meanwhile.
fn list_files(folder: &Path, skipped: &[PathBuf], files: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.metadata() {
            _ if skipped.contains(&entry.path()) => {}
            Ok(found) if found.is_dir() => list_files(&entry.path(), skipped, files),
            Ok(found) if found.is_file() && found.len() <= SEARCHED_FILE_BYTES_MAX => {
                files.push(entry.path())
            }
            _ => {}
        }
    }
}
