//! The findings as a page of text, 80 columns wide.

use textwrap::{Options, WordSeparator, WordSplitter};

use super::{Event, Finding, Remark, Status, findings, grouped, listed};
use crate::machine::{Machine, Module, Tier};
use crate::model::{Frame, Socket};
use crate::text::{counted, printable};

const WIDTH: usize = 80;
const DETAIL: &str = "      ";

pub fn text(frame: &Frame) -> String {
    let findings = findings(frame);
    let with = |status: Status| findings.iter().filter(move |finding| finding.status == status);
    let mut page = Page::default();
    page.describe(frame);
    page.section("Warnings", with(Status::Warning).map(|it| (vec![it.title], &it.problems)), |page, remarks| {
        remarks.iter().for_each(|remark| page.remark(remark));
    });
    for (heading, status) in
        [("Measured", Status::Measured), ("Estimated (multiplexed or inferred)", Status::Estimated)]
    {
        page.section(heading, titles_by(with(status), |it| [&it.events]), |page, events| page.events(events));
    }
    let known = || with(Status::Measured).chain(with(Status::Estimated));
    page.section("Doubtful", titles_by(known(), |it| &it.caveats), Page::remark);
    page.section("Unavailable in part", titles_by(known(), |it| &it.problems), Page::remark);
    page.section("Unavailable", titles_by(with(Status::Unavailable), |it| &it.problems), Page::remark);
    page.0
}

/// The figures that share each key, such as a reason.
fn titles_by<'a, K: PartialEq, Keys: IntoIterator<Item = K>>(
    findings: impl Iterator<Item = &'a Finding>,
    keys: impl Fn(&'a Finding) -> Keys,
) -> impl Iterator<Item = (Vec<&'static str>, K)> {
    let pairs = findings.flat_map(|finding| keys(finding).into_iter().map(|key| (key, finding.title)));
    grouped(pairs).into_iter().map(|(key, titles)| (titles, key))
}

#[derive(Default)]
struct Page(String);

impl Page {
    /// Adds a paragraph, with `lead` before its first line and as much space before the others.
    fn put(&mut self, lead: &str, text: &str) {
        let indent = " ".repeat(lead.len());
        let options = Options::new(WIDTH).initial_indent(lead).subsequent_indent(&indent);
        let options = options.word_separator(WordSeparator::AsciiSpace).word_splitter(WordSplitter::NoHyphenation);
        self.0 += &textwrap::fill(&printable(text), options);
        self.0.push('\n');
    }

    fn section<T>(
        &mut self,
        heading: &str,
        entries: impl Iterator<Item = (Vec<&'static str>, T)>,
        details: impl Fn(&mut Self, T),
    ) {
        for (number, (titles, entry)) in entries.enumerate() {
            if number == 0 {
                self.put("", "");
                self.put("", heading);
            }
            self.put("  ", &titles.join("; "));
            details(self, entry);
        }
    }

    fn remark(&mut self, remark: &Remark) {
        self.put(&format!("{DETAIL}Why: "), &remark.reason());
        if let Some(remedy) = &remark.problem.remedy {
            self.put(&format!("{DETAIL}Fix: "), remedy);
        }
    }

    fn events(&mut self, events: &[Event]) {
        let width = events.iter().map(|event| event.name.len()).max().unwrap_or(0);
        for event in events {
            let line = format!("{:width$}  {}", event.name, event.selector());
            if DETAIL.len() + line.len() <= WIDTH {
                self.put(DETAIL, &line);
            } else {
                self.put(DETAIL, &event.name);
                self.put(&format!("{DETAIL}    "), &event.selector());
            }
        }
    }

    fn describe(&mut self, frame: &Frame) {
        let (layout, machine) = (&frame.layout, &frame.layout.machine);
        let kernel = machine.kernel.as_ref().map(|kernel| format!("Linux {kernel}"));
        let guest = machine.processor.hypervisor.then(|| "a virtual machine".to_owned());
        let counts = [(machine.sockets().len(), "socket"), (machine.cpus.len(), "CPU"), (machine.nodes.len(), "node")];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun));
        let facts = [
            ("Host", listed([machine.host.clone(), kernel, guest].into_iter().flatten())),
            ("Processor", machine.processor.name.clone()),
            ("Topology", listed(counts)),
            ("Modules", modules(machine)),
            ("Tables", layout.platforms.join("; ")),
        ];
        let facts = facts.into_iter().map(|(name, fact)| (name.to_owned(), fact));
        for (name, fact) in facts.chain(frame.sockets.iter().filter_map(dram)).filter(|(_, fact)| !fact.is_empty()) {
            self.put(&format!("{name:10} "), &fact);
        }
    }
}

fn modules(machine: &Machine) -> String {
    let describe = |module: &Module| {
        let size = module.size.map(|size| format!("{size} "));
        let speed = module.speed.map(|speed| format!(" at {speed}"));
        (format!("{}{}{}", size.unwrap_or_default(), module.kind, speed.unwrap_or_default()), ())
    };
    let kinds = grouped(Tier::ALL.into_iter().flat_map(|tier| machine.modules(tier)).map(describe));
    listed(kinds.into_iter().map(|(kind, modules)| format!("{} x {kind}", modules.len())))
}

fn dram(socket: &Socket) -> Option<(String, String)> {
    let dram = socket.memory(Tier::Dram)?;
    let facts = [
        dram.source.map(|source| format!("source: {}", source.name())),
        dram.fitted.map(|fitted| counted(fitted, "channel")),
        dram.peak.map(|peak| format!("peak {} ({})", peak.rate, peak.source.name())),
    ];
    Some((format!("Socket {}", socket.id?), listed(facts.into_iter().flatten())))
}
