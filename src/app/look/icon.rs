//! Code points in the Phosphor font.

pub const PLAY: &str = "\u{e3d0}";
pub const PAUSE: &str = "\u{e39e}";
pub const STOP: &str = "\u{e46c}";
pub const LEFT: &str = "\u{e058}";
pub const RIGHT: &str = "\u{e06c}";
pub const TO_START: &str = "\u{e062}";
pub const TO_END: &str = "\u{e064}";
pub const CLOSE: &str = "\u{e4f6}";
pub const ADD: &str = "\u{e3d4}";
pub const FOLDER: &str = "\u{e256}";
pub const DOWN: &str = "\u{e136}";
pub const RAISE: &str = "\u{e08e}";
pub const DELETE: &str = "\u{e4a6}";
pub const PROBLEM: &str = "\u{e4e2}";
pub const DONE: &str = "\u{e184}";
pub const FLOW: &str = "\u{e6ec}";
pub const BUG: &str = "\u{e5f4}";
pub const FIT: &str = "\u{e1d0}";
pub const EDIT: &str = "\u{e3b4}";
pub const LOWER: &str = "\u{e03e}";
pub const SLIDERS: &str = "\u{e434}";
pub const REPLAY: &str = "\u{e036}";
pub const CHART: &str = "\u{e150}";
pub const PASTE: &str = "\u{e196}";
pub const RECENT: &str = "\u{e19a}";
pub const COPY: &str = "\u{e1ca}";
