//! Files of groups and of keywords, for a small corpus.

#![no_main]

use trainyard_fuzz::{Outcome, input};
use trainyard_io::transcript::{self, Format};
use trainyard_score::{Groups, Normalize, Options, Scorer, Unit};
use trainyard_speech::{for_scoring, keywords_from};

trainyard_fuzz::target!(seeds, run);

const REFERENCES: &str = "u1 to New York\nu2 a note book \u{4f60}\u{597d}\n";
const HYPOTHESES: [&str; 2] = ["to new yolk new york", "notebook \u{4f60}"];

fn seeds() -> [&'static str; 5] {
    [
        "u1 ann\nu2\tbob smith\n",
        "id,accent\r\nu1,north\r\nu2,\"south, far\"\r\n",
        "{\"id\": \"u1\", \"room\": 7}\n{\"id\": \"u2\", \"room\": true}\n",
        "new york\t2.5\nBook!\n\u{597d}\n",
        "u1 York to\nu2\nu3 a\n",
    ]
}

fn run(bytes: &[u8]) -> Outcome {
    let file = transcript::read(input(REFERENCES.as_bytes())?, Some(Format::Kaldi)).unwrap();
    let map = transcript::read_groups(input(bytes)?, None);
    let references = || for_scoring(&file).1;
    let texts = Vec::from_iter(references().map(|one| one.text));
    if let Ok(map) = &map
        && let Ok(groups) = Groups::by_id(&Scorer::default(), references(), for_scoring(map).1)
    {
        let report = Scorer::default().score(&texts, &HYPOTHESES).unwrap();
        let errors = groups.tallies(&report).into_values().map(|tally| tally.counts().errors());
        assert_eq!(errors.sum::<u64>(), report.tally().counts().errors());
    }

    let lists = transcript::read_keywords(input(bytes)?, references().map(|one| one.id))?;
    for unit in Unit::ALL {
        let (normalize, merge_compounds) = (Normalize::Plain, unit != Unit::Char);
        let scorer =
            Scorer::new(Options { unit, normalize, merge_compounds, ..Options::default() });
        let report = scorer.score(&texts, &HYPOTHESES).unwrap();
        let parts = keywords_from(&lists, &scorer, references())?.counts(&report);
        assert_eq!(parts.keywords + parts.others, report.tally().counts());
    }
    Ok(())
}
