//! Makes the parts that several ranks hold read as one table would.

use std::collections::HashSet;
use std::path::Path;

use trainyard_hist::Cluster;
use trainyard_io::table::{Column, Conventions, Kind, Options, Reader, Table, Type, Typing};
use trainyard_io::{Error as IoError, Place};

use crate::roles::Selection;
use crate::{Error, Plan, Result, Roles};

/// Where the parts differ, a column is of the last of these that any part shows.
const KINDS: [Kind; 6] =
    [Kind::Empty, Kind::Truth, Kind::Number, Kind::Duration, Kind::Instant, Kind::Text];

/// One rank's rows.
pub(crate) struct Part {
    /// The features, and then the label and the extras, read verbatim.
    pub table: Table,
    pub plan: Plan,
    /// For the features and the label, whether the caller named them as categories.
    pub is_declared: Vec<bool>,
}

/// `path` lets the part be read again, if other parts show that a column is text.
pub(crate) fn read(
    reader: Reader,
    path: Option<&Path>,
    options: &Options,
    roles: &Roles,
    label_type: Type,
    cluster: &dyn Cluster,
) -> Result<Part> {
    let selection = roles.select(&reader)?;
    let extras = selection.extras();
    let Selection { features, label, mut plan, .. } = selection;
    if features.is_empty() {
        return Err(Error::unfit(reader.place(), "no column is left to learn from"));
    }
    let declared = roles.categorical.iter().map(|name| reader.find(name));
    let declared = declared.collect::<Result<HashSet<usize>, _>>()?;
    let guessed = features.iter().flatten().map(|&column| (column, Type::Auto));
    let guessed: Vec<_> = guessed.chain(label.map(|column| (column, label_type))).collect();
    let is_declared: Vec<bool> = guessed.iter().map(|(at, _)| declared.contains(at)).collect();
    let read = |reader: Reader, is_text: &[bool]| {
        let typed = |(&(at, guess), &is_text)| (at, if is_text { Type::Text } else { guess });
        let wanted = guessed.iter().zip(is_text).map(typed);
        let wanted: Vec<_> = wanted.chain(extras.iter().copied()).collect();
        reader.verbatim().read(&wanted)
    };
    if cluster.size() == 1 {
        return Ok(Part { table: read(reader, &is_declared)?, plan, is_declared });
    }

    let names = first_rank_names(&reader, &plan, cluster)?;
    let place = reader.place();
    let (mut table, mut is_text) = (read(reader, &is_declared), is_declared.clone());
    loop {
        // Numbers, or a mix, in this part may belong to a column that is words in another.
        let ours = match table {
            Ok(ref table) => {
                table.columns.iter().map(|column| column.categories.is_some()).collect()
            }
            Err(IoError::NotANumber { .. } | IoError::NotATime { .. }) => Vec::new(),
            Err(error) => return Err(error.into()),
        };
        let mut ranks: Vec<i64> =
            (0..guessed.len()).map(|at| (ours.get(at) == Some(&true)).into()).collect();
        cluster.sum(&mut ranks);
        let anywhere: Vec<bool> =
            ranks.iter().zip(&is_text).map(|(&ranks, &is)| is || ranks > 0).collect();
        if anywhere == is_text {
            break;
        }
        is_text = anywhere;
        if !ours.starts_with(&is_text) {
            let cause = "this part cannot be read again with the other ranks' column types; \
                         name the columns of categories";
            let path = path.ok_or_else(|| Error::unfit(place.clone(), cause))?;
            drop(table);
            table = read(Reader::open(path, options)?, &is_text);
        }
    }
    let mut table = table?;
    join_kinds(&mut table.columns[..guessed.len()], &place, cluster)?;
    for (at, name) in names.iter().enumerate() {
        if is_text[at] {
            let guess = Some(guessed[at].1).filter(|_| !is_declared[at]);
            join_texts(&mut table, at, guess, cluster)?;
        }
        table.columns[at].name.clone_from(name);
    }
    plan.names.iter_mut().zip(names).for_each(|(ours, name)| *ours = name);
    Ok(Part { table, plan, is_declared })
}

/// For a part that is LibSVM.
pub(crate) fn check_all_sparse(place: Place, cluster: &dyn Cluster) -> Result<()> {
    check_same_columns(&[], &gather_texts(&[], cluster)[0], place)
}

/// Each convention as the first rank that shows it has it.
pub(crate) fn join_conventions(ours: &Conventions, cluster: &dyn Cluster) -> Conventions {
    let all = cluster.gather(&serde_json::to_vec(ours).unwrap_or_default());
    let all = all.iter().filter_map(|json| serde_json::from_slice::<Conventions>(json).ok());
    all.fold(Conventions::default(), |first, later| Conventions {
        missing: first.missing.or(later.missing),
        decimal_mark: first.decimal_mark.or(later.decimal_mark),
        date_order: first.date_order.or(later.date_order),
    })
}

/// The names of the features and the label, as rank 0 spells them.
fn first_rank_names(reader: &Reader, plan: &Plan, cluster: &dyn Cluster) -> Result<Vec<String>> {
    let names: Vec<String> = plan.names.iter().chain(&plan.label).cloned().collect();
    let first = gather_texts(&names, cluster).swap_remove(0);
    let spelled_here =
        |name: &String| reader.find(name).map_or(name, |at| &reader.names()[at]).clone();
    check_same_columns(&names, &Vec::from_iter(first.iter().map(spelled_here)), reader.place())?;
    Ok(first)
}

fn join_kinds(columns: &mut [Column], place: &Place, cluster: &dyn Cluster) -> Result<()> {
    let rank =
        |column: &Column| KINDS.iter().take_while(|&&kind| kind != column.kind).count() as u8;
    let all = cluster.gather(&columns.iter().map(rank).collect::<Vec<_>>());
    for (at, column) in columns.iter_mut().enumerate() {
        let kind = KINDS[usize::from(all.iter().map(|kinds| kinds[at]).max().unwrap_or(0))];
        if kind.is_time() && ![kind, Kind::Empty].contains(&column.kind) {
            let (name, ours) = (&column.name, column.kind);
            let cause =
                format!("the column {name:?} holds {ours} here, and {kind} on another rank");
            return Err(Error::unfit(place.clone(), cause));
        }
        column.kind = kind;
    }
    Ok(())
}

/// Gives a column the texts of all parts, in the order in which the joined table has them. If its
/// type was a `guess`, one part's stray words must not turn the others' numbers into categories.
fn join_texts(
    table: &mut Table,
    at: usize,
    guess: Option<Type>,
    cluster: &dyn Cluster,
) -> Result<()> {
    let column = &mut table.columns[at];
    let mut all = gather_texts(column.categories.as_deref().unwrap_or_default(), cluster).concat();
    let mut seen = HashSet::new();
    all.retain(|text| seen.insert(text.clone()));
    column.recode(&all);
    let mut counts: Vec<i64> = column.counts().into_iter().map(|count| count as i64).collect();
    cluster.sum(&mut counts);
    let counts: Vec<usize> = counts.into_iter().map(|count| count as usize).collect();
    let guess = guess.filter(|_| column.typing == Typing::Plain);
    match guess.and_then(|guess| column.hidden_kind(&counts, &table.spelling, guess)) {
        Some(kind) => Ok(column.refuse_strays(kind, &table.spelling, &table.rows)?),
        None => Ok(()),
    }
}

/// `names` are those of the features and the label, and `first` are rank 0's. LibSVM has none.
fn check_same_columns(names: &[String], first: &[String], place: Place) -> Result<()> {
    let lacks = |list: &[String], name: &&String| !list.contains(name);
    let cause = if names == first {
        return Ok(());
    } else if names.is_empty() || first.is_empty() {
        "either all parts are LibSVM or none is".into()
    } else if let Some((ours, theirs)) =
        names.iter().zip(first).find(|(ours, theirs)| ours != theirs)
    {
        if lacks(first, &ours) {
            format!("rank 0 has no column {ours:?}")
        } else if lacks(names, &theirs) {
            format!("rank 0's column {theirs:?} is missing")
        } else {
            format!("{ours:?} stands where rank 0 has {theirs:?}")
        }
    } else {
        format!("there are {} in use, and {} on rank 0", names.len(), first.len())
    };
    Err(Error::unfit(place, format!("the columns differ between ranks: {cause}")))
}

/// Every rank's list, in rank order.
fn gather_texts(texts: &[String], cluster: &dyn Cluster) -> Vec<Vec<String>> {
    /// Follows each text. UTF-8 never holds it.
    const END: u8 = 0xff;
    let ours: Vec<u8> = texts.iter().flat_map(|text| text.bytes().chain([END])).collect();
    let text = |ended: &[u8]| String::from_utf8_lossy(&ended[..ended.len() - 1]).into_owned();
    let list = |bytes: &Vec<u8>| bytes.split_inclusive(|&byte| byte == END).map(text).collect();
    cluster.gather(&ours).iter().map(list).collect()
}
