//! One test for each real agent.

/// Makes a test of each function for each of these agents, as `FUNCTION::AGENT`.
macro_rules! on_agents {
    ($agents:tt: $($test:ident),+ $(,)?) => { $(on_agents!(@one $test $agents);)+ };
    (@one $test:ident [$($agent:ident),+]) => {
        mod $test {$(
            #[test]
            fn $agent() {
                super::$test(&crate::rig::Rig::new(stringify!($agent)));
            }
        )+}
    };
}
