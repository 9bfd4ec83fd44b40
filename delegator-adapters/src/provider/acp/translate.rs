//! ACP's requests as questions and permissions, and the owner's replies as its results.

use delegator_core::{Ask, Reply};
use serde_json::{Value, json};

use super::{
    calls::Calls,
    frames::requests::Request,
    handshake::Session,
    permission::{Permission, cancelled},
};
use crate::provider::{
    codec::Undeliverable,
    shared::{
        form::{Form, order::property_order},
        outputs::Outputs,
        reasons::wrong_kind,
    },
};

/// A request that is carried to the owner.
pub(super) enum Carried {
    Permission(Box<Permission>),
    Form(Form),
}

impl Carried {
    /// Translates a request about this call, or gives the reason to refuse it. `frame` is its text.
    pub(super) fn new(
        request: Request,
        call: Option<&str>,
        frame: &str,
        calls: &Calls,
        session: &Session,
    ) -> Result<Self, String> {
        Ok(match request {
            Request::Permission(asked) => {
                Self::Permission(Box::new(Permission::new(asked, call, calls, session)?))
            }
            Request::Elicitation(asked) => {
                let (mode, order) = (asked.mode.as_deref(), property_order(frame));
                Self::Form(Form::new(mode, asked.message, asked.requested_schema, &order)?)
            }
        })
    }

    /// Puts it to the owner.
    pub(super) fn ask(&self, key: &str, thread: Option<String>, out: &mut Outputs) {
        match self {
            Self::Permission(permission) => {
                out.circumstances(key, permission.shown.circumstances.clone());
                out.asked(key, thread, permission.ask());
            }
            Self::Form(form) => out.asked(key, thread, Ask::Question(form.question.clone())),
        }
    }

    pub(super) fn encode(&self, reply: &Reply) -> Result<Value, Undeliverable> {
        match (self, reply) {
            (Self::Permission(asked), Reply::Allow { choice, reach }) => {
                asked.decisions.offer.pick(*choice, *reach)
            }
            (Self::Permission(asked), Reply::Deny { .. }) => Ok(asked.decisions.denial.clone()),
            (Self::Form(form), _) => form.result(reply),
            _ => Err(wrong_kind()),
        }
    }

    /// The result that says that nobody replied.
    pub(super) fn cancellation(&self) -> Value {
        match self {
            Self::Permission(_) => cancelled(),
            Self::Form(_) => json!({"action": "cancel"}),
        }
    }
}
