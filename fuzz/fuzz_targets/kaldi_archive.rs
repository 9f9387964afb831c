//! Kaldi archives and single objects, in every encoding.

#![no_main]

use trainyard_fuzz::{Outcome, input, table, written};
use trainyard_io::kaldi::{self, Compression, Encoding, Reader, Writer};
use trainyard_io::sequences;
use trainyard_seq::CmvnStats;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> Vec<Vec<u8>> {
    let frames = table(9, 2).mapv(|value| value.max(0.0));
    let compressed = [Compression::Quantiles, Compression::TwoBytes, Compression::OneByte]
        .map(Encoding::Compressed);
    let archives =
        [Encoding::Binary, Encoding::Text].into_iter().chain(compressed).map(|encoding| {
            written(|path| {
                let mut writer = Writer::create(path, encoding)?;
                writer.write_matrix("a", frames.mapv(|value| value as f32).view())?;
                writer.write_matrix("b", frames.view())?;
                Ok(writer.commit()?)
            })
        });
    let others: [&[u8]; 4] = [
        b"a 1 2 3\nb [ 0.5 1 ]\n",
        b"a \0B\x04\x01\0\0\0\x04\x07\0\0\0",
        b"a \0BFV \x04\x01\0\0\0\0\0\x80\x3f",
        b"[ 3 6 2\n 5 20 0 ]\n",
    ];
    archives.chain(others.map(Vec::from)).collect()
}

fn run(bytes: &[u8]) -> Outcome {
    if let Some(matrix) = kaldi::read_object(input(bytes)?).ok().and_then(|it| it.into_matrix()) {
        let _ = CmvnStats::from_kaldi(matrix.view()).map(|stats| stats.variances());
    }
    Reader::open(input(bytes)?)?.int_vectors().for_each(drop);
    for entry in sequences::matrices::<f32>(input(bytes)?)? {
        CmvnStats::of(entry?.1.view())?;
    }
    Ok(())
}
