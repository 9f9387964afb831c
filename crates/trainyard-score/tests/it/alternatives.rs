//! References with alternatives and optional words.

use proptest::collection::vec;
use proptest::prelude::*;
use trainyard_base::testing::at_every_level;
use trainyard_score::{Costs, Counts, Error, Op, Options, Rules, Scorer, Side, Syntax, Unit};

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
fn an_optional_word_of_the_hypothesis_is_no_insertion() {
    for tool in TOOLS {
        let options =
            |unit| Options { optional_words: true, rules: rules(tool), unit, ..Options::default() };
        // The counts of words are those of `sclite -D`.
        for (reference, hypothesis, words, letters) in [
            ("a b", "a (uh) b", 3, 6),
            ("a b", "(uh) a b (um)", 4, 9),
            ("uh", "(uh) uh", 2, 5),
            ("", "(uh)", 1, 2),
        ] {
            for (unit, hits) in [(Unit::Word, words), (Unit::Char, letters)] {
                let counts = counts(options(unit), reference, hypothesis);
                assert_eq!(counts, Counts { hits, ..Counts::default() }, "{tool} {hypothesis}");
            }
        }
        let alignment = Scorer::new(options(Unit::Word)).align("a x b", "a y (uh) b").unwrap();
        let ops: Vec<Op> = alignment.pairs().map(|pair| pair.op).collect();
        assert_eq!(ops, [Op::Match, Op::Substitution, Op::Addition, Op::Match]);
    }
}

#[test]
fn broken_and_oversized_alternatives_are_refused() {
    let mut scorer = Scorer::new(trn(Rules::SCLITE, Unit::Word));
    let nested = |depth| "{ ".repeat(depth) + "a" + &" }".repeat(depth);
    let group = |bytes: usize| format!("x {{ {} }}", "a".repeat(bytes - 4));
    for (reference, cause) in [
        ("{ a / b", "never closed"),
        ("a }", "has no `{`"),
        ("{ a / }", "write `@`"),
        ("{bn sA}l qAl", "hold no `/`"),
        ("{ noise} a", "hold no `/`"),
        ("{ a / {b} }", "hold no `/`"),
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

/// The least cost in thirds, by a whole table. A word in parentheses is optional.
fn least_thirds(costs: Costs, reference: &[String], hypothesis: &[String]) -> u32 {
    let alone = |word: &str, cost: u32| cost * if word.starts_with('(') { 2 } else { 3 };
    let mut row = vec![0];
    for heard in hypothesis {
        row.push(row[row.len() - 1] + alone(heard, costs.insertion));
    }
    for said in reference {
        let above = row.clone();
        row[0] += alone(said, costs.deletion);
        for (column, heard) in (1..).zip(hypothesis) {
            let differ = said.trim_matches(['(', ')']) != heard.trim_matches(['(', ')']);
            row[column] = (above[column - 1] + 3 * costs.substitution * u32::from(differ))
                .min(above[column] + alone(said, costs.deletion))
                .min(row[column - 1] + alone(heard, costs.insertion));
        }
    }
    row[hypothesis.len()]
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(150) })]

    #[test]
    fn optional_words_on_both_sides_cost_the_least_possible(
        reference in vec("[a-f]|[a-f]|\\([ab]\\)", 0..300),
        runs in vec((0..300usize, 0..20usize, vec("\\([a-z]\\)|\\(x\\)|\\(y\\)|a", 0..90)), 0..5),
    ) {
        let mut hypothesis = reference.clone();
        for (start, removed, added) in runs {
            let end = (start + removed).min(hypothesis.len());
            hypothesis.splice(start.min(end)..end, added);
        }
        let texts = [reference.join(" "), hypothesis.join(" ")];
        for rules in [Rules::KALDI, Rules::SCLITE] {
            let costs = rules.costs();
            let least = least_thirds(costs, &reference, &hypothesis);
            let thirds = |op| match op {
                Op::Substitution => 3 * costs.substitution,
                Op::Deletion => 3 * costs.deletion,
                Op::Insertion => 3 * costs.insertion,
                Op::Omission => 2 * costs.deletion,
                Op::Addition => 2 * costs.insertion,
                _ => 0,
            };
            at_every_level(|| {
                let options = Options { rules, optional_words: true, ..Options::default() };
                let alignment = Scorer::new(options).align(&texts[0], &texts[1]).unwrap();
                assert_eq!(alignment.pairs().map(|pair| thirds(pair.op)).sum::<u32>(), least);
            });
        }
    }
}
