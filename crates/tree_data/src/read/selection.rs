//! Chooses the target and the candidate features of a training set, from the options and the
//! header.

use tree_model::{Feature, NameIndex, limits};

use super::multi_file::Files;
use super::source::{ColumnType, OpenFile, svmlight};
use super::{Reader, split_list};
use crate::{Error, ExclusionReason, FileErrorKind, Warning};

/// The type that an option gives a column.
#[derive(Clone, Copy, PartialEq)]
pub enum TypeOverride {
    Categorical,
    Numeric,
}

/// A column that becomes a feature, unless a check excludes it.
pub struct Candidate<'a> {
    pub name: &'a str,
    pub type_override: Option<TypeOverride>,
    /// The same feature in the base model, which is the one given to `Reader::like`.
    pub base_feature: Option<&'a Feature>,
    /// Whether an option or the base model names it, so that it is never excluded.
    pub is_required: bool,
    /// Whether an option names it.
    pub is_explicit: bool,
}

impl Candidate<'_> {
    pub fn is_categorical(&self) -> bool {
        let was_categorical =
            self.base_feature.is_some_and(|feature| feature.categories().is_some());
        self.type_override.map_or(was_categorical, |given| given == TypeOverride::Categorical)
    }

    /// Whether any text in it is an error.
    pub fn is_numeric(&self) -> bool {
        let was_temporal = self.base_feature.is_some_and(|feature| feature.temporal_type.is_some());
        !self.is_categorical()
            && !was_temporal
            && (self.type_override.is_some() || self.base_feature.is_some())
    }
}

pub struct Selection<'a> {
    pub target: &'a str,
    pub is_target_categorical: bool,
    pub candidates: Vec<Candidate<'a>>,
}

impl<'a> Selection<'a> {
    /// The base model's features come first, then the first file's other columns in their order.
    pub fn new(
        reader: &'a Reader,
        files: &'a Files,
        target: &str,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self, Error> {
        let file = files.first();
        let columns = &file.description.columns;
        let (target, target_index) = find_target(reader, file, target)?;
        let mark_columns = |items: &[String]| -> Result<Vec<bool>, Error> {
            let mut marks = vec![false; columns.len()];
            if !items.is_empty() {
                file.find_columns(&file.resolve_list(items)?)?
                    .into_iter()
                    .for_each(|index| marks[index] = true);
            }
            Ok(marks)
        };
        let is_selected = mark_columns(&reader.selected)?;
        let dropped = DroppedColumns::new(reader, files)?;
        let is_categorical = mark_columns(&dropped.remove_from(&reader.categorical, file))?;
        let is_numeric = mark_columns(&dropped.remove_from(&reader.numeric, file))?;
        let mut is_taken =
            mark_columns(&reader.weight.iter().chain(&reader.group).cloned().collect::<Vec<_>>())?;
        is_taken[target_index] = true;
        if reader.selected.is_empty() {
            check_later_files(files, &dropped)?;
        }

        let base_features = reader.like.iter().flat_map(|like| &like.features);
        let base_features: Vec<&Feature> =
            base_features.filter(|feature| !dropped.contains(&feature.name)).collect();
        let base_names: Vec<&str> = base_features.iter().map(|feature| &*feature.name).collect();
        let base_columns =
            file.find_columns(&base_names)?.into_iter().zip(base_features.into_iter().map(Some));
        let mut candidates = Vec::new();
        for (index, base_feature) in
            base_columns.chain((0..columns.len()).map(|index| (index, None)))
        {
            let column = &columns[index];
            let name = base_feature.map_or(&column.name, |feature| &feature.name);
            let is_excluded =
                dropped.contains(name) || !(reader.selected.is_empty() || is_selected[index]);
            if is_excluded || std::mem::replace(&mut is_taken[index], true) {
                continue;
            }
            let type_override = if is_numeric[index] {
                Some(TypeOverride::Numeric)
            } else {
                is_categorical[index].then_some(TypeOverride::Categorical)
            };
            let is_explicit = is_selected[index] || type_override.is_some();
            let is_required = is_explicit || base_feature.is_some();
            if name.is_empty() {
                warnings.extend(column.is_index.then_some(Warning::UnnamedColumn { index }));
            } else if column.is_index && !is_required {
                let reason = ExclusionReason::DataFrameIndex;
                warnings.push(Warning::ExcludedColumn { name: name.clone(), reason });
            } else if column.column_type == ColumnType::Nested && !is_required {
                let reason = ExclusionReason::Nested;
                warnings.push(Warning::ExcludedColumn { name: name.clone(), reason });
            } else {
                candidates.push(Candidate {
                    name,
                    type_override,
                    base_feature,
                    is_required,
                    is_explicit,
                });
            }
        }
        if candidates.len() > limits::MAX_FEATURES {
            let column_count = candidates.len();
            return Err(file.make_error(FileErrorKind::TooManyColumns { column_count }));
        }
        Ok(Self { target, is_target_categorical: is_categorical[target_index], candidates })
    }
}

/// Returns the name that the model gives the target, and its index in `file`.
fn find_target<'a>(
    reader: &'a Reader,
    file: &'a OpenFile,
    target: &str,
) -> Result<(&'a str, usize), Error> {
    let columns = &file.description.columns;
    let position = target.parse::<usize>().ok().filter(|_| reader.names.is_some());
    let index = match position
        .and_then(|position| position.checked_sub(1))
        .filter(|&index| index < columns.len())
    {
        Some(index) => index,
        None if !target.is_empty() => file.find_columns(&[target])?[0],
        None if file.description.is_svmlight => file.find_columns(&[svmlight::LABEL])?[0],
        None => {
            let columns = file.column_names().map(String::from).collect();
            return Err(Error::MissingTarget { columns });
        }
    };
    let name = reader.like.as_ref().map_or(&columns[index].name, |like| &like.target.name);
    if file.find_columns(&[name])? != [index] {
        return Err(Error::TargetMismatch { expected: name.clone() });
    }
    Ok((name, index))
}

/// The names of the dropped columns, in the form that each file and the base model use.
struct DroppedColumns<'a>(foldhash::HashSet<&'a str>);

impl<'a> DroppedColumns<'a> {
    fn new(reader: &'a Reader, files: &'a Files) -> Result<Self, Error> {
        let mut dropped = foldhash::HashSet::default();
        if reader.dropped.is_empty() && reader.optional_drops.is_empty() {
            return Ok(Self(dropped));
        }
        let base_names = reader
            .like
            .iter()
            .map(|like| like.features.iter().map(|feature| feature.name.as_str()).collect());
        let headers: Vec<Vec<&str>> =
            files.all.iter().map(|file| file.column_names().collect()).chain(base_names).collect();
        let lookups: Vec<NameIndex> =
            headers.iter().map(|names| NameIndex::from_columns(names.iter().copied())).collect();
        let find_matches = |name: &str| -> Vec<&str> {
            lookups
                .iter()
                .zip(&headers)
                .filter_map(|(lookup, names)| Some(names[lookup.find(name)?]))
                .collect()
        };
        let required = reader.dropped.iter().map(|item| (item, true));
        for (item, is_required) in
            required.chain(reader.optional_drops.iter().map(|item| (item, false)))
        {
            for name in split_list(item, |name| !find_matches(name).is_empty()) {
                let matches = find_matches(name);
                if matches.is_empty() && is_required {
                    return Err(files.first().make_missing_column_error(name, &[]));
                }
                dropped.extend(matches);
                dropped.insert(name);
            }
        }
        Ok(Self(dropped))
    }

    fn contains(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// Returns the names in `items`, but not those that are dropped and have left `file`.
    fn remove_from(&self, items: &[String], file: &OpenFile) -> Vec<String> {
        let is_column = |name: &str| file.resolve_list(&[name.to_owned()]).is_ok();
        let names = items.iter().flat_map(|item| split_list(item, is_column));
        names.filter(|name| !self.contains(name) || is_column(name)).map(str::to_owned).collect()
    }
}

/// Rejects a column that only a later file has, which would otherwise be silently ignored.
fn check_later_files(files: &Files, dropped: &DroppedColumns) -> Result<(), Error> {
    let first = files.first();
    for file in &files.all[1..] {
        let columns = file.description.columns.iter().filter(|column| !column.is_index);
        let mut names = columns.map(|column| column.name.as_str());
        let is_extra = |name: &&str| {
            !name.is_empty() && !dropped.contains(name) && first.find_column(name).is_none()
        };
        if let Some(name) = names.find(is_extra) {
            let first_path = first.path.clone();
            return Err(
                file.make_error(FileErrorKind::ExtraColumn { name: name.into(), first_path })
            );
        }
    }
    Ok(())
}
