use std::fs;
use std::io::Read;
use std::path::Path;

use trainyard_io::{Input, Output, OutputGroup, ctm, transcript, write_file};

use crate::{assert_fails, gzip, input};

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn text(mut input: Input) -> String {
    let mut text = String::new();
    input.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn joined_gzip_members_are_all_read() {
    assert_eq!(text(input([gzip("one "), gzip("two")].concat())), "one two");
}

#[test]
fn gzip_cut_short_is_an_error() {
    let packed = gzip("u1 a b\nu2 c d\n");
    assert_fails(transcript::read(input(&packed[..packed.len() - 3]), None), "cut short");
}

#[test]
fn a_missing_file_is_named() {
    assert_fails(Input::open("no/such.ark"), "no/such.ark: ");
}

#[test]
fn the_old_file_stays_until_commit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.gz");
    write_file(&path, "old").unwrap();
    assert_eq!(fs::read(&path).unwrap()[..2], [0x1f, 0x8b]);
    for commit in [false, true] {
        let mut output = Output::create(&path).unwrap();
        output.put(b"new").unwrap();
        assert_eq!(text(Input::open(&path).unwrap()), "old");
        if commit {
            output.commit().unwrap();
        }
    }
    assert_eq!(text(Input::open(&path).unwrap()), "new");
    assert_eq!(names(folder.path()), ["out.gz"]);
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through() {
    let folder = tempfile::tempdir().unwrap();
    let (target, link) = (folder.path().join("target"), folder.path().join("link"));
    fs::write(&target, "old").unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    write_file(&link, "new").unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&target).unwrap(), b"new");
}

fn write_group(folder: &Path, content: &str, finish_second: bool) -> trainyard_io::Result<()> {
    let mut group = OutputGroup::new(folder)?;
    for (name, finish) in [("a", true), ("b", finish_second)] {
        let mut output = group.create(name)?;
        output.put(content.as_bytes())?;
        if finish {
            output.commit()?;
        }
    }
    group.commit()
}

#[test]
fn a_group_appears_together_or_not_at_all() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("out");
    let contents = || ["a", "b"].map(|name| fs::read_to_string(folder.join(name)).unwrap());
    assert_fails(write_group(&folder, "0", false), "not finished");
    assert!(names(parent.path()).is_empty());

    write_group(&folder, "1", true).unwrap();
    assert_fails(write_group(&folder, "2", false), "not finished");
    assert_eq!(contents(), ["1", "1"]);

    write_group(&folder, "3", true).unwrap();
    assert_eq!(contents(), ["3", "3"]);
    assert_eq!(names(&folder), ["a", "b"]);

    fs::write(folder.join("notes"), "keep").unwrap();
    write_group(&folder, "4", true).unwrap();
    assert_eq!(contents(), ["4", "4"]);
    assert_eq!(names(&folder), ["a", "b", "notes"]);
    assert_eq!(names(parent.path()), ["out"]);
}

#[test]
fn a_group_that_cannot_place_its_last_file_puts_the_old_ones_back() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes"), "keep").unwrap();
    fs::write(folder.path().join("a"), "old").unwrap();
    let mut group = OutputGroup::new(folder.path()).unwrap();
    for name in ["a", "b", "c"] {
        group.create(name).unwrap().commit().unwrap();
    }
    fs::create_dir(folder.path().join("c")).unwrap();
    assert!(group.commit().is_err());
    assert_eq!(fs::read(folder.path().join("a")).unwrap(), b"old");
    assert_eq!(names(folder.path()), ["a", "c", "notes"]);
}

#[test]
fn a_name_may_be_as_long_as_the_system_allows() {
    let folder = tempfile::tempdir().unwrap();
    write_file(folder.path().join("n".repeat(255)), "new").unwrap();
    assert_eq!(names(folder.path()), ["n".repeat(255)]);
}

#[cfg(unix)]
#[test]
fn a_mode_that_is_tightened_meanwhile_is_kept() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    fs::write(&path, "old").unwrap();
    let output = Output::create(&path).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    output.commit().unwrap();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[cfg(unix)]
#[test]
fn a_folder_of_parts_is_an_input_with_all_that_it_holds() {
    use std::os::unix::fs::symlink;

    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir_all(path("parts/year=2024")).unwrap();
    fs::write(path("parts/year=2024/0.parquet"), "").unwrap();
    fs::write(path("blob"), "").unwrap();
    symlink("../blob", path("parts/1.parquet")).unwrap();
    symlink(".", path("parts/circle")).unwrap();
    symlink("parts/2.parquet", path("next")).unwrap();
    let check = |name| trainyard_io::check_not_replacing(path(name), [path("parts")]);
    for name in ["parts/year=2024/0.parquet", "parts/year=2024/new", "blob", "next"] {
        assert_fails(check(name), "would replace");
    }
    check("parts.csv").unwrap();
    check("parts/../model").unwrap();
}

#[test]
fn ctm_is_sorted_and_checked() {
    let word = |recording: &str, start, word: &str, confidence| ctm::Word {
        recording: recording.into(),
        channel: "1".into(),
        start,
        duration: 0.12,
        word: word.into(),
        confidence,
    };
    let folder = tempfile::tempdir().unwrap();
    let mut output = Output::create(folder.path().join("ctm")).unwrap();
    assert_fails(ctm::write(&mut output, &[word("a", 0.0, "x\nb", None)]), "one word");
    assert_fails(ctm::write(&mut output, &[word("a", f64::NAN, "x", None)]), "finite");
    let words =
        [word("b", 0.0, "z", None), word("a", 10.0, "y", Some(0.5)), word("a", 2.0, "x", None)];
    ctm::write(&mut output, &words).unwrap();
    output.commit().unwrap();
    assert_eq!(
        fs::read_to_string(folder.path().join("ctm")).unwrap(),
        "a 1 2.000 0.120 x\na 1 10.000 0.120 y 0.500\nb 1 0.000 0.120 z\n"
    );
}
