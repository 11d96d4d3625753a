//! What the panes show.

use super::*;
use crate::model::{Channel, Figure, Peak, PeakSource};
use crate::sample::{Caveat, MemoryInfo, Metric, Origin, Problem, Series, Source};
use crate::ui::theme::Role;
use crate::units::SocketId;

fn every_view(layout: Layout) -> String {
    let mut screen = Screen::after(layout, 20);
    VIEWS.map(|keys| screen.view(keys).text(80, 21)).join("\n\n")
}

#[test]
fn a_server() {
    insta::assert_snapshot!(every_view(server()));
}

#[test]
fn a_laptop() {
    insta::assert_snapshot!(every_view(testing::laptop()));
}

#[test]
fn an_amd_server() {
    insta::assert_snapshot!(every_view(testing::amd_server()));
}

#[test]
fn a_machine_without_counters() {
    insta::assert_snapshot!(every_view(testing::no_counters()));
}

#[test]
fn a_wide_overview() {
    insta::assert_snapshot!(Screen::after(server(), 20).text(160, 47));
}

#[test]
fn an_overview_in_ascii() {
    let mut screen = Screen::after(server(), 20);
    screen.theme = Theme::fixed(ColorDepth::None, true);
    insta::assert_snapshot!(screen.text(80, 21));
    for keys in ["1", "2\n", "3", "3vj", "5"] {
        let text = screen.view(keys).text(160, 47);
        assert!(text.is_ascii() && !text.replace("? ? ?", "").contains('?'), "{text}");
    }
}

#[test]
fn eight_sockets_with_hbm_and_512_cpus_fit_a_small_terminal() {
    let mut screen = Screen::after(testing::with_hbm(testing::server(8, 2, 64), 32), 1);
    let overview = screen.text(80, 25);
    assert_eq!(overview.matches("│ HBM ").count(), 8, "{overview}");
    let heat_map = screen.view("3v").text(80, 21);
    let tiles = heat_map.lines().filter(|line| line.starts_with("│ s")).flat_map(|line| line.matches(['▓', '█']));
    assert_eq!(tiles.count(), 512, "{heat_map}");
    assert_shows(&screen.view("2/hbm socket=7\n").text(80, 21), &["s7 hbm 16", "1-17 of 32"]);
}

#[test]
fn a_refused_socket_is_unavailable_with_its_reason() {
    let mut layout = server();
    let on_socket_1 = |series: &Series| matches!(series.place, Place::Channel(Some(SocketId(1)), ..));
    for group in layout.groups.iter_mut().filter(|group| group.series.iter().any(on_socket_1)) {
        group.refused = Some(Problem::new("its counters are busy"));
    }
    let mut screen = Screen::of(layout);
    assert_shows(&screen.words(160, 47), &["bandwidth-bound", "unavailable", "No bandwidth: its counters are busy"]);
    for order in ["2ss", "2ssS"] {
        let rows = screen.view(order).text(80, 30);
        assert!(rows.rfind("s0 ") < rows.find("s1 "), "unknowns sort last:\n{rows}");
    }
}

#[test]
fn an_estimate_from_the_cores_is_named_and_marked() {
    let mut layout = testing::no_counters();
    layout.gaps.clear();
    layout.memories.push(MemoryInfo { socket: Some(SocketId(0)), source: Source::Cores, ..MemoryInfo::default() });
    for cpu in &layout.machine.cpus {
        let series = vec![Series::new(Place::Cpu(cpu.id), Quantity::FillBytes, 64.0, "fills")];
        layout.groups.push(crate::sample::Group { series, ..Default::default() });
    }
    assert_shows(
        &Screen::of(layout).words(80, 21),
        &["~9.4 GB/s", "reads only, estimated from the cores", "no peak is known"],
    );
}

#[test]
fn a_caveat_stands_beside_its_figure() {
    let mut layout = server();
    layout.caveats.push(Caveat::new(Metric::Offcore, None, "it overcounts with two threads"));
    let mut screen = Screen::of(layout);
    assert_shows(&screen.words(160, 47), &["offcore reads 15.4*"]);
    assert_shows(&screen.view("3").words(80, 21), &["OFFCORE*", "* it overcounts with two threads"]);
}

#[test]
fn the_latency_pane_never_asks_to_be_opened() {
    let mut layout = testing::no_counters();
    layout
        .groups
        .iter_mut()
        .filter(|group| group.unit == "probe")
        .for_each(|group| group.refused = Some(Problem::probe_off()));
    assert_shows(&Screen::of(layout).view("5").words(80, 21), &["The latency probe runs from now on"]);
}

#[test]
fn a_silent_channel_is_marked() {
    let mut screen = Screen::of(server());
    screen.frame.sockets[0].memories[0].channels[2].silent = true;
    let text = screen.view("2").text(80, 21);
    let marked: Vec<_> = text.lines().filter(|line| line.contains("silent")).collect();
    assert!(matches!(marked[..], [line] if line.contains("s0 dram 2")), "{text}");
}

#[test]
fn without_bandwidth_the_dot_on_the_curve_is_a_level_line() {
    let text = Screen::of(calibrated(testing::no_counters())).view("5").text(100, 21);
    assert_shows(&text, &["now 255 ns, load unknown", &"┄".repeat(20)]);
    assert!(!text.contains('●'), "{text}");
}

#[test]
fn names_cannot_act_on_the_terminal_or_bend_a_column() {
    let hostile = "a\x1b[2J\u{9b}\n\u{202e}数e\u{301}👩\u{200d}💻";
    let mut layout = server();
    layout.machine.host = Some(hostile.into());
    layout.machine.slots[0].locator = hostile.into();
    let mut screen = Screen::of(layout);
    screen.frame.processes.as_mut().unwrap().processes[0].name = hostile.into();
    for keys in ["4", "6"] {
        let mut unfinished = Buffer::empty(Rect::new(0, 0, 160, 47));
        screen.view(keys).draw(unfinished.area, &mut unfinished);
        assert!(unfinished.content.iter().all(|cell| crate::text::printable(cell.symbol()) == cell.symbol()));
        let text = screen.text(160, 47);
        assert_shows(&text, &["a?[2J???数e👩💻"]);
        assert!(text.lines().skip(1).all(|line| line.width() == 160), "{text}");
    }
}

#[test]
fn writes_are_a_solid_second_colour_or_else_shaded() {
    let mut screen = Screen::of(server());
    let buffer = screen.buffer(80, 21);
    for role in [Role::Read, Role::Write] {
        assert!(buffer.content.iter().any(|cell| cell.symbol() == "■" && Some(cell.fg) == screen.theme.style(role).fg));
    }
    assert!(!screen.text(80, 21).contains('▒'));
    screen.theme = Theme::fixed(ColorDepth::None, false);
    assert!(screen.text(80, 21).contains("■▒"));
}

#[test]
fn a_column_of_estimates_is_marked_once() {
    let mut screen = Screen::of(server());
    screen.frame.cpus.iter_mut().for_each(|cpu| cpu.stall = cpu.stall.map(Figure::inferred));
    let text = screen.view("3").text(120, 21);
    assert!(text.contains("~STALL") && text.matches('~').count() == 1, "{text}");
    screen.frame.cpus[0].stall.as_mut().unwrap().estimated = false;
    let text = screen.text(120, 21);
    assert!(!text.contains("~STALL") && text.matches('~').count() == screen.frame.cpus.len() - 1, "{text}");
}

#[test]
fn before_the_first_interval_no_figure_is_shown() {
    let mut screen = Screen::of(server());
    (screen.frame, screen.history) = (Frame { layout: screen.frame.layout, ..Frame::default() }, Vec::new());
    assert_shows(&screen.words(80, 21), &["Socket 0", "Socket 1"]);
    for keys in ["2", "3"] {
        assert_shows(&screen.view(keys).words(80, 21), &["Waiting for the first interval"]);
    }
}

#[test]
fn a_small_box_shows_the_verdicts_tier_against_its_peak_at_this_mix() {
    let mut screen = Screen::of(calibrated(testing::server(1, 6, 1)));
    let socket = &mut screen.frame.sockets[0];
    let wait = Some(Figure::exact(Nanoseconds(191.0)));
    let peak = Peak {
        rate: BytesPerSec(990e9),
        source: PeakSource::Calibrated,
        at_mix: Some(BytesPerSec(777e9)),
        core_limited: false,
    };
    (socket.memories[0].rpq_latency, socket.memories[1].rpq_latency, socket.memories[1].peak) =
        (wait, wait, Some(peak));
    for (tier, parts) in
        [(Tier::Pmm, ["777 ┤ PMM GB/s", "PMM read wait 191 ns"]), (Tier::Dram, ["DRAM GB/s", "DRAM read wait"])]
    {
        screen.frame.sockets[0].verdict.as_mut().unwrap().tier = Some(tier);
        assert_shows(&screen.words(80, 19), &parts);
    }
}

#[test]
fn a_table_that_opens_in_a_gap_has_its_columns_and_its_order() {
    let mut screen = Screen::of(server());
    for channel in
        screen.frame.sockets.iter_mut().flat_map(|socket| &mut socket.memories).flat_map(|memory| &mut memory.channels)
    {
        *channel = Channel { id: channel.id, node: channel.node, ..Channel::default() };
    }
    assert_shows(&screen.words(80, 21), &["sort: total ▼", "CHANNEL READ WRITE ▼TOTAL USE", "s0 dram 0 - - - -"]);
}

#[test]
fn the_processes_say_that_they_are_only_the_top() {
    let mut screen = Screen::of(server());
    assert_shows(&screen.view("4").words(80, 21), &["the top 3 by traffic"]);
    assert_shows(&screen.view("4v").words(80, 21), &["the top 1 by traffic"]);
    let unmatched = Screen::of(testing::no_counters()).view("4/redis\n").words(80, 21);
    assert_shows(&unmatched, &["Nothing among the top 3 by CPU time matches the filter"]);
}

#[test]
fn cgroups_have_no_column_for_nodes() {
    let mut screen = Screen::of(server());
    assert_eq!(["4", "4v"].map(|keys| screen.view(keys).text(160, 21).contains("BY NODE")), [true, false]);
}

#[test]
fn a_log_is_told_to_pass_a_peak_unless_it_has_one() {
    let shown = |given, keys| {
        let mut layout = Layout { origin: Origin::Log { tool: "perf stat".into(), dated: false }, ..testing::laptop() };
        layout
            .memories
            .iter_mut()
            .for_each(|memory| (memory.source, memory.rating) = (Source::Import, Default::default()));
        (layout.machine, layout.peaks.given) = (Default::default(), given);
        Screen { showing: Showing::Recording, ..Screen::of(layout) }.view(keys).words(80, 80)
    };
    assert_shows(&shown(None, "1"), &["no peak is known: pass one socket's, as in --peak"]);
    assert_shows(&shown(None, "6"), &["Calibrated never: for a log, pass --peak"]);
    let given = shown(Some(BytesPerSec(20e9)), "6");
    assert!(given.contains("20.0 GB/s given") && !given.contains("never:"), "{given}");
}
