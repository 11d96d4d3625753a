//! The report as one page that needs no script and no network.

mod axis;
mod channels;
mod chart;

use super::table::{Row, Table, capitalised, length, titled};
use super::{Digest, Report, sections};
use crate::machine::Tier;
use crate::model::{Figure, VerdictKind, shown};
use crate::report::Flow;
use crate::text::printable;

/// How every page that memtop writes begins.
pub const PAGE_START: &str = "<!doctype html>\n<html lang=\"en\" class=\"memtop\">";
/// A table with more columns of figures takes the whole width of the page.
const COLUMNS_IN_HALF: usize = 4;
const STYLE: &str = include_str!("style.css");

/// Text that is safe in an element and in a quoted attribute.
fn escaped(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities.iter().fold(printable(text).into_owned(), |text, (mark, entity)| text.replace(*mark, entity))
}

/// Each item's markup, one after the other.
fn each<T>(items: impl IntoIterator<Item = T>, markup: impl FnMut(T) -> String) -> String {
    items.into_iter().map(markup).collect()
}

fn swatch(class: &str) -> String {
    format!("<i class=\"key {class}\"></i>")
}

impl Report {
    pub fn html(&self) -> String {
        let names: Vec<_> = self.sides().iter().map(|(_, digest)| escaped(&digest.name)).collect();
        let notes = each(self.notes(), |note| format!("<li>{}</li>", escaped(&note)));
        // In a comparison the events start a row, so that before stays on the left.
        let groups = match self.second {
            Some(_) => vec![self.figures(), self.events()],
            None => vec![self.figures().into_iter().chain(self.events()).collect()],
        };
        let body = [
            format!("<header class=\"sides\">{}</header>", each(self.sides(), heading)),
            chart::charts(self),
            each(groups.iter().filter(|tables| !tables.is_empty()), |tables| {
                format!("<div class=\"cards\">{}</div>", each(tables, table))
            }),
            channels::channels(self),
            if notes.is_empty() { notes } else { format!("<section><h2>Notes</h2><ul>{notes}</ul></section>") },
        ];
        format!(
            "{PAGE_START}\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <title>memtop report: {}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<main>\n{}\n</main>\n\
             <footer>Made by memtop {}. Units are decimal: 1 GB is 10<sup>9</sup> bytes.</footer>\n</body>\n</html>\n",
            names.join(" and "),
            body.join("\n"),
            env!("CARGO_PKG_VERSION"),
        )
    }
}

fn heading((side, digest): (Option<&str>, &Digest)) -> String {
    let facts = each(sections::facts(digest), |fact| format!("<span>{}</span>", escaped(&fact)));
    let (kind, name) = (capitalised(side.unwrap_or("memory report")), escaped(&digest.name));
    format!("<div><p class=\"kind\">{kind}</p><h1>{name}</h1><p class=\"facts\">{facts}</p>{}</div>", headline(digest))
}

/// The few figures that a reader of a ticket wants first.
fn headline(digest: &Digest) -> String {
    let total = &digest.summary.total;
    let Some(mean) = total.mean() else { return String::new() };
    let limit = sections::main_verdict(digest).map(|(kind, time)| (capitalised(kind.name()), length(time)));
    let verdict = limit.as_ref().map(|(label, time)| (label.as_str(), time.clone()));
    let labels = match total.is_reads_only() {
        true => ["DRAM reads, mean", "DRAM reads, highest", "DRAM reads"],
        false => ["DRAM mean", "DRAM highest", "DRAM traffic"],
    };
    let figures = labels.into_iter().zip([mean.to_string(), shown(total.rates.highest()), total.seen().shown()]);
    let tiers = [(Tier::Pmm, "PMM mean", "PMM reads, mean"), (Tier::Hbm, "HBM mean", "HBM reads, mean")];
    let others = tiers.into_iter().filter_map(|(tier, of_total, of_reads)| {
        let flows = || digest.memories().filter(|(_, memory)| memory.tier == tier).map(|(_, memory)| &memory.flow);
        let label = if flows().any(Flow::is_reads_only) { of_reads } else { of_total };
        Some((label, Figure::sum(flows().map(Flow::mean))?.to_string()))
    });
    let tile = |(label, value): (&str, String)| format!("<div><dt>{label}</dt><dd>{}</dd></div>", escaped(&value));
    format!("<dl>{}</dl>", each(figures.chain(others).chain(verdict), tile))
}

fn table(table: &Table) -> String {
    let headings = each(table.headings, |heading| format!("<th scope=\"col\">{heading}</th>"));
    let has_keys = table.rows.iter().any(|row| row.verdict.is_some());
    let rows = each(&table.rows, |each| row(each, table.headings.len() + 1, has_keys));
    let head = if headings.is_empty() { headings } else { format!("<thead><tr><td></td>{headings}</tr></thead>") };
    let caption = each(&table.caption, |caption| format!("<p class=\"caption\">{}</p>", escaped(caption)));
    let class = if table.headings.len() > COLUMNS_IN_HALF { " class=\"wide\"" } else { "" };
    format!(
        "<section{class}><h2>{}</h2><table>{head}<tbody>{rows}</tbody></table>{caption}</section>\n",
        escaped(&table.title)
    )
}

fn row(row: &Row, columns: usize, has_keys: bool) -> String {
    let key = if has_keys { swatch(row.verdict.map_or("none", VerdictKind::name)) } else { String::new() };
    let cells = each(&row.cells, |cell| format!("<td>{}</td>", escaped(cell)));
    let detail =
        each(&row.detail, |text| format!("<tr class=\"detail\"><td colspan=\"{columns}\">{}</td></tr>", escaped(text)));
    format!("<tr><th scope=\"row\">{key}{}</th>{cells}</tr>{detail}", escaped(&row.label))
}

fn figure_title(title: &str, side: Option<&str>) -> String {
    escaped(&capitalised(&titled(title, side)))
}
