//! Tables and archives, each at a small and a large size.

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput, criterion_main};
use ndarray::Array2;
use trainyard_benches::uniform;
use trainyard_io::kaldi::{self, Compression, Encoding};
use trainyard_io::table::{self, Cells, Options, Type, libsvm};
use trainyard_io::{Input, Output};

const COLUMNS: usize = 20;

fn numbers(rows: usize, columns: usize) -> Array2<f32> {
    Array2::from_shape_vec((rows, columns), uniform(1).take(rows * columns).collect()).unwrap()
}

fn time_reading<T>(
    criterion: &mut Criterion,
    name: &str,
    rows: usize,
    file: &[u8],
    read: fn(Input) -> T,
) {
    let mut group = criterion.benchmark_group("read");
    group.throughput(Throughput::Bytes(file.len() as u64));
    group.bench_function(BenchmarkId::new(name, rows), |bencher| {
        let input = || Input::from_bytes(name, file).unwrap();
        bencher.iter_batched(input, read, BatchSize::LargeInput);
    });
}

fn read_csv(input: Input) -> table::Table {
    let reader = table::Reader::open(input, &Options::default()).unwrap();
    reader.read(&(0..COLUMNS).map(|column| (column, Type::Auto)).collect::<Vec<_>>()).unwrap()
}

fn tables(criterion: &mut Criterion) {
    for rows in [200, 100_000] {
        let table = numbers(rows, COLUMNS);
        let text = |separator: &str, cell: fn(usize, f32) -> String| {
            let line = |row: ndarray::ArrayView1<f32>| {
                let cells = row.iter().enumerate().map(|(column, &value)| cell(column, value));
                cells.collect::<Vec<_>>().join(separator) + "\n"
            };
            table.rows().into_iter().map(line).collect::<String>().into_bytes()
        };
        time_reading(criterion, "csv numbers", rows, &text(",", |_, x| x.to_string()), read_csv);
        let words = text(",", |_, x| format!("city{}", (100.0 * x) as u32));
        time_reading(criterion, "csv words", rows, &words, read_csv);
        time_reading(criterion, "libsvm", rows, &text(" ", |at, x| format!("{at}:{x}")), |input| {
            libsvm::Reader::open(input).unwrap().read().unwrap()
        });

        let (mut group, scores) = (criterion.benchmark_group("write"), table.mapv(f64::from));
        let columns: Vec<_> = scores.columns().into_iter().map(Cells::Numbers).collect();
        group.throughput(Throughput::Elements(scores.len() as u64));
        group.bench_function(BenchmarkId::new("csv", rows), |bencher| {
            let output = Output::create("/dev/null").unwrap();
            let mut writer = table::Writer::new(output, &["p"; COLUMNS]).unwrap();
            bencher.iter(|| writer.write(&columns).unwrap());
        });
    }
}

fn archives(criterion: &mut Criterion) {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench.ark");
    let compressed = Encoding::Compressed(Compression::Auto);
    for (name, encoding) in
        [("ark", Encoding::Binary), ("compressed ark", compressed), ("text ark", Encoding::Text)]
    {
        for frames in [10, 1000] {
            let (mut writer, matrix) =
                (kaldi::Writer::create(&path, encoding).unwrap(), numbers(frames, 40));
            (0..100).for_each(|key| writer.write_matrix(&key.to_string(), matrix.view()).unwrap());
            writer.commit().unwrap();
            time_reading(criterion, name, frames, &std::fs::read(&path).unwrap(), |input| {
                let matrices = kaldi::Reader::open(input).unwrap().matrices::<f32>();
                matrices.map(|entry| std::hint::black_box(entry.unwrap()).1.nrows()).sum::<usize>()
            });
        }
    }
}

fn all() {
    let mut criterion = Criterion::default().configure_from_args();
    tables(&mut criterion);
    archives(&mut criterion);
}

criterion_main!(all);
