use eframe::egui::{Color32, Ui};

use crate::node::Category;

/// There is one accent. Red is only for failures and breakpoints, and amber only for the cursor.
pub struct Colors {
    pub panel: Color32,
    pub canvas: Color32,
    pub grid: Color32,
    pub card: Color32,
    /// Sunken areas: inputs and code.
    pub well: Color32,
    pub border: Color32,
    pub button: Color32,
    pub button_hover: Color32,
    pub hover: Color32,
    pub selected: Color32,
    pub wire: Color32,
    pub text: Color32,
    pub dim: Color32,
    pub accent: Color32,
    pub on_accent: Color32,
    pub link: Color32,
    pub failure: Color32,
    pub failure_text: Color32,
    pub failure_fill: Color32,
    pub cursor: Color32,
    pub cursor_fill: Color32,
    pub success: Color32,
    pub parse: Color32,
    pub shadow: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

impl Colors {
    pub const DARK: Self = Self {
        panel: rgb(0x1c1f26),
        canvas: rgb(0x16181d),
        grid: rgb(0x2a2e37),
        card: rgb(0x242831),
        well: rgb(0x15171c),
        border: rgb(0x30353f),
        button: rgb(0x292d38),
        button_hover: rgb(0x343a47),
        hover: rgb(0x232730),
        selected: rgb(0x253653),
        wire: rgb(0x555d6d),
        text: rgb(0xdfe2e8),
        dim: rgb(0x8f96a5),
        accent: rgb(0x3b7ef0),
        on_accent: rgb(0xffffff),
        link: rgb(0x7fb0ff),
        failure: rgb(0xf0565a),
        failure_text: rgb(0xff9a9c),
        failure_fill: rgb(0x521f24),
        cursor: rgb(0xf2b84b),
        cursor_fill: rgb(0x3a2e13),
        success: rgb(0x4cc38a),
        parse: rgb(0xb48cf7),
        shadow: Color32::from_black_alpha(110),
    };

    pub const LIGHT: Self = Self {
        panel: rgb(0xffffff),
        canvas: rgb(0xf3f4f7),
        grid: rgb(0xd5d9e0),
        card: rgb(0xffffff),
        well: rgb(0xf6f7f9),
        border: rgb(0xd9dde4),
        button: rgb(0xeceef2),
        button_hover: rgb(0xdfe3e9),
        hover: rgb(0xf2f4f7),
        selected: rgb(0xdce9fe),
        wire: rgb(0x9aa2b1),
        text: rgb(0x1d212a),
        dim: rgb(0x636b7a),
        accent: rgb(0x2569de),
        on_accent: rgb(0xffffff),
        link: rgb(0x1d5bc7),
        failure: rgb(0xd8353b),
        failure_text: rgb(0xb4232a),
        failure_fill: rgb(0xfde0e0),
        cursor: rgb(0xa86a00),
        cursor_fill: rgb(0xfff1cf),
        success: rgb(0x1c9159),
        parse: rgb(0x8a55e0),
        shadow: Color32::from_black_alpha(36),
    };

    pub fn of(ui: &Ui) -> &'static Self {
        if ui.visuals().dark_mode { &Self::DARK } else { &Self::LIGHT }
    }

    /// For telling groups or series apart. None is red or amber, and the last is for "the rest".
    pub fn series(&self, index: usize) -> Color32 {
        let colors = [self.link, self.success, self.parse, rgb(0x36b5c8), rgb(0xd67ab8), self.wire];
        colors[index % colors.len()]
    }

    pub fn category(&self, category: Category) -> Color32 {
        match category {
            Category::Read => self.success,
            Category::Parse => self.parse,
            Category::Shape => self.accent.lerp_to_gamma(self.link, 0.5),
            Category::Write => self.dim,
        }
    }
}
