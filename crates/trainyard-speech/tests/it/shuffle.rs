//! Features joined with targets, and shuffled.

use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;

use trainyard_io::npy;
use trainyard_speech::{Error, Result, ShuffleOptions, ShuffleReport, shuffle};

use crate::{Folder, assert_fails};

/// Each frame's feature is its target.
const FEATURES: &str = "a [\n 1\n 2\n 3 ]\nb [\n 4\n 5 ]\nc [\n 6 ]\n";

fn run(folder: &Folder, features: &Path, options: &ShuffleOptions) -> Result<ShuffleReport> {
    shuffle(features, folder.path("ali"), folder.path("out"), options, |_| Continue(()))
}

fn sorted_targets(folder: &Folder) -> Vec<i32> {
    let read = |name| Vec::from_iter(npy::read::<i32>(folder.path(name)).unwrap());
    let mut targets = read("out/targets.npy");
    assert_eq!(read("out/features.npy"), targets);
    targets.sort_unstable();
    targets
}

#[test]
fn frames_are_joined_by_key_and_dropped_only_on_request() {
    let folder = Folder::new();
    let features = folder.write("feats", FEATURES);
    folder.write("ali", "z 9\nb 4 5 9\na 1 2\n");
    let fails = |options| run(&folder, &features, &options).unwrap_err();
    let error = fails(ShuffleOptions::default());
    assert!(matches!(error.root(), Error::TargetMismatch { frames: 3, targets: 2, .. }));
    let trimming = ShuffleOptions { trim: 1, ..Default::default() };
    assert!(matches!(fails(trimming.clone()).root(), Error::NoTargets { .. }));

    let options = ShuffleOptions { skip_missing: true, ..trimming };
    let report = run(&folder, &features, &options).unwrap();
    assert_eq!(sorted_targets(&folder), [1, 2, 4, 5]);
    assert_eq!((report.frames.read, report.frames.served, report.frames.dropped), (6, 4, 2));
    assert_eq!((report.skipped_utterances, report.trimmed_utterances), (1, 2));
    assert_eq!(report.unused_targets, ["z"]);
}

#[test]
fn a_permissive_script_loses_only_its_missing_entries() {
    let folder = Folder::new();
    folder.write("feats", FEATURES);
    folder.write("ali", "a 1 2 3\nb 4 5\n");
    let script = folder.write("feats.scp", "b gone:2\na feats:2\n");
    assert_fails(run(&folder, &script, &Default::default()), "gone");
    let report = run(&folder, &folder.specify("scp,p", "feats.scp"), &Default::default()).unwrap();
    assert_eq!(sorted_targets(&folder), [1, 2, 3]);
    assert!(report.unreadable[0].to_string().contains("feats.scp, line 1"));
}

#[test]
fn a_job_that_is_stopped_at_any_step_leaves_nothing() {
    let folder = Folder::new();
    let features = folder.write("feats", FEATURES);
    let targets = folder.write("ali", "a 1 2 3\nb 4 5\nc 6\n");
    for last in [(1, 0, None), (3, 0, None), (3, 6, Some(6))] {
        let stopped = shuffle(&features, &targets, folder.path("out"), &Default::default(), |at| {
            if (at.utterances, at.written, at.total) == last { Break(()) } else { Continue(()) }
        });
        assert!(matches!(stopped, Err(Error::Stopped)));
        assert!(!folder.path("out").exists());
    }
}
