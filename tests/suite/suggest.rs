//! Files through `suggest` and then `run`.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::Value;

use crate::common::{FLOW, Folder};

/// What `suggest` remarked, and what its flow printed.
pub fn through_suggest(folder: &Folder, arguments: &str) -> (String, String) {
    let suggested = folder.trapline(&format!("suggest {arguments}"), b"").succeeded();
    (suggested.stderr, folder.write(FLOW, suggested.stdout).run("").succeeded().stdout)
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> (String, String) {
    through_suggest(Folder::new().write(name, bytes), name)
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = "id,name,price,day\n1,Müller,1234.5,2024-04-13\n2,\"a, b\",0.25,2024-04-03\n3,c,,\n";
    let expected = r#"{"id":1,"name":"Müller","price":1234.5,"day":"2024-04-13"}
{"id":2,"name":"a, b","price":0.25,"day":"2024-04-03"}
{"id":3,"name":"c","price":null,"day":null}
"#;
    let utf16: Vec<u8> = clean.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: [(&str, Vec<u8>); 14] = [
        ("a.csv", clean.replace('\n', ",\n").into()),
        ("a.csv", clean.replace('\n', ",\n").replacen(",\n", "\n", 1).into()),
        ("a.csv", (clean.replace('\n', "\r") + "\n").into()),
        ("a.csv", format!("# Exported today, by hand, for April, at last\n{clean}").into()),
        ("a[1]${x}.csv", clean.into()),
        ("a.csv", clean.into()),
        ("a.txt", clean.replace('\n', "\r\n").into()),
        ("a.csv.gz", crate::outputs::gzip(clean)),
        ("a.csv", [&[0xFF, 0xFE], &utf16[..]].concat()),
        ("a.csv", utf16),
        ("a.csv", b"sep=;\nid;name;price;day\n1;M\xFCller;1.234,50;13.04.2024\n2;a, b;0,25;03.04.2024\n3;c;;\n;;;\n".into()),
        ("a.csv", "Orders, April\nExported today\n\n id | name | price | day \n1|Müller|1,234.5|04/13/2024\n2|a, b|0.25|4/3/2024\n3|c|N/A|N/A\n".into()),
        ("a.tsv", "Orders\t\t\t\nid\tname\tprice\tday\n1\tMüller\t1 234,5\t13-Apr-24\n\n2\ta, b\t0,25\t03-APR-24\n3\tc\t\t".into()),
        ("a.json", format!("{{\"count\": 3, \"data\": [\n{}]}}", expected.trim_end().replace('\n', ",\n")).into()),
    ];
    for (name, bytes) in variants {
        assert_eq!(read(name, &bytes).1, expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_column_that_is_mostly_dates_is_given_their_format() {
    assert_eq!(trapline::suggest::time_settings(&["2026-01-04", "soon", "2026-01-15"])["format"], "yyyy-MM-dd");
}

#[test]
fn what_only_looks_like_a_number_or_a_table_stays_as_it_is() {
    assert!(
        read("a.csv", "id,price\n1,$5\n2,$7\nTotal,$12\n").0.contains("`id` holds numbers, but stays text because of")
    );
    assert_eq!(read("a.csv", "zip\n00501\n").1, "{\"zip\":\"00501\"}\n");
    assert_eq!(read("a.csv", "note\nhi\nx;y\n").1, "{\"note\":\"hi\"}\n{\"note\":\"x;y\"}\n");
    assert_eq!(
        read("a.csv", "a,b,c\n12345678901234567890,+15,12e3\n").1,
        "{\"a\":\"12345678901234567890\",\"b\":\"+15\",\"c\":\"12e3\"}\n"
    );
    assert_eq!(read("a.csv", "1,5;2,5\n3,5;4,5\n").1.lines().next(), Some(r#"{"column_1":1.5,"column_2":2.5}"#));
    assert!(
        read("a.json", r#"{"users": [{"a": 1}], "orders": [{"b": 100}, {"b": 200}]}"#)
            .0
            .contains("name another: users")
    );
    assert_eq!(read("a.csv", "1,x\n2,y\n").1.lines().count(), 2);
    let json = "{\"id\":9007199254740993,\"big\":123456789012345678901234567890,\"mixed\":\"1\",\"o\":{\"a\":[1.0]}}\n{\"id\":1,\"big\":1,\"mixed\":1,\"o\":null}\n";
    assert_eq!(read("a.jsonl", json).1, json);
}

#[test]
fn what_is_ambiguous_is_asked_about_and_left_as_text() {
    let folder = Folder::new();
    let (remarks, rows) = through_suggest(folder.write("a.csv", "day;n\n03/04/2024;1,234\n"), "a.csv");
    assert!(remarks.contains("day and month are ambiguous") && remarks.contains("--decimal-comma"), "{remarks}");
    assert_eq!(rows, "{\"day\":\"03/04/2024\",\"n\":\"1,234\"}\n");
    assert_eq!(
        through_suggest(&folder, "a.csv --month-first --decimal-comma").1,
        "{\"day\":\"2024-03-04\",\"n\":1.234}\n"
    );
    assert!(read("a.csv", "day\n03/04/2024\n13/04/2024\n").1.starts_with("{\"day\":\"2024-04-03\"}"));
}

#[test]
fn the_time_is_found_wherever_it_stands() {
    // Each line is 10:20:30 UTC on 25 March 2021, and `%` is where a second record differs.
    for (line, fraction) in [
        (r#"192.0.2.% - - [25/Mar/2021:11:20:30 +0100] "GET / HTTP/1.1" 200 5 "-" "x""#, ""),
        ("[Thu Mar 25 10:20:30.500000 2021] [core:error] [pid %] File does not exist", ".500"),
        ("2021/03/25 10:20:30 [error] %#0: *1 open() failed", ""),
        ("Mar 25 10:20:30 web sshd[%]: Accepted key, for ann, from 2020-01-01", ""),
        ("<34>1 2021-03-25T05:20:30.003-05:00 host su % ID47 - failed", ".003"),
        ("2021-03-25 10:20:30,250 [main] INFO  a.B - started %", ".250"),
        ("2021-03-25 10:20:30,250 - INFO  [Peer[myid=%]/0:0:0:0:2181:Election@774] - timeout", ".250"),
        ("25-Mar-2021 10:20:30.250 INFO [main] a.Catalina.start % ms", ".250"),
        ("Mar 25, 2021 10:20:30 AM a.B run %", ""),
        ("21/03/25 10:20:30 INFO executor.Backend: task %", ""),
        ("210325 102030 14% INFO dfs.DataNode: block blk_38865049064139660", ""),
        ("I0325 10:20:30.000250       % server.go:12] ready", ".000250"),
        ("2021-03-25 11:20:30.250 CET [%] LOG:  checkpoint starting", ".250"),
        ("%:M 25 Mar 2021 10:20:30.250 * Ready to accept connections", ".250"),
        ("03-25 10:20:30.250  1702  239% D WindowManager: opening", ".250"),
        ("20210325-10:20:30:25|Step_LSC|3000231%|onStandStepChanged", ".025"),
        ("[03.25 10:20:30] chrome.exe - proxy:507% open", ""),
        ("- R02-M1 2021.03.25 R0% 2021-03-25-10.20.30.250000 RAS KERNEL INFO", ".250"),
        ("13468% node-246 unix.hw state_change 1616667630 1 Component State", ""),
        ("type=USER_LOGIN msg=audit(1616667630.250:2428%): pid=1", ".250"),
        ("level=info id=% time=\"2021-03-25T10:20:30Z\" msg=up", ""),
        ("INFO  [Stage:%] 10:20:30 25/03/2021 flushed", ""),
        ("2021-03-25 10:20:30, Info      CBS    Loaded stack %", ""),
        ("3/25/2021 10:20:30 AM\tService %\tstarted", ""),
    ] {
        let folder = Folder::new();
        folder.write("a.log", ["1", "2", "3"].map(|digit| line.replace('%', digit) + "\n").concat());
        std::fs::File::open(folder.path("a.log"))
            .unwrap()
            .set_modified(UNIX_EPOCH + Duration::from_secs(1_617_000_000))
            .unwrap();
        let rows = through_suggest(&folder, "a.log").1;
        let times: Vec<Value> = rows.lines().map(|row| row.parse::<Value>().unwrap()["ts"].clone()).collect();
        assert_eq!(times, vec![Value::from(format!("2021-03-25T10:20:30{fraction}Z")); 3], "{}", folder.read(FLOW));
    }
}

#[test]
fn s7_a_run_says_which_year_it_assumed_and_why() {
    let folder = Folder::new();
    folder.write("a.log", "Dec 31 23:59:59 h a: x\nJan  1 00:00:01 h a: y\n");
    std::fs::File::open(folder.path("a.log"))
        .unwrap()
        .set_modified(UNIX_EPOCH + Duration::from_secs(1_704_196_800))
        .unwrap();
    let rows = through_suggest(&folder, "a.log").1;
    assert!(rows.contains("2023-12-31T23:59:59Z") && rows.contains("2024-01-01T00:00:01Z"), "{rows}");
    assert!(
        folder
            .run("")
            .stderr
            .contains("put in 2024 and later ones in 2023, because a.log was last changed on 2024-01-02")
    );
}

#[test]
fn lines_with_no_time_continue_the_record_before_them() {
    let log = "2026-03-01 10:00:00,000 [main] ERROR a.B - failed\njava.io.IOException: at 2020-01-01 00:00:00\n\tat a.B.c(B.java:1)\n\n".to_owned();
    let rows = read("a.log", log + "2026-03-01 10:00:01,000 [main] INFO a.B - x\n".repeat(3).as_str()).1;
    assert_eq!(rows.lines().count(), 4);
    assert!(
        rows.contains(r#""message":"failed\njava.io.IOException: at 2020-01-01 00:00:00\n\tat a.B.c(B.java:1)","ts""#),
        "{rows}"
    );
}
