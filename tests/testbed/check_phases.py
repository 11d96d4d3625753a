"""Each phase has exactly its own bytes, and its own verdict."""

import json
import unittest

import guest

SCRIPT = """
load quiet
memtop run --format json --output bytes -- sh -c '
    memtop mark one; load --add mixed
    memtop mark two; load --add mixed
    memtop mark; load --add mixed
    memtop mark two; load --add mixed'
memtop run --format json --output verdicts -- sh -c '
    for name in stream chase busy remote; do memtop mark; load $name; memtop mark $name; sleep 1; done'
"""


class Phases(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.phases = {name: json.loads(text)["phases"] for name, text in guest.boot("cascadelake", SCRIPT).items()}

    def test_bytes_are_exact(self) -> None:
        self.assertEqual([(phase["name"], phase["count"]) for phase in self.phases["bytes"]], [("one", 1), ("two", 2)])
        for phase in self.phases["bytes"]:
            for socket, right in zip(phase["sockets"], guest.truth("cascadelake")["sockets"], strict=True):
                for way in ("read", "write"):
                    once = sum(channel[f"{way}_bytes_per_s"] for channel in right["dram"])
                    self.assertAlmostEqual(socket["dram"][f"{way}_bytes"] / once / phase["count"], 1, delta=1e-4)
                self.assertFalse(socket["dram"]["estimated"] or socket["dram"]["incomplete"], socket["dram"])

    def test_phases_of_a_second_get_their_own_verdicts(self) -> None:
        verdicts = [phase["headline"]["verdict"] for phase in self.phases["verdicts"]]
        self.assertEqual(verdicts, ["bandwidth-bound", "latency-bound", "headroom", "remote"])


if __name__ == "__main__":
    unittest.main()
