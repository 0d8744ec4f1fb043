//! Parquet and Excel.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, Int8Array, IntervalYearMonthArray, ListArray, RecordBatch, StructArray,
    TimestampNanosecondArray, UInt64Array,
    types::{Float64Type, Int32Type},
};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use trapline::tuple::cell::collect_nullable;

use crate::common::Folder;

const TYPES: &str =
    r#""types": {"n": "int", "x": "float", "p": "decimal(20,2)", "b": "bool", "d": "date", "t": "timestamp"}"#;
const TABLE: &str = "s,n,x,p,b,d,t
=1+1,9007199254740993,0.1,123456789012345678.90,true,2024-02-29,2026-03-01T10:20:30.123456Z
\"two\nlines\",-7,1e+21,1.50,false,1850-01-01,2026-03-01T10:20:30Z
007,,,,,,
";

fn copy(folder: &Folder, reader: &str, writer: &str) -> String {
    folder
        .flow(
            r#""trap": {"path": "t.trap"},"#,
            &format!("{{\"id\": \"in\", {reader}}}\n{{\"id\": \"out\", \"from\": \"in\", {writer}}}"),
        )
        .run("")
        .succeeded()
        .stdout
}

#[test]
fn every_value_survives_parquet_and_excel() {
    let (folder, print) = (Folder::new(), r#""kind": "write_csv", "path": "-""#);
    folder.write("a.csv", TABLE);
    let csv = format!(r#""kind": "read_csv", "path": "a.csv", {TYPES}"#);
    copy(&folder, &csv, r#""kind": "write_parquet", "path": "a.parquet""#);
    assert_eq!(copy(&folder, r#""kind": "read_parquet", "path": "a.parquet""#, print), TABLE);
    assert!(
        copy(
            &folder,
            r#""kind": "read_parquet", "path": "*.parquet", "columns": ["b", "s"], "line_field": "row""#,
            print
        )
        .starts_with("b,s,row\ntrue,=1+1,1\n")
    );
    copy(&folder, &csv, r#""kind": "write_excel", "path": "a.xlsx""#);
    assert_eq!(copy(&folder, &format!(r#""kind": "read_excel", "path": "a.xlsx", {TYPES}"#), print), TABLE);
}

#[test]
fn parquet_values_that_arrow_or_json_cannot_hold_are_not_lost() {
    let floats = ListArray::from_iter_primitive::<Float64Type, _, _>([Some([Some(f64::NAN)]), Some([Some(1.0)])]);
    let batch = RecordBatch::try_from_iter([
        ("months", Arc::new(IntervalYearMonthArray::from(vec![Some(14), None])) as ArrayRef),
        ("bytes", Arc::new(BinaryArray::from_vec(vec![b"ff00", b"\xff\0"]))),
        ("floats", Arc::new(floats)),
    ]);
    let (folder, batch) = (Folder::new(), batch.unwrap());
    let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    folder.write("a.parquet", writer.into_inner().unwrap());
    assert_eq!(
        copy(&folder, r#""kind": "read_parquet", "path": "a.parquet""#, r#""kind": "write_csv", "path": "-""#),
        "months,bytes,floats\n1 year 2 months,ff00,\"[\"\"NaN\"\"]\"\n,\\xff00,[1.0]\n"
    );
}

/// 3,000 rows in groups of 700, and where the column `tag` starts.
fn long_parquet() -> (Vec<u8>, usize) {
    parquet_of(3000, 700)
}

fn parquet_of(rows: i32, group_rows: usize) -> (Vec<u8>, usize) {
    let day = |row: i32| if row == 2500 { i32::MAX } else { row };
    let batch = RecordBatch::try_from_iter([
        ("n", collect_nullable((0..i64::from(rows)).map(Some))),
        ("tag", collect_nullable((0..rows).map(|row| Some(format!("tag {row}"))))),
        ("day", Arc::new(arrow_array::Date32Array::from_iter_values((0..rows).map(day)))),
    ]);
    let (batch, mut bytes) = (batch.unwrap(), Vec::new());
    let groups =
        parquet::file::properties::WriterProperties::builder().set_max_row_group_row_count(Some(group_rows)).build();
    let mut writer = parquet::arrow::ArrowWriter::try_new(&mut bytes, batch.schema(), Some(groups)).unwrap();
    writer.write(&batch).unwrap();
    let start = writer.close().unwrap().row_group(1).column(1).byte_range().0;
    (bytes, start as usize)
}

#[test]
fn a_parquet_column_that_is_seldom_used_still_has_its_values_and_failures() {
    let folder = Folder::new();
    folder.write("a.parquet", long_parquet().0).flow(
        r#""trap": {"path": "t.trap"},"#,
        r#"{"id": "in", "kind": "read_parquet", "path": "a.parquet"}
        {"id": "check", "kind": "assert", "from": "in", "that": "n NOT IN (3, 90, 1500, 2999)"}
        {"id": "total", "kind": "aggregate", "from": "check", "set": {"rows": "count(*)"}}
        {"id": "out", "kind": "write_csv", "from": "total", "path": "-"}"#,
    );
    for batch in [7, 700, 4096] {
        assert_eq!(folder.run(&format!("--batch {batch} --threads 3")).succeeded().stdout, "rows\n2995\n");
        let notes = folder.read("t.trap.trapline");
        assert!(
            [3, 90, 1500, 2500, 2999].iter().all(|n| notes.contains(&format!(r#""n":"{n}","tag":"tag {n}""#))),
            "{notes}"
        );
    }
}

#[test]
fn parquet_row_groups_that_are_decoded_apart_stay_in_order() {
    let folder = Folder::new();
    folder.write("a.parquet", parquet_of(210_001, 35_000).0).flow(
        "",
        r#"{"id": "in", "kind": "read_parquet", "path": "a.parquet", "columns": "n", "line_field": "row"}
        {"id": "check", "kind": "assert", "from": "in", "that": "row = n + 1"}
        {"id": "total", "kind": "aggregate", "from": "check", "set": {"rows": "count(*)", "end": "last(n)"}}
        {"id": "out", "kind": "write_csv", "from": "total", "path": "-"}"#,
    );
    assert_eq!(folder.run("--threads 3").succeeded().stdout, "rows,end\n210001,210000\n");
}

#[test]
fn parquet_texts_give_the_same_results_with_a_dictionary_as_without() {
    const ROWS: u64 = 150_000;
    let pick = |row: u64, choices: u64| row.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(17) % choices;
    let city =
        |row: u64| ["Leeds", "", "東京", "Thiruvananthapuram"].get(pick(row, 5) as usize).map(|&it| it.to_owned());
    // The row groups have different dictionaries, and that of `code` overflows at the end of the second.
    let code = |row: u64| Some(format!("code {}", if row < 137_000 { row / 9000 } else { row % 3000 }));
    let batch = RecordBatch::try_from_iter([
        ("n", collect_nullable((0..ROWS as i64).map(Some))),
        ("city", collect_nullable((0..ROWS).map(city))),
        ("code", collect_nullable((0..ROWS).map(code))),
        ("none", collect_nullable((0..ROWS).map(|_| None::<String>))),
    ]);
    let (folder, batch) = (Folder::new(), batch.unwrap());
    folder.flow(
        r#""trap": {"path": "t.trap"},"#,
        r#"{"id": "in", "kind": "read_parquet", "path": "a.parquet"}
        {"id": "check", "kind": "assert", "from": "in", "that": "n % 9973 > 0"}
        {"id": "cities", "kind": "aggregate", "from": "check", "by": "city", "set": {"n": "sum(n)"}}
        {"id": "a", "kind": "write_json", "from": "cities", "path": "cities"}
        {"id": "codes", "kind": "distinct", "from": "check", "by": "code"}
        {"id": "b", "kind": "write_json", "from": "codes", "path": "codes"}
        {"id": "nones", "kind": "aggregate", "from": "in", "by": "none", "set": {"n": "count(city)"}}
        {"id": "c", "kind": "write_json", "from": "nones", "path": "nones"}"#,
    );
    let results = |has_dictionary: bool, rows: usize| {
        let layout = parquet::file::properties::WriterProperties::builder()
            .set_max_row_group_row_count(Some(70_000))
            .set_dictionary_enabled(has_dictionary)
            .set_dictionary_page_size_limit(4096);
        let mut writer =
            parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), Some(layout.build())).unwrap();
        writer.write(&batch).unwrap();
        folder.write("a.parquet", writer.into_inner().unwrap()).run(&format!("--batch {rows}")).succeeded();
        ["cities", "codes", "nones", "t.trap"].map(|name| folder.read(name))
    };
    let plain = results(false, 4096);
    assert_eq!(plain.each_ref().map(|text| text.lines().count())[..3], [5, 3000, 1]);
    // With the last size, a row group ends in a batch that is shorter than its dictionary.
    for rows in [4096, 11_666] {
        assert_eq!(results(true, rows), plain);
    }
}

#[test]
fn a_parquet_file_that_is_written_over_fails_the_run() {
    let (folder, mut bytes) = (Folder::new(), long_parquet().0);
    folder.write("a.parquet", &bytes).flow(
        "",
        r#"{"id": "in", "kind": "read_parquet", "path": "a.parquet", "columns": "tag"}
        {"id": "out", "kind": "write_csv", "from": "in", "path": "out.csv"}"#,
    );
    let file = std::fs::File::options().write(true).open(folder.path("a.parquet")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    let plan = folder.plan(&Default::default());
    // The layout stays the same, so the library itself notices nothing.
    let tag = bytes.windows(4).position(|text| text == b"tag ").unwrap();
    bytes[tag] = b'T';
    folder.write("a.parquet", bytes);
    let outcome = trapline::session::run(plan, Default::default());
    assert_eq!(outcome.error().map(|error| error.code), Some(trapline::error::Code::InputChanged));
    assert!(!folder.path("out.csv").exists());
}

#[test]
fn a_damaged_parquet_column_ends_the_run_that_uses_it() {
    let (folder, (mut bytes, tag)) = (Folder::new(), long_parquet());
    bytes[tag..tag + 40].fill(0xFF);
    let greatest = |field: &str| {
        let nodes = r#"{"id": "in", "kind": "read_parquet", "path": "a.parquet"}
            {"id": "total", "kind": "aggregate", "from": "in", "set": {"most": "max(FIELD)"}}
            {"id": "out", "kind": "write_csv", "from": "total", "path": "-"}"#;
        folder
            .write("a.parquet", &bytes)
            .flow(r#""trap": {"path": "t.trap"},"#, &nodes.replace("FIELD", field))
            .run("--batch 9")
    };
    assert_eq!(greatest("n").succeeded().stdout, "most\n2999\n");
    greatest("tag").failed(151, "a.parquet as Parquet");
}

#[test]
fn parquet_from_elsewhere_keeps_its_values() {
    let list: ArrayRef = Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>([Some(vec![Some(1), None]), None]));
    let batch = RecordBatch::try_from_iter([
        ("big", Arc::new(UInt64Array::from(vec![u64::MAX, 0])) as ArrayRef),
        ("small", Arc::new(Int8Array::from(vec![-1, 2]))),
        ("at", Arc::new(TimestampNanosecondArray::from(vec![1_500_000_000, -1]))),
        ("inner", Arc::new(StructArray::try_from(vec![("list", list)]).unwrap())),
    ]);
    let (folder, batch) = (Folder::new(), batch.unwrap());
    let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    folder.write("parts/_SUCCESS", "").write("parts/part-0", writer.into_inner().unwrap());
    assert_eq!(
        copy(&folder, r#""kind": "read_parquet", "path": "parts""#, r#""kind": "write_json", "path": "-""#),
        r#"{"big":18446744073709551615,"small":-1,"at":"1970-01-01T00:00:01.500Z","inner":{"list":[1,null]}}
{"big":0,"small":2,"at":"1969-12-31T23:59:59.999999Z","inner":{"list":null}}
"#
    );
    folder
        .write("bad", "PAR1")
        .flow("", r#"{"id": "in", "kind": "read_parquet", "path": "bad"}"#)
        .run("")
        .failed(151, "bad as Parquet");
}

#[test]
fn a_sheet_with_a_title_and_gaps_is_suggested_and_its_failures_name_their_rows() {
    let (folder, mut book) = (Folder::new(), Workbook::new());
    let sheet = book.add_worksheet();
    sheet.write(0, 1, "March orders").unwrap().write_row(2, 1, ["note", "price", "day"]).unwrap();
    for (row, note) in [(3, "two\nlines"), (5, "b")] {
        sheet.write(row, 1, note).unwrap().write(row, 2, 0.1 + 0.2).unwrap();
        sheet
            .write_with_format(
                row,
                3,
                ExcelDateTime::from_ymd(2026, 3, 1).unwrap(),
                &Format::new().set_num_format("dd/mm/yy"),
            )
            .unwrap();
    }
    folder.write("a.xlsx", book.save_to_buffer().unwrap());
    assert_eq!(
        crate::suggest::through_suggest(&folder, "a.xlsx").1.lines().last(),
        Some(r#"{"note":"b","price":0.3,"day":"2026-03-01"}"#)
    );
    copy(
        &folder,
        r#""kind": "read_excel", "path": "a.xlsx", "skip": 2, "types": {"note": "bool"}"#,
        r#""kind": "write_csv", "path": "-""#,
    );
    assert!(folder.logs().contains("a.xlsx:4") && folder.logs().contains("a.xlsx:6"), "{}", folder.logs());
    folder
        .flow("", r#"{"id": "in", "kind": "read_excel", "path": "a.xlsx", "sheet": "Sheet2"}"#)
        .run("")
        .failed(15, "did you mean `Sheet1`?");
}

#[test]
fn a_workbook_that_is_saved_again_fails_the_run() {
    let folder = Folder::new();
    let save = |rows: u32| {
        let mut book = Workbook::new();
        book.add_worksheet().write_column(0, 0, (0..rows).map(|row| format!("row {row}"))).unwrap();
        book.save(folder.path("a.xlsx")).unwrap();
    };
    save(3);
    folder.flow(
        "",
        r#"{"id": "in", "kind": "read_excel", "path": "a.xlsx"}
        {"id": "out", "kind": "write_csv", "from": "in", "path": "out.csv"}"#,
    );
    let plan = folder.plan(&Default::default());
    save(300);
    let outcome = trapline::session::run(plan, Default::default());
    assert_eq!(outcome.error().map(|error| error.code), Some(trapline::error::Code::InputChanged));
}
