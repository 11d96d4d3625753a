"""Recordings of a simulated Cascade Lake server: their figures, and what a kill costs."""

import unittest
from datetime import datetime

import guest

SCRIPT = """
memtop record whole --count 4 2> said
memtop stat --from whole --format json > replayed
memtop record killed & sleep 4.5; date +%s.%N > killed_at; kill -9 $!
memtop stat --from killed --format json > survived 2> warned
"""


class Recording(unittest.TestCase):
    files: dict[str, str]

    @classmethod
    def setUpClass(cls) -> None:
        cls.files = guest.boot("cascadelake", SCRIPT)

    def test_replay_gives_the_true_bandwidth(self) -> None:
        frames = guest.frames(self.files["replayed"])
        self.assertEqual(len(frames), 4)
        self.assertNotIn("not measured", self.files["said"])
        for socket, true in zip(frames[-1]["sockets"], guest.truth("cascadelake")["sockets"], strict=True):
            reads = sum(channel["read_bytes_per_s"] for channel in true["dram"])
            self.assertAlmostEqual(socket["dram"]["read_bytes_per_s"] / reads, 1, delta=0.03)

    def test_a_kill_loses_three_seconds_at_most(self) -> None:
        last = datetime.fromisoformat(guest.frames(self.files["survived"])[-1]["time"])
        self.assertLess(float(self.files["killed_at"]) - last.timestamp(), 3)
        self.assertIn("cut short", self.files["warned"])


if __name__ == "__main__":
    unittest.main()
