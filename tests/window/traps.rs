use crate::user::User;

const CAUSE: &str = "‹text› is not a whole number, 6 in numbers";

fn line_of_second_bad_number(user: &User) -> usize {
    let log = user.folder.read("examples/weblog/access.log");
    1 + log.lines().enumerate().filter(|(_, line)| line.contains("n/a")).nth(1).unwrap().0
}

fn reads_the_second_bad_number(user: &mut User) {
    let line = line_of_second_bad_number(user);
    user.sees("3 causes").click(CAUSE).click(&format!("Line {},{:03}", line / 1000, line % 1000));
    user.sees("ConversionError: Cannot convert `bytes` to `int`")
        .sees("  at numbers weblog.flow.json:13")
        .sees("  at parse weblog.flow.json:11");
    user.sees(&format!("  at log access.log:{line}")).sees("Caused by: InvalidValue: \"n/a\" is not a whole number");
}

#[test]
fn failed_records_arrive_by_cause_and_their_stack_reads_as_frames_live_and_from_disk() {
    let mut user = User::on_example();
    user.click("Traps").sees("No trapped records yet").click("Run");
    reads_the_second_bad_number(&mut user);
    user.click("  at parse weblog.flow.json:11").sees("Pattern");
    user.will_pick("examples/weblog/out/weblog.trap").click("Open trap file…").sees("trap file");
    reads_the_second_bad_number(&mut user);
}

#[test]
fn only_failures_before_the_cursor_are_listed() {
    let mut user = User::on_example();
    user.click("Traps").click("Pause on trap").click("Run").click("Continue").sees("2 trapped").sees(", 2 in parse");
    user.click("Back").sees("1 trapped").sees(", 1 in parse");
}

#[test]
fn a_java_trap_opens_with_no_flow() {
    let mut user = User::new();
    let stack = "a.OperatorException: failed|at a.Stage.receive(Stage.java:40)|Caused by: java.io.EOFException: at byte 7|... 1 more";
    user.folder.write("part-00000", format!("a.Job.build(Job.java:17)\tfailed\t{stack}\tx1\n"));
    user.will_pick("part-00000")
        .click("Open…")
        .sees("at byte ‹n›, 1 in")
        .sees("  at a.Stage.receive Stage.java:40")
        .sees("... 1 more");
}
