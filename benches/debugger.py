#!/usr/bin/env python3
"""Time the debugger on the web log: debugger.py BINARY DATA, with DATA from generate.py.

Commands go to `trapline debug --json` through a terminal, so each figure includes the round trip.
"""

import json
import os
import pty
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

FLOW = Path(__file__).resolve().parent / "flows" / "weblog.flow.json"
RUNS = int(os.environ.get("RUNS", "15"))


class Debugger:
    def __init__(self, command: list[str]) -> None:
        self.keyboard, terminal = pty.openpty()
        self.process = subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        os.close(terminal)

    def send(self, line: str) -> None:
        os.write(self.keyboard, f"{line}\n".encode())

    def answer(self) -> Any:
        assert self.process.stdout
        answer = json.loads(self.process.stdout.readline())
        assert "error" not in answer, answer
        return answer

    def ask(self, line: str) -> Any:
        self.send(line)
        return self.answer()

    def time(self, line: str) -> float:
        began = time.perf_counter()
        self.ask(line)
        return time.perf_counter() - began

    def close(self) -> float:
        """The most memory that it used, in MB."""
        peak = next(row for row in Path(f"/proc/{self.process.pid}/status").read_text().splitlines() if "VmHWM" in row)
        self.send("stop")
        self.process.wait()
        os.close(self.keyboard)
        return int(peak.split()[1]) / 1000


def time_to_breakpoint(debug: list[str], condition: str) -> float:
    began = time.perf_counter()
    debugger = Debugger(debug)
    debugger.ask(f"bp add numbers out {condition}")
    assert debugger.ask("run")["state"] == "paused"
    seconds = time.perf_counter() - began
    debugger.close()
    return seconds


def time_run(run: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(run, check=True, capture_output=True)
    return time.perf_counter() - began


def time_pause(debug: list[str]) -> float:
    debugger = Debugger(debug)
    debugger.send("run")
    time.sleep(0.1)
    seconds = debugger.time("pause")
    debugger.close()
    return seconds


def main() -> None:
    binary, data = (str(Path(argument).resolve()) for argument in sys.argv[1:3])
    with tempfile.TemporaryDirectory() as out:
        options = [str(FLOW), "-p", f"data={data}", "-p", f"out={out}", "-l", out]
        run, debug = [binary, "run", *options], [binary, "debug", "--json", *options]
        with open(Path(data) / "access.log", "rb") as log:
            records = sum(1 for _ in log)

        debugger = Debugger(debug)
        debugger.ask(f"goto {records - 5000}")
        for command in ["step", "back"]:
            times = [debugger.time(command) * 1000 for _ in range(2000)]
            print(f"{command}: median {statistics.median(times):.2f} ms, worst {max(times):.1f} ms")
        print(f"going back 100,000 records: {debugger.time(f'goto {records - 100_000}'):.2f} s")
        print(f"what the aggregate holds: {debugger.time('ex totals') * 1000:.1f} ms")
        debugger.ask(f"goto {records}")
        debugger.ask("bp add numbers out")
        last = debugger.ask("run")["currow"]
        print(f"memory at the last record: {debugger.close():.0f} MB")
        debugger = Debugger(debug)
        debugger.ask(f"goto {records // 10}")
        print(f"memory a tenth of the way: {debugger.close():.0f} MB")
        debugger = Debugger(debug)
        print(f"why: {debugger.time('why result 1'):.2f} s, where: {debugger.time('where 1000'):.2f} s")
        debugger.close()
        print(f"pause: worst {max(time_pause(debug) for _ in range(RUNS)) * 1000:.1f} ms")

        used = f"ts = TIMESTAMP '{last['ts']}' AND bytes IS NOT DISTINCT FROM {json.dumps(last['bytes'])}"
        unused = f"ip = '{last['ip']}' AND {used}"
        rounds = [(time_run(run), *(time_to_breakpoint(debug, it) for it in [used, unused])) for _ in range(RUNS)]
        plain, *debugged = (statistics.median(column) for column in zip(*rounds, strict=True))
        print(f"run: {plain:.3f} s")
        for name, seconds in zip(["fields in use", "a field not in use"], debugged, strict=True):
            print(f"to a breakpoint on the last record, testing {name}: {seconds:.3f} s, {seconds / plain - 1:+.0%}")


if __name__ == "__main__":
    main()
