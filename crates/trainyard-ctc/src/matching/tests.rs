//! The search against a plain one, and the corridor against the whole table.

use ndarray::Array2;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::costs::{AT_BREAK, Costs, IN_SENTENCE, UNSPOKEN_LABEL};
use super::search::{Graph, Match, best_matches};
use super::{Heard, Matching, Script, corridor};
use crate::{Scores, Vocabulary};

const TOKENS: &str = "_|abcdefghijkl";

fn words(random: &mut ChaCha8Rng, count: u32, letters: u32) -> String {
    let mut word = || {
        let length = 2 + random.next_u32() % 5;
        let letter = |_| char::from(b'a' + (random.next_u32() % letters) as u8);
        String::from_iter((0..length).map(letter)) + " "
    };
    (0..count).map(|_| word()).collect()
}

/// Two frames for each character, under noise that changes some of them.
fn logits(random: &mut ChaCha8Rng, speech: &str) -> Array2<f64> {
    let path = Vec::from_iter(speech.replace(' ', "|").chars().flat_map(|one| [one, '_']));
    Array2::from_shape_fn((path.len(), TOKENS.len()), |(frame, class)| {
        let peak = f64::from(TOKENS.find(path[frame]) == Some(class));
        4.0 * peak + f64::from(random.next_u32()) / 8e8
    })
}

fn with_search(text: &str, logits: &Array2<f64>, check: impl FnOnce(&Graph, &Costs<f64>, &Heard)) {
    let tokens = TOKENS.chars().map(|one| one.to_string().replace('_', "<pad>"));
    let (vocabulary, scores) = (Vocabulary::new(tokens).unwrap(), Scores::logits(logits));
    let script = Script::read(&vocabulary, text, Matching::Tolerant).unwrap();
    let heard = Heard::new(&vocabulary, scores).unwrap();
    let graph = Graph::new(&vocabulary, &script, &heard);
    check(&graph, &Costs::new(&vocabulary, scores, &heard, &graph.labels), &heard);
}

fn whole_search(graph: &Graph, costs: &Costs<f64>, frames: usize) -> Vec<Match> {
    best_matches(graph, costs, &vec![0..graph.groups() + 1; frames + 1]).unwrap()
}

/// The least cost of a group that fills the frames from `start` to each later one.
fn word_costs(labels: &[usize], costs: &Costs<f64>, start: usize, frames: usize) -> Vec<f64> {
    // Even states are labels, and odd ones the blanks between them.
    let mut states = vec![f64::INFINITY; 2 * labels.len() - 1];
    let step = |frame: usize| {
        let (before, others) = (states.clone(), costs.frame(frame).unwrap());
        for (state, cost) in states.iter_mut().enumerate() {
            let may_jump =
                state % 2 == 0 && state > 0 && labels[state / 2] != labels[state / 2 - 1];
            let sources = &before[state.saturating_sub(1 + usize::from(may_jump))..=state];
            *cost = sources.iter().copied().fold(f64::INFINITY, f64::min);
            if state == 0 && frame == start {
                *cost = others.word_edges[0];
            }
            *cost +=
                if state % 2 == 0 { costs.label(frame, labels[state / 2]) } else { others.within };
        }
        states[states.len() - 1] + others.word_edges[1]
    };
    (start..frames).map(step).collect()
}

/// The least cost by trying every move from every place, with only the `allowed` matches if given.
fn least_cost(graph: &Graph, costs: &Costs<f64>, frames: usize, allowed: Option<&[Match]>) -> f64 {
    let groups = graph.groups();
    let openings = |joint| if graph.is_break(joint) { AT_BREAK } else { IN_SENTENCE };
    let mut best = Array2::from_elem((frames + 1, groups + 1), f64::INFINITY);
    best[[0, 0]] = 0.0;
    for (start, from) in (0..=frames).flat_map(|t| (0..=groups).map(move |joint| (t, joint))) {
        let here = best[[start, from]];
        let mut reach = |end: usize, to: usize, cost: f64| {
            best[[end, to]] = best[[end, to]].min(here + cost);
        };
        for to in from..=groups {
            let labels = (graph.starts[to] - graph.starts[from]) as f64;
            let skip = openings(from).skip + UNSPOKEN_LABEL * labels + openings(to).skip;
            let skip = if to == from { 0.0 } else { skip };
            reach(start, to, skip);
            let mut gap = openings(from).gap;
            for frame in start..frames {
                let cost = costs.frame(frame).unwrap();
                gap += cost.gap + if frame == start { cost.gap_edges[0] } else { 0.0 };
                reach(frame + 1, to, skip + gap + cost.gap_edges[1]);
            }
        }
        if start < frames {
            reach(start + 1, from, costs.frame(start).unwrap().between);
        }
        if from < groups {
            let labels = &graph.labels[graph.starts[from]..graph.starts[from + 1]];
            for (cost, end) in word_costs(labels, costs, start, frames).into_iter().zip(start + 1..)
            {
                let is_this = |one: &Match| one.group == from && one.frames == (start..end);
                if allowed.is_none_or(|matches| matches.iter().any(is_this)) {
                    reach(end, from + 1, cost);
                }
            }
        }
    }
    best[[frames, groups]]
}

#[test]
fn the_search_finds_a_cheapest_path() {
    let (mut matched, mut skipped) = (0, 0);
    for seed in 0..20 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let [first, aside, cut, last] = [1, seed as u32 % 2, 2, 2].map(|n| words(random, n, 5));
        let logits = logits(random, &format!("{first}{aside}{last}"));
        let text = format!("{first}{}{cut}\n{last}", ["", "\n"][usize::from(seed % 3 > 0)]);
        let frames = logits.nrows();
        with_search(&text, &logits, |graph, costs, _| {
            let found = whole_search(graph, costs, frames);
            let ours = least_cost(graph, costs, frames, Some(&found));
            assert!((ours - least_cost(graph, costs, frames, None)).abs() < 1e-9, "{seed}");
            matched += found.len();
            skipped += graph.groups() - found.len();
        });
    }
    assert!(matched > 30 && skipped > 20, "{matched} {skipped}");
}

#[test]
fn the_corridor_holds_the_best_path() {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    let [intro, first, cut, last] = [120, 70, 150, 70].map(|count| words(random, count, 12));
    let refrain = words(random, 3, 12).repeat(25);
    let logits = logits(random, &format!("{intro}{first}{refrain}{last}"));
    with_search(&format!("{first}\n{cut}\n{refrain}\n{last}"), &logits, |graph, costs, heard| {
        let windows = corridor::windows(graph, heard, Scores::logits(&logits)).unwrap();
        let tried: usize = windows.iter().map(|window| window.len()).sum();
        assert!(2 * tried < windows.len() * graph.groups());
        let found = best_matches(graph, costs, &windows).unwrap();
        assert_eq!(found.len(), 70 + 75 + 70);
        assert_eq!(found, whole_search(graph, costs, logits.nrows()));
    });
}
