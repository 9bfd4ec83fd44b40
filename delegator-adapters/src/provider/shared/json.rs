//! Lenient reading of frames, whose shapes change from one release of an agent to the next.

use serde_json::Value;

pub(crate) trait Json {
    /// The string, or an empty one.
    fn text(&self) -> &str;
    /// The string, unless it is empty or something else.
    fn words(&self) -> Option<String>;
    /// The array, or an empty one.
    fn list(&self) -> &[Value];
    /// A string as it is, and anything else as JSON.
    fn plain(&self) -> String;
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn words(&self) -> Option<String> {
        self.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }

    fn list(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn plain(&self) -> String {
        self.as_str().map_or_else(|| self.to_string(), str::to_owned)
    }
}
