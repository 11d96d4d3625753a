use super::*;
use crate::testing::*;
#[test]
fn smoke() {
    let ring = crate::timeline::Ring::default();
    let mut sim = Simulation::new(server(2, 6, 4));
    let samples: Vec<_> = (0..300).map(|_| sim.step(Load::BUSY)).collect();
    samples.iter().for_each(|s| ring.push(s.clone()));
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("a");
    Recorder::start(&ring, &path, &Options::default()).unwrap().finish().unwrap();
    let mut t = open(&path, false).unwrap();
    assert_eq!(t.range().unwrap(), 0..300);
    let mut got = vec![];
    t.read(130, &mut |_, s| {
        got.push(s);
        std::ops::ControlFlow::Continue(())
    })
    .unwrap();
    assert!(got == samples[130..]);
    assert_eq!(t.take_warnings(), Vec::<String>::new());
}
