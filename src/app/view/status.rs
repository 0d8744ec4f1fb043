use eframe::egui::{self, Align, Label, Ui, UiBuilder, vec2};

use crate::{
    app::{
        App,
        look::{Colors, GUTTER, font, icon},
        model::{Activity, Workspace},
        widgets::{Line, from_right, megabytes, one_line},
    },
    debug::State,
    engine::Ending,
    error::words::{counted, grouped},
    session::Snapshot,
    trap::Layout,
};

pub fn show(ui: &mut Ui, app: &App) {
    let colors = Colors::of(ui);
    let area = ui.max_rect().shrink2(vec2(GUTTER.into(), 0.0));
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(area).layout(egui::Layout::left_to_right(Align::Center)));
    let workspace = app.workspace();
    let trouble = app.trouble.as_ref().or(workspace.and_then(|workspace| workspace.trouble.as_ref()));
    let state = match (trouble, workspace) {
        (Some(trouble), _) => Line::new().add(icon::PROBLEM, font::icons(), colors.failure).gap(6.0).message(
            trouble,
            font::small(),
            colors.failure_text,
            colors,
        ),
        _ if let Some(news) = &app.news => Line::new().add(icon::DONE, font::icons(), colors.success).gap(6.0).add(
            &one_line(news),
            font::small(),
            colors.text,
        ),
        (None, Some(workspace)) => state(workspace, colors),
        (None, None) => Line::new().add(concat!("Trapline ", env!("CARGO_PKG_VERSION")), font::small(), colors.dim),
    };
    from_right(ui, |ui| {
        if let Some(tallies) = workspace.and_then(tallies).filter(|_| trouble.is_none()) {
            ui.label(Line::new().add(&tallies, font::small(), colors.dim));
        }
        ui.with_layout(egui::Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(state).truncate()));
    });
}

fn state(workspace: &Workspace, colors: &Colors) -> Line {
    let line = |symbol, color, word, detail: String| {
        Line::new().add(symbol, font::icons(), color).gap(6.0).add(word, font::small(), color).gap(10.0).message(
            &detail,
            font::small(),
            colors.text,
            colors,
        )
    };
    if let Some(view) = workspace.traps.shown().map(|shown| &shown.view).filter(|_| workspace.is_trap_only) {
        let (records, (done, total)) = (counted(view.total as u64, "record"), view.progress);
        return match done < total {
            true => line(icon::BUG, colors.link, "Reading", format!("{records} · {}", megabytes(done, total))),
            false => line(
                icon::BUG,
                colors.dim,
                "Trap file",
                format!("{records} · {}", view.layout.as_ref().map(Layout::describe).unwrap_or_default()),
            ),
        };
    }
    let problems = workspace.editor.problems().len() as u64;
    let Some(snapshot) = &workspace.runner.snapshot else {
        return match (workspace.runner.activity(), problems) {
            (Activity::Running, _) => line(icon::PLAY, colors.link, "Starting", String::new()),
            (_, 0) => line("", colors.dim, "Ready", String::new()),
            _ => line(icon::PROBLEM, colors.dim, "Not ready", counted(problems, "problem")),
        };
    };
    let records = counted(snapshot.records(), "record");
    match &snapshot.state {
        State::Running if let Some((done, all)) = snapshot.tasks => {
            let detail =
                if all == 0 { "starting".into() } else { format!("{done} of {}", counted(all as u64, "task")) };
            line(icon::PLAY, colors.link, "Running on Spark", detail)
        }
        State::Running => line(icon::PLAY, colors.link, "Running", format!("{records}{}", pace(snapshot))),
        State::Paused(pause) => {
            let place = pause.at.as_ref().map(|at| match workspace.runner.single {
                Some(_) => format!("{} in {}", at.origin, at.node),
                None => format!("record {} in {}", grouped(at.record), at.node),
            });
            line(icon::PAUSE, colors.cursor, "Paused", place.unwrap_or_else(|| pause.headline()))
        }
        State::Ended(outcome) => match &outcome.ending {
            Ending::Finished => line(
                icon::DONE,
                colors.success,
                "Finished",
                format!("{records} in {:.2} s", snapshot.elapsed.as_secs_f64()),
            ),
            Ending::Stopped if workspace.runner.single.is_some() => {
                line(icon::STOP, colors.dim, "Stopped", String::new())
            }
            Ending::Stopped => line(icon::STOP, colors.dim, "Stopped", format!("after {records}")),
            Ending::Failed(error) => line(icon::PROBLEM, colors.failure_text, "Failed", one_line(&error.to_string())),
        },
    }
}

fn pace(snapshot: &Snapshot) -> String {
    let rate = snapshot.records() as f64 / snapshot.elapsed.as_secs_f64().max(0.001);
    let share = (snapshot.bytes_done * 100).checked_div(snapshot.bytes_total).map(|share| format!(" · {share}%"));
    format!(" · {} a second{}", grouped((rate / 1000.0) as u64 * 1000), share.unwrap_or_default())
}

fn tallies(workspace: &Workspace) -> Option<String> {
    let snapshot = workspace.runner.snapshot.as_ref()?;
    if workspace.runner.single.is_some() {
        return workspace
            .runner
            .outcome()
            .is_none()
            .then(|| "debugging a trapped record; nothing is written".to_owned());
    }
    let outputs = match workspace.runner.outcome() {
        _ if workspace.is_run_outdated() => "the flow has changed since this run started".to_owned(),
        None if snapshot.plan.follower().is_some() => "outputs are appended to as records arrive".to_owned(),
        None => "outputs are written when the run finishes".to_owned(),
        Some(outcome) if outcome.awaits_keep => "changed by hand; nothing is written until you keep it".to_owned(),
        Some(outcome) => match outcome.outputs.as_slice() {
            [] => "no output was replaced".to_owned(),
            [path] => format!("wrote {}", workspace.editor.document().spelling_of(path)),
            paths => format!("wrote {}", counted(paths.len() as u64, "file")),
        },
    };
    Some(format!(
        "{} trapped · {} · {outputs}",
        grouped(snapshot.counts.trapped()),
        counted(snapshot.counts.warned(), "warning")
    ))
}
