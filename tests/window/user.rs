//! Someone at the window, who knows controls only by their accessible names.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use eframe::egui::{Event, Key, Modifiers, OutputCommand, PointerButton, Pos2};
use egui_kittest::{
    Harness, Node,
    kittest::{NodeT, Queryable},
};
use trapline::{
    app::{App, Picked, Services},
    engine::Options,
    node::Registry,
};

use crate::common::{FLOW, Folder, eventually};

pub struct User {
    pub harness: Harness<'static, App>,
    pub folder: Folder,
    state: Folder,
    /// What the next file dialog answers. With nothing here, the system has no dialog.
    answer: Arc<Mutex<Option<PathBuf>>>,
}

impl User {
    pub fn new() -> Self {
        Self::with(Registry::default(), Options::default())
    }

    pub fn with(registry: Registry, options: Options) -> Self {
        Self::in_folders(Folder::new(), Folder::new(), registry, options)
    }

    /// The window goes without a word, as in a crash, and is started again.
    pub fn restarted(self) -> Self {
        let Self { harness, folder, state, .. } = self;
        drop(harness);
        let mut user = Self::in_folders(folder, state, Registry::default(), Options::default());
        user.settle();
        user
    }

    fn in_folders(folder: Folder, state: Folder, registry: Registry, options: Options) -> Self {
        let answer = Arc::new(Mutex::new(None));
        let answers = answer.clone();
        let services = Services {
            registry,
            picker: Arc::new(move |_, _| answers.lock().unwrap().take().map_or(Picked::NoDialog, Picked::File)),
            data_folder: folder.path(""),
            state_folder: state.path(""),
            options: Options { log_folder: Some(folder.path("logs")), ..options },
            wake: Arc::new(|| {}),
        };
        let harness = Harness::builder()
            .with_size([1440.0, 1100.0])
            .build_eframe(|creation| App::new(&creation.egui_ctx, services));
        Self { harness, folder, state, answer }
    }

    pub fn on_example() -> Self {
        let mut user = Self::new();
        user.click("Web log");
        user
    }

    pub fn open_flow(&mut self) -> &mut Self {
        self.will_pick(FLOW).menu("File", "Open…")
    }

    /// Lets frames pass until background work has shown its result.
    pub fn settle(&mut self) -> &mut Self {
        eventually(|| {
            self.harness.run_steps(2);
            !self.harness.state().is_busy()
        });
        self.harness.run_steps(2);
        self
    }

    /// The last control with that name, which is the one on top.
    #[track_caller]
    pub fn find<'a>(&'a self, name: &'a str) -> Node<'a> {
        let is_control = |node: &Node| node.accesskit_node().role() != eframe::egui::accesskit::Role::Label;
        let found = self
            .harness
            .query_all_by_label(name)
            .rfind(is_control)
            .or_else(|| self.harness.query_all_by_label(name).next());
        found.unwrap_or_else(|| panic!("nothing is called {name:?} among {:?}", self.texts()))
    }

    pub fn texts(&self) -> Vec<String> {
        let text = |node: Node| {
            let node = node.accesskit_node();
            [node.label(), node.value()]
                .into_iter()
                .flatten()
                .filter(|_| node.role() != eframe::egui::accesskit::Role::TextRun)
                .collect::<Vec<_>>()
        };
        self.harness.root().children_recursive().flat_map(text).collect()
    }

    pub fn shows(&self, part: &str) -> bool {
        self.texts().iter().any(|text| text.contains(part))
    }

    #[track_caller]
    pub fn sees(&mut self, part: &str) -> &mut Self {
        assert!(self.shows(part), "{part:?} is not among {:?}", self.texts());
        self
    }

    #[track_caller]
    pub fn waits_for(&mut self, part: &str) -> &mut Self {
        eventually(|| {
            self.harness.step();
            self.shows(part)
        });
        self
    }

    #[track_caller]
    pub fn scroll_to(&mut self, name: &str) -> &mut Self {
        self.find(name).scroll_to_me();
        self.harness.run_steps(8);
        self
    }

    /// Clicks, without waiting for what that starts.
    #[track_caller]
    pub fn press(&mut self, name: &str) -> &mut Self {
        if name.starts_with("Add ") {
            self.scroll_to(name);
        }
        self.find(name).click();
        self.harness.run_steps(2);
        self
    }

    #[track_caller]
    pub fn click(&mut self, name: &str) -> &mut Self {
        self.press(name).settle()
    }

    #[track_caller]
    pub fn right_click(&mut self, name: &str) -> &mut Self {
        self.find(name).click_secondary();
        self.settle()
    }

    #[track_caller]
    pub fn menu(&mut self, menu: &str, item: &str) -> &mut Self {
        self.click(&format!("{menu} menu")).click(item)
    }

    /// Replaces the text in an input.
    #[track_caller]
    pub fn fill(&mut self, name: &str, text: &str) -> &mut Self {
        self.click(name);
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.harness.event(Event::Text(text.into()));
        self.settle()
    }

    /// Clicks the first control whose name starts so.
    #[track_caller]
    pub fn click_like(&mut self, start: &str) -> &mut Self {
        let name = self.texts().into_iter().find(|text| text.starts_with(start));
        self.click(&name.unwrap_or_else(|| panic!("nothing starts with {start:?} among {:?}", self.texts())))
    }

    /// Adds a node after the selected one, by the keyboard.
    pub fn add(&mut self, kind: &str) -> &mut Self {
        self.fill("Add a node", kind).key(Key::Enter)
    }

    pub fn event(&mut self, event: Event) -> &mut Self {
        self.harness.event(event);
        self.settle()
    }

    pub fn command_key(&mut self, key: Key) -> &mut Self {
        self.harness.key_press_modifiers(Modifiers::COMMAND, key);
        self.settle()
    }

    /// What copying puts on the clipboard.
    pub fn copied(&mut self) -> String {
        self.harness.input_mut().events.push(Event::Copy);
        self.harness.step();
        let text = |command: &OutputCommand| {
            if let OutputCommand::CopyText(text) = command { Some(text.clone()) } else { None }
        };
        self.harness.output().platform_output.commands.iter().find_map(text).unwrap_or_default()
    }

    pub fn key(&mut self, key: Key) -> &mut Self {
        self.harness.key_press(key);
        self.settle()
    }

    #[track_caller]
    pub fn drag(&mut self, from: &str, to: &str) -> &mut Self {
        let to = self.find(to).rect().center();
        self.drag_to(from, to)
    }

    #[track_caller]
    pub fn drag_to(&mut self, from: &str, to: Pos2) -> &mut Self {
        self.drag_between(self.find(from).rect().center(), to)
    }

    pub fn drag_between(&mut self, from: Pos2, to: Pos2) -> &mut Self {
        let button = |pos, pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        for event in [
            Event::PointerMoved(from),
            button(from, true),
            Event::PointerMoved(from.lerp(to, 0.5)),
            Event::PointerMoved(to),
            button(to, false),
        ] {
            self.harness.event(event);
            self.harness.step();
        }
        self.settle()
    }

    pub fn will_pick(&mut self, name: &str) -> &mut Self {
        *self.answer.lock().unwrap() = Some(self.folder.path(name));
        self
    }
}
