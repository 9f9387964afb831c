//! Many systems, groups and keywords.

use proptest::prelude::*;
use trainyard_score::{
    Bootstrap, Counts, Error, Evaluation, Groups, Keywords, Missing, Op, Options, Scorer, Unit,
    short_names,
};

use crate::{on_threads, seeded, split, transcripts};

const FEW: Bootstrap = Bootstrap { seed: 0, resamples: 200, confidence: 0.95 };
const REFERENCES: [&str; 120] = ["a b"; 120];

/// Each system has one error in so many of the first utterances.
fn evaluation(wrong: &[usize]) -> Evaluation<'static> {
    let report = |wrong: usize| {
        let hypotheses = (0..120).map(move |index| if index < wrong { "a x" } else { "a b" });
        let stop = trainyard_score::Stop::NEVER;
        Scorer::default().score_until(REFERENCES.into_iter(), hypotheses, stop).unwrap()
    };
    let first = Evaluation::new("ref", "0", report(wrong[0]), FEW).unwrap();
    let later = wrong.iter().enumerate().skip(1);
    later.fold(first, |all, (name, &wrong)| {
        all.with_system(name.to_string(), report(wrong)).unwrap()
    })
}

fn tens() -> Groups {
    Groups::new((0..120).map(|index| (index / 10).to_string()))
}

#[test]
fn each_later_system_is_tested_against_the_first() {
    let all = evaluation(&[30, 6, 30, 60]);
    let tests = Vec::from_iter(all.systems().iter().map(|system| all.comparison(system)));
    assert_eq!(tests[0], None);
    let found = tests.iter().flatten().map(|test| (test.difference, test.better, test.worse));
    assert_eq!(Vec::from_iter(found), [(-0.1, 24, 0), (0.0, 0, 0), (0.125, 0, 30)]);
    let [first, _, _, last] = all.systems() else { panic!() };
    assert_eq!(tests[3], first.report().compare(last.report(), FEW).unwrap());

    let report = || Scorer::default().score(&REFERENCES, &REFERENCES).unwrap();
    assert_eq!(all.with_system("2", report()).unwrap_err(), Error::DuplicateName("2".into()));
    let other = Scorer::default().score(&["a"], &["a"]).unwrap();
    assert_eq!(
        evaluation(&[1]).with_system("x", other).unwrap_err(),
        Error::NotPaired("references")
    );
}

#[test]
fn groups_are_resampled_whole_even_after_an_interval_was_drawn() {
    let apart = evaluation(&[20, 0]);
    let narrow = apart.systems()[0].interval().unwrap();
    assert!(apart.comparison(&apart.systems()[1]).unwrap().p_value < 0.01);

    let grouped = apart.with_groups(tens()).unwrap();
    let [old, new] = grouped.systems() else { panic!() };
    let blocks = |report| Vec::from_iter(tens().tallies(report).values().map(|one| one.counts()));
    let wide = old.interval().unwrap();
    assert_eq!(Some(wide), FEW.interval(blocks(old.report())).unwrap());
    assert!(wide.high - wide.low > 2.0 * (narrow.high - narrow.low));

    // All the gain is in two groups, which chance gives to one system half of the time.
    let test = grouped.comparison(new).unwrap();
    assert!((0.4..0.6).contains(&test.p_value), "{test:?}");
    assert_eq!((test.blocks, test.utterances, test.better, test.worse), (12, 120, 20, 0));
    let again = on_threads(3, || {
        let grouped = evaluation(&[20, 0]).with_groups(tens()).unwrap();
        grouped.comparison(&grouped.systems()[1])
    });
    assert_eq!(again, Some(test));

    let one = evaluation(&[20, 0]).with_groups(Groups::new(["all"; 120])).unwrap();
    assert_eq!((one.systems()[0].interval(), one.comparison(&one.systems()[1])), (None, None));
    let error = evaluation(&[0]).with_groups(Groups::new(["a"])).unwrap_err();
    assert_eq!(error.to_string(), "there are 120 references but 1 groups' names");
}

#[test]
fn groups_follow_ids_and_a_test_uses_what_both_systems_scored() {
    let scorer =
        Scorer::new(Options { missing: Missing::Skip, ignore_case: true, ..Options::default() });
    let references = transcripts(&[("u1", "a"), ("u2", "a"), ("u3", "a"), ("u4", "a b")]);
    let map =
        transcripts(&[("U4", "cy"), ("u9", "di"), ("u3", "bob"), ("u2", "ann"), ("u1", "ann")]);
    let groups = |map: &[_]| Groups::by_id(&scorer, references.clone(), map.to_vec());
    let message = groups(&map[..3]).unwrap_err().to_string();
    assert_eq!(message, "reference \"u1\" (line 1): it has no group (2 without one in all)");

    let score = |lines| scorer.score_by_id(references.clone(), transcripts(lines)).unwrap();
    let old = score(&[("u1", "a"), ("u2", "a"), ("u3", "a"), ("u4", "x x")]);
    let new = score(&[("u1", "a"), ("u3", "x")]);
    let both = Evaluation::new("ref", "old", old, FEW).unwrap().with_system("new", new).unwrap();
    let both = both.with_groups(groups(&map).unwrap()).unwrap();
    let new = &both.systems()[1];
    assert_eq!(
        Vec::from_iter(both.groups().unwrap().tallies(new.report()).into_keys()),
        ["ann", "bob"]
    );
    let test = both.comparison(new).unwrap();
    assert_eq!((test.blocks, test.first_error_rate, test.second_error_rate), (2, 0.0, 0.5));
}

#[test]
fn keywords_are_read_as_the_text_is_and_phrases_count_only_whole() {
    let by_letters = Options { unit: Unit::Char, ..Options::default() };
    let folded = Options { ignore_case: true, ..Options::default() };
    for (options, keyword, reference, hypothesis, errors, length) in [
        (Options::default(), "k", "k a b c k", "x a k b c k", [1, 0, 1], 2),
        (Options::default(), "k", "a", "k", [0, 0, 0], 0),
        (Options::default(), "new york", "new in new york", "in new", [0, 1, 0], 2),
        (folded, " CAFE\u{301}", "Café", "cafe", [1, 0, 0], 1),
        (by_letters, "cat", "scatter cat", "scotter cot", [1, 0, 0], 3),
        (by_letters, "北京", "我在北京北", "我在背景背", [2, 0, 0], 2),
    ] {
        let (scorer, sides) = (Scorer::new(options), [[reference], [hypothesis]]);
        let report = scorer.score(&sides[0], &sides[1]).unwrap();
        let found = Keywords::shared(&scorer, [keyword, ""]).counts(&report).keywords;
        assert_eq!((split(found), found.reference_length()), (errors, length), "{reference}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn keyword_counts_equal_a_plain_search_and_add_up(
        reference in "([abc] ){0,10}",
        hypothesis in "([abc] ){0,10}",
        phrases in prop::collection::vec("[abc]( [abc]){0,2}", 0..5),
    ) {
        let (scorer, sides) = (Scorer::default(), [[&reference], [&hypothesis]]);
        let report = scorer.score(&sides[0], &sides[1]).unwrap();
        // Each word takes two bytes.
        let is_keyword = |text: &str, word: usize| {
            let covers = |phrase: &String, start: usize| {
                text[2 * start..].starts_with(phrase) && 2 * (word - start) < phrase.len()
            };
            phrases.iter().any(|phrase| (0..=word).any(|start| covers(phrase, start)))
        };
        let (mut expected, mut said, mut written) = (Counts::default(), 0, 0);
        for pair in report.utterances()[0].alignment.pairs() {
            let counted = match pair.op {
                Op::Insertion => is_keyword(&hypothesis, written),
                _ => is_keyword(&reference, said),
            };
            *match pair.op {
                Op::Substitution => &mut expected.substitutions,
                Op::Deletion => &mut expected.deletions,
                Op::Insertion => &mut expected.insertions,
                _ => &mut expected.hits,
            } += u64::from(counted);
            said += usize::from(pair.reference.is_some());
            written += usize::from(pair.hypothesis.is_some());
        }
        let found = Keywords::for_each(&scorer, [&phrases]).counts(&report);
        prop_assert_eq!(found.keywords, expected);
        prop_assert_eq!(found.keywords + found.others, report.tally().counts());
    }
}

#[test]
fn short_names_keep_what_tells_paths_apart() {
    for (paths, expected) in [
        (&["a/clean.rnnt.hyp.txt", "a/clean.rnnt-lm.hyp.txt"][..], &["rnnt", "rnnt-lm"][..]),
        (&["samples/hyp.txt", "samples/hyp2.txt"], &["hyp", "hyp2"]),
        (&["hyp.txt", "hyp.trn"], &["hyp.txt", "hyp.trn"]),
        (&["lm0.5.txt", "lm0.7.txt", "lm1.5.txt"], &["lm0.5", "lm0.7", "lm1.5"]),
        (&["/x/é/hyp", "/x/é/b/hyp"], &["hyp", "b/hyp"]),
        (&["a", "b", "a", "a (2)"], &["a", "b", "a (2)", "a (2) (2)"]),
        (&["/a/long/way/from/here/one.txt", "two.txt"], &["one", "two"]),
        (&["/far/away/hyp.txt"], &["hyp.txt"]),
        (&[], &[]),
    ] {
        assert_eq!(short_names(paths), expected);
    }
}
