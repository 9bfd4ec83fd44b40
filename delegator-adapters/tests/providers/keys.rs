//! Request keys are stored, and `reconcile` reads them back, so their spelling may never change.

use delegator_adapters::provider::{Acp, Agent, Claude, Codex};

use crate::transcript::play;

#[test]
fn keys_are_spelled_as_release_0_1_0_stored_them() {
    for (agent, name, expected) in [
        (
            &Codex as &dyn Agent,
            "question_plan",
            &[
                "question/01a2aba2-09ef-7ab2-92af-0921d49fc85b/01a2aba2-0a05-7030-b623-d02b48ddc138/0/call_q",
            ][..],
        ),
        (
            &Codex,
            "question_async",
            &[
                "async/01a2aba2-2fc7-7442-8ad9-fe17d004878b/01a2aba2-2fdf-77b0-b12b-b28eb75accd2//call_a",
            ],
        ),
        (
            &Codex,
            "command_accept",
            &[
                "action/01a2aba2-37a9-7803-839a-0a46112e4f8a/01a2aba2-37bc-7a23-aa2a-b69f47dcf000/0/call_x",
            ],
        ),
        (
            &Codex,
            "permissions_grant",
            &[
                "grant/01a2aba2-4b0a-7ab3-83b5-0cbdf77065fa/01a2aba2-4b1f-79a2-bdb0-5c07208fe6dc/0/call_p",
            ],
        ),
        (
            &Codex,
            "mcp_elicitation",
            &[
                "action/01a2aba2-4fc8-7bf1-9e74-47ee8c256f68/01a2aba2-508b-7152-94bc-d3433a81df8d/0/call_m",
                "form/01a2aba2-4fc8-7bf1-9e74-47ee8c256f68/01a2aba2-508b-7152-94bc-d3433a81df8d/1/call_m",
            ],
        ),
        (&Codex, "dynamic_tool", &["unsupported/0"]),
        (
            &Claude,
            "mcp_elicitation",
            &[
                "fe16ed1a-5e52-4546-9109-aa24be61a759//toolu_accept",
                "e984dbc0-0649-488a-9dd8-023a9f0897a7//",
            ],
        ),
        (
            &Claude,
            "subagent_default",
            &["1e3033ad-5b4e-4d35-883d-4e7af57a80d5/a5c3138a6c9b08400/toolu_cb"],
        ),
        (&Acp, "opencode-permission-twice", &["1/call_1", "2/call_1"]),
        (&Acp, "claude-elicitation", &["1/call_1"]),
    ] {
        let desk = play(agent, name, &[]);
        let keys: Vec<_> = desk.asked().iter().map(|slip| slip.key.as_str()).collect();
        assert_eq!(keys[..expected.len()], *expected, "{name}");
    }
}
