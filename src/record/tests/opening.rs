//! Telling files apart, following them, and reading pipes.

use std::fs::{self, File};
use std::io::Write;

use super::*;

#[test]
fn each_kind_of_wrong_file_gets_its_own_message() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    assert_says(&refusal(open(&path, false)), "no such file");
    assert_says(&refusal(open(folder.path(), false)), "holds no recording");

    let mut foreign = std::io::Cursor::new(Vec::new());
    mcap::WriteOptions::new().profile("ros2").create(&mut foreign).unwrap().finish().unwrap();
    let cases: [(&[u8], &str); 5] = [
        (b"", "it is empty"),
        (b"\x1f\x8b\x08\0\0\0", "zcat"),
        (b"PERFILE2h\0\0", "perf's binary data"),
        (foreign.get_ref(), "another program's MCAP"),
        (&mcap::MAGIC[..5], "no whole sample"),
    ];
    for (bytes, message) in cases {
        fs::write(&path, bytes).unwrap();
        assert_says(&refusal(open(&path, false)), message);
    }
}

#[test]
fn a_recording_with_a_damaged_magic_is_still_one() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&[b"#", &encode(&samples(3))[1..]].concat()).unwrap();
    assert_eq!(read_path(file.path()), samples(3));
}

#[test]
fn a_followed_file_grows_until_it_is_closed() {
    let written = samples(130);
    let pieces = pieces(&written);
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&pieces[0]).unwrap();
    let (mut followed, mut fixed) = (open(file.path(), true).unwrap(), open(file.path(), false).unwrap());
    for number in 1..130 {
        let (first, second) = pieces[number].split_at(pieces[number].len() / 2);
        file.write_all(first).unwrap();
        assert_eq!(read(&mut *followed, number as u64, 9), []);
        file.write_all(second).unwrap();
        assert_eq!(read(&mut *followed, number as u64, 9), written[number..=number]);
        assert!(followed.growing());
    }
    file.write_all(&pieces[130]).unwrap();
    assert!(!followed.growing());
    assert_eq!(followed.take_warnings(), [""; 0]);
    assert_eq!((fixed.range().unwrap(), fixed.growing()), (0..1, false));
}

#[test]
fn a_followed_file_that_is_overwritten_is_an_error() {
    let (file, written) = (tempfile::NamedTempFile::new().unwrap(), samples(20));
    for replacement in [&written[3..4], &written[3..]] {
        fs::write(&file, pieces(&written)[..3].concat()).unwrap();
        let mut followed = open(file.path(), true).unwrap();
        fs::write(&file, encode(replacement)).unwrap();
        assert_says(&refusal(followed.range()), "overwritten");
    }
}

#[test]
fn a_pipe_opens_at_its_first_sample_and_can_be_read_again() {
    let (folder, written) = (tempfile::tempdir().unwrap(), samples(200));
    let (path, pieces) = (folder.path().join("pipe"), pieces(&written));
    make_pipe(&path);
    let mut pipe = File::options().read(true).write(true).open(&path).unwrap();
    pipe.write_all(&pieces[0]).unwrap();
    let mut timeline = open(&path, false).unwrap();
    assert_eq!((timeline.range().unwrap(), timeline.growing()), (0..1, true));

    pipe.write_all(&pieces[1..200].concat()).unwrap();
    drop(pipe);
    wait_until(|| !timeline.growing());
    assert!(read_all(&mut *timeline) == written);
    assert_eq!(read(&mut *timeline.reopen().unwrap(), 7, 1), written[7..8]);
    assert_one_warning(&timeline.take_warnings(), "cut short");
}
