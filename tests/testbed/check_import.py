"""Logs that the real perf and pcm-memory write on simulated counters give the true rates when imported."""

import unittest
from typing import Any

from guest import boot, frames, truth

CAS = "uncore_imc/cas_count_read/,uncore_imc/cas_count_write/"
PERF_FORMS = {
    "plain": f"--per-socket -e {CAS}",
    "csv": f"-x, --per-socket --no-merge --summary -e {CAS}",
    "json": f"-j -A -e {CAS}",
    "raw": "-x, --per-die -e uncore_imc/event=0x4,umask=0x3/,uncore_imc/event=0x4,umask=0xc/",
}
PCM = "PCM_NO_MSR=1 PCM_USE_UNCORE_PERF=1 PCM_KEEP_NMI_WATCHDOG=1 PCM_IGNORE_ARCH_PERFMON=1 pcm-memory"


def channel_reads(frame: dict[str, Any], tier: str) -> list[float]:
    channels = [channel for socket in frame["sockets"] for channel in socket["channels"]]
    return [channel["read_bytes_per_s"] for channel in channels if channel["tier"] == tier]


class Import(unittest.TestCase):
    files: dict[str, str]
    sockets: list[dict[str, Any]]

    @classmethod
    def setUpClass(cls) -> None:
        script = [f"perf stat -a -I 1000 -o {name} {flags} -- sleep 2.2" for name, flags in PERF_FORMS.items()]
        script.append(f"{PCM} 1 -csv -i=2 >pcm 2>&1")
        script += [f"memtop stat --from {name} --format json >{name}.out" for name in [*PERF_FORMS, "pcm"]]
        cls.files = boot("cascadelake", "\n".join(script))
        cls.sockets = truth("cascadelake")["sockets"]

    def test_each_form_of_perf_gives_each_sockets_rates(self) -> None:
        for name in PERF_FORMS:
            sockets = frames(self.files[f"{name}.out"])[1]["sockets"]
            for found, true in zip(sockets, self.sockets, strict=True):
                for field in ("read_bytes_per_s", "write_bytes_per_s"):
                    with self.subTest(name, socket=found["id"], field=field):
                        right = sum(channel[field] for channel in true["dram"])
                        self.assertAlmostEqual(found["dram"][field] / right, 1, delta=0.1)

    def test_pcm_memory_gives_each_channel_its_share(self) -> None:
        # pcm-memory misjudges the simulated clock, so its rates are off by one common factor.
        frame = frames(self.files["pcm.out"])[1]
        found = channel_reads(frame, "dram") + channel_reads(frame, "pmm")
        channels = [channel for socket in self.sockets for channel in socket["dram"]]
        true = [channel[field] for field in ("read_bytes_per_s", "pmm_read_bytes_per_s") for channel in channels]
        for rate, right in zip(found, true, strict=True):
            self.assertAlmostEqual(rate / sum(found) / (right / sum(true)), 1, delta=0.1)


if __name__ == "__main__":
    unittest.main()
