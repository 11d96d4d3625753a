"""What happens to a running machine costs at most a marked gap, and never gives a wrong rate."""

import re
import unittest
from typing import Any

import guest

SCRIPT = r"""
# Waits until a file has so many more lines.
more() { want=$(($(wc -l < $1) + $2)); until [ $(wc -l < $1) -ge $want ]; do sleep 0.1; done; }
watch() { file=$1; shift; : > $file; memtop stat --format json --no-processes -i 500ms "$@" > $file & }
cpu() { echo $2 > /sys/devices/system/cpu/cpu$1/online; }
once() { memtop stat --format json --no-processes -i 500ms --count 2; }

scrape() { curl -sS --noproxy '*' -o $1 127.0.0.1:9639/metrics; }

memtop serve --listen 127.0.0.1:9639 -i 500ms & serve=$!
watch hotplug; default=$!
watch hotplug-basic --basic; basic=$!
more hotplug 2
cpu 2 0; more hotplug 3; cpu 2 1; more hotplug 3
cpu 1 0; cpu 1 1; more hotplug 3
scrape served-0
cpu 2 0; cpu 3 0; more hotplug 3; scrape served-1; more hotplug 3; scrape served-2
cpu 2 1; cpu 3 1; more hotplug 6; scrape served-3; more hotplug 4; scrape served-4; more hotplug-basic 1
kill $default $basic $serve; wait $serve; echo $? > served-status; wait

watch first; first=$!; more first 1
watch second; second=$!; more second 2
perf stat -a -x, -o perf -e uncore_imc/cas_count_read/,uncore_imc/cas_count_write/ sleep 2
more second 2; kill $first $second; wait

for round in 1 2 3; do
    watch together-$round-a; a=$!; watch together-$round-b; b=$!
    more together-$round-a 3; more together-$round-b 3; kill $a $b; wait
done

watch stopped --basic; more stopped 2
kill -STOP $!; sleep 10; kill -CONT $!; more stopped 3; kill $!; wait

watch stepped --basic; more stepped 2
date -s '-1 hour' > /dev/null; more stepped 4; kill $!; wait

# Event 2 is the first channel's reads.
watch jumped --basic; more jumped 2
echo 'add 2 0 1000000000000' > /proc/pmusim; more jumped 4; kill $!; wait

(taskset -pc 3 $(sh -c 'echo $PPID') > /dev/null; once) > confined
taskset -c 3 memtop stat --format json --no-processes -i 500ms --count 2 --probe > confined-probe
once > plain
(unset HOME; once) > homeless 2> homeless.err
(export HOME=/usr; once) > read-only-home 2> read-only-home.err
(ulimit -n 44; once) > few-descriptors
(ulimit -n 80; once) > some-descriptors
unshare -m sh -c 'mount -t tmpfs none /sys/devices/system; mount -t tmpfs none /sys/firmware
    memtop stat --format json --count 2 -i 500ms; memtop doctor > hidden-doctor' > hidden
"""

Frame = dict[str, Any]


class Faults(unittest.TestCase):
    files: dict[str, str]
    truth: dict[str, Any]

    @classmethod
    def setUpClass(cls) -> None:
        cls.files = guest.boot("cascadelake", SCRIPT)
        cls.truth = guest.truth("cascadelake")

    def right_or_marked(self, name: str) -> list[Frame]:
        """The file's frames, once every rate in them is right, or is null with a reason."""
        frames = guest.frames(self.files[name])
        for frame in frames:
            gaps = {(gap["figure"], gap["socket"]) for gap in frame["gaps"]}
            for socket in frame["sockets"]:
                for tier, prefix in (("dram", ""), ("pmm", "pmm_")):
                    got = (socket[tier] or {}).get("read_bytes_per_s")
                    want = sum(c[f"{prefix}read_bytes_per_s"] for c in self.truth["sockets"][socket["id"]]["dram"])
                    if got is not None:
                        self.assertAlmostEqual(got / want, 1, delta=0.03, msg=f"{name} {frame['time']} {tier}")
                    elif tier == "dram":
                        self.assertTrue(gaps & {(tier, socket["id"]), (tier, None)}, f"{name}: a null with no reason")
            for cpu in frame["cpus"]:
                if cpu["offcore"] is not None:
                    self.assertAlmostEqual(cpu["offcore"] / self.truth["cpus"][cpu["id"]]["offcore"], 1, delta=0.05)
        self.assertTrue(is_whole(frames[-1]), f"{name} does not end whole")
        return frames

    def gaps_for(self, name: str, words: str) -> int:
        frames = self.right_or_marked(name)
        return sum(any(words in gap["reason"] for gap in frame["gaps"]) for frame in frames)

    def test_cpus_go_offline_and_come_back(self) -> None:
        frames = self.right_or_marked("hotplug")
        self.assertEqual([cpu["offcore"] is not None for cpu in frames[-1]["cpus"]], [True] * 4)
        self.assertIn([0, 1, 3], [[cpu["id"] for cpu in frame["cpus"]] for frame in frames if is_whole(frame)])
        self.assertTrue(any(frame["total"]["partial"] for frame in frames), "one socket was wholly offline")
        self.right_or_marked("hotplug-basic")

    def test_serve_goes_on_while_a_whole_socket_is_offline(self) -> None:
        def counter(name: str, socket: int, scrape: int) -> float | None:
            line = rf'^memtop_socket_{name}_total{{socket="{socket}",tier="dram"}} (\S+)$'
            return (found := re.search(line, self.files[f"served-{scrape}"], re.M)) and float(found[1])

        self.assertEqual([counter("read_bytes", 1, scrape) for scrape in (1, 2)], [None, None], "it is offline")
        for socket, scrapes in (0, (0, 1, 2, 3, 4)), (1, (0, 3, 4)):
            want = sum(channel["read_bytes_per_s"] for channel in self.truth["sockets"][socket]["dram"])
            for before, after in zip(scrapes, scrapes[1:]):
                moved, counted = (counter(name, socket, after) - counter(name, socket, before) for name in ("read_bytes", "counted_seconds"))
                self.assertAlmostEqual(moved / counted / want, 1, delta=0.05, msg=f"socket {socket}, scrape {after}")
        self.assertEqual(self.files["served-status"], "0\n")

    def test_a_second_memtop_and_perf_run_alongside(self) -> None:
        for name in ("first", "second"):
            last = self.right_or_marked(name)[-1]
            self.assertIsNotNone(last["sockets"][0]["channels"][0]["rpq"], f"{name} is starved")
        self.assertFalse(guest.frames(self.files["first"])[-1]["sockets"][0]["dram"]["estimated"])
        self.assertNotIn("not counted", self.files["perf"])

    def test_two_that_start_together_do_not_starve_each_other(self) -> None:
        for name in (f"together-{round}-{which}" for round in "123" for which in "ab"):
            sockets = [socket for frame in self.right_or_marked(name) for socket in frame["sockets"]]
            queued = {socket["id"] for socket in sockets if socket["channels"][0]["rpq"] is not None}
            self.assertEqual(queued, {0, 1}, f"{name} is starved")

    def test_a_stop_is_a_gap_with_no_burst_after_it(self) -> None:
        frames = self.right_or_marked("stopped")
        long = [frame for frame in frames if frame["interval_s"] > 9]
        self.assertEqual([frame["sockets"][0]["dram"]["total_bytes_per_s"] for frame in long], [None])
        self.assertGreater(min(frame["interval_s"] for frame in frames), 0.2)

    def test_a_step_of_the_wall_clock_is_one_gap(self) -> None:
        self.assertEqual(self.gaps_for("stepped", "wall clock"), 1)

    def test_a_jump_of_one_counter_is_one_gap(self) -> None:
        self.assertEqual(self.gaps_for("jumped", "jumped"), 1)

    def test_it_starts_confined_or_without_a_home(self) -> None:
        for name in ("confined", "homeless", "read-only-home"):
            self.right_or_marked(name)

    def test_confined_it_names_the_node_that_it_cannot_probe(self) -> None:
        gaps = guest.frames(self.files["confined-probe"])[-1]["gaps"]
        self.assertIn("may use no CPU near node 0", " ".join(gap["reason"] for gap in gaps if gap["figure"] == "probe"))

    def test_without_a_writable_home_it_lacks_nothing(self) -> None:
        def lacking(name: str) -> set[str]:
            # Whether these two are known depends on the history so far.
            return {gap["figure"] for gap in guest.frames(self.files[name])[-1]["gaps"]} - {"verdict", "watts"}

        for name in ("homeless", "read-only-home"):
            self.assertEqual(lacking(name), lacking("plain"))
            self.assertNotIn("home", self.files[f"{name}.err"].lower())

    def test_too_few_descriptors_are_named(self) -> None:
        last = guest.frames(self.files["few-descriptors"])[-1]
        self.assertTrue(any("ulimit" in (gap["remedy"] or "") for gap in last["gaps"]))

    def test_with_few_descriptors_bandwidth_comes_before_queues(self) -> None:
        sockets = guest.frames(self.files["some-descriptors"])[-1]["sockets"]
        dram = [channel for socket in sockets for channel in socket["channels"] if channel["tier"] == "dram"]
        self.assertEqual([channel["read_bytes_per_s"] is not None for channel in dram], [True] * 12)
        self.assertIn(None, [channel["rpq_latency_ns"] for channel in dram], "the limit was too high to tell")

    def test_with_parts_of_sys_hidden_the_total_is_right(self) -> None:
        total = guest.frames(self.files["hidden"])[-1]["total"]["read_bytes_per_s"]
        want = sum(c["read_bytes_per_s"] for socket in self.truth["sockets"] for c in socket["dram"])
        self.assertAlmostEqual(total / want, 1, delta=0.03)
        self.assertIn("/sys", self.files["hidden-doctor"])


def is_whole(frame: Frame) -> bool:
    return all(socket["dram"]["total_bytes_per_s"] is not None for socket in frame["sockets"])


if __name__ == "__main__":
    unittest.main()
