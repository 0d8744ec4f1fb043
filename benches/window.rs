//! Times the window's own work, without a display: `cargo bench --bench window -- DATA`, with DATA from `generate.py`.
//!
//! Frames are timed twice, since a real window builds its accessibility tree only for a screen reader.
#![allow(clippy::unwrap_used, reason = "a benchmark should stop at the first surprise")]

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use eframe::egui::{Event, Key, Ui, accesskit::Role, pos2};
use egui_kittest::{
    Harness,
    kittest::{NodeT, Queryable},
};
use serde_json::json;
use trapline::{
    app::{App, Picked, Services},
    engine::Options,
    flow::{Document, Overrides},
    node::Registry,
};

struct Timed {
    app: App,
    frames: Vec<f64>,
}

impl eframe::App for Timed {
    fn ui(&mut self, ui: &mut Ui, frame: &mut eframe::Frame) {
        let began = Instant::now();
        self.app.logic(ui.ctx(), frame);
        self.app.ui(ui, frame);
        self.frames.push(milliseconds(began));
    }
}

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1000.0
}

struct Window(Harness<'static, Timed>);

impl Window {
    fn new(home: &Path) -> Self {
        let services = Services {
            registry: Registry::default(),
            picker: Arc::new(|_, _| Picked::Cancelled),
            data_folder: home.join("data"),
            state_folder: tempfile::tempdir_in(home).unwrap().keep(),
            options: Options { log_folder: Some(home.to_owned()), ..Options::default() },
            wake: Arc::new(|| {}),
        };
        let builder = Harness::builder().with_size([1440.0, 900.0]);
        Self(builder.build_eframe(|creation| Timed { app: App::new(&creation.egui_ctx, services), frames: Vec::new() }))
    }

    /// Milliseconds until the file's rows show.
    fn open(&mut self, path: PathBuf) -> f64 {
        self.0.state_mut().app.open(path, Overrides::default());
        self.until_shown("Row 1:")
    }

    fn until_shown(&mut self, text: &str) -> f64 {
        let began = Instant::now();
        while self.0.query_all_by_label_contains(text).next().is_none() {
            assert!(began.elapsed() < Duration::from_secs(60), "{text} never showed");
            self.frame(2);
        }
        milliseconds(began)
    }

    fn frame(&mut self, pause_ms: u64) {
        self.0.step();
        std::thread::sleep(Duration::from_millis(pause_ms));
    }

    fn settle(&mut self) {
        self.0.run_steps(3);
        while self.0.state().app.is_busy() {
            self.frame(1);
        }
        self.0.run_steps(3);
    }

    fn click(&mut self, name: &str) {
        self.0.query_all_by_label(name).next_back().unwrap().click();
        self.0.run_steps(2);
    }

    fn untimed_frame(&mut self) {
        let timed = self.0.state().frames.len();
        self.0.step();
        self.0.state_mut().frames.truncate(timed);
    }

    /// The harness cannot step without the accessibility tree.
    fn plain_frame(&mut self) {
        let (context, input) = (self.0.ctx.clone(), self.0.input_mut().take());
        context.disable_accesskit();
        let output =
            context.run_ui(input, |ui| eframe::App::ui(self.0.state_mut(), ui, &mut eframe::Frame::_new_kittest()));
        output.drop_without_applying_deltas();
        context.enable_accesskit();
    }

    fn report(&mut self, what: &str, mut act: impl FnMut(&mut Self, usize)) {
        for has_reader in [false, true] {
            self.0.state_mut().frames.clear();
            for frame in 0..400 {
                act(self, frame);
                if has_reader {
                    self.0.step()
                } else {
                    self.plain_frame()
                }
                std::thread::sleep(Duration::from_millis(8));
            }
            let frames = &mut self.0.state_mut().frames;
            frames.sort_by(f64::total_cmp);
            let (median, slow) = (frames[frames.len() / 2], frames[frames.len() * 99 / 100]);
            let reader = if has_reader { ", with a screen reader" } else { "" };
            println!("a frame, {what}{reader}: median {median:.2} ms, 99th percentile {slow:.2} ms");
        }
    }

    fn scroll(&mut self, at: [f32; 2], by: [f32; 2]) {
        let (unit, phase) = (eframe::egui::MouseWheelUnit::Point, eframe::egui::TouchPhase::Move);
        let wheel = Event::MouseWheel {
            unit,
            phase,
            source: eframe::egui::MouseWheelSource::Unknown,
            delta: by.into(),
            modifiers: Default::default(),
        };
        self.0.input_mut().events.extend([Event::PointerMoved(pos2(at[0], at[1])), wheel]);
    }
}

fn main() {
    let Some(data) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).map(PathBuf::from) else {
        return;
    };
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    let save =
        |name: &str, flow: Document| fs::write(home.join(name), flow.to_text()).map(|()| home.join(name)).unwrap();

    let (log, mut large) = (data.join("access.log"), fs::File::create(home.join("large.log")).unwrap());
    while large.metadata().unwrap().len() < 1 << 30 {
        std::io::copy(&mut fs::File::open(&log).unwrap(), &mut large).unwrap();
    }
    large.sync_all().unwrap();
    for path in [home.join("large.log"), data.join("orders.csv"), data.join("events.jsonl")] {
        let size = path.metadata().unwrap().len() / 1_000_000;
        println!(
            "from a dropped {} of {size} MB to its rows: {:.0} ms",
            path.file_name().unwrap().display(),
            Window::new(home).open(path.clone())
        );
    }

    let mut flow = Document::parse(include_str!("flows/weblog.flow.json")).unwrap();
    flow.parameters.extend([("data".into(), data.display().to_string()), ("out".into(), home.display().to_string())]);
    flow.find_mut("log").unwrap().settings.insert("path".into(), json!(home.join("large.log")));
    let mut window = Window::new(home);
    window.open(save("weblog.flow.json", flow));
    window.click("Node errors");
    window.settle();
    window.click("Where");
    window.0.key_press(Key::End);
    let keystroke = |number: usize| {
        window.settle();
        let began = Instant::now();
        if number.is_multiple_of(2) {
            window.0.key_press(Key::Backspace)
        } else {
            window.0.event(Event::Text("0".into()))
        }
        window.settle();
        milliseconds(began)
    };
    println!("from a keystroke to its preview: worst {:.0} ms", (0..20).map(keystroke).fold(0.0, f64::max));
    window.report("during a run at full speed", |window, frame| {
        if frame % 10 == 0 {
            window.untimed_frame();
            if window.0.query_all_by_label("Pause").next().is_none() {
                window.0.key_press(Key::F5);
                window.untimed_frame();
            }
        }
    });
    drop(window);

    let mut flow = Document::parse(include_str!("flows/weblog.flow.json")).unwrap();
    flow.parameters.extend([
        ("data".into(), data.display().to_string()),
        ("out".into(), home.join("whole").display().to_string()),
    ]);
    let mut window = Window::new(home);
    window.open(save("whole.flow.json", flow));
    window.settle();
    window.0.key_press(Key::F5);
    // Looking any more often would take a core from the run.
    let began = Instant::now();
    while window.0.query_all_by_label_contains("Finished").next().is_none() {
        window.frame(30);
    }
    println!("from Run to the end of the weblog job: {:.0} ms", milliseconds(began));
    window.click("Pause on trap");
    window.0.key_press(Key::F5);
    window.until_shown("paused here");
    for panel in ["Data", "Traps", "Source", "State", "Lineage", "Problems", "Profile", "Console"] {
        let began = Instant::now();
        window
            .0
            .query_all_by_label_contains(panel)
            .find(|tab| tab.accesskit_node().role() == Role::Tab)
            .unwrap()
            .click();
        window.settle();
        println!("from a click to the {panel} panel, while paused: {:.0} ms", milliseconds(began));
    }
    drop(window);

    let start = Document::default().node("n0", "read_csv", &[], json!({"path": data.join("orders.csv")}));
    let step = |flow: Document, n: usize| {
        flow.node(&format!("n{n}"), "filter", &[&format!("n{}", n - 1)], json!({"where": format!("id <> '{n}'")}))
    };
    let mut window = Window::new(home);
    window.open(save("long.flow.json", (1..200).fold(start, step)));
    window.settle();
    window.report("panning over 200 nodes", |window, frame| {
        window.scroll([700.0, 300.0], [if frame % 40 < 20 { 3.0 } else { -3.0 }, 0.0])
    });

    let row = |row: usize| {
        (0..500)
            .map(|column| if row == 0 { format!("c{column}") } else { (row * column).to_string() })
            .collect::<Vec<_>>()
            .join(",")
    };
    fs::write(home.join("wide.csv"), (0..2000).map(row).collect::<Vec<_>>().join("\n")).unwrap();
    let mut window = Window::new(home);
    println!("from a dropped file of 500 columns to its rows: {:.0} ms", window.open(home.join("wide.csv")));
    window.settle();
    window.report("scrolling through 500 columns", |window, _| window.scroll([700.0, 750.0], [-90.0, -2.0]));

    window.settle();
    window.0.run_steps(60);
    println!("an idle window asks to be drawn again: {}", window.0.ctx.has_requested_repaint());
}

// As in the program.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
