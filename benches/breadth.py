#!/usr/bin/env python3
"""Time every node kind, format and function family beside DuckDB: breadth.py BINARY DATA [WORD...].

The inputs are made in DATA/breadth on first use, and have nothing in common with compare.py's. Each figure is the best
of RUNS runs. Trapline is timed as a whole process, and DuckDB for its query alone. A WORD keeps the cases that have it.
"""
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
from breadth_cases import CASES, INPUTS, TRIPS, Case

RUNS = int(os.environ.get("RUNS", "3"))
SIZES = {"small": 100, "large": 1_000_000}


def make_inputs(folder: Path, rows: int) -> None:
    missing = {name: source for name, source in INPUTS.items() if not (folder / name).exists()}
    if not missing:
        return
    folder.mkdir(parents=True, exist_ok=True)
    database = duckdb.connect()
    database.execute(f"create table trips as {TRIPS.replace('ROWS', str(rows))}")
    for name, (query, options) in missing.items():
        database.execute(f"copy ({query}) to '{folder / name}' ({options})")


def write_flow(case: Case, data: Path, out: Path) -> None:
    nodes = [{"id": f"n{index}", **node} for index, node in enumerate(case.nodes)] + [{"id": "out", **case.sink}]
    for index, node in enumerate(nodes):
        is_source = node["kind"].startswith("read")
        if not is_source:
            node.setdefault("from", f"n{index - 1}")
        if "path" in node:
            node["path"] = str((data if is_source else out) / node["path"])
    (out / "flow.json").write_text(json.dumps({"version": 1, "trap": {"path": "t.trap"}, "nodes": nodes}))


def time_trapline(binary: str, case: Case, data: Path, out: Path) -> tuple[float, int]:
    """Seconds, and how many rows it wrote."""
    write_flow(case, data, out)
    command = [binary, "run", "flow.json", "--report", "-"]
    began = time.perf_counter()
    done = subprocess.run(command, cwd=out, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{case.name}: {done.stderr}")
    return time.perf_counter() - began, json.loads(done.stdout)["nodes"]["out"]["out"]


def time_duckdb(case: Case, data: Path, out: Path) -> tuple[float, int]:
    database = duckdb.connect()
    database.execute(f"set file_search_path = '{data}'")
    began = time.perf_counter()
    rows = database.execute(f"copy ({case.query}) to '{out / case.sink['path']}'").fetchall()[0][0]
    if "store_rejects" in str(case.query):
        database.execute(f"copy reject_errors to '{out / 'rejects.csv'}'")
    return time.perf_counter() - began, rows


def measure(binary: str, case: Case, data: Path) -> tuple[float, float | None]:
    ours, theirs = [], []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            ours.append(time_trapline(binary, case, data, Path(first)))
            theirs += [time_duckdb(case, data, Path(second))] if case.query else []
    # An update that changes nothing is not written, so a running total has fewer rows.
    if theirs and ours[0][1] != theirs[0][1] and "opcode_field" not in case.sink:
        sys.exit(f"{case.name}: {ours[0][1]} rows, and DuckDB has {theirs[0][1]}")
    return min(ours)[0], min(theirs)[0] if theirs else None


def main() -> None:
    binary, data, words = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]).resolve() / "breadth", sys.argv[3:]
    for size, rows in SIZES.items():
        make_inputs(data / size, rows)
    print("| case | 100 rows, ms | 1M rows, s | DuckDB s | times DuckDB |\n|---|---|---|---|---|")
    ratios: dict[str, float] = {}
    for case in (case for case in CASES if not words or any(word in case.name for word in words)):
        (small, _), (ours, theirs) = (measure(binary, case, data / size) for size in SIZES)
        ratios |= {case.name: theirs / ours} if theirs else {}
        versus = f"{theirs:.2f} | {theirs / ours:.2f}" if theirs else " | "
        print(f"| {case.name} | {small * 1000:.0f} | {ours:.2f} | {versus} |", flush=True)
    if ratios:
        worst = min(ratios, key=lambda name: ratios[name])
        print(f"geometric mean {statistics.geometric_mean(ratios.values()):.2f}, worst {ratios[worst]:.2f} ({worst})")


if __name__ == "__main__":
    main()
