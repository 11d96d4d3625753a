"""A CPU's fills go to the task that runs on it, so a pinned busy loop must get that CPU's traffic."""

import statistics
import unittest
from typing import Any

import guest

CPU = 1
LAST = {"steady": 5, "long": 1}
SCRIPT = f"""
cp /bin/sh spinner; cp /bin/sh brief
mkdir /sys/fs/cgroup/job
taskset -c {CPU} ./spinner -c 'echo $$ > pid; echo $$ > /sys/fs/cgroup/job/cgroup.procs; while :; do :; done' &
until [ -s pid ]; do sleep 0.1; done
taskset -c 0 memtop stat --format json --count 8 > steady
taskset -c 0 memtop stat --format json -i 3s --count 3 > long
taskset -c 0 unshare --pid --fork --mount-proc memtop stat --format json --count 4 > contained
kill $!
taskset -c {CPU} sh -c 'while :; do timeout 0.3 ./brief -c "while :; do :; done"; done' &
taskset -c 0 memtop stat --format json --count 5 > fleeting
kill $!
rm spinner brief
"""


def windows(text: str) -> list[dict[str, Any]]:
    return [frame["processes"] for frame in guest.frames(text) if frame["processes"]]


class Attribution(unittest.TestCase):
    def check(self, machine: str) -> None:
        files = guest.boot(machine, SCRIPT)
        expected = 64 * guest.truth(machine)["cpus"][CPU]["llc_misses"]
        for run in LAST:
            with self.subTest(run):
                # In the first windows, memtop's own start competes on its CPU.
                tops = [window["top"][0] for window in windows(files[run])[-LAST[run]:]]
                self.assertEqual({(top["pid"], top["name"]) for top in tops}, {(int(files["pid"]), "spinner")})
                rate = statistics.median(top["fill_bytes_per_s"] for top in tops)
                self.assertAlmostEqual(rate / expected, 1, delta=0.1)
        with self.subTest("its cgroup has the same traffic, and its pages have nodes"):
            last = windows(files["steady"])[-1]
            top, cgroup = last["top"][0], last["cgroups"][0]
            self.assertEqual((cgroup["path"], cgroup["fill_bytes_per_s"]), ("/job", top["fill_bytes_per_s"]))
            self.assertTrue(top["nodes"])
        with self.subTest("a pid namespace lists none of those outside it"):
            inside = windows(files["contained"])[-1]["top"]
            self.assertEqual([process["name"] for process in inside], ["memtop"])
            self.assertIsNotNone(inside[0]["fill_bytes_per_s"])
        with self.subTest("processes that exit within a window keep their names"):
            gone = [top for window in windows(files["fleeting"]) for top in window["top"] if top["cpu"] is None]
            self.assertIn("brief", {top["name"] for top in gone})

    def test_intel(self) -> None:
        self.check("cascadelake")

    def test_amd(self) -> None:
        self.check("zen4")


if __name__ == "__main__":
    unittest.main()
