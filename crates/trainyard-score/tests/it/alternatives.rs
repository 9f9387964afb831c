//! References with alternatives and optional words.

use proptest::collection::vec;
use proptest::prelude::*;
use trainyard_base::testing::at_every_level;
use trainyard_score::{Counts, Error, Op, Options, Rules, Scorer, Side, Syntax, Unit};

use crate::oracle::{TOOLS, rules};
use crate::{counts, seeded, split};

fn trn(rules: Rules, unit: Unit) -> Options {
    let syntax = Syntax::Trn;
    Options {
        rules,
        unit,
        reference_syntax: syntax,
        hypothesis_syntax: syntax,
        ..Options::default()
    }
}

#[test]
fn the_cheapest_alternative_wins_and_sets_the_length() {
    for tool in TOOLS {
        let mut scorer = Scorer::new(trn(rules(tool), Unit::Word));
        for (reference, hypothesis, chosen, errors) in [
            ("go { a / b c } on", "go b c on", "go b c on", [0, 0, 0]),
            ("go {a/b c}on", "go a on", "go a on", [0, 0, 0]),
            ("{ ten / one { oh / zero } }", "one zero", "one zero", [0, 0, 0]),
            ("{ x / y }", "z", "x", [1, 0, 0]),
            ("{ the / @ }", "a", "", [0, 0, 1]),
            ("and/or @ / a@b", "and/or / @ a@b", "and/or / a@b", [0, 0, 0]),
        ] {
            let alignment = scorer.align(reference, hypothesis).unwrap();
            // With unit costs a substitution is as cheap as the insertion, and `@` costs a little.
            let tied = reference == "{ the / @ }" && tool != "sclite";
            let expected = if tied { ("the", [1, 0, 0]) } else { (chosen, errors) };
            assert_eq!((alignment.reference(), split(alignment.counts())), expected, "{tool}");
        }
    }
}

#[test]
fn outside_trn_the_marks_are_text() {
    let counts = counts(Options::default(), "{ a / @ } (uh)", "{ a / @ } uh");
    assert_eq!(counts, Counts { hits: 5, substitutions: 1, ..Counts::default() });
}

#[test]
fn an_optional_word_is_a_hit_whether_present_or_not() {
    for (tool, (unit, hits)) in
        TOOLS.into_iter().flat_map(|t| [(t, (Unit::Word, 4)), (t, (Unit::Char, 9))])
    {
        let options = Options { optional_words: true, ..trn(rules(tool), unit) };
        for hypothesis in ["so uh a b", "(so) (uh) a b", "so a b", "uh a b", "a b"] {
            let counts = counts(options, "(so) (uh) a b", hypothesis);
            assert_eq!(counts, Counts { hits, ..Counts::default() }, "{tool} {hypothesis}");
        }
    }
    let options = Options { optional_words: true, ..Options::default() };
    let alignment = Scorer::new(options).align("a (uh) () (um)", "a () er").unwrap();
    let ops: Vec<Op> = alignment.pairs().map(|pair| pair.op).collect();
    assert_eq!(ops, [Op::Match, Op::Omission, Op::Match, Op::Substitution]);
}

#[test]
fn broken_and_oversized_alternatives_are_refused() {
    let mut scorer = Scorer::new(trn(Rules::SCLITE, Unit::Word));
    let nested = |depth| "{ ".repeat(depth) + "a" + &" }".repeat(depth);
    let group = |bytes: usize| format!("x {{{}}}", "a".repeat(bytes - 2));
    for (reference, cause) in [
        ("{ a / b", "never closed"),
        ("a }", "has no `{`"),
        ("{ a / }", "write `@`"),
        ("{ }", "write `@`"),
        (&nested(33), "limit of 32"),
        (&group(8193), "limit of 8192"),
    ] {
        let error = scorer.align(reference, "a").unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert_eq!(scorer.align(&nested(32), "a").unwrap().counts().hits, 1);
    assert_eq!(scorer.align(&group(8192), "x").unwrap().counts().deletions, 1);
    let error = scorer.align("a", "{ a / b }").unwrap_err();
    assert!(matches!(error, Error::Alternatives { side: Side::Hypothesis, .. }));
}

/// A reference in trn, and every plain text that it stands for.
type Marked = (String, Vec<String>);

fn concatenate(items: Vec<Marked>) -> Marked {
    items.into_iter().fold((String::new(), vec![String::new()]), |(text, heads), (item, tails)| {
        let paths =
            heads.iter().flat_map(|head| tails.iter().map(move |tail| format!("{head} {tail}")));
        (format!("{text} {item}"), paths.collect())
    })
}

fn item() -> impl Strategy<Value = Marked> {
    let word = "[ab@]|ab|cab".prop_map(|word| (word.clone(), vec![word.replace('@', "")]));
    word.prop_recursive(2, 6, 2, |item| {
        vec(vec(item, 1..3).prop_map(concatenate), 1..4).prop_map(|alternatives| {
            let (texts, paths): (Vec<_>, Vec<_>) = alternatives.into_iter().unzip();
            (format!("{{ {} }}", texts.join(" / ")), paths.concat())
        })
    })
}

fn words(count: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    vec("[abc]|ab", count).prop_map(|words| words.join(" "))
}

fn check_against_each_path((reference, paths): Marked, hypothesis: &str) {
    at_every_level(|| check_at_one_level(&reference, &paths, hypothesis));
}

fn check_at_one_level(reference: &str, paths: &[String], hypothesis: &str) {
    for (tool, unit) in TOOLS.into_iter().flat_map(|tool| [(tool, Unit::Word), (tool, Unit::Char)])
    {
        let costs = rules(tool).costs();
        let cost = |counts: Counts| {
            let prices = [costs.substitution, costs.deletion, costs.insertion].map(u64::from);
            split(counts).iter().zip(prices).map(|(count, price)| count * price).sum::<u64>()
        };
        let mut scorer = Scorer::new(trn(rules(tool), unit));
        let found = scorer.align(reference, hypothesis).unwrap();
        let plain: Vec<_> =
            paths.iter().map(|path| scorer.align(path, hypothesis).unwrap()).collect();
        let cheapest = plain.iter().map(|path| cost(path.counts())).min();
        assert_eq!(Some(cost(found.counts())), cheapest, "{tool} {unit:?}");
        let chosen = plain.iter().find(|path| path.reference() == found.reference()).unwrap();
        assert!(reference.contains('@') || found.pairs().eq(chosen.pairs()), "{tool} {unit:?}");
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_lattice_costs_what_its_cheapest_path_does(items in vec(item(), 1..3), h in words(0..6)) {
        check_against_each_path(concatenate(items), &h);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(20) })]

    #[test]
    fn so_does_a_lattice_of_many_strips(
        [a, b, c, d] in [words(0..150), words(0..150), words(0..150), words(0..150)],
        item in item(),
        h in words(0..400),
    ) {
        let plain = |text: String| (text.clone(), vec![text]);
        let long = (format!("{{ a {b} / b {c} }}"), vec![format!("a {b}"), format!("b {c}")]);
        check_against_each_path(concatenate(vec![plain(a), item, long, plain(d)]), &h);
    }
}
