//! One file of records with both sides, through to the notes and to each form of the result.

#![no_main]

use std::io::sink;

use trainyard_fuzz::{Outcome, input};
use trainyard_io::transcript;
use trainyard_score::{Alignments, Bootstrap, Evaluation, Groups, Scorer, View};
use trainyard_speech::for_scoring;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [&'static str; 4] {
    [
        "id,reference,hypothesis,speaker\nu1,\"A, B\",a b,ann\nu2,NA,,bob\n",
        "sep=;\r\nref;hyp\r\nnote book;notebook\r\n;\r\n",
        "text\tpred_text\n\u{4f60}\u{597d}\t</script>\n",
        "{\"id\": 1, \"ref\": \"a b\", \"hyp\": \"a\", \"speaker\": 7}\n",
    ]
}

fn run(bytes: &[u8]) -> Outcome {
    let (reference, hypotheses) = transcript::read_columns(input(bytes)?, None)?;
    let [references, hypotheses] = [&reference, &hypotheses[0]].map(|file| for_scoring(file).1);
    let report = Scorer::default().score_by_id(references, hypotheses)?;
    let bootstrap = Bootstrap { resamples: 20, ..Bootstrap::default() };
    let mut evaluation = Evaluation::new("references", "first", report.clone(), bootstrap)?;
    evaluation = evaluation.with_system("second", report).unwrap();
    if let Some(speakers) = reference.speakers() {
        evaluation = evaluation.with_groups(Groups::new(speakers)).unwrap();
    }
    let view = View { confusions: Some(3), alignments: Alignments::All, ..View::default() };
    evaluation.write_text(sink(), &view).unwrap();
    evaluation.write_json(sink(), &view).unwrap();
    evaluation.write_html(sink(), &view).unwrap();
    Ok(())
}
