//! Our side of the workloads that `peers/lm.py` prepares.

use std::path::Path;

use anyhow::{Result, bail};
use trainyard_benches::{arguments, inputs, measure};
use trainyard_io::Output;
use trainyard_speech::lm::{self, EstimateOptions, Format};

fn report_load(model: &Path, held_out: &Path) -> Result<()> {
    let (loaded, cost) = measure(|| lm::load(model));
    cost.report("load", lm::perplexity(&loaded?.0, held_out)?.log10());
    Ok(())
}

fn report_estimate(folder: &Path, held_out: &Path) -> Result<()> {
    let (options, out) =
        (EstimateOptions { order: 3, prune: vec![0, 0, 1] }, folder.join("trainyard.arpa"));
    let (saved, cost) = measure(|| {
        let (model, _) = lm::estimate([folder.join("train.txt")], options.clone())?;
        lm::save(&model, Output::create(&out)?, Format::Arpa)
    });
    saved?;
    cost.report("estimate", lm::perplexity(&lm::load(&out)?.0, held_out)?.without_unknown());
    Ok(std::fs::remove_file(out)?)
}

fn main() -> Result<()> {
    let folder = inputs().join("lm");
    let (arpa, held_out) = (folder.join("irstlm.arpa"), folder.join("held-out.txt"));
    match arguments()?.0.as_str() {
        "arpa" => report_load(&arpa, &held_out),
        "snapshot" => {
            let snapshot = folder.join("irstlm.snapshot");
            lm::save(&lm::load(&arpa)?.0, Output::create(&snapshot)?, Format::Snapshot)?;
            report_load(&snapshot, &held_out)
        }
        "novels" => report_estimate(&folder, &held_out),
        case => bail!("there is no case {case:?}"),
    }
}
