#!/usr/bin/env python3
"""Measures what memtop costs, side by side with btop, perf and pcm-memory. Run it on a quiet machine."""

import argparse
import fcntl
import json
import os
import pty
import re
import select
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from dataclasses import astuple, dataclass
from datetime import datetime
from pathlib import Path

BANDWIDTH_EVENTS = "uncore_imc/cas_count_read/,uncore_imc/cas_count_write/,uncore_imc/event=0xe3/,uncore_imc/event=0xe7/"
PCM_OVER_PERF = {"PCM_NO_MSR": "1", "PCM_USE_UNCORE_PERF": "1", "PCM_KEEP_NMI_WATCHDOG": "1", "PCM_IGNORE_ARCH_PERFMON": "1"}
# A line of memtop's JSON, or one that starts with perf's time or pcm-memory's date.
DATA_ROW = re.compile(rb"^(?:\{| *\d+[.-]\d+[,-])", re.MULTILINE)
RUN_SAMPLES = 100
ROUNDS = 5
OUTPUT_BYTES = 8 << 20
WARM_UP_S = 3


@dataclass
class ScreenCost:
    cpu_ms_a_second: float
    bytes_a_second: float
    peak_mb: float


class Screen:
    """A program in a pseudo-terminal of 160x50, with a home of its own."""

    def __init__(self, command: list[str]) -> None:
        self.home = tempfile.TemporaryDirectory(dir="/dev/shm")
        self.master, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
        variables = {"HOME": self.home.name, "TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
        self.began = time.monotonic()
        self.process = subprocess.Popen(command, env=variables | {"PATH": os.environ["PATH"]},
                                        preexec_fn=lambda: os.login_tty(terminal))
        os.close(terminal)

    def read_for(self, seconds: float, until: bytes | None = None) -> bytes:
        deadline, seen = time.monotonic() + seconds, bytearray()
        while (left := deadline - time.monotonic()) > 0 and not (until and until in seen):
            if select.select([self.master], [], [], left)[0]:
                seen += os.read(self.master, 1 << 16)
        return bytes(seen)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        self.home.cleanup()


def cpu_ms(pid: int) -> float:
    """By the process's CPU clock, which includes the threads that have ended."""
    return time.clock_gettime(~pid << 3 | 2) * 1e3


def screen_cost(command: list[str], seconds: float) -> ScreenCost:
    screen = Screen(command)
    screen.read_for(WARM_UP_S)
    before, sent = cpu_ms(screen.process.pid), len(screen.read_for(seconds))
    used = cpu_ms(screen.process.pid) - before
    peak_kib = int(Path(f"/proc/{screen.process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
    screen.close()
    return ScreenCost(used / seconds, sent / seconds, peak_kib * 1024 / 1e6)


def compare(work: str, ours: float, peer: str, theirs: float, unit: str, most: float) -> bool:
    holds = ours <= most * theirs
    print(f"{work}: {ours:.2f} {unit}, {peer} {theirs:.2f}: {ours / theirs:.3f} x, at most {most} x: "
          f"{'holds' if holds else 'MISSED'}", flush=True)
    return holds


def dashboard(memtop: str, seconds: float) -> bool:
    with tempfile.TemporaryDirectory() as config:
        (Path(config) / "btop").mkdir()
        (Path(config) / "btop/btop.conf").write_text("update_ms = 1000\n")
        commands = (["env", f"XDG_CONFIG_HOME={config}", "btop"], [memtop])
        # Several starts, as the pages that a program has resident depend on the address that it is loaded at.
        rounds = [[astuple(screen_cost(command, seconds / 2)) for command in commands] for _ in range(ROUNDS)]
    btop, ours = (ScreenCost(*map(statistics.median, zip(*costs))) for costs in zip(*rounds))
    return all([compare("dashboard, CPU", ours.cpu_ms_a_second, "btop", btop.cpu_ms_a_second, "ms/s", 0.25),
                compare("dashboard, sent", ours.bytes_a_second / 1e3, "btop", btop.bytes_a_second / 1e3, "kB/s", 0.25),
                compare("dashboard, peak memory", ours.peak_mb, "btop", btop.peak_mb, "MB", 2)])


def first_frame(memtop: str) -> bool:
    times = []
    for _ in range(11):
        screen = Screen([memtop])
        screen.read_for(5, until=b"quit")
        times.append((time.monotonic() - screen.began) * 1e3)
        screen.close()
    print(f"first frame: {statistics.median(times):.0f} ms, at worst {max(times):.0f} ms of 11 starts")
    return statistics.median(times) <= 100


def drift(memtop: str) -> bool:
    command = [memtop, "stat", "--format", "json", "--interval", "10ms", "--count", "3001"]
    rows = [json.loads(line) for line in subprocess.run(command, capture_output=True, check=True).stdout.splitlines()]
    times = [datetime.fromisoformat(row["time"]).timestamp() * 1e3 for row in rows]
    # Medians, as a busy machine delays single ticks. Any drift would show in one of the thirty stretches.
    phases = [(moment - times[0] + 5) % 10 - 5 for moment in times]
    stretches = [statistics.median(phases[at:at + 100]) for at in range(0, 3000, 100)]
    wander = max(stretches) - min(stretches)
    print(f"10 ms intervals: 3000 in {(times[-1] - times[0]) / 1e3:.2f} s, within {wander:.0f} ms of one grid")
    return wander <= 2


def fixture_benchmark(name: str) -> str:
    command = ["cargo", "test", "--release", "--lib", "--", "--ignored", "--nocapture", f"scale::{name}"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def scale() -> bool:
    sizes = [[int(n) for n in found] for found in re.findall(r"size (\d+) (\d+) (\d+) (\d+)", fixture_benchmark("cost_by_size"))]
    for sockets, cpus, counters, nanoseconds in sizes:
        print(f"{sockets} sockets, {cpus} CPUs, {counters} counters: {nanoseconds / 1e3:.0f} us a sample, "
              f"{nanoseconds / counters:.0f} ns a counter")
    days = [int(kib) * 1024 / 1e6 for kib in re.findall(r"day \d (\d+)", fixture_benchmark("memory_over_a_week"))]
    print("resident after each day's worth of samples:", ", ".join(f"{mb:.1f}" for mb in days), "MB")
    return sizes[-1][3] / sizes[-1][2] <= sizes[0][3] / sizes[0][2] and days[-1] <= 1.1 * days[0]


def cpu_a_sample(command: list[str], lines_a_sample: int, seconds: float) -> tuple[float, float]:
    """In milliseconds: over a run of 100 samples with its start-up, and once the command is under way."""
    with tempfile.TemporaryFile(dir="/dev/shm", buffering=0) as out:
        # The file has its pages already: under emulation, a page that last held a program's code is slow to write.
        out.write(bytes(OUTPUT_BYTES))
        out.seek(0)
        process = subprocess.Popen(command, stdout=out, stderr=out, env=os.environ | PCM_OVER_PERF)

        def reading() -> tuple[float, float]:
            used, written = cpu_ms(process.pid), out.tell()
            return used, len(DATA_ROW.findall(os.pread(out.fileno(), written, 0))) / lines_a_sample

        while reading()[1] < 10:
            time.sleep(1)
        before = reading()
        # One sleep for the whole run: the emulator's CPUs take turns, so polling would be charged to the command.
        time.sleep(max(seconds, RUN_SAMPLES / 10))
        while (after := reading())[1] < RUN_SAMPLES:
            time.sleep(1)
        process.kill()
        process.wait()
    steady = (after[0] - before[0]) / (after[1] - before[1])
    return (after[0] - steady * (after[1] - RUN_SAMPLES)) / RUN_SAMPLES, steady


def interrupts(command: list[str], seconds: float) -> tuple[float, float, float]:
    """Timer interrupts and calls to other CPUs a second, and the command's own CPU in ms a second."""

    def counts() -> list[int]:
        rows = {line.split(":")[0].strip(): line.split() for line in Path("/proc/interrupts").read_text().splitlines()}
        return [sum(int(cell) for cell in rows[name] if cell.isdigit()) for name in ("LOC", "CAL")]

    screen = Screen(command)
    screen.read_for(3 * WARM_UP_S)
    before, used = counts(), cpu_ms(screen.process.pid)
    screen.read_for(seconds)
    timers, calls = ((after - earlier) / seconds for after, earlier in zip(counts(), before))
    used = cpu_ms(screen.process.pid) - used
    screen.close()
    return timers, calls, used / seconds


def with_counters(memtop: str, seconds: float) -> bool:
    """On a two-socket Cascade Lake with six channels a socket."""
    folder = tempfile.TemporaryDirectory()
    bare_reads = f"{folder.name}/bare_reads"
    subprocess.run(["cc", "-O2", "-o", bare_reads, Path(__file__).with_name("bare_reads.c")], check=True)
    programs = {
        "memtop": ([memtop, "stat", "--basic", "--format", "json", "-i", "100ms"], 1),
        "perf": (["perf", "stat", "-a", "--per-socket", "--no-merge", "-x,", "-I", "100", "-e", BANDWIDTH_EVENTS], 48),
        "pcm-memory": ([shutil.which("pcm-memory") or "/usr/sbin/pcm-memory", "0.1", "-csv", "-f"], 1),
        "bare reads": ([bare_reads], 1),
    }
    # They take turns, as the cost moves with the host's load and with the CPUs that the threads land on.
    rounds = [{name: cpu_a_sample(*program, seconds / 2) for name, program in programs.items()} for _ in range(ROUNDS)]
    whole, steady = ({name: statistics.median(costs[name][span] for costs in rounds) for name in programs} for span in (0, 1))
    for name in programs:
        print(f"{name}, ms a sample under way:", ", ".join(f"{costs[name][1]:.2f}" for costs in rounds))
    held = [compare(f"stat --basic, CPU {span}", costs["memtop"], peer, costs[peer], "ms a sample", most)
            for span, costs, peer, most in (("under way", steady, "perf", 0.5), ("with start-up", whole, "pcm-memory", 0.1))]
    print(f"with start-up, memtop is {whole['memtop'] / whole['perf']:.3f} x perf")
    ours, least = (steady[name] / steady["pcm-memory"] for name in ("memtop", "bare reads"))
    print(f"under way, memtop is {ours:.3f} x pcm-memory, and the bare reads alone are {least:.3f} x")
    for name, command in (("nothing", ["sleep", "999"]), ("dashboard --basic", [memtop, "--basic"]), ("dashboard", [memtop])):
        print("{}: {:.0f} timer interrupts/s, {:.0f} calls to other CPUs/s, {:.1f} ms/s of CPU".format(
            name, *interrupts(command, seconds)), flush=True)
    return all(held)


def main() -> int:
    parts = ["dashboard", "start", "drift", "scale", "testbed", "counters"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memtop", nargs="?", default="target/release/memtop", help="a release build")
    parser.add_argument("--only", choices=parts, action="append", help="`testbed` runs `counters` on a simulated PMU")
    parser.add_argument("--testbed", default="../shared/testbed/testbed")
    parser.add_argument("--seconds", type=float, default=20, help="how long to watch each program")
    args = parser.parse_args()
    memtop = str(Path(args.memtop).resolve())
    in_guest = [args.testbed, "run", "cascadelake", "--timeout", "1800", "--", sys.executable, __file__, memtop,
                "--only", "counters", "--seconds", str(args.seconds)]
    measure = {"dashboard": lambda: dashboard(memtop, args.seconds), "start": lambda: first_frame(memtop),
               "drift": lambda: drift(memtop), "scale": scale, "counters": lambda: with_counters(memtop, args.seconds),
               "testbed": lambda: subprocess.run(in_guest, check=False).returncode == 0}
    return 0 if all([measure[part]() for part in args.only or parts[:-1]]) else 1


if __name__ == "__main__":
    sys.exit(main())
