"""A CPU's fills and misses go to the task and the code that run on it, so a pinned busy loop must get them."""

import json
import re
import statistics
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import guest

CPU = 1
SLEEPERS = 2500
# An emulated program runs for a while before it reads the clock.
LAUNCH_S = 0.25
SOURCE = Path(__file__).resolve().parents[1] / "hot/misses.c"
SPINNER = f"""
cp /bin/sh spinner; cp /bin/sh brief
mkdir /sys/fs/cgroup/job
taskset -c {CPU} ./spinner -c 'echo $$ > pid; echo $$ > /sys/fs/cgroup/job/cgroup.procs; while :; do :; done' &
until [ -s pid ]; do sleep 0.1; done
taskset -c 0 memtop stat --format json --count 6 > steady
"""
INTEL = f"""
taskset -c 0 memtop stat --format json -i 3s --count 2 > long
taskset -c 0 unshare --pid --fork --mount-proc memtop stat --format json --count 2 > contained
kill $!
taskset -c {CPU} sh -c 'while :; do timeout 0.3 ./brief -c "while :; do :; done"; done' &
taskset -c 0 memtop stat --format json --count 3 > fleeting
kill $!
load chase
$MISSES {CPU} 120 & hog=$!
taskset -c 0 memtop stat --format json -p $hog > /dev/shm/attached &
until grep -qE '"samples":([5-9][0-9]{{2}}|[0-9]{{4}})' /dev/shm/attached; do sleep 1; done
kill $!; wait $!; kill $hog; cp /dev/shm/attached .
perf record -q -N -o /dev/shm/data -e cpu/event=0xd1,umask=0x20/pp -- $MISSES {CPU} 5 > /dev/null
perf report -q -i /dev/shm/data --stdio --sort symbol > perf
"""
HOT = f"""
load chase
memtop run --hot --format json --output hot -- $MISSES {CPU} 5 > /dev/null
rm spinner brief
"""
CROWD = f"""
load stream
$SLEEPERS
cp $MISSES /dev/shm/hog
taskset -c 0 memtop stat --format json > /dev/shm/crowd &
until grep -q '"attributed":true' /dev/shm/crowd; do sleep 0.5; done
/dev/shm/hog {CPU} 2 > burst
sleep 4; kill $!; cp /dev/shm/crowd .
"""
SLEEPERS_SOURCE = f"#include <unistd.h>\nint main() {{ for (int n = 0; n < {SLEEPERS}; n++) if (!fork()) {{ close(1); close(2); pause(); }} }}"


def boot(machine: str, script: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        subprocess.run(["cc", "-O2", "-g", "-static", "-o", f"{folder}/misses", SOURCE], check=True)
        subprocess.run(["cc", "-static", "-x", "c", "-o", f"{folder}/sleepers", "-"], input=SLEEPERS_SOURCE, text=True, check=True)
        return guest.boot(machine, f"MISSES={folder}/misses; SLEEPERS={folder}/sleepers\n{script}")


def windows(text: str) -> list[dict[str, Any]]:
    return [frame["processes"] for frame in guest.frames(text) if frame["processes"]]


def shares(rows: list[dict[str, Any]]) -> dict[str, float]:
    return {row["name"].split()[0]: row["share"] for row in rows}


def share_of_the_two(found: dict[str, float], heavy: str, light: str) -> float:
    """Leaves out the kernel, whose interrupts take more of the emulated CPU the busier the host is."""
    return found[heavy] / (found[heavy] + found[light])


class OnEither:
    """What holds on both machines."""

    machine: str
    files: dict[str, str]

    def assert_spinner_leads(self, last: list[dict[str, Any]]) -> None:
        tops = [window["top"][0] for window in last]
        self.assertEqual({(top["pid"], top["name"]) for top in tops}, {(int(self.files["pid"]), "spinner")})
        rate = statistics.median(top["fill_bytes_per_s"] for top in tops)
        self.assertAlmostEqual(rate / (64 * guest.truth(self.machine)["cpus"][CPU]["llc_misses"]), 1, delta=0.1)

    def assert_three_to_one(self, found: dict[str, float], heavy: str, light: str) -> None:
        print(f"{self.machine}: {heavy} {found[heavy]:.1%}, {light} {found[light]:.1%}")
        self.assertAlmostEqual(share_of_the_two(found, heavy, light), 0.75, delta=0.05, msg=found)
        self.assertGreater(found[heavy] + found[light], 0.75, found)

    def test_a_pinned_loop_and_its_cgroup_get_the_cpus_traffic(self) -> None:
        # In the first windows, memtop's own start competes on its CPU.
        self.assert_spinner_leads(last := windows(self.files["steady"])[-4:])
        top, cgroup = last[-1]["top"][0], last[-1]["cgroups"][0]
        self.assertEqual((cgroup["path"], cgroup["fill_bytes_per_s"]), ("/job", top["fill_bytes_per_s"]))
        self.assertTrue(top["nodes"])

    def test_run_names_the_functions_that_miss(self) -> None:
        hot = json.loads(self.files["hot"])["hot"]
        self.assertEqual((hot["by"], Path(hot["functions"][0]["file"]).name), ("misses", SOURCE.name))
        self.assert_three_to_one(shares(hot["functions"]), "sweep", "gather")
        self.assertEqual((hot["threads"][0]["name"], hot["threads"][0]["cpu"]), ("misses", CPU))
        self.assertGreater(hot["threads"][0]["fill_bytes_per_s"], 0)


class Intel(OnEither, unittest.TestCase):
    machine = "cascadelake-path"

    @classmethod
    def setUpClass(cls) -> None:
        cls.files = boot(cls.machine, SPINNER + INTEL + HOT + CROWD)

    def test_a_long_interval_loses_no_samples(self) -> None:
        self.assert_spinner_leads(windows(self.files["long"])[-1:])

    def test_a_pid_namespace_lists_none_of_those_outside_it(self) -> None:
        inside = windows(self.files["contained"])[-1]["top"]
        self.assertEqual([process["name"] for process in inside], ["memtop"])
        self.assertIsNotNone(inside[0]["fill_bytes_per_s"])

    def test_processes_that_exit_within_a_window_keep_their_names(self) -> None:
        gone = [top for window in windows(self.files["fleeting"]) for top in window["top"] if top["cpu"] is None]
        self.assertIn("brief", {top["name"] for top in gone})

    def test_the_data_is_named_for_a_command_and_for_a_running_process(self) -> None:
        for hot in (json.loads(self.files["hot"])["hot"], windows(self.files["attached"])[-1]["opened"]):
            self.assert_three_to_one(shares(hot["functions"]), "sweep", "gather")
            self.assert_three_to_one(shares(hot["data"]), "matrix", "heap")
            self.assertEqual(hot["data"][0]["size_bytes"], 16 << 20)

    def test_perf_agrees_on_the_functions(self) -> None:
        theirs = {name: float(share) / 100 for share, name in re.findall(r"([\d.]+)% +\[.\] (\S+)", self.files["perf"])}
        ours = shares(json.loads(self.files["hot"])["hot"]["functions"])
        print(f"perf: sweep {theirs['sweep']:.1%}, gather {theirs['gather']:.1%}")
        self.assertAlmostEqual(*(share_of_the_two(found, "sweep", "gather") for found in (ours, theirs)), delta=0.05)

    def test_among_sleepers_a_burst_is_booked_to_its_own_frames(self) -> None:
        start, end = map(float, self.files["burst"].split())
        right, found = 64 * guest.truth(self.machine, "stream")["cpus"][CPU]["llc_misses"], []
        for frame in guest.frames(self.files["crowd"].rpartition("\n")[0]):
            listed = frame["processes"]["top"] if frame["processes"] else []
            rate = sum(top["fill_bytes_per_s"] or 0 for top in listed if top["name"] == "hog")
            ends = guest.seconds(frame["time"])
            begins = ends - frame["interval_s"]
            if rate:
                print(f"from {begins - start:.1f} to {ends - start:.1f} s of the burst: {rate / right:.0%} of its rate")
                # On a busy host, the emulated guest may answer for one interval only with the next.
                self.assertTrue(ends > start - LAUNCH_S and begins < end + frame["interval_s"], frame["time"])
                found.append(rate / right)
        self.assertGreater(max(found), 0.7, found)


class Amd(OnEither, unittest.TestCase):
    machine = "zen4"

    @classmethod
    def setUpClass(cls) -> None:
        cls.files = boot(cls.machine, SPINNER + "kill $!\n" + HOT)

    def test_there_is_no_data_without_addresses(self) -> None:
        self.assertIsNone(json.loads(self.files["hot"])["hot"]["data"])


if __name__ == "__main__":
    unittest.main()
