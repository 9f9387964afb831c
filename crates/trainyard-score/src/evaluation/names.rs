//! Short names for systems that are known by their files.

use foldhash::HashSet;

const SEPARATORS: [char; 3] = ['/', '\\', '.'];
const SLASHES: [char; 2] = ['/', '\\'];
/// A longer name does not fit a table's column.
const SHORT_BYTES: usize = 24;

/// A different name for each path, without the folders and the parts between dots that all share
/// at either end. Long names also lose the folders that are not needed to tell them apart. Equal
/// paths are numbered.
///
/// ```
/// use trainyard_score::short_names;
///
/// assert_eq!(short_names(&["exp/small/hyp.txt", "exp/large/hyp.txt"]), ["small", "large"]);
/// assert_eq!(short_names(&["out/hyp.txt", "out/hyp.txt"]), ["hyp.txt", "hyp.txt (2)"]);
/// ```
pub fn short_names(paths: &[impl AsRef<str>]) -> Vec<String> {
    let paths: Vec<&str> = paths.iter().map(AsRef::as_ref).collect();
    let mut names = paths.clone();
    if paths.iter().all(|path| *path == paths[0]) {
        names = fewest_folders(&names);
    } else {
        drop_shared_ends(&mut names);
        if names.iter().any(|name| name.len() > SHORT_BYTES) {
            names = fewest_folders(&names);
            drop_shared_ends(&mut names);
        }
    }
    let mut taken = HashSet::default();
    let distinct = |name: &str| {
        let numbered = (2..).map(|number| format!("{name} ({number})"));
        [name.to_owned()].into_iter().chain(numbered).find(|name| taken.insert(name.clone()))
    };
    names.into_iter().filter_map(distinct).collect()
}

/// The same number of last components of each name: the fewest with which as many names differ.
fn fewest_folders<'a>(names: &[&'a str]) -> Vec<&'a str> {
    let count = |names: &[&str]| names.iter().collect::<HashSet<_>>().len();
    let tails = |folders: usize| -> Vec<&'a str> {
        let start =
            |name: &str| name.rmatch_indices(SLASHES).nth(folders).map_or(0, |(at, _)| at + 1);
        names.iter().map(|name| &name[start(name)..]).collect()
    };
    (0..).map(tails).find(|tails| count(tails) == count(names)).unwrap_or_default()
}

fn drop_shared_ends(names: &mut [&str]) {
    drop_shared(names, |name| Some(name.split_at(1 + first_separator(name)?)));
    drop_shared(names, |name| {
        let (rest, part) = name.split_at(separators(name).next_back()?);
        Some((part, rest))
    });
}

/// Takes a part off all names for as long as it is the same in each, and something is left.
fn drop_shared<'a>(names: &mut [&'a str], split: impl Fn(&'a str) -> Option<(&'a str, &'a str)>) {
    while let Some(splits) = names.iter().map(|name| split(name)).collect::<Option<Vec<_>>>()
        && splits.iter().all(|&(part, rest)| part == splits[0].0 && !rest.is_empty())
    {
        names.iter_mut().zip(splits).for_each(|(name, (_, rest))| *name = rest);
    }
}

/// The dot before an extension does not count, or `hyp.txt` and `hyp.trn` would lose their stems.
fn first_separator(name: &str) -> Option<usize> {
    separators(name)
        .next()
        .filter(|&at| !name[at..].starts_with('.') || name[at + 1..].contains(SEPARATORS))
}

/// A dot between digits, as in `lm0.5`, is part of a number.
fn separators(name: &str) -> impl DoubleEndedIterator<Item = usize> {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let is_decimal =
        move |at: usize| name[..at].ends_with(is_digit) && name[at + 1..].starts_with(is_digit);
    let found = name.match_indices(SEPARATORS);
    found.filter(move |&(at, mark)| mark != "." || !is_decimal(at)).map(|(at, _)| at)
}
