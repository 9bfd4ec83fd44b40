//! Which record each native key stands for.

use std::collections::VecDeque;

use delegator_core::{
    Circumstance, NativeRequest, RecordId, Refusal, Stage, WriteGuard, check_room_for_request,
};

/// Finished records that are remembered, so that late evidence still finds them.
const FINISHED_KEPT: usize = 256;

pub(super) struct Tracked {
    pub(super) record: RecordId,
    pub(super) key: String,
    /// None for a message, and once it is finished.
    pub(super) request: Option<NativeRequest>,
    /// As the codec gave them, with no secret masked.
    pub(super) circumstances: Vec<Circumstance>,
    pub(super) is_message: bool,
    pub(super) guard: WriteGuard,
    /// The last stage that a notice told of.
    pub(super) stage: Option<Stage>,
    /// Whether the agent is known to wait no longer: it took the request back, or was sent a reply or a
    /// refusal.
    pub(super) is_gone: bool,
    /// Whether the bridge has nothing more to do for it.
    pub(super) is_finished: bool,
    /// Why it is not to be written, if it is a message that has been dropped before its write.
    pub(super) dropped: Option<&'static str>,
}

#[derive(Default)]
pub(super) struct Tracker(VecDeque<Tracked>);

impl Tracker {
    pub(super) fn track(
        &mut self,
        record: RecordId,
        key: String,
        request: Option<NativeRequest>,
    ) -> &mut Tracked {
        if self.0.iter().filter(|tracked| tracked.is_finished).count() >= FINISHED_KEPT
            && let Some(oldest) = self.0.iter().position(|tracked| tracked.is_finished)
        {
            self.0.remove(oldest);
        }
        let is_message = request.is_none();
        self.0.push_back_mut(Tracked {
            record,
            key,
            request,
            circumstances: Vec::new(),
            is_message,
            guard: WriteGuard::default(),
            stage: None,
            is_gone: false,
            is_finished: false,
            dropped: None,
        })
    }

    /// The latest record with this key.
    pub(super) fn by_key(&mut self, key: &str) -> Option<&mut Tracked> {
        self.0.iter_mut().rfind(|tracked| tracked.key == key)
    }

    /// The key now stands for a request that has no record. The terminal may still answer that one, and no
    /// earlier record is to get the credit (R15).
    pub(super) fn free_key(&mut self, key: &str) {
        self.0.iter_mut().filter(|tracked| tracked.key == key).for_each(|it| it.key.clear());
    }

    pub(super) fn by_record(&mut self, record: RecordId) -> Option<&mut Tracked> {
        self.0.iter_mut().rfind(|tracked| tracked.record == record)
    }

    pub(super) fn check_room(&self) -> Result<(), Refusal> {
        let open = self.0.iter().filter(|tracked| !tracked.is_finished && !tracked.is_message);
        check_room_for_request(open.map(|tracked| !tracked.guard.is_used()))
    }

    pub(super) fn is_claiming_message(&self) -> bool {
        self.0.iter().any(|tracked| tracked.is_message && tracked.guard.is_claiming())
    }

    pub(super) fn drop_messages(&mut self, why: &'static str) {
        for message in self.0.iter_mut().filter(|tracked| tracked.is_message) {
            message.dropped.get_or_insert(why);
        }
    }

    pub(super) fn awaits_anything(&self) -> bool {
        self.0.iter().any(|tracked| !tracked.is_finished)
    }
}

impl Tracked {
    pub(super) fn finish(&mut self) {
        self.is_finished = true;
        self.request = None;
        self.circumstances = Vec::new();
    }
}
