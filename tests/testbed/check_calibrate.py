"""Calibration under a cgroup's limits, on several nodes, and beside counters. Its rates mean nothing in a guest."""

import json
import unittest
from typing import Any

import guest

SCRIPT = """
export XDG_STATE_HOME=/run/state
run() { name=$1; shift; "$@" > $name.out 2> $name.err; echo $? > $name.status; }
limited() {
    group=/sys/fs/cgroup/$1
    mkdir -p $group/inner
    echo "$3" > $group/$2
    run $1 sh -c "echo 0 > $group/inner/cgroup.procs; exec memtop calibrate --format json $4"
    cp $group/memory.events $1.events
}
echo '+memory +cpu' > /sys/fs/cgroup/cgroup.subtree_control
limited small memory.max 256M --quick
limited tiny memory.max 32M --quick
limited quota cpu.max '150000 100000' '--duration 1s --array-size 1MB'
run nodes memtop calibrate --format json --duration 10s --array-size 4MB
find /run/state -type f > unforced.files

# A limit keeps the arrays small, and so the emulated runs short.
mkdir /sys/fs/cgroup/rest
echo 100M > /sys/fs/cgroup/rest/memory.max
echo 0 > /sys/fs/cgroup/rest/cgroup.procs
run forced taskset -c 0 memtop calibrate --quick --force --format json
run stat memtop stat --count 1 --format json
run readonly env XDG_STATE_HOME=/usr/state taskset -c 0 memtop calibrate --quick --force
"""


class Calibration(unittest.TestCase):
    files: dict[str, str]

    @classmethod
    def setUpClass(cls) -> None:
        cls.files = guest.boot("cascadelake", SCRIPT, "--load", "quiet", "--timeout", "600")

    def status(self, name: str) -> int:
        return int(self.files[f"{name}.status"])

    def result(self, name: str) -> dict[str, Any]:
        self.assertEqual(self.status(name), 0, self.files[f"{name}.err"])
        return json.loads(self.files[f"{name}.out"])

    def test_under_256_mib_it_shrinks_or_refuses_with_the_reason(self) -> None:
        self.assertIn(self.status("small"), (0, 1))
        self.assertIn("the cgroup's memory limit of 268.4 MB", self.files["small.err"])
        self.assertIn("oom_kill 0", self.files["small.events"])

    def test_with_no_room_it_refuses(self) -> None:
        self.assertEqual(self.status("tiny"), 1)
        self.assertIn("cannot calibrate: the cgroup's memory limit", self.files["tiny.err"])
        self.assertIn("oom_kill 0", self.files["tiny.events"])

    def test_a_cpu_limit_cuts_the_threads(self) -> None:
        self.assertEqual(self.result("quota")["threads"], 1)
        self.assertIn("CPU limit of 1.5", self.files["quota.err"])

    def test_each_socket_meets_each_node(self) -> None:
        result = self.result("nodes")
        nodes = [node["id"] for node in result["nodes"]]
        routes = [(route["socket"], route["node"]) for route in result["routes"]]
        self.assertEqual(routes, [(socket, node) for socket in (0, 1) for node in nodes])
        self.assertEqual({route["local"] for route in result["routes"]}, {True, False})
        self.assertTrue(all(route["read_bytes_per_s"] for route in result["routes"]), result["notes"])
        self.assertEqual([memory["socket"] for memory in result["memories"] if memory["tier"] == "dram"], [0, 1])

    def test_counters_that_miss_the_traffic_are_reported(self) -> None:
        self.assertRegex(self.files["nodes.err"], r"socket 1's DRAM counters saw \d+% of the bytes that Read moved")

    def test_a_capped_result_is_saved_only_by_force(self) -> None:
        self.assertEqual(self.files["unforced.files"], "")
        self.assertIn("the affinity mask allows only 1 of", self.files["forced.err"])
        peak = max(mix["bytes_per_s"] for mix in self.result("forced")["memories"][0]["mixes"])
        dram = self.result("stat")["sockets"][0]["dram"]
        self.assertEqual(dram["peak_source"], "calibrated")
        self.assertAlmostEqual(dram["peak_bytes_per_s"] / peak, 1, places=3)

    def test_a_read_only_home_still_gets_the_result(self) -> None:
        self.assertEqual(self.status("readonly"), 1)
        self.assertIn("Triad", self.files["readonly.out"])
        self.assertIn("not saved: cannot write /usr/state/", self.files["readonly.err"])


if __name__ == "__main__":
    unittest.main()
