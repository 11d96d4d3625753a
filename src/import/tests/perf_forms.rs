//! Forms of perf's output that are less usual, and that once gave wrong figures or none.

use std::time::Duration;

use super::*;
use crate::aggregate::Summary;
use crate::figures::fields::BANDWIDTH;
use crate::sample::{Cause, Metric, Place};
use crate::units::SocketId;

/// The same rows for so many seconds, each behind its time and a separator.
fn repeated(seconds: u32, separator: &str, rows: &[&str]) -> String {
    (1..=seconds).flat_map(|end| rows.iter().map(move |row| format!("{end}.000000000{separator}{row}\n"))).collect()
}

fn summary(rows: &str, seconds: u32) -> String {
    format!(" Performance counter stats for 'system wide':\n{rows}\n{seconds}.000000000 seconds time elapsed\n")
}

fn total_with(options: LogOptions, log: &str) -> f64 {
    try_read_with(options, log.as_bytes()).unwrap().0.last().unwrap().total.total.unwrap().get().round()
}

fn caveats(log: &str) -> String {
    read(log).0[0].caveats().map(|caveat| caveat.text.as_str()).collect()
}

/// A `-x` row of reads or writes, whose counters ran for so many seconds together.
fn cas(count: u32, direction: &str, seconds: f64) -> String {
    format!("{count},,unc_m_cas_count.{direction},{:.0},100.00,,", seconds * 1e9)
}

#[test]
fn of_an_event_that_is_named_twice_the_clean_row_is_used() {
    let [merged, write, clean] = [cas(70, "rd", 7.0), cas(10, "wr", 4.0), cas(40, "rd", 4.0)];
    let length = "1000000000,ns,duration_time,1000000000,100.00,,";
    let plain = ["70 unc_m_cas_count.rd", "10 unc_m_cas_count.wr", "40 unc_m_cas_count.rd"];
    let logs = [
        repeated(5, ",", &[&merged, &write, &clean]),
        repeated(5, ",", &[&clean, &write, &merged]),
        repeated(5, ",", &[&merged, &clean, &write]),
        repeated(5, " ", &plain),
        summary(&plain.join("\n"), 1),
        format!("{merged}\n{write}\n{clean}\n{length}\n"),
        format!("{merged}\n{length}\n{write}\n{clean}\n{length}\n"),
    ];
    for log in logs {
        let totals = totals(&log);
        assert!(totals.iter().all(|total| *total == Some(3200)), "{totals:?} from\n{log}");
        assert!(caveats(&log).contains("both -e and -M"));
    }
    let lost = repeated(5, " ", &plain).replace("4.000000000 40 unc_m_cas_count.rd\n", "");
    assert_eq!(totals(&lost)[2..], [Some(3200), None, Some(3200)]);
}

#[test]
fn appended_runs_without_times_are_not_taken_for_copies() {
    let run = |seconds: u32| {
        let (time, nanos) = (f64::from(6 * seconds), u64::from(seconds) * 1_000_000_000);
        format!("{}\n{}\n{nanos},ns,duration_time,{nanos},100.00,,\n", cas(6, "rd", time), cas(6, "wr", time))
    };
    assert_eq!(totals(&(run(3) + &run(2))), [Some(256), None, Some(384)]);
}

#[test]
fn the_rows_of_stat_report_are_controllers_and_add_up() {
    let rows = ["9 unc_m_cas_count.rd", "7 unc_m_cas_count.rd", "8 unc_m_cas_count.rd"];
    let writes = rows.map(|row| row.replace(".rd", ".wr"));
    let rows = [rows, writes.each_ref().map(String::as_str)].concat();
    assert_eq!(totals(&summary(&rows.join("\n"), 1)), [Some(3072)]);
    let log = repeated(5, " ", &rows).replace("4.000000000 7 unc_m_cas_count.rd\n", "");
    assert_eq!(totals(&log), [Some(3072), Some(3072), Some(3072), None, Some(3072)]);
    let two = repeated(3, " ", &[rows[0], rows[2], rows[3], rows[5]]);
    assert!(refusal(&two).contains("whether the rows are controllers or copies"));
}

#[test]
fn counts_of_exactly_nothing_are_unknown_and_get_no_verdict() {
    let frame = &read(&repeated(3, ",", &[&cas(0, "rd", 4.0), &cas(0, "wr", 4.0)])).0[2];
    assert_eq!((frame.total.total, &frame.sockets[0].verdict), (None, &None));
    assert!(frame.why_unknown(Metric::Dram, None).is(Cause::Still));
}

#[test]
fn one_bad_row_costs_one_interval_wherever_it_is() {
    let good = "2.50,MiB,uncore_imc/cas_count_read/";
    let log = repeated(6, ",", &[&format!("{good},1000000000,100.00,,"), &cas(8192, "wr", 1.0)]);
    for bad in ["1125899906842624.00,MiB", "2.500,MiB", "2.50,", "2.00,", "2.50,furlongs", "1e308,MiB"] {
        for at in 0..6 {
            let log = log.replace(&format!("{}.000000000,2.50,MiB", at + 1), &format!("{}.000000000,{bad}", at + 1));
            let expected: Vec<_> = (0..6).map(|each| (each != at).then_some(3 << 20)).collect();
            assert_eq!(totals(&log), expected, "{bad}");
            assert!(read(&log).1.starts_with(&format!("line {}: ", 2 * at + 1)), "{}", read(&log).1);
        }
    }
    let log = log.replacen("5.000000000", "5555555555555.000000000", 1);
    assert_eq!(totals(&log)[3..], [Some(3 << 20), None, Some(3 << 20)]);
}

#[test]
fn arm_events_have_their_own_sizes_and_places() {
    let cases: [(&[&str], u64); 7] = [
        (&["5 arm_dmc620_10008c000/clkdiv2_rdwr/", "5 arm_dmc620_10008c400/clkdiv2_rdwr/"], 640),
        (&["10 nvidia_scf_pmu/CMEM_RD_DATA/", "10 nvidia_scf_pmu/CMEM_WR_TOTAL_BYTES/"], 330),
        (&["10 nvidia_scf_pmu_0/event=0x1a5/", "10 nvidia_scf_pmu_0/event=0x1db/"], 330),
        (
            &[
                "1 flux_rd [hisi_sccl1_ddrc3]",
                "1 flux_wr [hisi_sccl1_ddrc3]",
                "2 flux_rd [hisi_sccl3_ddrc1]",
                "2 flux_wr [hisi_sccl3_ddrc1]",
            ],
            192,
        ),
        (&["4 ali_drw_21000/hif_rd/", "2 ali_drw_21000/hif_wr/", "1 ali_drw_21000/hif_rmw/"], 448),
        (&["10 arm_cmn_0/hnf_mc_reqs/", "3 arm_cmn_0/hnf_mc_retries/"], 448),
        (&["CPU0 1 uncore_imc_free_running_0/uncore_imc_free_running,data_total/"], 64),
    ];
    for (rows, total) in cases {
        assert_eq!(totals(&repeated(5, " ", rows)), [Some(total); 5], "{rows:?}");
    }
    let superchip = ["1 nvidia_scf_pmu_0/cmem_rd_data/", "2 nvidia_scf_pmu_1/cmem_rd_data/"];
    let frame = &read(&repeated(1, " ", &superchip)).0[0];
    assert_eq!(
        (frame.sockets[1].id, memory(frame, 1, Tier::Dram).rate.read.unwrap().get().round()),
        (Some(SocketId(1)), 64.0)
    );
    assert_eq!(totals(&repeated(1, " ", &["4 ali_drw/hif_rd/", "2 ali_drw/hif_wr/"])), [None]);
}

#[test]
fn unknown_events_are_listed_and_can_be_named() {
    let log = repeated(3, " ", &["4 my_rd_a", "2 My_Rd_B", "1 imc/event=0x7,umask=0x1/"]);
    let message = refusal(&log);
    assert!(message.contains("my_rd_a, my_rd_b, imc/event=0x7,umask=0x1/") && message.contains("--log-event"));
    let given = |events: &[&str]| LogOptions {
        events: events.iter().map(|it| it.parse().unwrap()).collect(),
        ..Default::default()
    };
    assert_eq!(total_with(given(&["my_rd_a=read", "MY_RD_B=read:32", "imc/event=0x7,umask=0x1/=write"]), &log), 384.0);
    let unmerged = repeated(3, " ", &["4 both [uncore_imc_0]", "2 both [uncore_imc_1]"]);
    assert_eq!(total_with(given(&["both=total"]), &unmerged), 384.0);
    let known = repeated(3, " ", &["4 uncore_imc/cas_count_read/", "2 uncore_imc/cas_count_write/"]);
    let (_, warnings) = try_read_with(given(&["my_rd=read"]), known.as_bytes()).unwrap();
    assert!(warnings.concat().contains("--log-event names my_rd, which this log does not have"), "{warnings:?}");
    for text in ["a", "=read", "a=up", "a=read:0"] {
        assert!(text.parse::<crate::import::GivenEvent>().is_err(), "{text}");
    }
}

#[test]
fn a_length_that_the_log_lacks_can_be_given() {
    let log = format!("N0,1,{}\nN0,1,{}\n", cas(3, "rd", 8.0), cas(1, "wr", 8.0));
    assert!(refusal(&log).contains("--log-interval"));
    assert_eq!(total_with(LogOptions { interval: Some(Duration::from_secs(2)), ..Default::default() }, &log), 128.0);
}

#[test]
fn metrics_alone_are_rates() {
    let (read, write) = ("MB/s  memory_bandwidth_read", "MB/s  memory_bandwidth_write");
    let logs = [
        format!("#  time {read} {write} \n 2.000000000  4,000.0  1000.0 \n 4.000000000  4000.0  1000.0 \n"),
        format!(" time,socket,cpus,{read},{write},\n2.000000000,S0,1,4000.0,,1000.0,\n"),
        format!("{{\"interval\" : 2.000000000, \"{read}\" : \"4000.0\", \"{write}\" : \"1000.0\"}}\n"),
        summary(&format!("{read} {write}\n 4000.0 1000.0"), 2),
    ];
    for log in logs {
        assert_eq!(totals(&log).last(), Some(&Some(5_000_000_000)), "{log}");
    }
    let rows = |rates: [u32; 4]| {
        (1..).zip(rates).map(|(end, rate)| format!("{end}.000000000,S0,1,{rate}.0,\n")).collect::<String>()
    };
    let megabytes = |rates| {
        let log = format!(" time,socket,cpusmemory_bandwidth_total,\n{}", rows(rates));
        totals(&log).into_iter().map(|total| total.map(|total| total / 1_000_000)).collect::<Vec<_>>()
    };
    assert_eq!(megabytes([10, 20, 21, 21]), [Some(10), None, None, None], "running sums, as perf 6.1 prints them");
    assert_eq!(megabytes([10, 20, 15, 30]), [Some(10), None, Some(15), Some(30)]);
    let unclear = format!("#  time insn per cycle {read}\n 1.000000000  1.5  4000.0\n");
    assert!(refusal(&unclear).contains("--metric-only"));
}

#[test]
fn writes_alone_give_a_rate_of_writes_and_no_total() {
    let total = read(&repeated(3, ",", &[&cas(2, "wr", 4.0)])).0[2].total;
    assert_eq!((total.total, total.write.unwrap().get().round()), (None, 128.0));
}

#[test]
fn a_row_that_is_broken_after_its_unit_is_joined() {
    let plain = summary("4 unc_m_cas_count.all\n 20.00 Joules\n power/energy-ram/", 4);
    let separated = format!(
        "4.000000000,{}\n4.000000000,20.00,Joules\n,power/energy-ram/,4000000000,100.00,,\n",
        cas(4, "all", 4.0)
    );
    for log in [plain, separated] {
        assert_near(read(&log).0[0].sockets[0].dram_watts, 5.0);
    }
}

#[test]
fn a_log_of_some_cpus_says_so() {
    assert!(caveats(&summary("4 unc_m_cas_count.all", 1).replace("system wide", "CPU(s) 0")).contains("-C"));
}

#[test]
fn nul_bytes_where_lines_were_are_skipped() {
    let log = "\0".repeat(2 * MAX_LINE_BYTES) + &repeated(3, ",", &[&cas(1, "all", 1.0)]);
    assert_eq!(totals(&log), [Some(64); 3]);
}

#[test]
fn a_refusal_names_the_tool_that_wrote_the_file() {
    assert!(refusal("| CAS_COUNT_RD STAT | MBOX0C0 | 300 |\n").contains("the output of LIKWID"));
    assert!(refusal("  CORE   IPC   MISSES    LLC[KB]  MBL[MB/s]  MBR[MB/s]\n").contains("the output of pqos"));
}

/// One-second intervals at 6400 bytes a second, each enabled for the given share. A message can go before its row.
fn controlled(shares: &[(f64, &str)], with_run_time: bool) -> String {
    let row = |(end, (share, message)): (usize, &(f64, &str))| {
        let count = if *share == 0.0 { "<not counted>".to_owned() } else { format!("{:.0}", 100.0 * share) };
        match with_run_time {
            true => {
                format!("{message}{}.000000000,{count},,unc_m_cas_count.all,{:.0},100.00,,\n", end + 1, share * 6e9)
            }
            false => format!("{message}{}.000000000 {count} unc_m_cas_count.all\n", end + 1),
        }
    };
    shares.iter().enumerate().map(row).collect()
}

#[test]
fn no_rate_covers_time_in_which_events_were_disabled() {
    let (on, off, both) = ("Events enabled\n", "Events disabled\n", "Events disabled\nEvents enabled\n");
    let window = [(0.0, off), (0.5, on), (1.0, ""), (1.0, ""), (1.0, ""), (0.3, off), (0.0, "")];
    let silent = window.map(|(share, _)| (share, ""));
    let pause = [(1.0, ""), (1.0, ""), (1.0, ""), (0.6, both), (1.0, "")];
    let early = [(0.5, both), (1.0, ""), (1.0, "")];
    let delayed = [(1.0, both), (1.0, ""), (1.0, "")];
    for shares in [&window[..], &silent, &pause, &early, &delayed] {
        let expected: Vec<_> = shares.iter().map(|(share, _)| (*share == 1.0).then_some(6400)).collect();
        for log in [controlled(shares, true), controlled(shares, false)] {
            assert_eq!(totals(&log), expected, "{log}");
        }
    }
    let log = controlled(&pause.map(|(share, _)| (share, "")), true);
    assert_eq!(totals(&log)[3], None);
    let mut all = Summary::default();
    read(&log).0.iter().for_each(|frame| all.push(frame));
    let dram = all.row(Place::Memory(None, Tier::Dram)).unwrap();
    let figures = [dram.moved().sum, dram.moved().per_second(), dram.highest(BANDWIDTH)];
    assert_eq!(figures.map(|figure| figure.unwrap().value.round()), [4.6 * 6400.0, 6400.0, 6400.0].map(f64::round));
}

#[test]
fn a_total_with_disabled_time_has_bytes_and_no_rate() {
    let total = summary("100 unc_m_cas_count.all", 8);
    assert_eq!(totals(&format!("Events disabled\nEvents enabled\n{total}")), [Some(800)]);
    let separated = format!("{}\n8000000000,ns,duration_time,8000000000,100.00,,\n", cas(100, "all", 12.0));
    for log in [format!("Events disabled\nEvents enabled\nEvents disabled\n{total}"), separated] {
        let frame = &read(&log).0[0];
        assert_eq!((frame.total.total, memory(frame, 0, Tier::Dram).moved.total.unwrap().get()), (None, 6400.0));
        assert!(frame.why_unknown(Metric::Dram, None).is(Cause::EventsDisabled));
    }
}

/// Rows of reads and of writes, in MiB.
fn plain(rows: impl IntoIterator<Item = (u32, &'static str, &'static str)>) -> String {
    let line = |end, value, way| format!("{end:6}.000000000 {value:>12} MiB uncore_imc/cas_count_{way}/\n");
    rows.into_iter().map(|(end, read, write)| line(end, read, "read") + &line(end, write, "write")).collect()
}

const MIB: u64 = 1 << 20;

#[test]
fn a_decimal_comma_after_a_zero_is_read_as_a_point_is() {
    let rows = [(1, "3.00", "0.00"), (2, "3.00", "0.50"), (3, "3.00", "0.75"), (4, "13.25", "0.75")];
    let log = plain(rows).replace(".00 ", ",00 ").replace(".50", ",50").replace(".75", ",75").replace(".25", ",25");
    assert_eq!(totals(&log), [3 * MIB, 7 * MIB / 2, 15 * MIB / 4, 14 * MIB].map(Some));
    let shares = ["10,00", "9,99", "9,50", "10,00"].iter().zip(1..);
    let log: String =
        shares.map(|(share, end)| format!("{end}.000000000;1000;;unc_m_cas_count.all;100000000;{share};;\n")).collect();
    assert!(totals(&log).iter().flatten().count() >= 3, "{:?}", read(&log).1);
}

#[test]
fn a_row_with_a_damaged_time_costs_only_its_interval() {
    let clean = plain((1..=30).map(|end| (end, "3.00", "1.00")));
    for (good, bad, costs) in [("16.0", "66.0", 15), ("16.0", " 6.0", 15), (" 3.0", "93.0", 2)] {
        // In the interval's first row, and in its second.
        for (at, _) in clean.match_indices(&format!("  {good}00")) {
            let mut log = clean.clone();
            log.replace_range(at + 2..at + 6, bad);
            let right: Vec<_> = (0..30).map(|at| (at != costs).then_some(4 * MIB)).collect();
            assert_eq!(totals(&log), right, "{log}");
            assert!(read(&log).0.iter().all(|frame| frame.interval == Duration::from_secs(1)));
        }
    }
    assert_eq!(totals(&(clean.clone() + &clean)).iter().flatten().count(), 60);
}

#[test]
fn a_log_whose_first_line_is_torn_has_no_wrong_rate_or_length() {
    let rows = [cas(1000, "rd", 1.0), cas(500, "wr", 1.0)];
    let separated: String =
        (86_401..86_411).flat_map(|end| rows.iter().map(move |row| format!("{end}.123456789,{row}\n"))).collect();
    for (log, rate) in [(plain((86_401..86_411).map(|end| (end, "3.00", "1.00"))), 4 * MIB), (separated, 96_000)] {
        for cut in 0..30 {
            let (frames, warnings) = read(&log[cut..]);
            assert_eq!(totals(&log[cut..]).into_iter().flatten().collect::<Vec<_>>(), [rate; 9], "{cut}: {warnings}");
            assert!(frames.iter().map(|frame| frame.interval).sum::<Duration>().as_secs() <= 10, "{cut}: {warnings}");
        }
    }
}

#[test]
fn a_garbled_name_at_the_start_costs_only_its_interval() {
    let rows = ["0/cas_count_read", "1/cas_count_read", "0/cas_count_write", "1/cas_count_write"];
    let rows = rows.map(|event| format!("1.00 MiB uncore_imc_{event}/"));
    let log = repeated(6, " ", &rows.each_ref().map(String::as_str));
    let log = log.replace(
        "2.000000000 1.00 MiB uncore_imc_1/cas_count_read",
        "2.000000000 1.00 MiB uncore_imc_11/cas_count_read",
    );
    assert_eq!(totals(&log), [0, 1, 2, 3, 4, 5].map(|at| (at != 1).then_some(4 * MIB)));
}

#[test]
fn two_rows_an_event_that_may_be_controllers_are_refused_and_not_halved() {
    let rows = [("1000.00", "read"), ("990.00", "read"), ("400.00", "write"), ("300.00", "write")];
    let rows = rows.map(|(value, way)| format!("{value} MiB uncore_imc/cas_count_{way}/"));
    assert!(refusal(&repeated(3, " ", &rows.each_ref().map(String::as_str))).contains("controllers or copies"));
}

#[test]
fn repeats_after_a_delay_have_a_rate() {
    let log = "Events disabled\nEvents enabled\n".repeat(3)
        + &summary("1000 unc_m_cas_count.all", 2).replace("':", "' (3 runs):");
    assert_eq!(totals(&log), [Some(32_000)]);
}
