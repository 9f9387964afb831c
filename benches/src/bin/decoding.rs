//! Our side of the decoding comparison, and the plain read of memory that bounds greedy decoding.

use anyhow::{Result, bail};
use fearless_simd::{Level, dispatch};
use ndarray::Array2;
use trainyard_benches::{arguments, inputs, measure};
use trainyard_ctc::{self as ctc, Batch, BeamSearch, ScoreKind, Scores};
use trainyard_io::npy::Archive;

const BLANK: usize = 0;
const BEAM: usize = 100;
/// The beam takes the first sequences, up to this many scores, since the peer is slow on wide ones.
const BEAM_SCORES: usize = 5_000_000;
/// Gradients are dropped after this many sequences, as a training step would drop them.
const BATCH: usize = 32;

struct Corpus {
    logits: Array2<f32>,
    offsets: Vec<usize>,
    targets: Vec<Vec<usize>>,
}

impl Corpus {
    fn load(case: &str) -> Result<Self> {
        let mut archive = Archive::open(inputs().join(format!("decoding-{case}.npz")))?;
        let logits = archive.read("logits")?.into_dimensionality()?;
        let mut indices = |name| {
            archive.read::<u32>(name).map(|all| Vec::from_iter(all.iter().map(|&at| at as usize)))
        };
        let (labels, ends) = (indices("labels")?, indices("label_offsets")?);
        let targets = ends.windows(2).map(|ends| labels[ends[0]..ends[1]].to_vec()).collect();
        Ok(Self { logits, offsets: indices("offsets")?, targets })
    }

    fn batch<'a>(&self, values: &'a Array2<f32>, kind: ScoreKind) -> Result<Batch<'a, f32>> {
        Ok(Batch::packed(Scores::new(values, kind), &self.offsets)?)
    }

    fn log_probabilities(&self) -> Array2<f32> {
        let mut logs = self.logits.clone();
        for mut row in logs.rows_mut() {
            row -= row.fold(f32::MIN, |top, &logit| top.max(logit));
            row -= row.iter().map(|&logit| f64::from(logit.exp())).sum::<f64>().ln() as f32;
        }
        logs
    }
}

fn greedy(corpus: &Corpus) -> Result<()> {
    let batch = corpus.batch(&corpus.logits, ScoreKind::Logits)?;
    let (labels, cost) = measure(|| ctc::greedy_batch(&batch, BLANK));
    cost.report("greedy", labels?.iter().map(Vec::len).sum::<usize>());
    Ok(())
}

fn beam(corpus: &Corpus) -> Result<()> {
    let probabilities = corpus.log_probabilities().mapv_into(f32::exp);
    let count =
        corpus.offsets[1..].partition_point(|end| end * probabilities.ncols() <= BEAM_SCORES);
    let [batch, logits] = [
        corpus.batch(&probabilities, ScoreKind::Probabilities)?,
        corpus.batch(&corpus.logits, ScoreKind::Logits)?,
    ]
    .map(|whole| Batch::from_iter(whole.sequences()[..count].iter().copied()));
    let search = BeamSearch::new(BEAM)?;
    let (found, cost) = measure(|| search.decode_batch(&batch, BLANK));
    let best = Vec::from_iter(found?.into_iter().map(|mut list| list.swap_remove(0).labels));
    let losses = ctc::loss_batch(&logits, &best, BLANK)?;
    cost.report("beam", -losses.into_iter().sum::<Result<f64, _>>()? / best.len() as f64);
    Ok(())
}

fn loss(corpus: &Corpus) -> Result<()> {
    let whole = corpus.batch(&corpus.logits, ScoreKind::Logits)?;
    let (total, cost) = measure(|| {
        let mut total = 0.0;
        for (scores, targets) in whole.sequences().chunks(BATCH).zip(corpus.targets.chunks(BATCH)) {
            let batch = scores.iter().copied().collect();
            for loss in ctc::loss_and_gradient_batch(&batch, targets, BLANK)? {
                total += loss?.value;
            }
        }
        anyhow::Ok(total)
    });
    cost.report("loss", total?);
    Ok(())
}

fn align(corpus: &Corpus) -> Result<()> {
    let logs = corpus.log_probabilities();
    let batch = corpus.batch(&logs, ScoreKind::LogProbabilities)?;
    let (found, cost) = measure(|| ctc::forced_align_batch(&batch, &corpus.targets, BLANK));
    let scores = found?.into_iter().map(|alignment| Ok(alignment?.log_probability));
    cost.report("align", scores.sum::<Result<f64>>()?);
    Ok(())
}

/// Loads every value into the widest vectors, and does next to nothing with it.
fn read(corpus: &Corpus) {
    let values = corpus.logits.as_slice().unwrap_or_default();
    let (_, cost) = measure(|| {
        let values = std::hint::black_box(values);
        dispatch!(Level::new(), _ => values.iter().fold(0, |bits, value| bits ^ value.to_bits()))
    });
    cost.report("greedy", ());
}

fn main() -> Result<()> {
    let (case, contender) = arguments()?;
    let corpus = Corpus::load(&case)?;
    match (contender.as_str(), case.as_str()) {
        ("trainyard", "hour") => align(&corpus)?,
        ("trainyard", _) => [greedy, beam, loss, align].iter().try_for_each(|row| row(&corpus))?,
        ("read", _) => read(&corpus),
        _ => bail!("there is no contender {contender:?}"),
    }
    Ok(())
}
