#!/usr/bin/env python3
"""Runs memtop's Triad and likwid-bench's in turns, on the same CPUs and array size, and prints the ratios."""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass

LIKWID_KERNEL = "stream_mem_avx_fma"


@dataclass
class Calibration:
    best: float
    mean: float
    cpus: list[int]
    array_bytes: float
    doubts: list[str]


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def run_memtop(args: argparse.Namespace) -> Calibration:
    # With --array-size the result is never saved as the machine's peak.
    command = [args.memtop, "calibrate", "--format=json", f"--duration={args.duration}", f"--array-size={args.size}"]
    result = json.loads(output_of(command + ([f"--threads={args.threads}"] if args.threads else [])))
    ranges = [part.split("-") for part in result["cpus"].split(",")]
    return Calibration(
        best=result["triad_bytes_per_s"],
        mean=result["triad_mean_bytes_per_s"],
        cpus=[cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)],
        array_bytes=result["array_bytes"],
        doubts=[doubt["reason"] for doubt in result["doubts"]],
    )


def run_likwid(like: Calibration) -> float:
    """Its mean rate. The size covers all three arrays, and -W has each thread touch its own part first."""
    group = f"N:{round(3 * like.array_bytes / 1000)}kB:{len(like.cpus)}"
    text = output_of(["taskset", "-c", ",".join(map(str, like.cpus)), "likwid-bench", "-t", LIKWID_KERNEL, "-W", group])
    cpus = sorted(int(cpu) for cpu in re.findall(r"Global Thread \d+ running on hwthread (\d+)", text))
    rate = re.search(r"^MByte/s:\s+([\d.]+)", text, re.MULTILINE)
    if rate is None or cpus != like.cpus:
        sys.exit(f"likwid-bench gave no rate for CPUs {like.cpus}:\n{text}")
    return float(rate[1]) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memtop", nargs="?", default="target/release/memtop", help="a release build")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--threads", type=int, help="default: one for each core")
    parser.add_argument("--size", default="256MiB", help="of each array; at least 4 times the last-level caches")
    parser.add_argument("--duration", default="8s", help="of each calibration")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    for program, remedy in [(args.memtop, "cargo build --release"), ("likwid-bench", "apt install likwid")]:
        if shutil.which(program) is None:
            sys.exit(f"{program} is missing: {remedy}")

    print("GB/s    memtop best  memtop mean  likwid mean")
    rounds: list[tuple[float, float, float]] = []
    for number in range(1, args.rounds + 1):
        ours = run_memtop(args)
        rounds.append((ours.best, ours.mean, run_likwid(ours)))
        print(f"{number:<6}" + "".join(f"{rate / 1e9:13.1f}" for rate in rounds[-1]), *ours.doubts, sep="  ", flush=True)
    best, mean, likwid = (statistics.median(column) for column in zip(*rounds))
    print("median" + "".join(f"{rate / 1e9:13.1f}" for rate in (best, mean, likwid)))
    print(f"threads: {len(ours.cpus)}, arrays of {ours.array_bytes / 1e6:.0f} MB")
    print(f"memtop / likwid-bench: best pass {best / likwid:.2f}, mean pass {mean / likwid:.2f}")


if __name__ == "__main__":
    main()
