//! The flags of every command that shows the dashboard, over the config file's defaults.

use anyhow::Result;
use clap::ValueEnum;

use crate::commands::Misuse;
use crate::config::Config;
use crate::replay::Wake;
use crate::ui::panes::{HostsPane, Panes};
use crate::ui::shell::{Fleet, FleetShell};
use crate::ui::theme::{ColorDepth, Theme};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "View")]
pub struct ViewArgs {
    /// Sort by this column, such as total or read
    #[arg(long, value_name = "COLUMN", allow_hyphen_values = true)]
    sort: Option<String>,
    /// Show only the rows that match, such as 'socket=1', 'pmm' or 'read>5GB/s'
    #[arg(long, value_name = "EXPR")]
    filter: Option<String>,
    /// Open this pane: overview, channels, cores, processes, latency, machine or path
    #[arg(long, value_name = "NAME")]
    pane: Option<String>,
    /// A built-in theme, one of your own, or a file
    #[arg(long, value_name = "NAME")]
    theme: Option<String>,
    /// How many colours to use [default: as the terminal says]
    #[arg(long, alias = "colour", value_name = "DEPTH", ignore_case = true)]
    color: Option<ColorDepth>,
    /// Draw with ASCII only
    #[arg(long, overrides_with = "no_ascii")]
    ascii: bool,
    /// Draw as the locale allows, whatever the config file says
    #[arg(long, hide_short_help = true)]
    no_ascii: bool,
    /// Leave the mouse to the terminal, for selecting text
    #[arg(long, overrides_with = "mouse")]
    no_mouse: bool,
    /// Use the mouse, whatever the config file says
    #[arg(long, hide_short_help = true)]
    mouse: bool,
}

pub struct View {
    pub panes: Panes,
    pub theme: Theme,
    pub mouse: bool,
}

pub struct HostsView {
    pane: HostsPane,
    /// The pane that a host's dashboard opens on.
    first_pane: Option<String>,
    theme: Theme,
    pub mouse: bool,
}

impl HostsView {
    pub fn into_shell(self, fleet: Fleet, wake: Wake) -> FleetShell {
        FleetShell::new(fleet, self.pane, self.first_pane, self.theme, wake)
    }
}

impl ViewArgs {
    /// The config file's sort and filter are for one machine's tables, so the Hosts pane takes only the flags.
    pub fn for_hosts(&self, config: &Config) -> Result<HostsView> {
        let View { theme, mouse, .. } = self.resolve(config)?;
        let pane = HostsPane::new(self.sort.as_deref(), self.filter.as_deref()).map_err(Misuse)?;
        let first_pane = self.pane.clone().or(config.get("pane", str::parse::<String>)?);
        Ok(HostsView { pane, first_pane, theme, mouse })
    }

    pub fn resolve(&self, config: &Config) -> Result<View> {
        let mouse = switch(self.mouse, self.no_mouse).or(config.switch("mouse")?).unwrap_or(true);
        Ok(View { panes: self.panes(config)?, theme: self.theme(config)?, mouse })
    }

    fn panes(&self, config: &Config) -> Result<Panes> {
        let chosen = |key, flag: &Option<String>, check: fn(Option<&str>) -> Result<Panes, String>| -> Result<_> {
            check(flag.as_deref()).map_err(|error| Misuse(format!("--{key}: {error}")))?;
            Ok(flag.clone().or(config.get(key, |text| check(Some(text)).map(|_| text.to_owned()))?))
        };
        let sort = chosen("sort", &self.sort, |sort| Panes::new(sort, None, None))?;
        let filter = chosen("filter", &self.filter, |filter| Panes::new(None, filter, None))?;
        let pane = chosen("pane", &self.pane, |pane| Panes::new(None, None, pane))?;
        Ok(Panes::new(sort.as_deref(), filter.as_deref(), pane.as_deref()).map_err(Misuse)?)
    }

    fn theme(&self, config: &Config) -> Result<Theme> {
        let parse_depth = |text: &str| ColorDepth::from_str(text, true).map_err(|_| "give none, 16, 256 or truecolor");
        let depth = self.color.or(config.get("color", parse_depth)?);
        let ascii = switch(self.ascii, self.no_ascii).or(config.switch("ascii")?).unwrap_or(false);
        let load = |name: Option<&str>| Theme::load(name, depth, ascii);
        match &self.theme {
            Some(name) => Ok(load(Some(name)).map_err(|error| Misuse(format!("{error:#}")))?),
            None => config.get("theme", |name| load(Some(name)))?.map_or_else(|| load(None), Ok),
        }
    }
}

fn switch(on: bool, off: bool) -> Option<bool> {
    (on || off).then_some(on)
}
