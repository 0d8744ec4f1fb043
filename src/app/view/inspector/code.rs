//! The input for an expression or a regex: colours, an underline where it is wrong, and completion.

use std::ops::Range;

use eframe::egui::{
    Align, Key, Margin, Modifiers, Popup, PopupCloseBehavior, Rect, Sense, Stroke, TextBuffer, TextEdit, TextFormat,
    Ui,
    text::{CCursor, CCursorRange, LayoutJob},
};

use crate::{
    app::{
        look::{Colors, font},
        widgets::{Line, list_row},
    },
    expr::{aggregate, function, identifier},
    node::settings::Control,
    tuple::Schema,
};

const OFFERED: usize = 7;

pub struct Code<'a> {
    pub control: &'a Control,
    pub fields: Option<&'a Schema>,
    /// What the check said is wrong with it.
    pub problem: Option<&'a str>,
}

/// What was offered in the last frame.
#[derive(Clone, Default)]
struct Offers {
    /// The bytes that an offer replaces.
    word: Range<usize>,
    /// Each with a note.
    words: Vec<(String, String)>,
    marked: usize,
    area: Option<Rect>,
}

impl Code<'_> {
    /// It wraps, so that all of it shows. True if the user changed it.
    pub fn edit(&self, ui: &mut Ui, text: &mut String, hint: &str, name: &str) -> bool {
        let id = ui.scope_id().with(("code", name));
        let mut offers: Offers = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_default();
        let is_offering = !offers.words.is_empty();
        let pressed = |key| is_offering && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        let moved = offers.marked + offers.words.len() + usize::from(pressed(Key::ArrowDown))
            - usize::from(pressed(Key::ArrowUp));
        offers.marked = moved % offers.words.len().max(1);
        let mut chosen = (pressed(Key::Tab) | pressed(Key::Enter)).then_some(offers.marked);

        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| {
            let mut job = self.coloured(text.as_str(), Colors::of(ui));
            (job.wrap.max_width, job.wrap.break_anywhere) = (width, *self.control == Control::Regex);
            ui.painter().layout_job(job)
        };
        let input = TextEdit::multiline(text)
            .id(id)
            .font(font::mono())
            .hint_text(hint.to_owned())
            .desired_rows(1)
            .return_key(None);
        let input = input.lock_focus(is_offering).layouter(&mut layouter).margin(Margin::symmetric(8, 6));
        let response = ui.add(input.desired_width(f32::INFINITY)).accessible_name(name);
        let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
        if response.changed() {
            let cursor = state.cursor.char_range().map_or(0, |range| range.primary.index.into());
            offers = self.offers(text, text.char_indices().nth(cursor).map_or(text.len(), |(at, _)| at));
        }
        // A click on the list takes the focus away before it counts as a click.
        let is_pointed_at =
            offers.area.zip(ui.ctx().pointer_hover_pos()).is_some_and(|(area, pointer)| area.contains(pointer));
        let has_moved = response.clicked()
            || [Key::ArrowLeft, Key::ArrowRight, Key::Escape]
                .iter()
                .any(|key| ui.input(|input| input.key_pressed(*key)));
        if offers.words.is_empty() || has_moved || !(response.has_focus() || is_pointed_at) {
            return response.changed();
        }
        let popup = Popup::from_response(&response)
            .open(true)
            .width(response.rect.width())
            .close_behavior(PopupCloseBehavior::IgnoreClicks);
        offers.area = popup.show(|ui| chosen = chosen.or(list(ui, &offers))).map(|shown| shown.response.rect);
        let Some((word, _)) =
            chosen.and_then(|chosen| offers.words.get(chosen)).filter(|_| text.get(offers.word.clone()).is_some())
        else {
            ui.data_mut(|data| data.insert_temp(id, offers));
            return response.changed();
        };
        text.replace_range(offers.word.clone(), word);
        state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(
            text[..offers.word.start + word.len()].chars().count(),
        ))));
        state.store(ui.ctx(), id);
        response.request_focus();
        true
    }

    fn offers(&self, text: &str, cursor: usize) -> Offers {
        let start = text[..cursor].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
        let typed = text[start..cursor].to_lowercase();
        if !self.control.is_expression()
            || !typed.starts_with(char::is_alphabetic)
            || text[..start].matches('\'').count() % 2 == 1
        {
            return Offers::default();
        }
        let fits = |name: &str| name.to_lowercase().starts_with(&typed);
        let fields = self.fields.into_iter().flat_map(|fields| fields.iter()).filter(|field| fits(&field.name));
        let aggregates =
            aggregate::FUNCTIONS.iter().filter(|_| *self.control == Control::Aggregation).map(|it| it.usage);
        let usages =
            aggregates.chain(function::FAMILIES.iter().flat_map(|(_, functions)| functions.iter().map(|it| it.usage)));
        let calls = usages.filter_map(|usage| usage.split_once('(')).filter(|(name, _)| fits(name));
        let words = fields
            .map(|field| (identifier(&field.name), field.ty.to_string()))
            .chain(calls.map(|(name, rest)| (format!("{name}("), rest.to_owned())));
        let words: Vec<_> = words.take(OFFERED).collect();
        // A word that is already whole must not turn Enter or Tab into something else.
        let is_whole = ["and", "or", "not", "in", "is", "as", "end", "like", "null"].contains(&&*typed)
            || words.first().is_some_and(|(word, _)| *word == typed);
        Offers { word: start..cursor, words: if is_whole { Vec::new() } else { words }, marked: 0, area: None }
    }

    fn coloured(&self, text: &str, colors: &Colors) -> LayoutJob {
        let (mut job, wrong) =
            (LayoutJob::default(), self.problem.and_then(|problem| blamed(text, problem)).unwrap_or(0..0));
        let (mut is_quoted, mut in_name, mut at) = (false, false, 0);
        for piece in text.split_inclusive(|_| true) {
            let (is_regex, before, after) = (*self.control == Control::Regex, &text[..at], &text[at..]);
            in_name = is_regex && piece != ">" && (in_name || before.ends_with("(?<") || before.ends_with("(?P<"));
            is_quoted ^= !is_regex && piece == "'";
            let is_call =
                || after.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').starts_with('(') && piece != "(";
            let color = match () {
                () if is_quoted || (!is_regex && piece == "'") => colors.success,
                () if in_name || (!is_regex && is_call()) => colors.link,
                () => colors.text,
            };
            let underline = if wrong.contains(&at) { Stroke::new(2.0, colors.failure) } else { Stroke::NONE };
            job.append(piece, 0.0, TextFormat { font_id: font::mono(), color, underline, ..TextFormat::default() });
            at += piece.len();
        }
        if text.is_empty() {
            job.append("", 0.0, TextFormat::simple(font::mono(), colors.text));
        }
        job
    }
}

/// The part of the text that a message is about: the word at its column, or else the first that it quotes.
fn blamed(text: &str, problem: &str) -> Option<Range<usize>> {
    let column = problem
        .rsplit_once("at column ")
        .and_then(|(_, rest)| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok());
    if let Some((start, _)) = column.and_then(|column| text.char_indices().nth(column.saturating_sub(1))) {
        return Some(
            start
                ..start
                    + text[start..]
                        .find(|c: char| !c.is_alphanumeric() && c != '_')
                        .unwrap_or(text.len() - start)
                        .max(1),
        );
    }
    let quoted =
        problem.split('`').skip(1).step_by(2).find_map(|part| text.find(part).map(|start| start..start + part.len()));
    quoted.or_else(|| {
        problem
            .contains("the end")
            .then(|| text.floor_char_boundary(text.trim_end().len().saturating_sub(1))..text.len())
    })
}

fn list(ui: &mut Ui, offers: &Offers) -> Option<usize> {
    let colors = Colors::of(ui);
    ui.spacing_mut().item_spacing.y = 0.0;
    let entry = |(index, (word, note)): &(usize, &(String, String))| {
        let (response, row) = list_row(ui, 23.0, *index == offers.marked, Sense::CLICK, &format!("Complete {word}"));
        let line = Line::new().add(word, font::mono(), colors.text).gap(if word.ends_with('(') { 0.0 } else { 10.0 });
        line.add(note, font::mono(), colors.dim).paint(ui, row, Align::Min);
        response.clicked()
    };
    offers.words.iter().enumerate().filter(entry).last().map(|(index, _)| index)
}
