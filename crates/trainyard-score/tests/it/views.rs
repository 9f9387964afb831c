//! What only a caller of the library can ask of the views. The program's tests cover the rest.

use trainyard_score::{Alignments, Bootstrap, Costs, Evaluation, Options, Rules, Scorer, View};

fn evaluation(options: Options) -> Evaluation<'static> {
    let report = Scorer::new(options).score(&["aa bb cc"], &["aa xx cc"]).unwrap();
    Evaluation::new("<ref>", "<hyp>\u{1b}", report, Bootstrap::default()).unwrap().into_owned()
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn alignments_take_the_width_and_colours_of_the_view() {
    let view = View { alignments: Alignments::All, columns: 10, coloured: true, ..View::default() };
    let text = written(|out| evaluation(Options::default()).write_text(out, &view));
    let expected = [
        "REF: aa \x1b[33mbb\x1b[0m",
        "HYP: aa \x1b[33mxx\x1b[0m",
        "        \x1b[33mS\x1b[0m",
        "",
        "REF: cc",
        "HYP: cc",
    ];
    assert_eq!(Vec::from_iter(text.lines().skip(6)), expected);
}

#[test]
fn a_page_states_the_settings_and_keeps_names_as_text() {
    let costs = Costs { substitution: 2, deletion: 1, insertion: 1 };
    let rules = Rules::JIWER.with_costs(costs).unwrap();
    let evaluation = evaluation(Options { rules, ignore_case: true, ..Options::default() });
    let page = written(|out| evaluation.write_html(out, &View::default()));
    assert!(page.contains(
        "&#60;ref&#62;, counted with jiwer rules, costs 2,1,1, words, no normaliser, case ignored."
    ));
    assert!(!page.contains("<hyp>") && !page.contains('\u{1b}'));
}
