//! Text in several styles, and values as tables show them.

use std::{ops::Range, sync::Arc};

use eframe::egui::{
    Align, Color32, FontId, Galley, Rect, TextFormat, Ui, WidgetText, pos2,
    text::{LayoutJob, TextWrapping},
};

use crate::{
    app::look::{Colors, font},
    error::words::{grouped, printable},
};

/// More of a value than this is never laid out, however large it is.
const SHOWN_BYTES: usize = 2000;

/// Pieces of text, each with its own font and colour.
#[derive(Clone, Default)]
pub struct Line {
    job: LayoutJob,
    gap: f32,
}

impl Line {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add(self, text: &str, font: FontId, color: Color32) -> Self {
        self.add_on(text, font, color, Color32::TRANSPARENT)
    }

    pub fn add_on(mut self, text: &str, font_id: FontId, color: Color32, background: Color32) -> Self {
        if !text.is_empty() {
            let gap = if self.job.text.is_empty() { 0.0 } else { std::mem::take(&mut self.gap) };
            self.job.append(
                text,
                gap,
                TextFormat { font_id, color, background, valign: Align::Center, ..TextFormat::default() },
            );
            self.gap = 0.0;
        }
        self
    }

    /// For data, where a line break after the last space would only leave a gap.
    pub fn breaking_anywhere(mut self) -> Self {
        self.job.wrap.break_anywhere = true;
        self
    }

    pub fn first_piece(&self) -> &str {
        self.job
            .sections
            .first()
            .map_or("", |section| &self.job.text[section.byte_range.start.into()..section.byte_range.end.into()])
    }

    /// A message, with what it has in backticks set as code and its masks, such as `‹n›`, set back.
    pub fn message(self, text: &str, font: FontId, color: Color32, colors: &Colors) -> Self {
        let (text, code) = (one_line(text), FontId::monospace(font.size - 1.0));
        let pieces: Vec<&str> = text.split('`').collect();
        let pieces = if pieces.len() % 2 == 1 { pieces } else { vec![text.as_str()] };
        pieces.into_iter().enumerate().fold(self, |line, (index, piece)| match index % 2 {
            1 => line.add(piece, code.clone(), color),
            _ => piece.split_inclusive('›').fold(line, |line, piece| {
                let (words, mask) = piece.split_at(piece.find('‹').unwrap_or(piece.len()));
                line.add(words, font.clone(), color).add(mask, font.clone(), colors.dim)
            }),
        })
    }

    /// Space before the next piece, if there is one.
    pub fn gap(self, gap: f32) -> Self {
        Self { gap, ..self }
    }

    /// A value. Null, empty text and spaces at either end all look different, and `bad` bytes are marked.
    pub fn value(self, text: Option<&str>, bad: Option<Range<usize>>, colors: &Colors) -> Self {
        let text = match text {
            None => return self.add("null", font::small(), colors.dim),
            Some("") => return self.add("\"\"", font::mono(), colors.dim),
            Some(text) => text,
        };
        let (shown, is_cut) = (&text[..text.floor_char_boundary(SHOWN_BYTES)], text.len() > SHOWN_BYTES);
        let bad =
            bad.map(|span| shown.floor_char_boundary(span.start)..shown.ceil_char_boundary(span.end.max(span.start)));
        let (start, end) = (shown.len() - shown.trim_start_matches(' ').len(), shown.trim_end_matches(' ').len());
        let mut cuts = vec![0, start, end, shown.len()];
        cuts.extend(bad.iter().flat_map(|span| [span.start, span.end]));
        cuts.sort_unstable();
        let mut line = self;
        for (&from, &to) in cuts.iter().zip(&cuts[1..]) {
            let is_edge = from < start || from >= end;
            let piece = if is_edge { "·".repeat(to - from).into() } else { printable(&shown[from..to]) };
            line = match bad.as_ref().is_some_and(|span| span.contains(&from)) {
                true => line.add_on(&piece, font::mono(), colors.failure_text, colors.failure_fill),
                false => line.add(&piece, font::mono(), if is_edge { colors.dim } else { colors.text }),
            };
        }
        // Where the text ends too early, what is wrong is the place after it.
        let ends_early = !is_cut && bad.is_some_and(|span| span.start == shown.len());
        line.add_on(if ends_early { "…" } else { "" }, font::mono(), colors.failure_text, colors.failure_fill).add(
            if is_cut { "…" } else { "" },
            font::mono(),
            colors.dim,
        )
    }

    /// On one row, cut short with an ellipsis if it is wider than `width`.
    pub fn galley(mut self, ui: &Ui, width: f32) -> Arc<Galley> {
        self.job.wrap = TextWrapping::truncate_at_width(width);
        self.job.break_on_newline = false;
        ui.painter().layout_job(self.job)
    }

    /// Paints it centred from top to bottom, and gives the area that it took.
    pub fn paint(self, ui: &Ui, rect: Rect, align: Align) -> Rect {
        let galley = self.galley(ui, rect.width());
        let left = rect.left() + (rect.width() - galley.size().x) * align.to_factor();
        let area = Rect::from_min_size(pos2(left, rect.center().y - galley.size().y / 2.0).round(), galley.size());
        ui.painter().galley(area.min, galley, Color32::PLACEHOLDER);
        area
    }
}

impl From<Line> for WidgetText {
    fn from(line: Line) -> Self {
        line.job.into()
    }
}

pub fn dim(ui: &Ui, text: &str) -> Line {
    Line::new().add(text, font::body(), Colors::of(ui).dim)
}

/// The label over a section.
pub fn caption(ui: &mut Ui, text: &str) {
    ui.add_space(6.0);
    ui.label(Line::new().add(text, font::caption(), Colors::of(ui).dim));
}

pub fn cell(ui: &Ui, text: Option<&str>) -> Line {
    Line::new().value(text, None, Colors::of(ui))
}

/// Someone else's text, made safe and short enough for one line.
pub fn one_line(text: &str) -> String {
    printable(&text[..text.floor_char_boundary(SHOWN_BYTES)]).into_owned()
}

/// `146 of 438 MB`.
pub fn megabytes(done: u64, total: u64) -> String {
    let (unit, name) = if total.max(done) < 10_000_000 { (1000, "kB") } else { (1_000_000, "MB") };
    match total {
        0 => format!("{} {name}", grouped(done.div_ceil(unit))),
        _ => format!("{} of {} {name}", grouped(done.div_ceil(unit)), grouped(total.div_ceil(unit))),
    }
}
