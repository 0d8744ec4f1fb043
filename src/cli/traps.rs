use std::{
    io::{self, BufWriter, Write},
    path::Path,
};

use serde_json::json;

use super::{args::TrapsArgs, finish::say};
use crate::{
    error::{
        Code, Error, Result,
        words::{counted, grouped, printable},
    },
    session::export_records,
    trap::{Selection, Tally, TrapBook, TrapRecord, readable, stack},
};

pub fn traps(args: &TrapsArgs) -> Result<()> {
    let search = args.grep.as_ref().map(|regex| Selection::searching(regex, true)).transpose()?;
    let mut book = TrapBook::read(std::slice::from_ref(&args.path), &args.corrections()?)?;
    let ranking = book.tally(0..book.count());
    let selection = Selection { group: nth_group(&ranking, args.group)?, search, ..Selection::default() };
    let records = selection.in_book(&mut book)?;
    if let Some(path) = &args.export {
        export_records(&book, &records, path)?;
        say(&format!("Wrote {} to {}", counted(records.len() as u64, "record"), printable(&path.to_string_lossy())));
    }
    printing(|out| match (args.groups, &args.export) {
        (true, _) => print_groups(out, &book, &book.tally(records.iter().copied()), &ranking, args.json),
        (false, Some(_)) => Ok(()),
        (false, None) => book.visit(records.iter().copied(), |_, record| match args.json {
            true => writeln!(out, "{}", record.to_json()).map_err(unprintable),
            false => print_record(out, &record).map_err(unprintable),
        }),
    })?;
    if !args.json {
        let shown = if records.len() < book.count() as usize {
            format!("{} of ", grouped(records.len() as u64))
        } else {
            String::new()
        };
        let (total, causes) = (counted(book.count().into(), "record"), counted(ranking.len() as u64, "cause"));
        say(&format!("{shown}{total} with {causes}. Layout: {}", book.layout().describe()));
    }
    tell_doubts(&book, &ranking);
    Ok(())
}

/// The number in the book of the group that `--groups` lists in this place.
pub fn nth_group(ranking: &[Tally], place: Option<usize>) -> Result<Option<u16>> {
    let missing = |place| {
        format!("there is no group {place}; the trap has {}, counted from 1", counted(ranking.len() as u64, "group"))
    };
    let find =
        |place: usize| ranking.get(place.wrapping_sub(1)).ok_or_else(|| Error::frontend(Code::Usage, missing(place)));
    place.map(|place| find(place).map(|tally| tally.group)).transpose()
}

fn tell_doubts(book: &TrapBook, ranking: &[Tally]) {
    if let Some(raw) = ranking.iter().find(|tally| book.groups()[usize::from(tally.group)].is_raw()) {
        let count = counted(raw.count as u64, "record");
        say(&format!(
            "Shown raw, for not fitting the layout: {count}. -D, --delimiter, --quote and --header correct the layout"
        ));
    }
    if book.joined() > 0 {
        let count = counted(book.joined() as u64, "record");
        say(&format!("Marked `joined_lines`: {count} with a line break in an argument, or a stray line after it"));
    }
}

pub fn printing(print: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    print(&mut out).and_then(|()| out.flush().map_err(unprintable))
}

pub fn unprintable(error: io::Error) -> Error {
    Error::writing(Path::new("standard output"), &error)
}

/// `ranking` gives each group its number, which a search does not change.
pub fn print_groups(
    out: &mut dyn Write,
    book: &TrapBook,
    tallies: &[Tally],
    ranking: &[Tally],
    as_json: bool,
) -> Result<()> {
    let ends = book.records(&tallies.iter().flat_map(|tally| [tally.first, tally.last]).collect::<Vec<_>>())?;
    for (tally, [first, last]) in tallies.iter().zip(ends.as_chunks().0) {
        let group = &book.groups()[usize::from(tally.group)];
        let number = 1 + ranking.iter().position(|ranked| ranked.group == tally.group).unwrap_or(0);
        let place = |record: &TrapRecord| json!({"file": record.position().0, "line": record.position().1});
        let text = if as_json {
            let json = json!({
                "group": number,
                "count": tally.count,
                "element": Some(&group.element).filter(|element| !element.is_empty()),
                "element_trace": first.element_trace,
                "root_cause": first.root_cause,
                "pattern": group.pattern,
                "first": place(first),
                "last": place(last),
            });
            json.to_string()
        } else {
            let span =
                if tally.count == 1 { position(first) } else { format!("{} to {}", position(first), position(last)) };
            let about: Vec<&str> = [&group.element, stack::short_class(&group.class), &span]
                .into_iter()
                .filter(|it| !it.is_empty())
                .collect();
            let example = first
                .cause()
                .filter(|cause| *cause != group.pattern)
                .map(|cause| format!("\n{:16}as in: {}", "", printable(cause)));
            let (count, about) = (grouped(tally.count as u64), about.join(", "));
            format!(
                "{number:>3}. {count:>9}  {}\n{:16}{}{}",
                printable(&group.pattern),
                "",
                printable(&about),
                example.unwrap_or_default()
            )
        };
        writeln!(out, "{text}").map_err(unprintable)?;
    }
    Ok(())
}

fn position(record: &TrapRecord) -> String {
    match record.position() {
        (Some(file), line) => format!("{}:{line}", file.rsplit(['/', '\\']).next().unwrap_or_default()),
        (None, row) => format!("row {row}"),
    }
}

fn print_record(out: &mut dyn Write, record: &TrapRecord) -> io::Result<()> {
    let cause = if record.is_raw { Some("raw, since it does not fit the layout") } else { record.cause() };
    let element = record.element_trace.as_ref().unwrap_or(&record.element);
    let parts = [Some(&*position(record)), Some(element), cause, record.has_joined_lines.then_some("joined_lines")];
    writeln!(
        out,
        "{}",
        printable(&parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("  "))
    )?;
    for line in stack::multi_line(&record.stack()).lines() {
        let text = line.trim_start_matches('\t');
        writeln!(out, "{:1$}{2}", "", 4 * (1 + line.len() - text.len()), printable(text))?;
    }
    let raw =
        record.note.as_ref().and_then(|note| note.raw_bytes()).filter(|raw| record.arguments != [Some(raw.clone())]);
    for (index, argument) in record.argument_texts().enumerate() {
        let name = record.argument_name(index).cloned().unwrap_or_else(|| format!("argument {}", index + 1));
        writeln!(out, "    {} = {}", printable(&name), printable(argument.as_deref().unwrap_or("null")))?;
    }
    raw.iter().try_for_each(|raw| writeln!(out, "    source: {}", printable(&readable(raw))))?;
    writeln!(out)
}
