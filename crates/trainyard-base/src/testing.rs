//! Running a test at every vector level.

use fearless_simd::Level;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::vector::HELD;

/// Every level that this processor has, widest first.
pub fn levels() -> Vec<Level> {
    let widest = Level::new();
    let mut levels = vec![widest];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        levels.extend(widest.as_avx2().map(Level::Avx2));
        levels.extend(widest.as_sse4_2().map(Level::Sse4_2));
    }
    levels.push(Level::baseline());
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

/// A pool whose threads run their kernels at `level`. Threads that they spawn outside it do not.
pub fn pool_at(level: Level, threads: usize) -> ThreadPool {
    let pool = ThreadPoolBuilder::new().num_threads(threads);
    let pool = pool.start_handler(move |_| HELD.set(Some(level)));
    pool.build().expect("a test can start threads")
}

/// Runs `test` once at each level, on two threads. A failure's output ends with its level.
pub fn at_every_level(test: impl Fn() + Sync) {
    for level in levels() {
        println!("at vector level {level:?}");
        pool_at(level, 2).install(&test);
    }
}

#[cfg(test)]
mod tests {
    use std::mem::discriminant;
    use std::sync::Mutex;

    use super::*;
    use crate::vector::level;

    #[test]
    fn every_thread_of_a_test_meets_every_level() {
        let met = Mutex::new(Vec::new());
        at_every_level(|| met.lock().unwrap().push(rayon::broadcast(|_| discriminant(&level()))));
        let expected: Vec<_> = levels().iter().map(|level| vec![discriminant(level); 2]).collect();
        assert_eq!(met.into_inner().unwrap(), expected);
    }
}
