use super::*;
use anyhow::{Context, ensure};

/// Doubles each file's number, on devices that fail as a test tells them to.
#[derive(Default)]
struct Doubling {
    /// A file loses its device once for each time that it is listed.
    losses: Mutex<Vec<usize>>,
    /// Cards that do not come back after a loss.
    unplugged: Vec<usize>,
    unreadable: Option<usize>,
    panics: Option<usize>,
    last: Option<usize>,
    /// Files 0 and 1 wait here for each other.
    meeting: Option<(Sender<()>, Receiver<()>)>,
    under_way: AtomicUsize,
    most_under_way: AtomicUsize,
    finished: Mutex<Vec<(usize, Result<Doubled, String>)>>,
}

struct Device {
    card: usize,
    is_lost: bool,
}

/// The result, and the card that gave it.
type Doubled = (usize, usize);

impl Stages for Doubling {
    type Device = Device;
    type Loaded = usize;
    type Solved = Doubled;

    fn bytes(&self, _: usize, _: Option<&usize>) -> usize {
        100
    }

    fn read(&self, file: usize) -> Result<usize> {
        self.most_under_way.fetch_max(self.under_way.fetch_add(1, Relaxed) + 1, Relaxed);
        ensure!(self.unreadable != Some(file), "unreadable");
        Ok(file)
    }

    fn solve(&self, device: &mut Device, file: usize, number: usize) -> Result<Doubled> {
        assert_ne!(self.panics, Some(file));
        match (&self.meeting, file) {
            (Some((sender, _)), 0) => sender.send_timeout((), Duration::from_secs(60))?,
            (Some((_, receiver)), 1) => receiver.recv_timeout(Duration::from_secs(60))?,
            _ => {}
        }
        let mut losses = self.losses.lock().unwrap();
        device.is_lost |= losses.extract_if(.., |lost| *lost == file).next().is_some();
        if device.is_lost {
            return Err(Error::DeviceLost("reset".into())).context("plane 3");
        }
        Ok((2 * number, device.card))
    }

    fn reopen(&self, lost: &Device) -> Result<Device> {
        ensure!(!self.unplugged.contains(&lost.card), "it is gone");
        Ok(Device { card: lost.card, is_lost: false })
    }

    fn finish(&self, file: usize, solved: Result<Doubled>, _: Duration) -> ControlFlow<()> {
        self.under_way.fetch_sub(1, Relaxed);
        self.finished.lock().unwrap().push((file, solved.map_err(|error| format!("{error:#}"))));
        if self.last == Some(file) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Doubling {
    /// The results of 200 files, by file.
    fn run(&self, cards: usize, bytes: usize) -> Vec<Result<Doubled, String>> {
        let devices = (0..cards).map(|card| Device { card, is_lost: false }).collect();
        run(self, 200, devices, Limits { threads: 3, bytes, files: 1 });
        let mut finished = self.finished.lock().unwrap().clone();
        finished.sort();
        assert!(finished.is_sorted_by(|a, b| a.0 < b.0), "a file was finished twice");
        assert!(finished.iter().all(|(file, got)| got.iter().all(|got| got.0 == 2 * file)));
        finished.into_iter().map(|pair| pair.1).collect()
    }
}

fn failures(results: &[Result<Doubled, String>]) -> Vec<usize> {
    (0..results.len()).filter(|&file| results[file].is_err()).collect()
}

#[test]
fn two_devices_work_at_once_and_each_file_is_done_once() {
    let results = Doubling { meeting: Some(bounded(0)), ..Default::default() }.run(2, usize::MAX);
    assert_eq!((results.len(), failures(&results)), (200, vec![]));
    assert_ne!(results[0].as_ref().unwrap().1, results[1].as_ref().unwrap().1);
}

#[test]
fn a_file_is_retried_on_a_fresh_device_but_not_for_ever() {
    let losses = Mutex::new(vec![5, 9, 9, 20, 20, 20, 20]);
    let results = Doubling { losses, ..Default::default() }.run(1, usize::MAX);
    assert_eq!((results.len(), failures(&results)), (200, vec![20]));
    assert!(results[20].as_ref().unwrap_err().contains("device was lost"));
}

#[test]
fn a_device_that_stays_away_leaves_the_rest_to_the_others() {
    let stages =
        || Doubling { losses: vec![7].into(), unplugged: vec![0, 1], ..Default::default() };
    let results = stages().run(2, usize::MAX);
    assert_eq!((results.len(), failures(&results)), (200, vec![7]));
    let alone = stages().run(1, 300);
    assert!(
        alone.len() < 200 && alone.iter().flat_map(|r| r.clone().err()).any(|e| e.contains("gone"))
    );
}

#[test]
fn a_bad_file_or_a_panic_fails_only_that_file() {
    let results =
        Doubling { unreadable: Some(3), panics: Some(8), ..Default::default() }.run(1, 500);
    assert_eq!((results.len(), failures(&results)), (200, vec![3, 8]));
}

#[test]
fn the_queues_and_the_budget_bound_the_files_under_way() {
    // Three readers, one solver, three in the queue and three writers.
    for (bytes, most) in [(usize::MAX, 10), (250, 2), (1, 1)] {
        let stages = Doubling::default();
        assert_eq!(stages.run(1, bytes).len(), 200);
        assert!(stages.most_under_way.into_inner() <= most);
    }
}

#[test]
fn a_break_ends_the_run() {
    assert!(Doubling { last: Some(0), ..Default::default() }.run(1, 1).len() < 200);
}
