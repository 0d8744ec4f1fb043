//! Times the trap browser as the window uses it: `cargo bench --bench traps -- TRAP`.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use trapline::session::{GroupChoice, TrapBrowser, TrapView, Wake};

/// Milliseconds until the view answers the query, and is as wanted.
fn wait(browser: &mut TrapBrowser, is_wanted: impl Fn(&TrapView) -> bool) -> f64 {
    let began = Instant::now();
    while browser.view.query != browser.query || !is_wanted(&browser.view) {
        assert_eq!(browser.view.error, None);
        browser.poll();
        std::thread::sleep(Duration::from_micros(200));
    }
    began.elapsed().as_secs_f64() * 1000.0
}

fn main() {
    let Some(path) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).map(PathBuf::from) else {
        return;
    };
    let wake: Wake = Arc::new(|| {});
    let open = || {
        let mut browser = TrapBrowser::of_file(path.clone(), &wake);
        (browser.query.is_watched, browser.query.rows) = (true, 0..96);
        browser
    };

    let (mut browser, began) = (open(), Instant::now());
    println!("first rows: {:.1} ms", wait(&mut browser, |view| !view.rows.is_empty()));
    let mut scrolls = Vec::new();
    while !browser.view.is_complete {
        let first = browser.view.row_count / 2 + scrolls.len();
        browser.query.rows = first..first + 96;
        scrolls.push(wait(&mut browser, |_| true));
    }
    let (worst, (records, (_, bytes))) =
        (scrolls.iter().copied().fold(0.0, f64::max), (browser.view.total, browser.view.progress));
    println!("{} scrolls while indexing: worst {worst:.1} ms", scrolls.len());
    println!("all {records} records, {} MB: {:.2} s", bytes / 1_000_000, began.elapsed().as_secs_f64());
    browser.query.sort = Some((1, false));
    println!("sorting the largest group: {:.0} ms", wait(&mut browser, |view| view.is_complete));

    let last = browser.view.rows.last().and_then(|row| row.arguments.first()?.clone()).unwrap_or_default();
    browser = open();
    (browser.query.search, browser.query.group) = (last, GroupChoice::All);
    let first_hit = wait(&mut browser, |view| view.matching > 0);
    println!(
        "search while indexing: first hit {first_hit:.0} ms, all {:.0} ms",
        first_hit + wait(&mut browser, |view| view.is_complete)
    );
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    println!(
        "peak memory: {}",
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim()
    );
}
