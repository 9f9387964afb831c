//! Makes the files of several ranks read as one table would.

use std::collections::BTreeSet;
use std::path::Path;

use trainyard_hist::Cluster;
use trainyard_io::table::{self, Column, Numbers, Opened, Options, Rows};
use trainyard_io::{Error as IoError, IntoInput, Place};

use crate::{Cells, Error, Frame, Result, Roles};

impl Frame {
    /// Reads this rank's part of a table, with the column types and categories of all parts joined.
    /// A part may have no rows.
    ///
    /// A rank whose part is bad fails alone, and its caller must end the others.
    pub fn read_shard(
        path: &Path,
        options: &Options,
        roles: &Roles,
        cluster: &dyn Cluster,
    ) -> Result<Self> {
        if cluster.size() == 1 {
            return Self::read(path, options, roles);
        }
        let (input, options) = (path.into_input()?, &roles.expecting(options));
        let place = input.place();
        let reader = match table::open(input, options)? {
            Opened::Columns(reader) => reader,
            Opened::Sparse(reader) => {
                check_same_columns(&[], &gather_texts(&[], cluster)[0], place)?;
                return Self::from_sparse(reader.read()?, roles, None, cluster)?.with_rows(cluster);
            }
        };
        let plan = roles.select(&reader, None)?.plan;
        let names: Vec<String> = plan.names.into_iter().chain(plan.label).collect();
        let first = gather_texts(&names, cluster).swap_remove(0);
        // Rank 0 may spell a name in another way, such as in capitals.
        let spelled_here =
            |name: &String| reader.find(name).map_or(name, |at| &reader.names()[at]).clone();
        check_same_columns(&names, &Vec::from_iter(first.iter().map(spelled_here)), place.clone())?;
        let declared =
            roles.categorical.iter().map(|name| Ok(reader.names()[reader.find(name)?].clone()));
        let declared = declared.collect::<Result<Vec<_>>>()?;

        // Numbers, or a mix, in this part may belong to a column that is words in another.
        let mut alone = match Self::from_columns(reader, roles, None) {
            Err(error) if !matches!(error, Error::Io(IoError::NotANumber { .. })) => {
                return Err(error);
            }
            result => result,
        };
        let mut ours = vec![0; names.len()];
        for (flag, column) in ours.iter_mut().zip(alone.iter_mut().flat_map(Self::typed_columns)) {
            *flag = column.categories.is_some().into();
        }
        let mut anywhere = ours.clone();
        cluster.sum(&mut anywhere);
        let mut frame = if ours.iter().zip(&anywhere).all(|(&ours, &ranks)| ours == ranks.min(1)) {
            alone?
        } else {
            let texts = names.into_iter().zip(anywhere).filter(|&(_, ranks)| ranks > 0);
            drop(alone);
            let categorical = texts.map(|(name, _)| name).collect();
            Self::read_again(path, place, options, &Roles { categorical, ..roles.clone() })?
        };

        let rows = frame.rows.clone();
        for column in frame.typed_columns().filter(|column| column.categories.is_some()) {
            let all = gather_texts(column.categories.as_deref().unwrap_or_default(), cluster);
            let all = Vec::from_iter(BTreeSet::from_iter(all.into_iter().flatten()));
            if !declared.contains(&column.name) {
                check_mostly_words(column, &all, &rows, cluster)?;
            }
            column.recode(&all);
        }
        frame.typed_columns().zip(&first).for_each(|(column, name)| column.name.clone_from(name));
        frame.plan.names.iter_mut().zip(first).for_each(|(ours, name)| *ours = name);
        frame.with_rows(cluster)
    }

    fn read_again(path: &Path, place: Place, options: &Options, roles: &Roles) -> Result<Self> {
        if !path.is_file() {
            let cause = "a pipe cannot be read again with the other ranks' column types; \
                         name the columns of categories";
            return Err(Error::unfit(place, cause));
        }
        Self::from_columns(table::Reader::open(path, options)?, roles, None)
    }

    /// The features, then the label.
    fn typed_columns(&mut self) -> impl Iterator<Item = &mut Column> {
        let features = match &mut self.cells {
            Cells::Columns(columns) => &mut columns[..],
            Cells::Sparse(..) => &mut [],
        };
        features.iter_mut().chain(&mut self.label)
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

/// One part's stray words must not turn the other parts' numbers into categories. `all` has every
/// part's categories.
fn check_mostly_words(
    column: &Column,
    all: &[String],
    rows: &Rows,
    cluster: &dyn Cluster,
) -> Result<()> {
    let (Some(names), Numbers::F32(codes)) = (&column.categories, &column.values) else {
        unreachable!("the reader gives categories as f32 codes");
    };
    let is_word = |name: &String| name.parse::<f64>().is_err();
    let words = all.iter().filter(|name| is_word(name)).count();
    let distinct = [all.len() - words, words];
    let is_word: Vec<bool> = names.iter().map(is_word).collect();
    let mut present = codes.iter().enumerate().filter(|(_, code)| !code.is_nan());
    let mut counts = [0; 2];
    present.clone().for_each(|(_, &code)| counts[usize::from(is_word[code as usize])] += 1);
    cluster.sum(&mut counts);
    let holds_numbers = Column::holds_numbers(counts.map(|count| count as usize), distinct);
    match present.find(|&(_, &code)| is_word[code as usize]) {
        Some((row, &code)) if holds_numbers => {
            let (column, cell) = (column.name.clone(), names[code as usize].clone());
            Err(IoError::NotANumber { place: rows.place(row), column, cell }.into())
        }
        _ => Ok(()),
    }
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
