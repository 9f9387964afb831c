//! Tells whether a run is resumed on the rows that it began with.

use trainyard_hist::Cluster;

use super::rows::Rows;

/// A hash of the binned rows, their labels, weights, offsets and queries, however they are sharded.
pub(super) fn digest(rows: &Rows, cluster: &dyn Cluster) -> u64 {
    let Rows { labels, given_weights, offsets, binned, checked } = rows;
    let of_numbers = |list: usize, first: usize, values: &[f64]| {
        let hashes = (first..).zip(values).map(|(at, value)| hash(list, at, value.to_bits()));
        hashes.fold(0, u64::wrapping_add)
    };
    let (first, columns) = (cluster.shard(binned.rows()).rows.start, binned.columns().len());
    let weights = given_weights.as_deref().unwrap_or_default();
    let mut ours = of_numbers(2 * columns, first, labels);
    ours = ours.wrapping_add(of_numbers(2 * columns + 1, first, weights));
    for query in checked.queries.iter().flat_map(|queries| queries.each()) {
        ours = ours.wrapping_add(hash(2 * columns + 2, first + query.start, query.len() as u64));
    }
    let outputs = offsets.iter().flat_map(|offsets| offsets.chunks(labels.len().max(1)));
    for (list, offsets) in (2 * columns + 3..).zip(outputs) {
        ours = ours.wrapping_add(of_numbers(list, first, offsets));
    }
    let mut shared = 0u64;
    for (index, (column, mapper)) in binned.columns().iter().zip(binned.mappers()).enumerate() {
        column.for_each_entry(|row, bin| {
            ours = ours.wrapping_add(hash(index, first + row, bin.into()));
        });
        let codes = (0..).map_while(|bin| mapper.category(bin)).map(f64::from);
        let edges: Vec<_> = mapper.bounds().iter().copied().chain(codes).collect();
        shared = shared.wrapping_add(of_numbers(columns + index, 0, &edges));
    }
    cluster.gather_values(&[ours]).concat().into_iter().fold(shared, u64::wrapping_add)
}

/// Adds to the digest of the training rows the parts that they were dealt into.
pub(super) fn with_parts(
    [training, validation]: [u64; 2],
    parts: &[u16],
    cluster: &dyn Cluster,
) -> [u64; 2] {
    let hashes =
        cluster.shard(parts.len()).rows.zip(parts).map(|(row, &part)| hash(0, row, part.into()));
    let all = cluster.gather_values(&[hashes.fold(0, u64::wrapping_add)]).concat();
    [all.into_iter().fold(training, u64::wrapping_add), validation]
}

fn hash(list: usize, position: usize, value: u64) -> u64 {
    let mix = |word: u64| (word ^ (word >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mix(mix(mix((list as u64) << 32 | position as u64) ^ value))
}
