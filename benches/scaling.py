#!/usr/bin/env python3
"""Show how time and memory grow, and time spilling and the other commands: scaling.py BINARY DATA.

It uses breadth.py's table at two sizes, which it makes in DATA/scaling on first use.
"""
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from breadth import write_flow
from breadth_cases import CASES, INPUTS, TRIPS

ROWS = (500_000, 5_000_000)
STREAMING = ["write CSV", "assert, route and filter", "read CSV"]
HOLDING = ["sort by text", "aggregate: a million groups", "aggregate: count distinct", "aggregate: percentiles",
           "aggregate: texts", "distinct", "join on a million texts"]
MEMORY = "128M"


def make_inputs(folder: Path, rows: int) -> None:
    """In a process of its own, because a child starts with its parent's peak memory."""
    if folder.exists():
        return
    folder.mkdir(parents=True)
    copies = [f"copy ({INPUTS[name][0]}) to '{folder / name}'" for name in ("trips.csv", "riders.csv", "dirty.csv")]
    table = f"create table trips as {TRIPS.replace('ROWS', str(rows))}"
    script = ";".join(["set enable_progress_bar = false", table, *copies])
    subprocess.run([sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1])", script], check=True)


def measure(command: list[str], folder: str) -> str:
    """The best of three runs' seconds, and its peak megabytes."""
    runs = []
    for _ in range(3):
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"{command} failed")
        runs.append((time.perf_counter() - began, usage.ru_maxrss // 1024))
        Path(folder, "out.csv").unlink(missing_ok=True)
    return "{:.3f} s, {} MB".format(*min(runs))


def main() -> None:
    binary, data = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]).resolve() / "scaling"
    cases, inputs = {case.name: case for case in CASES}, [data / str(rows) for rows in ROWS]
    for folder, rows in zip(inputs, ROWS):
        make_inputs(folder, rows)
    print(f"| job | {ROWS[0]:,} rows | {ROWS[1]:,} rows | the same with --memory {MEMORY} |\n|---|---|---|---|")
    for name in STREAMING + HOLDING:
        cells = []
        for folder, options in [(inputs[0], []), (inputs[1], [])] + [(inputs[1], ["--memory", MEMORY])] * (name in HOLDING):
            with tempfile.TemporaryDirectory() as out:
                write_flow(cases[name], folder, Path(out))
                cells.append(measure([binary, "run", "flow.json", *options], out))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    dirty = cases["read CSV, 30% bad"]
    with tempfile.TemporaryDirectory() as out:
        write_flow(dirty, inputs[0], Path(out))
        subprocess.run([binary, "run", "flow.json"], cwd=out, check=True, stderr=subprocess.DEVNULL)
        write_flow(replace(dirty, nodes=[dirty.nodes[0] | {"null": "n/a"}, *dirty.nodes[1:]]), inputs[0], Path(out))
        print("\n| command, with 150,000 of 500,000 records trapped | |\n|---|---|")
        commands = ["check flow.json", "traps t.trap --groups", "traps t.trap --json", "traps t.trap --export t.csv",
                    "replay flow.json", f"suggest {inputs[0] / 'dirty.csv'}"]
        for command in commands:
            print(f"| {command.replace(f'{inputs[0]}/', '')} | {measure([binary, *command.split()], out)} |", flush=True)


if __name__ == "__main__":
    main()
