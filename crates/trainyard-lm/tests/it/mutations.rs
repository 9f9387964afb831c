//! Damaged input gives an error or a model that can be used, and never a panic.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use trainyard_lm::Model;

use crate::arpa::PLAIN;
use crate::{arpa_of, estimated, image_of, seeded};

fn scores(model: &Model) -> Vec<f64> {
    let sentences = ["x y x y y x", "y y x y", "z x"];
    sentences.into_iter().chain(model.words()).map(|text| model.score_sentence(text)).collect()
}

/// Runs `check` on `original` with a few stretches replaced, and counts how often it was taken.
fn count_taken(
    original: &[u8],
    edit: impl Strategy<Value = (usize, Vec<u8>)>,
    check: impl Fn(&[u8]) -> bool,
) -> usize {
    let taken = std::cell::Cell::new(0);
    let run = |edits: Vec<(Index, (usize, Vec<u8>))>| {
        let mut bytes = original.to_vec();
        for (at, (removed, inserted)) in edits {
            let start = at.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), inserted);
        }
        taken.set(taken.get() + usize::from(check(&bytes)));
        Ok(())
    };
    TestRunner::new(seeded(3000)).run(&vec((any::<Index>(), edit), 1..4), run).unwrap();
    taken.get()
}

#[test]
fn arpa_that_is_taken_survives_both_formats() {
    let pieces = [
        "",
        " ",
        "\n",
        "\r",
        "\\",
        "#",
        "x",
        "9",
        "e38",
        "e-44",
        "99999999999",
        "\n-1 y x y\n",
        "\0",
    ];
    let piece = select(pieces.map(|piece| piece.as_bytes().to_vec()).to_vec());
    let edit = (0..3_usize, prop_oneof![4 => piece, 1 => vec(any::<u8>(), 1)]);
    let taken = count_taken(PLAIN.as_bytes(), edit, |bytes| {
        let Ok((model, _)) = Model::read_arpa(bytes) else { return false };
        let (arpa, image) = (arpa_of(&model), image_of(&model));
        assert_eq!(scores(&Model::read_arpa(arpa.as_bytes()).unwrap().0), scores(&model));
        assert_eq!(arpa_of(&Model::read_image(&image[..], image.len() as u64).unwrap()), arpa);
        true
    });
    assert!((100..2900).contains(&taken), "{taken}");
}

#[test]
fn an_image_that_is_taken_can_be_scored_and_written() {
    let image = image_of(&estimated(&["x y x y y x", "y y x y", "x x"], 5, &[]));
    let byte = prop_oneof![0..64_u8, any::<u8>(), Just(0xff)];
    let edit = (byte, select(&[1, 1, 1, 4, 16][..])).prop_map(|(byte, run)| (run, vec![byte; run]));
    let taken = count_taken(&image, edit, |bytes| {
        let Ok(model) = Model::read_image(bytes, bytes.len() as u64) else { return false };
        assert!(!scores(&model).iter().any(|score| score.is_nan()));
        assert!(arpa_of(&model).ends_with("\\end\\\n"));
        true
    });
    assert!((100..2900).contains(&taken), "{taken}");
    for end in 0..image.len() {
        assert!(Model::read_image(&image[..end], end as u64).is_err());
    }
}
