use std::path::PathBuf;

use super::{
    Exit,
    args::ReplayArgs,
    finish,
    interrupt::Interrupt,
    run::{may_replace_blindly, refuse},
    traps::{nth_group, print_groups, printing, unprintable},
};
use crate::{
    error::{Result, words::printable},
    flow::{Document, Overrides, Plan, as_run, compile},
    format::{Destination, PARTIAL_SUFFIX, STANDARD_STREAM, with_suffix},
    node::Registry,
    replay::{Replayer, Report},
    trap::{Corrections, Selection, TrapBook},
};

pub fn replay(args: &ReplayArgs, registry: Registry) -> Exit {
    let interrupt = Interrupt::listen();
    match (try_replay(args, registry, &interrupt), interrupt.signal()) {
        (_, Some(signal)) => Exit::Signal(signal),
        (Ok(()), _) => Exit::Success,
        (Err(error), _) => refuse(
            vec![error],
            &args.run.options(),
            args.run.report.as_deref().filter(|path| may_replace_blindly(path)),
        ),
    }
}

fn try_replay(args: &ReplayArgs, registry: Registry, interrupt: &Interrupt) -> Result<()> {
    let (document, options) = (Document::load(&args.run.flow.flow)?, args.run.options());
    let mut overrides = Overrides { forbids_standard_input: true, ..args.run.flow.overrides.resolve() };
    let paths =
        args.traps.clone().map_or_else(|| own_traps(&document, &overrides, &registry), |path| Ok(vec![path]))?;
    let mut book = TrapBook::read(&paths, &Corrections::default())?;
    let group = nth_group(&book.tally(0..book.count()), args.group)?;
    let records = Selection { group, ..Selection::default() }.in_book(&mut book)?;
    // Lookups are found as the trap's own run found them, unless the user says otherwise.
    if let Some(header) =
        book.records(&records[..records.len().min(1)])?.first().and_then(|first| first.part.header.clone())
        && let Some((_, then)) = as_run(&header.run).ok().filter(|_| overrides.parameters.is_empty())
    {
        (overrides.parameters, overrides.working_folder) = (then.parameters, then.working_folder);
        overrides.parameters.retain(|name, _| document.to_text().contains(&format!("${{{name}}}")));
    }
    let plan = compile(&document, &overrides, &registry).plan;
    args.run.report.iter().try_for_each(|path| plan.check_extra_output(path))?;
    let (is_dry, cancelled) = (options.dry_run, interrupt.flag());
    let replayer = Replayer { document, overrides, registry, options, cancelled };
    let report = replayer.replay(&book, &records)?;
    let written = match args.out.as_ref().filter(|_| !is_dry) {
        Some(folder) => report.export(folder, &replayer.protected_files(&book))?,
        None => Vec::new(),
    };
    args.run.report.iter().try_for_each(|path| finish::write_report(path, &report.to_json()))?;
    if args.run.report.as_ref().is_some_and(|path| path.as_os_str() == STANDARD_STREAM) {
        return Ok(());
    }
    print(&report, &written, args.out.is_some())
}

/// What the last run left of each of the flow's traps.
fn own_traps(document: &Document, overrides: &Overrides, registry: &Registry) -> Result<Vec<PathBuf>> {
    let compiled = compile(document, overrides, registry);
    let Plan { traps, .. } = compiled.plan;
    if traps.is_empty() {
        let none =
            || crate::error::Error::frontend(crate::error::Code::Replay, "the flow has no trap; name one with --traps");
        return Err(compiled.problems.first().map_or_else(none, |problem| problem.to_error()));
    }
    let latest = |path: PathBuf| [with_suffix(&path, PARTIAL_SUFFIX), path].into_iter().find(|path| path.exists());
    Ok(traps
        .into_iter()
        .filter(|trap| !Destination::is_stream(&trap.path))
        .filter_map(|trap| latest(trap.path))
        .collect())
}

fn print(report: &Report, written: &[PathBuf], was_exported: bool) -> Result<()> {
    if report.fixed + report.left() == 0 {
        return finish::write_line("There are no trapped records to replay.");
    }
    let hint =
        (!was_exported && !report.recovered.is_empty()).then(|| "--out DIR writes the recovered rows.".to_owned());
    let files = written.iter().map(|path| format!("Wrote {}", finish::shown(path)));
    let lines = [report.headline()].into_iter().chain(report.remarks()).chain(hint).chain(files);
    printing(|out| {
        lines.into_iter().try_for_each(|line| writeln!(out, "{}", printable(&line))).map_err(unprintable)?;
        if report.left() == 0 {
            return Ok(());
        }
        writeln!(out, "\nStill failing:").map_err(unprintable)?;
        let book = TrapBook::read(&[report.still_failing.path()], &Corrections::default())?;
        let ranking = book.tally(0..book.count());
        print_groups(out, &book, &ranking, &ranking, false)
    })
}
