//! The flags of every command that shows the dashboard, over the config file's defaults.

use anyhow::Result;
use clap::ValueEnum;

use crate::commands::Misuse;
use crate::config::Config;
use crate::ui::panes::Panes;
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
    /// Open this pane: overview, channels, cores, processes, latency or machine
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

impl ViewArgs {
    pub fn resolve(&self, config: &Config) -> Result<View> {
        let mouse = switch(self.mouse, self.no_mouse).or(config.switch("mouse")?).unwrap_or(true);
        Ok(View { panes: self.panes(config)?, theme: self.theme(config)?, mouse })
    }

    fn panes(&self, config: &Config) -> Result<Panes> {
        let (sort, filter) = (self.sort.as_deref(), self.filter.as_deref());
        let pane = or_config(self.pane.as_deref(), config, "pane", |pane| Panes::new(None, None, Some(pane)))?;
        // Columns differ from pane to pane, so a default that fits its own pane gives way to `--pane`.
        let own_pane =
            config.get("pane", str::parse::<String>)?.filter(|own| Panes::new(None, None, Some(own)).is_ok());
        let (own_pane, pane) = (own_pane.as_deref(), pane.as_deref());
        let default_sort = or_config(sort, config, "sort", |sort| Panes::new(Some(sort), None, own_pane))?;
        let default_filter = or_config(filter, config, "filter", |filter| Panes::new(None, Some(filter), own_pane))?;
        let sort = sort.or(default_sort.as_deref().filter(|sort| Panes::new(Some(sort), None, pane).is_ok()));
        let filter = filter.or(default_filter.as_deref().filter(|filter| Panes::new(None, Some(filter), pane).is_ok()));
        Ok(Panes::new(sort, filter, pane).map_err(Misuse)?)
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

/// The flag, or else the config file's text for `key`, which has to pass `check`.
fn or_config(
    flag: Option<&str>,
    config: &Config,
    key: &str,
    check: impl FnOnce(&str) -> Result<Panes, String>,
) -> Result<Option<String>> {
    match flag {
        Some(text) => Ok(Some(text.to_owned())),
        None => config.get(key, |text| check(text).map(|_| text.to_owned())),
    }
}
