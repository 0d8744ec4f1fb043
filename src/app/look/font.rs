use std::sync::Arc;

use eframe::egui::{FontData, FontDefinitions, FontFamily, FontId};

const STRONG: &str = "strong";
const ICONS: &str = "icons";

pub(super) fn definitions() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families.get(&FontFamily::Proportional).cloned().unwrap_or_default();
    let faces: [(_, _, &'static [u8]); 4] = [
        (FontFamily::Proportional, "Inter", include_bytes!("../../../assets/fonts/Inter-Regular.otf")),
        (FontFamily::Name(STRONG.into()), "Inter SemiBold", include_bytes!("../../../assets/fonts/Inter-SemiBold.otf")),
        (FontFamily::Monospace, "JetBrains Mono", include_bytes!("../../../assets/fonts/JetBrainsMono-Regular.ttf")),
        (FontFamily::Name(ICONS.into()), "Phosphor", include_bytes!("../../../assets/fonts/Phosphor-Bold.ttf")),
    ];
    for (family, name, bytes) in faces {
        fonts.font_data.insert(name.into(), Arc::new(FontData::from_static(bytes)));
        fonts.families.insert(family, [name.to_owned(), "Inter".into()].into_iter().chain(fallbacks.clone()).collect());
    }
    fonts
}

pub fn body() -> FontId {
    FontId::proportional(13.0)
}

pub fn small() -> FontId {
    FontId::proportional(11.5)
}

pub fn strong() -> FontId {
    semibold(13.0)
}

/// For the label over a section.
pub fn caption() -> FontId {
    semibold(11.0)
}

pub fn title() -> FontId {
    semibold(14.5)
}

pub fn display() -> FontId {
    semibold(28.0)
}

pub fn mono() -> FontId {
    FontId::monospace(12.0)
}

pub fn small_mono() -> FontId {
    FontId::monospace(11.0)
}

pub fn icons() -> FontId {
    FontId::new(13.5, FontFamily::Name(ICONS.into()))
}

fn semibold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(STRONG.into()))
}
