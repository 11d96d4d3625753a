"""Checks the importer against logs from real hardware, which are not in the repository.

MEMTOP is the binary. CAPTURES is a folder of logs, with an expected.json that gives each one's
`intervals` and `last_dram_bytes_per_s`.
"""

import json
import os
import subprocess
import unittest
from pathlib import Path

MEMTOP = Path(os.environ["MEMTOP"]).resolve()
CAPTURES = Path(os.environ["CAPTURES"])
EXPECTED: dict[str, dict[str, int]] = json.loads((CAPTURES / "expected.json").read_text())


def memtop(*arguments: str | Path) -> str:
    return subprocess.run([MEMTOP, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


class Captures(unittest.TestCase):
    def test_each_log_gives_its_intervals_and_last_total(self) -> None:
        self.assertTrue(EXPECTED)
        for name, expected in EXPECTED.items():
            with self.subTest(name):
                lines = memtop("stat", "--from", CAPTURES / name, "--format", "json").splitlines()
                self.assertEqual(len(lines), expected["intervals"])
                total = sum(socket["dram"]["total_bytes_per_s"] for socket in json.loads(lines[-1])["sockets"])
                self.assertAlmostEqual(total / expected["last_dram_bytes_per_s"], 1, delta=1e-4)


if __name__ == "__main__":
    unittest.main()
