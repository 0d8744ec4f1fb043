//! The window: a thin client of the session. Its thread never reads a data file, runs a node or waits on a channel.

mod action;
mod dialogs;
mod examples;
mod exports;
mod files;
mod importing;
mod keeper;
mod keeping;
mod look;
mod model;
mod preferences;
mod services;
mod view;
mod widgets;

use action::{Action, Intent, Intents};
pub use dialogs::{Picked, Purpose};
use eframe::egui::{Context, Event, Theme, Ui, ViewportBuilder, ViewportCommand};
use files::{Closing, Done};
use keeper::Keeper;
use model::Workspace;
use preferences::Preferences;
pub use services::Services;
use view::Prompt;

use crate::{
    cli::Launch,
    error::{Code, Error, Result},
    flow::{Document, Overrides},
    session::Job,
};

pub fn open_window(launch: Launch) -> Result<()> {
    let viewport = ViewportBuilder::default()
        .with_icon(eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png")).unwrap_or_default())
        .with_app_id("trapline")
        .with_inner_size(Preferences::load(&Services::folders().1).window)
        .with_min_inner_size([1140.0, 640.0]);
    let create: eframe::AppCreator = Box::new(|creation| {
        let mut app = App::new(&creation.egui_ctx, Services::native(launch.registry, &creation.egui_ctx));
        launch.path.into_iter().for_each(|path| app.open(path, launch.overrides.clone()));
        Ok(Box::new(app))
    });
    let hint = "without a display, use `trapline run FLOW`";
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    // A missing system library shows up as a panic inside the windowing crates.
    let why = match crate::error::catch(|| eframe::run_native("Trapline", options, create)) {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(error)) => error.to_string(),
        Err(panic) => return Err(panic.into()),
    };
    let why = why
        .rsplit(".rs:")
        .next()
        .unwrap_or(&why)
        .trim_start_matches(|c: char| c.is_ascii_digit() || c == ':' || c == ' ');
    Err(Error::frontend(Code::NoDisplay, format!("cannot open a window ({}); {hint}", why.trim_end_matches('.'))))
}

pub struct App {
    services: Services,
    /// Each with a number that stays its own while jobs are under way.
    tabs: Vec<(u64, Workspace)>,
    tabs_opened: u64,
    current: usize,
    intents: Intents,
    jobs: Vec<Option<Job<Done>>>,
    prompt: Option<Prompt>,
    closing: Option<Closing>,
    /// The last thing that could not be done, where it belongs to no tab.
    trouble: Option<String>,
    /// The last thing that was done out of sight.
    news: Option<String>,
    title: String,
    preferences: Preferences,
    keeper: Keeper,
    told_keeper: Option<(keeping::Signature, Preferences)>,
    /// The keeper has said what an earlier window left unsaved.
    has_recovered: bool,
    /// What is being typed or pasted on the start screen.
    pasted: Option<String>,
}

impl App {
    pub fn new(ctx: &Context, services: Services) -> Self {
        look::install(ctx);
        let (tabs, intents, jobs, title) = Default::default();
        let preferences = Preferences::load(&services.state_folder);
        Self {
            keeper: Keeper::start(services.state_folder.clone(), preferences.clone(), services.wake.clone()),
            preferences,
            told_keeper: None,
            has_recovered: false,
            pasted: None,
            services,
            tabs,
            tabs_opened: 0,
            current: 0,
            intents,
            jobs,
            prompt: None,
            closing: None,
            trouble: None,
            news: None,
            title,
        }
    }

    /// Whether some background work has yet to show its result.
    pub fn is_busy(&self) -> bool {
        !self.jobs.is_empty()
            || !self.has_recovered
            || !self.intents.0.is_empty()
            || self.tabs.iter().any(|(_, workspace)| workspace.is_busy())
    }

    fn workspace(&self) -> Option<&Workspace> {
        self.tabs.get(self.current).map(|(_, workspace)| workspace)
    }

    fn can(&self, action: Action) -> bool {
        use Action::{Commands, NewFlow, Open, OpenFolder, OpenTrap, OpenTyped, Paste, Quit, Shortcuts, SwitchTheme};
        matches!(
            action,
            Commands | Paste | NewFlow | Open | OpenFolder | OpenTrap | OpenTyped | Quit | SwitchTheme | Shortcuts
        ) || self.workspace().is_some_and(|workspace| workspace.can(action))
    }

    fn read_input(&mut self, ctx: &Context) {
        let mut actions: Vec<_> =
            Action::all().filter_map(|action| Some((action, action.describe().shortcut?))).collect();
        // Shift+F10 also counts as F10, so it has to be asked about first.
        actions.sort_by_key(|(_, shortcut)| !shortcut.modifiers.shift);
        for (action, shortcut) in actions {
            let belongs_to_text = match action {
                Action::Undo | Action::Redo | Action::DeleteNode | Action::SelectAll => ctx.text_edit_focused(),
                // These come as events of their own.
                _ => matches!(action, Action::Cut | Action::Copy | Action::Paste),
            };
            if self.prompt.is_none() && !belongs_to_text && ctx.input_mut(|input| input.consume_shortcut(&shortcut)) {
                self.intents.act(action);
            }
        }
        for path in
            ctx.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect::<Vec<_>>())
        {
            self.take_drop(path);
        }
        let is_on_canvas = self.workspace().is_none_or(|workspace| workspace.view.canvas.is_active);
        if is_on_canvas && self.prompt.is_none() && !ctx.text_edit_focused() {
            let intent = |event: &Event| match event {
                Event::Cut => Some(Intent::Do(Action::Cut)),
                Event::Copy => Some(Intent::Do(Action::Copy)),
                Event::Paste(text) if !text.trim().is_empty() => Some(Intent::Paste(text.clone())),
                _ => None,
            };
            ctx.input(|input| self.intents.0.extend(input.events.iter().filter_map(intent)));
        }
        if ctx.input(|input| input.viewport().close_requested()) && !self.tabs.is_empty() {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.intents.act(Action::Quit);
        }
    }

    fn carry_out(&mut self, intent: Intent, ctx: &Context) {
        (self.trouble, self.news) = (None, None);
        match intent {
            Intent::Do(action) if !self.can(action) => {}
            Intent::Do(Action::NewFlow) => {
                self.add_tab(Workspace::of_flow(Document::untitled(), Overrides::default(), &self.services))
            }
            Intent::Do(Action::Open) => self.pick(Purpose::Open),
            Intent::Do(Action::OpenTrap) => self.pick(Purpose::OpenTrap),
            Intent::Do(Action::OpenFolder) => self.pick(Purpose::OpenFolder),
            Intent::Do(Action::ExportTraps) => self.pick(Purpose::ExportTraps),
            Intent::Do(Action::ExportRecovered) => self.pick(Purpose::ExportRecovered),
            Intent::Do(Action::FlowFromTraps) => self.start_flow_from_trap(),
            Intent::Do(Action::OpenTyped) => self.prompt = Some(Prompt::path(Purpose::Open, "".as_ref())),
            Intent::Do(Action::Save) => self.save(),
            Intent::Do(Action::SaveAs) => self.pick(Purpose::SaveFlow),
            Intent::Do(Action::CloseTab) => self.close(Closing::Tab, false),
            Intent::Do(Action::Quit) => self.close(Closing::Window, false),
            Intent::Do(Action::SwitchTheme) => self.preferences.is_light ^= true,
            Intent::Do(Action::Commands) => self.prompt = Some(Prompt::Commands(Default::default())),
            Intent::Do(Action::AddFile) => self.pick(Purpose::AddFile),
            Intent::Do(Action::Paste) => {
                self.tabs
                    .get_mut(self.current)
                    .into_iter()
                    .for_each(|(_, workspace)| workspace.view.canvas.is_active = true);
                ctx.send_viewport_cmd(ViewportCommand::RequestPaste);
            }
            Intent::Do(Action::Copy | Action::Cut) if let Some((_, workspace)) = self.tabs.get_mut(self.current) => {
                ctx.copy_text(workspace.copied());
                workspace.apply(intent, &self.services);
            }
            Intent::Paste(text) => self.paste(text),
            Intent::ExportOver(folder) => self.export_recovered(folder, true),
            Intent::Do(Action::NextTab) => self.current = (self.current + 1) % self.tabs.len(),
            Intent::Detect(node) => self.detect(node, true),
            Intent::Do(Action::Shortcuts) => self.prompt = Some(Prompt::Shortcuts),
            Intent::Do(Action::OpenLog) => {
                if let Some(Ok(log)) = self.workspace().and_then(|workspace| workspace.runner.outcome()?.log.clone()) {
                    self.spawn(move || {
                        open::that_detached(&log).map(|()| Done::Nothing).map_err(|error| Error::reading(&log, &error))
                    });
                }
            }
            Intent::Discard => self.close(self.closing.unwrap_or(Closing::Tab), true),
            Intent::Pick(purpose) => self.pick(purpose),
            Intent::Picked(purpose, path) => self.use_picked(purpose, path),
            Intent::OpenExample(example) => self.open_example(example),
            Intent::SwitchTab(index) => self.current = index,
            intent => {
                if let Some((_, workspace)) = self.tabs.get_mut(self.current) {
                    workspace.apply(intent, &self.services);
                }
            }
        }
    }

    fn poll(&mut self) {
        self.poll_jobs();
        self.poll_keeper();
        self.tabs.iter_mut().for_each(|(_, workspace)| workspace.poll(&self.services));
    }
}

impl eframe::App for App {
    /// Also called while the window is hidden, so that a run never waits to be looked at.
    fn logic(&mut self, _: &Context, _: &mut eframe::Frame) {
        self.poll();
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let ctx = ui.ctx().clone();
        let theme = if self.preferences.is_light { Theme::Light } else { Theme::Dark };
        if ctx.options(|options| options.theme_preference) != theme.into() {
            ctx.set_theme(theme);
            ui.set_style(ctx.global_style());
        }
        self.read_input(&ctx);
        view::show(ui, self);
        for intent in std::mem::take(&mut self.intents.0) {
            self.carry_out(intent, &ctx);
            ctx.request_repaint();
        }
        // What an edit needs in the background starts now, rather than a frame later.
        self.poll();
        if self.closing == Some(Closing::Window) && self.tabs.is_empty() {
            ctx.send_viewport_cmd(ViewportCommand::Close);
        }
        let title =
            self.workspace().map_or("Trapline".to_owned(), |workspace| format!("{} - Trapline", workspace.title()));
        if title != self.title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.tabs.iter_mut().for_each(|(_, workspace)| workspace.runner.close());
        let kept = self.kept();
        self.keeper.finish(kept);
    }
}
