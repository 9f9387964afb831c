use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use trainyard_boost::Params;
use trainyard_boost::model::Content;
use trainyard_io::table::{EmptyRows, date_of};
use trainyard_tabular::{Description, Frame, describe};

use crate::output::{self, Align};
use crate::parameters::BinFlags;
use crate::tables::{ReadFlags, RoleFlags, advise, tell, type_name};

/// Show how each column of a table is typed, binned and stored
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  trainyard bins samples/customers.csv")]
pub struct Args {
    /// A CSV, TSV, LibSVM or Parquet file, or a folder of Parquet parts
    table: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    roles: RoleFlags,
    #[command(flatten)]
    bins: BinFlags,
    #[command(flatten)]
    reading: ReadFlags,
}

pub fn run(args: Args) -> Result<()> {
    let params = Params::from_settings(args.bins.settings())?;
    let options = args.reading.options(EmptyRows::Skip);
    let frame = Frame::read(&args.table, &options, &args.roles.roles()).map_err(advise)?;
    let rows = frame.rows.len();
    let (columns, notes) = describe(frame, &params.bins).map_err(advise)?;
    tell(&notes);
    if args.json {
        let columns: Vec<_> = columns.iter().map(as_json).collect();
        return output::print_json(&json!({"rows": rows, "columns": columns}));
    }
    let titles = [
        ("column", Align::Left),
        ("type", Align::Left),
        ("missing", Align::Right),
        ("bins", Align::Right),
        ("storage", Align::Left),
        ("histogram", Align::Left),
        ("values", Align::Left),
    ];
    output::print(|out| {
        writeln!(out, "{rows} rows\n")?;
        Ok(output::write_table(out, titles, columns.iter().map(as_row))?)
    })
}

fn kind(column: &Description) -> &'static str {
    type_name(column.is_categorical, column.content)
}

fn as_json(column: &Description) -> serde_json::Value {
    let Description { name, missing, bins, storage, range, histogram, commonest, .. } = column;
    json!({
        "name": name, "type": kind(column), "missing": missing, "bins": bins,
        "storage": storage.to_string(), "range": range, "histogram": histogram,
        "commonest": commonest,
    })
}

fn as_row(column: &Description) -> [String; 7] {
    const SHOWN: usize = 3;
    let values = match column.range {
        Some(ends) if column.content == Some(Content::Instant) => ends.map(date_of).join(" to "),
        Some(ends) => ends.map(output::brief).join(" to "),
        None => output::listed(&column.commonest, SHOWN),
    };
    [
        column.name.clone(),
        kind(column).into(),
        output::percent(column.missing),
        column.bins.to_string(),
        column.storage.to_string(),
        sparkline(&column.histogram),
        values,
    ]
}

/// A bar for each count; only an empty one is blank.
fn sparkline(counts: &[usize]) -> String {
    const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let most = counts.iter().copied().fold(1, usize::max);
    counts.iter().map(|count| BARS[(count * 8).div_ceil(most)]).collect()
}
