//! What the owner can do about a waiting bridge now.

use crate::{
    model::{
        launch::{Launch, LaunchStage},
        words,
    },
    time::Timestamp,
};

words! {
    /// Something that the owner can do about a waiting bridge now. Each names the command that does it.
    LaunchOffer, "an offer" {
        /// Give it a grant, or a fresh one: `Grant`.
        Grant = "grant",
        /// Give the start signal: `Start`.
        Start = "start",
        /// Turn it down: `RevokeGrant`.
        Refuse = "refuse",
    }
}

pub(crate) fn offers(launch: &Launch, now: Timestamp) -> Vec<LaunchOffer> {
    let waits = matches!(launch.stage, LaunchStage::Waiting | LaunchStage::Granted);
    let is_offered = |offer: &LaunchOffer| match offer {
        LaunchOffer::Grant | LaunchOffer::Refuse => waits,
        LaunchOffer::Start => waits && launch.fresh_grant(now).is_ok(),
    };
    LaunchOffer::ALL.iter().copied().filter(is_offered).collect()
}
