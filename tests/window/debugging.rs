use eframe::egui::Key;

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
    user.click("Pause on trap").click("Continue").sees("Paused: failure in when").sees("Expected `/` at column 5");
    user.fill("Go to record", "2").key(Key::Enter).sees("record 2 in log").sees("0 trapped");
    user.key(Key::F10).sees("Paused at the output of log");
}
