//! Every reason why a figure is missing, each with its code, its one wording and its usual remedy.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::Problem;

/// Each entry gives a variant of [`Cause`], and a constructor of [`Problem`] that takes the details of its sentence.
macro_rules! causes {
    ($($cause:ident: $new:ident($($detail:ident),*) => $reason:literal $(, $remedy:literal)?;)*) => {
        /// The kind of a [`Problem`]. Recordings store these names: add to them, and never change them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Cause {
            $($cause,)*
            /// The counters exist, and this process may not open them. `perf::explain_refusal` words it from the errno.
            NoPermission,
            /// The kernel refused a counter with any other errno.
            Refused,
            /// A cause that a newer memtop recorded.
            #[serde(other)]
            Unknown,
        }

        impl Problem {
            $(pub fn $new($($detail: impl Display),*) -> Self {
                Self::new(format!($reason)).cause(Cause::$cause)$(.remedy(format!($remedy)))?
            })*
        }
    };
}

causes! {
    // The machine, the mode or the log has no such counter.
    NeedsAllMode: needs_all_mode() => "not counted in this mode", "pass --all";
    NotInBasicMode: not_in_basic_mode() => "not counted in this mode", "leave out --basic";
    NotInLog: not_in_log(tool) => "it is not in this {tool} log";
    NotInGuest: not_in_guest(counters) => "this virtual machine has no {counters}", "use bare metal";
    NotOnProcessor: not_on_processor() => "this processor does not count it";
    NotOnCpus: not_on_cpus(cpus) => "CPUs {cpus} are of a kind that does not count it";
    NotOnSocket: not_on_socket() => "the kernel lists no such counter for this socket";
    NotCounted: not_counted() => "nothing on this machine counts it";
    UnknownProcessor: unknown_processor(counters, processor) => "memtop does not know the {counters} of {processor}",
        "add a platform file, as docs/add-a-platform.md shows";
    NoPmu: no_pmu(pmu, driver) => "the kernel shows no {pmu}",
        "load {driver}, use a newer kernel, or show the container /sys";
    NoHbm: no_hbm() => "this machine shows no HBM counters";
    NoEnergyCounters: no_energy_counters() => "the kernel shows no energy counters";
    NoEnergyDomain: no_energy_domain() => "the firmware does not report this energy domain";
    NoEvent: no_event() => "this kernel does not publish the event";
    NoFile: no_file() => "the kernel does not publish it, or a container hides it";
    NoFillEvent: no_fill_event() => "no core event is known to count reads from memory";
    ChannelsTogether: channels_together() => "the controller counts its channels together";
    SocketsTogether: sockets_together() => "the counters do not tell the sockets apart";
    SocketOffline: socket_offline() => "the kernel lists no counters for this socket, whose CPUs may be offline";
    SplitSocket: split_socket(nodes) =>
        "the socket is split into {nodes} nodes, and which channel serves which is not known";
    NoChannelNode: no_channel_node() => "nothing tells which node a channel serves";
    NoCxl: no_cxl() => "this machine shows no CXL memory";
    OneSocket: one_socket() => "this machine has one socket";
    TakesDramCounters: takes_dram_counters() => "it would take counters from DRAM bandwidth", "pass --all";
    OlderRecording: older_recording() => "the memtop that recorded this did not count it", "upgrade memtop there";
    NewerRecording: newer_recording() => "only a newer memtop can read some of this machine's memory traffic",
        "upgrade memtop";

    // Counting was interrupted.
    Stalled: stalled() => "memtop was stopped, or did not get to run";
    Suspended: suspended() => "the machine was suspended";
    ClockStepped: clock_stepped() => "the wall clock stepped";
    Hotplug: hotplug() => "a CPU went offline or came online, so the counters were opened anew";
    Reopened: reopened() => "some counters could no longer be read, so all were opened anew";
    BetweenRuns: between_runs() => "nothing was recorded between two runs";
    SamplesLost: samples_lost() => "samples were lost";
    EventsDisabled: events_disabled() =>
        "perf's events were disabled for part of the time, as with --control, so the bytes give no rate",
        "record with -I, whose other intervals are whole";
    NewerInterruption: newer_interruption() => "counting was interrupted, in a way that only a newer memtop knows";

    // A counter gave nothing in one interval.
    CollectorFailed: collector_failed(collector, how) => "the {collector} collector {how}";
    ProbeOff: probe_off() => "the latency probe is off", "open the Latency pane, or pass --probe";
    NoCountInLog: no_count_in_log(event) => "the log has no count of {event}";
    NoReading: no_reading(unit) => "{unit} gave no reading";
    Restarted: restarted(unit) => "{unit} has no reading from the interval's start";
    NoTurnYet: no_turn_yet() => "its events are multiplexed, and have not been counted yet";
    NoTurn: no_turn(event, unit) => "{event} was multiplexed out on {unit} for the whole interval",
        "use a longer interval, or stop other users of the counters";
    Still: still() => "the counters stand still: they counted exactly nothing, and even idle memory moves something",
        "stop PCM or LIKWID, which reprogram the counters; the firmware or a hypervisor may also block them";
    Glitch: glitch(event, unit) => "{event} on {unit} stepped back, or jumped above what the hardware can count",
        "if it lasts, stop PCM or LIKWID, which reprogram the counters";
    MayWrap: may_wrap(unit) => "{unit} can wrap unseen in so long an interval", "use a shorter interval";
    Blocked: blocked(event) => "{event} has never counted: a hypervisor may block it";
    NotSampled: not_sampled() =>
        "the sampled core events are blocked, or had no turn on some CPU's counters";
    NoInterrupts: no_interrupts() => "the core counters count but give no samples, as under some hypervisors";
    OtherPidNamespace: other_pid_namespace() => "/proc belongs to another pid namespace than memtop's samples",
        "mount the /proc of this namespace";
    NoSampler: no_sampler() => "no core counter could be sampled, so processes show CPU time and memory, not traffic";
    ProcessesOff: processes_off() => "processes were not being watched";

    // The counters ran, and the figure does not follow from them.
    NoPeak: no_peak(tier) => "the {tier} peak is not known";
    IsolatedCpus: isolated_cpus() => "the estimate from the cores would lack the isolated CPUs", "pass --isolated";
    NoModule: no_module() => "no module is listed, and none has carried traffic";
    LinksStill: links_still() => "the links' counters stand still: the firmware may hide them";
    CxlReadsStill: cxl_reads_still() => "the counters of CXL reads stand still, although writes are counted";
    NoLookups: no_lookups() => "no lookups: this memory is not set up as a cache";
    NoEnergyUsed: no_energy_used() => "the energy domain is listed, but its count did not move";
    SteadyBandwidth: steady_bandwidth() =>
        "bandwidth has not moved enough lately to tell background power from traffic's";
    TooFewEvents: too_few_events() => "its events are counted, but too few came in this interval",
        "look again under load";

    // A figure is shown, and may be wrong.
    AboveLimit: above_limit(what, rate, limit) => "{what} moves {rate}, above the {limit}: PCM or LIKWID may have \
        reprogrammed the counters; stop them and restart memtop";
    AbovePeak: above_peak(what, rate, peak) =>
        "{what} moves {rate}, far above its peak of {peak}: the log's count is wrong, or else --peak is";
    PeakTooLow: peak_too_low(peak) => "DRAM moves more than its given peak of {peak}, so its share of the peak is too \
        high: raise --peak";
    WrongClock: wrong_clock(channel, clocked, stated) => "channel {channel}'s clock gives {clocked} where the firmware \
        states {stated}: PCM or LIKWID may have reprogrammed the counters; stop them and restart memtop, or if the \
        firmware is wrong, pass --peak";
    SpeedInMegahertz: speed_in_megahertz(clocked, stated) =>
        "the controller's clock gives {clocked} where the firmware states {stated}, taken to be MHz";
    ResctrlPartial: resctrl_partial(groups) => "the total is partial, as resctrl has no count for {groups}";
}
