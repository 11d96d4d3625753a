//! Opens the best sources that a machine has, and describes them in a layout.

use std::sync::Arc;
use std::time::Duration;

use super::Options;
use super::absent::{Outcome, standing_gaps};
use super::caveats::{fallback_caveat, hidden_processes_caveat, population_caveat, standing_caveats};
use super::clocks::Clocks;
use super::path::PathPlan;
use super::plan::{
    Chosen, Planned, arrange_turns, plan_cores, plan_fills, plan_memory, plan_profiles, plan_sockets, try_recipes,
};
use super::sources::{CollectorSet, cgroup, counters, powercap, probe, resctrl, system, tsc};
use crate::host::{self, Pmu, Root};
use crate::machine::{Machine, Tier, distinct};
use crate::perf::profile::ProfileSource;
use crate::perf::{Kernel, Linux};
use crate::platform::{Catalog, Role};
use crate::processes::{FillEvent, ProcessCalls};
use crate::sample::{Caveat, Gap, Layout, MemoryInfo, Metric, Mode, Place, Problem, Quantity, Rating, Source};
use crate::units::{CpuId, SocketId};

/// What stays the same when the counters are opened anew.
pub struct Environment {
    pub root: Root,
    pub kernel: Arc<dyn Kernel>,
    pub catalog: Catalog,
    pub clocks: Arc<dyn Fn() -> Clocks + Send + Sync>,
    pub cgroup_limit: cgroup::ReadLimit,
    pub process_calls: ProcessCalls,
    /// How long one sample waits for a collector. One that misses this is not waited for until it has answered.
    pub timeout: Duration,
}

impl Environment {
    pub fn of_system(machine: &Machine) -> anyhow::Result<Self> {
        let own_tables = crate::paths::platforms_dir();
        let catalog = Catalog::load(&machine.processor, own_tables.as_deref())?;
        Ok(Self {
            cgroup_limit: cgroup::own_limit,
            process_calls: ProcessCalls::SYSTEM,
            ..Self::new(Root::system(), Arc::new(Linux), catalog)
        })
    }

    /// On the machine's own clocks.
    pub fn new(root: Root, kernel: Arc<dyn Kernel>, catalog: Catalog) -> Self {
        Self {
            root,
            kernel,
            catalog,
            clocks: Arc::new(Clocks::now),
            cgroup_limit: || None,
            process_calls: ProcessCalls::NONE,
            timeout: Duration::from_secs(1),
        }
    }
}

pub struct Opened {
    /// Its groups are those of `sets`, in order.
    pub layout: Layout,
    pub sets: Vec<NamedCollectors>,
    /// What tells processes apart.
    pub fills: Vec<FillEvent>,
    pub profiles: Vec<ProfileSource>,
}

pub struct NamedCollectors {
    pub name: String,
    pub set: CollectorSet,
    pub is_probe: bool,
}

/// `former_sockets` stay listed, even if all their CPUs have gone offline.
pub fn open(
    environment: &Environment,
    machine: &Machine,
    options: &Options,
    former_sockets: &[Option<SocketId>],
) -> Opened {
    let machine = &environment.catalog.check_labels(machine);
    let pmus = host::pmus(&environment.root);
    let layout = Layout {
        epoch: jiff::Timestamp::now().as_nanosecond() as u64,
        mode: options.mode,
        machine: machine.clone(),
        peaks: options.peaks.clone(),
        ..Layout::default()
    };
    let (sets, outcomes, memory_groups) = Default::default();
    let mut setup = Setup { environment, machine, options, pmus: &pmus, layout, sets, outcomes, memory_groups };
    // The most valuable first, in case descriptors run out.
    setup.controllers();
    let fills = setup.cores();
    setup.system();
    setup.path();

    let Setup { mut layout, mut sets, outcomes, .. } = setup;
    sets.retain(|named| !named.set.groups.is_empty());
    for named in &mut sets {
        named.set.groups.iter_mut().for_each(|group| group.collector.clone_from(&named.name));
        layout.groups.extend(named.set.groups.iter().cloned());
    }
    let sockets = machine.sockets().into_iter().map(Some).chain(former_sockets.iter().copied());
    layout.sockets = distinct(sockets.chain(layout.memories.iter().map(|memory| memory.socket)));
    layout.gaps.extend(standing_gaps(&layout, &outcomes));
    let caveats = standing_caveats(&layout, outcomes.into_iter().flat_map(|outcome| outcome.caveats).collect());
    layout.caveats.extend(caveats);
    if options.processes || options.mode > Mode::Basic {
        layout.caveats.extend(hidden_processes_caveat(&environment.root));
    }
    layout.caveats.extend(super::failed::caveats_for(&layout, &options.failed));
    let mut cores = try_recipes(Role::Core, options.mode, &environment.catalog, machine, &pmus);
    let profiles = cores.find_map(|(_, chosen)| Some(plan_profiles(&chosen.ok()?, machine, &pmus))).unwrap_or_default();
    Opened { layout, sets, fills, profiles }
}

struct Setup<'a> {
    environment: &'a Environment,
    machine: &'a Machine,
    options: &'a Options,
    pmus: &'a [Pmu],
    layout: Layout,
    sets: Vec<NamedCollectors>,
    outcomes: Vec<Outcome>,
    /// What the memory controllers count.
    memory_groups: Vec<Planned>,
}

impl<'a> Setup<'a> {
    fn add(&mut self, name: &str, set: CollectorSet) {
        self.sets.push(NamedCollectors { name: name.to_owned(), set, is_probe: false });
    }

    /// Picks the role's recipe, and appends an outcome for it. [`Self::fail`] updates that outcome until the next call.
    fn choose(&mut self, role: Role) -> Option<Chosen<'a>> {
        let (catalog, processor) = (&self.environment.catalog, &self.machine.processor);
        let mut attempts = try_recipes(role, self.options.mode_of(role), catalog, self.machine, self.pmus);
        let chosen = attempts.find_map(|(_, outcome)| outcome.ok());
        self.outcomes.push(match &chosen {
            Some(chosen) => Outcome::of(chosen, processor),
            None => Outcome::without_pmu(role, catalog, processor),
        });
        chosen
    }

    fn fail(&mut self, problem: Problem) {
        if let Some(outcome) = self.outcomes.last_mut() {
            outcome.problem = Some(problem);
        }
    }

    fn open(&mut self, chosen: &Chosen, plan: Vec<Planned>) -> Option<CollectorSet> {
        if chosen.recipe.role != Role::Power && !self.layout.platforms.contains(&chosen.part.title) {
            self.layout.platforms.push(chosen.part.title.clone());
        }
        self.note_isolated_readers(chosen.recipe.role, &plan);
        self.open_counters(chosen.recipe.role, plan)
    }

    fn open_counters(&mut self, role: Role, plan: Vec<Planned>) -> Option<CollectorSet> {
        let spare = if role == Role::Dram { self.hbm_bandwidth_events() } else { 0 };
        counters::open(plan, spare, &self.environment.kernel, &self.environment.root)
            .map_err(|problem| self.fail(problem))
            .ok()
    }

    /// HBM is opened after DRAM, whose queue counters must leave it these descriptors.
    fn hbm_bandwidth_events(&self) -> usize {
        let mut attempts = try_recipes(Role::Hbm, Mode::Basic, &self.environment.catalog, self.machine, self.pmus);
        let chosen = attempts.find_map(|(_, outcome)| outcome.ok());
        let plan = chosen.map(|chosen| plan_memory(&chosen, self.machine, self.environment.kernel.as_ref()).1);
        plan.iter().flatten().filter(|it| counters::counts_bandwidth(it)).map(|it| it.request.configs.len()).sum()
    }

    fn controllers(&mut self) {
        let mut uncore = CollectorSet::default();
        for role in [Role::Dram, Role::Hbm] {
            uncore.append(self.memory(role).unwrap_or_default());
        }
        let power =
            self.choose(Role::Power).and_then(|chosen| self.open(&chosen, plan_sockets(&chosen))).unwrap_or_default();
        let counted =
            |quantity: &Quantity| power.groups.iter().flat_map(|group| &group.series).any(|s| s.quantity == *quantity);
        let lacking: Vec<_> =
            [Quantity::DramJoules, Quantity::PackageJoules].into_iter().filter(|q| !counted(q)).collect();
        uncore.append(power);
        self.add("uncore", uncore);
        let once_per_socket = self.environment.catalog.counts_energy_once_per_socket(&self.machine.processor);
        match powercap::open(&self.environment.root, &lacking, once_per_socket) {
            Ok(set) => self.add("powercap", set),
            // If perf has a `power` PMU, its refusal has already been noted, and has the better remedy.
            Err(problem) if self.pmus.iter().all(|pmu| pmu.name != "power") => self.fail(problem),
            Err(_) => {}
        }
    }

    fn memory(&mut self, role: Role) -> Option<CollectorSet> {
        let chosen = self.choose(role)?;
        let kernel = self.environment.kernel.as_ref();
        let (memories, mut plan) = plan_memory(&chosen, self.machine, kernel);
        // A memtop that counts only DRAM bandwidth may pin the last free counters, so that its totals are exact.
        let needs_more =
            chosen.mode > Mode::Basic || memories.iter().any(|own| own.tier == Tier::Pmm && !own.unconfirmed);
        counters::unpin_without_room(&mut plan, if needs_more { 2 } else { 1 }, kernel);
        let mut set = self.open(&chosen, arrange_turns(plan.clone(), &[], kernel))?;
        // A memtop that started at the same moment, as two services do at boot, may have found the same room.
        if needs_more && counters::unpin_without_room(&mut plan, 1, kernel) {
            drop(set);
            set = self.open_counters(role, arrange_turns(plan.clone(), &[], kernel))?;
        }
        self.memory_groups.extend(plan);
        self.layout.caveats.extend(memories.iter().filter_map(|memory| population_caveat(&chosen, memory)));
        self.layout.memories.extend(memories);
        Some(set)
    }

    fn path(&mut self) {
        let Environment { catalog, kernel, root, .. } = self.environment;
        let plan = PathPlan::new(
            root,
            kernel.as_ref(),
            catalog,
            self.machine,
            self.pmus,
            self.options.mode,
            &self.memory_groups,
        );
        let (set, outcomes) = plan.open(kernel, root, &mut self.layout);
        self.outcomes.extend(outcomes);
        self.add("path", set);
    }

    fn has_dram(&self) -> bool {
        self.layout.memories.iter().any(|memory| memory.tier == Tier::Dram)
    }

    /// Makes `source` the DRAM bandwidth of the sockets that `set` counts.
    fn fall_back(&mut self, source: Source, set: &CollectorSet) {
        let sockets = set.groups.iter().flat_map(|group| &group.series).filter_map(|series| match series.place {
            Place::Memory(socket, _) => socket,
            Place::Cpu(cpu) => self.machine.cpu(cpu).map(|cpu| cpu.socket),
            _ => None,
        });
        for socket in distinct(sockets.map(Some)) {
            // A guest's modules say nothing of the host's channels.
            let listed = Some(self.machine).filter(|machine| !machine.processor.hypervisor);
            let rating = listed.map(|machine| Rating::from_firmware(machine, socket, Tier::Dram)).unwrap_or_default();
            self.layout.memories.push(MemoryInfo { socket, source, rating, ..MemoryInfo::default() });
        }
        let instead_of = self.outcomes.first().and_then(|dram| dram.problem.as_ref());
        self.layout.caveats.push(fallback_caveat(source, self.machine, instead_of));
    }

    fn cores(&mut self) -> Vec<FillEvent> {
        let resctrl = (!self.has_dram()).then(|| resctrl::open(&self.environment.root, self.machine)).flatten();
        if let Some((set, partial)) = resctrl {
            self.fall_back(Source::Resctrl, &set);
            let from_resctrl = self.layout.memories.iter_mut().filter(|memory| memory.source == Source::Resctrl);
            from_resctrl.for_each(|memory| memory.partial = partial.is_some());
            self.layout.caveats.extend(partial);
            self.add(Source::Resctrl.name(), set);
        }
        let Some(chosen) = self.choose(Role::Core) else { return self.no_attribution() };
        let fills = plan_fills(&chosen, self.machine, self.options.isolated);
        let mut cores = CollectorSet::default();
        if let Some(estimate) =
            (!self.has_dram() && !fills.is_empty()).then(|| self.open(&chosen, fills.clone())).flatten()
        {
            self.fall_back(Source::Cores, &estimate);
            cores = estimate;
        }
        // The process sampler takes a counter for each fill event, and so do the estimate and a command's own count.
        let both = self.options.for_command && self.options.processes;
        let reserved = vec![fills.clone(); 1 + usize::from(!cores.groups.is_empty()) + usize::from(both)].concat();
        let plan = plan_cores(&chosen, self.machine, self.options.isolated);
        let plan = arrange_turns(plan, &reserved, self.environment.kernel.as_ref());
        if let Some(set) = (!plan.is_empty()).then(|| self.open(&chosen, plan)).flatten() {
            cores.append(set);
            cores.append(tsc::open());
        }
        self.note_isolated_cpus(&cores);
        self.add("cores", cores);
        if fills.is_empty() || self.outcomes.last().is_some_and(|core| core.problem.is_some()) {
            return self.no_attribution();
        }
        self.layout.sampled = fills.iter().map(|planned| planned.group.clone()).collect();
        self.layout.sampled.dedup_by(|a, b| a.unit == b.unit);
        let events = |planned: &Planned| -> Vec<_> {
            let each = planned.request.configs.iter().zip(&planned.group.series);
            each.map(|(config, series)| FillEvent {
                cpu: planned.request.cpu,
                config: *config,
                bytes_per_count: series.scale,
            })
            .collect()
        };
        fills.iter().flat_map(events).collect()
    }

    fn no_attribution(&mut self) -> Vec<FillEvent> {
        let known = self.outcomes.last().and_then(|core| core.problem.clone());
        let problem = known.unwrap_or_else(Problem::no_fill_event);
        self.layout.gaps.push(Gap { figure: Metric::Processes, socket: None, problem });
        Vec::new()
    }

    /// The kernel reads a socket's uncore on one CPU of its own choosing, isolated or not.
    fn note_isolated_readers(&mut self, role: Role, plan: &[Planned]) {
        let isolated = |cpu: &CpuId| self.machine.cpu(*cpu).is_some_and(|cpu| cpu.isolated);
        let readers = distinct(plan.iter().map(|planned| planned.request.cpu).filter(isolated));
        if role == Role::Dram && !readers.is_empty() {
            let text = format!(
                "the kernel reads the memory controllers on isolated CPUs {}, so memtop interrupts them; --basic and a longer interval do so least",
                host::format_cpu_list(&readers)
            );
            self.layout.caveats.push(Caveat::new(Metric::Dram, None, text));
        }
    }

    fn note_isolated_cpus(&mut self, cores: &CollectorSet) {
        let skipped: Vec<_> = self.machine.cpus.iter().filter(|cpu| cpu.isolated).map(|cpu| cpu.id).collect();
        if self.options.isolated || skipped.is_empty() || cores.groups.is_empty() {
            return;
        }
        let text =
            format!("isolated CPUs {} are left out: pass --isolated to count them", host::format_cpu_list(&skipped));
        let figures = [Metric::Stall, Metric::Verdict, Metric::Processes];
        self.layout.caveats.extend(figures.map(|figure| Caveat::new(figure, None, &text)));
    }

    fn system(&mut self) {
        if self.options.mode > Mode::Basic {
            let mut files = system::open(&self.environment.root, self.machine);
            files.append(cgroup::open(self.environment.cgroup_limit));
            self.add("system", files);
        } else if !self.options.probe {
            return;
        }
        let machine = Arc::new(self.machine.clone());
        let with_memory =
            machine.nodes.iter().filter(|node| node.size.is_none_or(|size| size.0 > 0.0)).map(|node| node.id);
        // A kernel without NUMA lists no node, and has one.
        for node in with_memory.chain(machine.nodes.is_empty().then(Default::default)) {
            self.sets.push(NamedCollectors {
                name: format!("node {node} probe"),
                set: probe::open(&machine, node),
                is_probe: true,
            });
        }
    }
}
