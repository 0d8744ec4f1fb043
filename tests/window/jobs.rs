//! Whole jobs, as a new user does them from an empty canvas.

use std::fs;

use eframe::egui::Key;

use crate::user::User;

const WEB_LOG: &str = include_str!("../../assets/examples/weblog/access.log");
const ORDERS: &str = include_str!("../../assets/examples/orders/orders.csv");
const CUSTOMERS: &str = include_str!("../../assets/examples/orders/customers.csv");

fn starting_with(name: &str, text: &str) -> User {
    let mut user = User::new();
    user.folder.write(name, text);
    user.click("New flow").will_pick(name).click("Add a data file…");
    user
}

fn save_and_run(user: &mut User) {
    user.will_pick("job.flow.json").menu("File", "Save").click("Run").sees("Finished");
}

#[test]
fn errors_per_hour_from_a_web_log() {
    let mut user = starting_with("access.log", WEB_LOG);
    user.click("status column")
        .click("Filter by it")
        .click("Where test 1")
        .click("is at least")
        .fill("Where test 1 value", "400");
    user.sees("status >= 400")
        .click("Go to a column")
        .click("ts")
        .click("Count per hour")
        .sees("Chart of count over 24 periods");
    assert_eq!(user.folder.files(), ["access.log"]);
    save_and_run(user.add("write csv"));
    let is_error = |line: &&str| {
        line.contains("/Mar/") && line.split("\" ").nth(1).is_some_and(|rest| rest >= "400") && !line.contains("n/a")
    };
    let counts = user
        .folder
        .read("out/result.csv")
        .lines()
        .skip(1)
        .map(|line| line[21..].parse::<usize>().unwrap())
        .sum::<usize>();
    assert_eq!(counts, WEB_LOG.lines().filter(is_error).count());
}

#[test]
fn a_semicolon_csv_with_bad_rows_is_joined_and_written_as_parquet() {
    let mut user = User::new();
    user.folder.write("orders.csv", ORDERS).write("customers.csv", CUSTOMERS);
    user.click("New flow")
        .click("Add Read CSV")
        .will_pick("orders.csv")
        .click("Browse for path")
        .sees("would fail")
        .sees("Row 1: 5000, 2026-03-01");
    user.will_pick("customers.csv").menu("Edit", "Add a data file…").click("Node csv").add("join");
    user.click("Input 2").click("From customers").click("Add to on").sees("segment column");
    save_and_run(user.add("write parquet"));
    user.sees("5 trapped")
        .will_pick("out/result.parquet")
        .menu("File", "Open…")
        .sees("Row 1: 5000, 2026-03-01")
        .sees("country column");
}

#[test]
fn one_orders_wrong_total_is_traced_to_its_line() {
    let mut user =
        starting_with("items.csv", "order,item,quantity,price\n1,mug,2,3.5\n2,pan,1,30\n2,lid,100,4\n3,cup,1,2\n");
    user.add("compute")
        .click("Add to set")
        .fill("Set 1 name", "amount")
        .fill("Set 1 value", "quantity * pr")
        .key(Key::Tab);
    user.add("aggregate")
        .click("Add to by")
        .click("Add to set")
        .click("Set 1 value total")
        .click("Sum")
        .click("Set 1 value field")
        .click("amount");
    user.sees("sum_amount column").click("Row 2: 2, 430.0").click("Where from").sees("read at items, items.csv:4");
    user.click("Data").click("Node compute").right_click("item: lid").click("Break on this value").click("Run");
    user.sees("Paused: breakpoint 1").sees("quantity = 100").click("Source").sees("Line 4: 2,lid,100,4");
}

#[test]
fn failed_logins_are_charted_per_address_per_five_minutes() {
    let line = |(minute, text): (u32, &str)| format!("Mar  1 10:{minute:02}:07 host sshd[{}]: {text}\n", 100 + minute);
    let log = [
        (0, "Failed password for root from 203.0.113.9 port 41 ssh2"),
        (1, "Accepted publickey for ada from 192.0.2.1 port 42 ssh2"),
        (2, "Failed password for invalid user x from 203.0.113.9 port 43 ssh2"),
        (3, "pam_unix(sshd:session): session closed for user ada"),
        (21, "Failed password for root from 198.51.100.4 port 44 ssh2"),
    ];
    let mut user = User::new();
    user.click("Paste text").fill("Text to read", &log.map(line).concat()).click("Read this text");
    user.click("message column").click("Extract by regex").fill("Pattern", r"^Failed password .* from (?<address>\S+)");
    user.sees("Of 5 rows, 2 fail")
        .sees("The text stops matching at column 1")
        .click("Reject these instead")
        .sees("2 left out");
    user.click("Go to a column")
        .click("ts")
        .click("Count per five minutes")
        .click("Add to by")
        .click("Choose by 2")
        .click("Use address");
    user.sees("Chart of count over 5 periods, 3 empty: 203.0.113.9, 198.51.100.4");
}

#[test]
fn rows_are_recovered_from_a_headless_runs_trap_after_its_input_is_gone() {
    let mut user = starting_with("a.csv", "id,n\n1,5\n2,n.a.\n3,7\n");
    user.click("n column")
        .click("Convert to int")
        .add("write csv")
        .will_pick("job.flow.json")
        .menu("File", "Save")
        .menu("File", "Close");
    user.folder.trapline("run job.flow.json", b"").succeeded();
    fs::remove_file(user.folder.path("a.csv")).unwrap();
    user.will_pick("out/job.trap").click("Open…").sees("a.csv is gone").click_like("  at convert");
    user.click("Add to null").fill("Null 1", "n.a.").click("Replay all").sees("1 of 1 now pass");
    user.folder.write("again/result.csv", "mine");
    user.will_pick("again").click("Export recovered rows…").sees("Replace this file?");
    assert_eq!(user.folder.read("again/result.csv"), "mine");
    user.click("Replace");
    assert_eq!(user.folder.read("again/result.csv"), "id,n\n2,\n");
}

#[test]
fn every_example_previews_and_runs() {
    for (example, trapped) in [("Web log", 48), ("Messy orders", 8), ("Application logs", 2)] {
        let mut user = User::new();
        user.click(example).sees("Preview: ").sees("would fail");
        assert!(user.folder.files().iter().all(|name| !name.contains("/out/")));
        user.click("Run").sees("Finished").sees(&format!("{trapped} trapped ·")).click("Profile").sees("% of the time");
    }
}
