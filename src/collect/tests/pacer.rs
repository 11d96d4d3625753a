use super::*;
use crate::collect::Pacer;

fn pacer(tree: &Fixture, kernel: &FakeKernel, mode: Mode) -> Pacer {
    let machine = host::discover(&tree.root());
    let catalog = Catalog::load(&machine.processor, None).unwrap();
    let interval = Duration::from_millis(10);
    let options =
        Options { mode, interval, peaks: Default::default(), probe: false, processes: false, isolated: false };
    Pacer::start_in(Environment::new(tree.root(), Arc::new(kernel.clone()), catalog), &machine, options).unwrap()
}

/// The faults of the first sample that was begun after now.
fn next_faults(pacer: &Pacer) -> Vec<String> {
    let (_, sample) = pacer.wait_for(pacer.ring().numbers().end + 1).unwrap();
    sample.notes.faults.iter().map(|fault| format!("{} {}", fault.collector, fault.reason)).collect()
}

#[test]
fn sampling_goes_on_while_the_caller_is_held_up_and_nothing_is_lost() {
    let tree = cascade_lake(1, 1);
    let pacer = pacer(&tree, &FakeKernel::default(), Mode::Basic);
    assert!(pacer.ring().wait_for(5, 60 * SECOND).is_some());
    let samples: Vec<_> = (0..20).map(|number| pacer.wait_for(number).unwrap()).collect();
    assert!(samples.iter().map(|(number, _)| *number).eq(0..20));
    assert!(samples.is_sorted_by(|(_, earlier), (_, later)| earlier.uptime < later.uptime));
}

#[test]
fn a_lone_collector_gets_no_thread_and_is_named_if_it_panics() {
    let (tree, kernel) = (cascade_lake(1, 1), FakeKernel::default());
    let pacer = pacer(&tree, &kernel, Mode::Basic);
    fn on_own_thread() -> bool {
        std::thread::current().name() == Some("collect-uncore")
    }
    kernel.set(|it| it.spoil = Some(|_| on_own_thread().then(|| panic!("it has a thread"))));
    assert_eq!(next_faults(&pacer), [""; 0]);
    kernel.set(|it| it.spoil = Some(|_| panic!("a fault in a collector")));
    assert!(next_faults(&pacer)[0].starts_with("uncore has crashed"));
}

#[test]
fn one_of_several_collectors_that_hangs_is_named() {
    let (tree, kernel) = (cascade_lake(1, 1), FakeKernel::default());
    let pacer = pacer(&tree, &kernel, Mode::Default);
    kernel.set(|it| it.hang = Some(|request| request.pinned));
    assert!(next_faults(&pacer).contains(&"uncore is not answering".to_owned()));
    kernel.set(|it| it.hang = None);
}
