"""Run a Trapline job on Spark: spark-submit driver.py JOB BINARY.

The job lists rounds of tasks. A task is the binary, and it gives blocks of bytes that are addressed to tasks of later
rounds. This script starts the tasks and delivers the blocks, and knows nothing of what either means.
"""
from __future__ import annotations

import fcntl
import functools
import json
import os
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, cast

from pyspark import RDD, Accumulator, SparkConf, SparkContext, SparkFiles, StorageLevel, TaskContext

HEADER = "<IIQ"
REPORT = 0
EVERY_TASK = 0xFFFFFFFF
UNUSABLE = "trapline-unusable:"

# The task that a block is for, its channel, and the round, task and place that it came from. Blocks sort by this.
Address = tuple[int, int, int, int, int]
Block = tuple[Address, bytes]


def say(news: object) -> None:
    sys.stdout.write(f"\n@trapline {json.dumps(news)}\n")
    sys.stdout.flush()


def run_task(names: list[str], number: int, done: Accumulator[int], task: int, blocks: Iterable[Block]) -> Iterator[Block]:
    job, binary = (SparkFiles.get(name) for name in names)
    context = TaskContext.get()
    with tempfile.NamedTemporaryFile() as inbox, tempfile.TemporaryFile() as complaints:
        for (_, channel, *_), data in blocks:
            inbox.write(struct.pack(HEADER, channel, task, len(data)))
            inbox.write(data)
        inbox.flush()
        command = [binary, "spark-task", job, inbox.name, str(number), str(task), str(context.cpus() if context else 1)]
        try:
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints)
        except OSError as error:
            raise RuntimeError(f"{UNUSABLE} {error.strerror}") from None
        with process:
            output = cast(IO[bytes], process.stdout)
            for place, header in enumerate(iter(lambda: output.read(struct.calcsize(HEADER)), b"")):
                channel, target, length = struct.unpack(HEADER, header)
                yield (target, channel, number, task, place), output.read(length)
            status = process.wait()
        if status != 0:
            complaints.seek(0)
            why = " ".join(complaints.read(1000).decode(errors="replace").split())
            # A signal is bad luck, and any other ending would only happen again.
            raise RuntimeError(f"{UNUSABLE if status > 0 else 'a task was killed:'} status {status} {why}")
    done.add(1)


def copies(channels: list[int], tasks: int, block: Block) -> Iterator[Block]:
    (target, channel, number, task, place), data = block
    if channel in channels:
        for each in range(tasks) if target == EVERY_TASK else [target]:
            yield (each, channel, number, task, place), data


def deliver(spark: SparkContext, step: dict[str, Any], outputs: list[RDD[Block]]) -> RDD[Block]:
    if not step["after"]:
        return spark.parallelize([], step["tasks"])
    sent = spark.union([outputs[number] for number in step["after"]])
    addressed: Any = sent.flatMap(functools.partial(copies, step["reads"], step["tasks"]))
    return cast("RDD[Block]", addressed.repartitionAndSortWithinPartitions(step["tasks"], lambda address: address[0]))


def run_rounds(spark: SparkContext, job: str, binary: str, done: Accumulator[int]) -> None:
    with open(job, encoding="utf-8") as file:
        rounds = json.load(file)["schedule"]["rounds"]
    spark.addFile(job)
    spark.addFile(binary)
    names = [os.path.basename(job), os.path.basename(binary)]
    outputs: list[RDD[Block]] = []
    for number, step in enumerate(rounds):
        output = deliver(spark, step, outputs).mapPartitionsWithIndex(functools.partial(run_task, names, number, done))
        outputs.append(output.persist(StorageLevel.DISK_ONLY))
        reports = [json.loads(data) for _, data in output.filter(lambda block: block[0][1] == REPORT).collect()]
        say({"round": [number, reports]})
        if any(report["error"] for report in reports):
            return
    say("finished")


def is_wanted(job: str) -> bool:
    """Whether Trapline is still waiting. It keeps the job's file, and a lock on it, until then."""
    try:
        with open(job, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False


def watch(job: str, tasks_done: Callable[[], int], stop: Callable[[], None]) -> None:
    while is_wanted(job):
        say({"done": tasks_done()})
        time.sleep(0.25)
    stop()


def cause(error: Exception) -> str:
    """The line of a Java and Python stack trace that says the most."""
    lines = [line.strip() for line in str(error).splitlines() if not line.startswith(("\t", " "))]
    telling = [line for line in lines if line.startswith("RuntimeError")] or [line for line in lines if "Exception" in line]
    return (telling or lines or [type(error).__name__])[0].removeprefix(": ")


def main(job: str, binary: str) -> None:
    try:
        spark = SparkContext(conf=SparkConf().setIfMissing("spark.app.name", "Trapline"))
    except Exception as error:  # noqa: BLE001 - Py4J wraps whatever Java throws.
        why = cause(error)
        if "Could not parse Master URL" in why:
            sys.exit(why)
        say({"unreachable": why})
        return
    spark.setLogLevel("WARN")
    done = spark.accumulator(0)
    threading.Thread(target=watch, args=(job, lambda: done.value, spark.stop), daemon=True).start()
    try:
        run_rounds(spark, job, binary, done)
    except Exception as error:  # noqa: BLE001 - as above.
        before, found, why = cause(error).partition(UNUSABLE)
        say({"unusable": why.strip()} if found else {"failed": before})
    finally:
        spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
