use ndarray::{Array2, ArrayView2, ShapeBuilder, s};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trainyard_seq::Transform;

pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

/// Irregular values between -8 and 8.
pub fn noise(rows: usize, width: usize, seed: u64) -> Array2<f32> {
    let mut state = seed;
    Array2::from_shape_simple_fn((rows, width), || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 40) as f32 / (1 << 20) as f32 - 8.0
    })
}

pub fn frames() -> impl Strategy<Value = Array2<f32>> {
    (0..150_usize, 1..45_usize, any::<u64>())
        .prop_map(|(rows, width, seed)| noise(rows, width, seed))
}

#[track_caller]
pub fn assert_close<T: Copy + Into<f64>>(found: ArrayView2<'_, T>, expected: ArrayView2<'_, f64>) {
    assert_eq!(found.dim(), expected.dim());
    for ((at, &expected), &found) in expected.indexed_iter().zip(&found) {
        let found = found.into();
        let close = (found - expected).abs() <= 2e-5 * expected.abs().max(1.0);
        assert!(close, "at {at:?}: found {found}, expected {expected}");
    }
}

/// Applies `transform`, and checks that other memory orders give the same bits.
pub fn apply_in_every_order(transform: &impl Transform<f32>, frames: &Array2<f32>) -> Array2<f32> {
    let result = transform.apply(frames.view()).unwrap();
    let upside_down = frames.slice(s![..;-1, ..]).as_standard_layout().into_owned();
    let mut column_major = Array2::from_elem(result.dim().f(), f32::NAN);
    transform.apply_into(upside_down.slice(s![..;-1, ..]), column_major.view_mut()).unwrap();
    assert_eq!(column_major, result);
    result
}

pub fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Saves and loads in JSON, which names its fields, and in bincode, which does not.
pub fn assert_round_trip<T>(value: &T)
where
    T: serde::Serialize + serde::de::DeserializeOwned + PartialEq + std::fmt::Debug,
{
    assert_eq!(&serde_json::from_str::<T>(&serde_json::to_string(value).unwrap()).unwrap(), value);
    let config = bincode::config::standard();
    let bytes = bincode::serde::encode_to_vec(value, config).unwrap();
    assert_eq!(&bincode::serde::decode_from_slice::<T, _>(&bytes, config).unwrap().0, value);
}

#[track_caller]
pub fn message<T: std::fmt::Debug, E: ToString>(result: Result<T, E>) -> String {
    result.unwrap_err().to_string()
}
