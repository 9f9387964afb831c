//! PyTorch's form of the loss, and interrupts. The Python package's tests hold it to torch itself.

use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array2, Array3, Axis};
use trainyard_ctc::{Batch, BeamSearch, Error, Interrupt, Reduction, ScoreKind, Scores};
use trainyard_ctc::{TorchLoss, TorchLossOptions, forced_align, greedy, loss_and_gradient};

#[test]
fn it_is_our_loss_with_the_probabilities_added_to_the_gradient() {
    let logs = Array3::from_shape_fn((2, 9, 4), |(n, t, c)| -(((n + 3 * t + 5 * c) % 7) as f64));
    let batch = Batch::padded(&logs, ScoreKind::LogProbabilities, &[9, 2]).unwrap();
    let options = TorchLossOptions { zero_infinity: true, ..TorchLossOptions::default() };
    let torch = TorchLoss::new(&batch, &[[1, 1, 3]; 2], options).unwrap();
    let mut gradient = Array3::zeros(logs.dim());
    torch.write_gradient(&batch, &[6.0], gradient.view_mut()).unwrap();

    let ours = loss_and_gradient(batch.sequences()[0], &[1, 1, 3], 0).unwrap();
    assert!((torch.values()[0] * 6.0 - ours.value).abs() < 1e-12);
    let expected = ours.gradient + logs.index_axis(Axis(0), 0).exp();
    assert!((expected - gradient.index_axis(Axis(0), 0)).iter().all(|gap| gap.abs() < 1e-12));
    assert!(gradient.index_axis(Axis(0), 1).iter().all(|&slope| slope == 0.0));

    let options = TorchLossOptions { reduction: Reduction::None, ..TorchLossOptions::default() };
    let each = TorchLoss::new(&batch, &[[1, 1, 3]; 2], options).unwrap().values();
    assert_eq!(each, [ours.value, f64::INFINITY]);
}

#[test]
fn an_interrupt_ends_work_within_one_sequence() {
    let (logs, asked) = (Array2::from_elem((3000, 3), -1.0f32), AtomicUsize::new(0));
    let every_third_time = || asked.fetch_add(1, Ordering::Relaxed) % 3 == 2;
    let scores = Scores::log_probabilities(&logs).until(Interrupt(&every_third_time));
    let errors = [
        greedy(scores, 0).err(),
        BeamSearch::new(4).unwrap().decode(scores, 0).err(),
        forced_align(scores, &[1], 0).err(),
        loss_and_gradient(scores, &[1], 0).err(),
    ];
    assert_eq!(errors, [const { Some(Error::Interrupted) }; 4]);
    assert_eq!(asked.into_inner(), 12);
}
