use eframe::egui::{Event, Key};

use crate::user::User;

#[test]
fn a_breakpoint_is_placed_toggled_given_a_condition_and_a_count_and_stepped_from() {
    let mut user = User::on_example();
    user.click("when input").click("Run").sees("Paused: breakpoint 1 at the input of when").sees("record 1 in when");
    user.right_click("when input").fill("Condition", "stauts = '404'").sees("did you mean `status`?");
    user.fill("Condition", "status = '404'").fill("Every Nth", "100").click("Apply");
    // B4: with another condition, it is another breakpoint.
    user.click("Continue").sees("Paused: breakpoint 2").sees("status = 404").sees("Node when, paused here");
    let stop = user.texts().into_iter().find(|text| text.contains("access.log:")).unwrap();
    let line: usize = stop["access.log:".len()..stop.find("record").unwrap()].trim().parse().unwrap();
    let log = user.folder.read("examples/weblog/access.log");
    assert_eq!(log.lines().take(line).skip(1).filter(|line| line.contains("\" 404 ")).count(), 100);

    user.click("Step").sees("Paused at the output of when").sees("Z, new");
    user.click("Step").click("Step").sees("Node numbers, paused here").sees("status = 404, changed");
    user.click("Back")
        .click("Back")
        .click("Back")
        .click("Back")
        .sees("Paused at the output of parse")
        .sees("status = 404, new");
    user.click("Next record").sees("Paused at the input of log").sees(&format!("access.log:{}", line + 1));

    // B5: switching it off and on again keeps its N.
    user.click("when input").click("when input").click("Edit breakpoint 2");
    assert_eq!(user.find("Every Nth").value().as_deref(), Some("100"));
    user.key(Key::Escape).click("Toggle breakpoint 2").click("Continue").sees("Finished");
    user.click("Edit breakpoint 2").click("Delete").sees("Click a port to add one.");
}

#[test]
fn pause_on_trap_stops_at_a_failing_record_and_any_record_can_be_gone_to() {
    let mut user = User::on_example();
    user.fill("Go to record", "3,950").key(Key::Enter).sees("record 3,950 in log");
    user.click("Pause on trap").click("Continue").sees("Paused: failure in when").sees("Expected / at column 5");
    user.fill("Go to record", "2").key(Key::Enter).sees("record 2 in log").sees("0 trapped");
    user.key(Key::F10).sees("Paused at the output of log");
}

#[test]
fn the_order_book_shows_old_rows_state_and_lineage() {
    let mut user = User::new();
    user.click("Order book").click("Run").sees("Paused: breakpoint 1").sees("Fields of this update").sees(", updated");
    let first = user.texts().into_iter().find(|text| text.contains("orders.csv:")).unwrap();
    user.click("Continue").click("Run back").sees(&first);
    user.click("State").click("Node depth").sees("rows in depth");
    user.click("Record").click("Where to").sees("written at changes");
    user.click("Data").click("Node book");
    let row = user.texts().into_iter().find(|text| text.starts_with("Row 1")).unwrap();
    user.click(&row).click("Where from").sees("read at orders");
}

#[test]
fn a_paused_record_is_changed_watched_and_kept() {
    let mut user = User::on_example();
    user.fill("Go to record", "3,950").key(Key::Enter).click("Pause on trap").click("Continue");
    let field = user.texts().into_iter().find(|text| text.starts_with("time = ")).unwrap();
    user.click(&field).fill("New value of time", "01/Jan/2020:00:00:00 +0000").key(Key::Enter).sees("time set to");
    user.fill("Add a watch", "year(ts)").key(Key::Enter).click("Step").sees("year(ts) = 2020");
    user.click("Next record").click("Send to trap").sees("sent to the trap");
    user.click("Pause on trap").click("Continue").sees("not yet written");
    user.click("Run").sees("Discard the changes made by hand?").click("Cancel").sees("not yet written");
    assert!(!user.folder.files().iter().any(|name| name.contains("out/") && !name.ends_with(".tmp")));
    user.click("Keep the results").sees("wrote");
}

#[test]
fn changed_settings_are_retried_at_the_same_record_and_the_timeline_moves_the_cursor() {
    let mut user = User::on_example();
    user.fill("Go to record", "900").key(Key::Enter).click("Node hourly").click("Delete node").menu("Edit", "Undo");
    user.click("Re-run to this record").sees("record 900 in log");
    assert!(!user.shows("The flow has changed"));
    let timeline = user.texts().into_iter().find(|text| text.starts_with("Input: ")).unwrap();
    user.click(&timeline).sees("Paused at the input of log");
    assert!(!user.shows("record 900 in log"));
}

#[test]
fn the_console_completes_recalls_and_shares_breakpoints_with_the_canvas() {
    let mut user = User::on_example();
    user.click("Console").fill("Command", "bp add pa").key(Key::Tab).click("out").key(Key::Enter).sees("Breakpoint 1");
    user.sees("Edit breakpoint 1").fill("Command", "run").key(Key::Enter).sees("Paused: breakpoint 1");
    user.key(Key::ArrowUp).key(Key::Enter).sees("record 2 in parse");
    user.fill("Command", "eval 6 * 7").key(Key::Enter).sees("42");
    user.fill("Command", "bp del 9").key(Key::Enter).sees("there is no breakpoint 9");
}

#[test]
fn a_setting_takes_every_keystroke_while_the_run_is_paused() {
    let mut user = User::on_example();
    user.fill("Go to record", "900").key(Key::Enter).click("Node when").fill("Into", "a").sees("The flow has changed");
    user.event(Event::Text("b".into())).key(Key::Delete).event(Event::Text("c".into()));
    assert_eq!(user.find("Into").value().as_deref(), Some("abc"));
    user.click("Node numbers").scroll_to("Add to null").click("Add to null").event(Event::Text("n/a".into()));
    assert_eq!(user.find("Null 2").value().as_deref(), Some("n/a"));
}

#[test]
fn changes_by_hand_can_be_discarded() {
    let mut user = User::on_example();
    user.fill("Go to record", "900").key(Key::Enter).click_like("line = ");
    user.fill("New value of line", "=upper(line)").key(Key::Enter).sees("/MAR/2026");
    user.scroll_to("Discard the changes").click("Discard the changes").click("Discard").sees("record 900 in log");
    assert!(!user.shows("/MAR/2026") && !user.shows("Changed by hand"));
}
