//! Reads data for an existing model, whose schema gives the columns, their types and their codes.

use tree_model::{InvalidParameter, Schema};

use super::caster::{SchemaCaster, get_feature_names, is_temporal};
use super::column_builder::{ColumnBuilder, Storage, TableBuilder};
use super::multi_file::{Files, make_request};
use super::parse::markers::{Markers, NO_MARKERS};
use super::source::batch::ValueType;
use super::source::{Expected, OpenFile};
use super::weights_and_groups::WeightsAndGroups;
use super::{ReadResult, Reader, labels};
use crate::{Column, ColumnData, Dataset, Error, Table, Warning};

impl Reader {
    /// Reads a model's features. Other columns are ignored, and a category that the model does not
    /// know is read as missing. Ambiguous text is parsed as the model's training text was.
    ///
    /// # Errors
    /// If a file is unreadable, lacks a feature, or has text where the model needs a number.
    pub fn read_features(&self, schema: &Schema) -> Result<ReadResult<Table>, Error> {
        let names = get_feature_names(schema);
        let markers = self.merge_markers(schema)?;
        let files = Files::open(
            self,
            Expected { names: &names, schema: Some(schema), is_stream: false },
            true,
        )?;
        let mut caster = SchemaCaster::new(self, schema, &markers);
        let table = files.read(caster.make_builders(&files.all)?)?;
        let data = caster.cast(table, files.first(), |error| files.locate(error))?;
        Ok(ReadResult {
            data,
            warnings: [files.collect_warnings(), caster.into_warnings()].concat(),
        })
    }

    /// As [`Reader::read_features`], a few megabytes at a time, so that memory does not grow with
    /// the file. `consume` is given the rows in order. Returns the warnings.
    ///
    /// ```
    /// # let model = tree_model::Model::load("../../examples/models/penguins.json")?;
    /// let reader = tree_data::Reader::new("../../examples/data/penguins.csv");
    /// let mut row_count = 0;
    /// reader.read_batches(model.schema(), |table| {
    ///     row_count += table.row_count();
    ///     Ok::<_, tree_data::Error>(())
    /// })?;
    /// assert_eq!(row_count, 344);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`Reader::read_features`], or the first of `consume`.
    pub fn read_batches<E: From<Error>>(
        &self,
        schema: &Schema,
        mut consume: impl FnMut(Table) -> Result<(), E>,
    ) -> Result<Vec<Warning>, E> {
        self.read_batches_with_columns(schema, &[], |table, _| consume(table))
    }

    /// As [`Reader::read_batches`], and also gives `consume` the unparsed text of `copied_columns`,
    /// such as an id, as categories. Each item is a name, or names and commas.
    ///
    /// # Errors
    /// As [`Reader::read_batches`], or if a file lacks one of `copied_columns`.
    pub fn read_batches_with_columns<E: From<Error>>(
        &self,
        schema: &Schema,
        copied_columns: &[String],
        mut consume: impl FnMut(Table, Vec<Column>) -> Result<(), E>,
    ) -> Result<Vec<Warning>, E> {
        let names = get_feature_names(schema);
        let markers = self.merge_markers(schema)?;
        let mut caster = SchemaCaster::new(self, schema, &markers);
        let mut warnings = Vec::new();
        for path in &self.paths {
            let file = OpenFile::open(
                path,
                self,
                Expected { names: &names, schema: Some(schema), is_stream: true },
            )?;
            warnings.extend_from_slice(&file.description.warnings);
            let copied_names = file.resolve_list(copied_columns)?;
            let feature_indices = file.find_columns(&names)?;
            let is_typed = |index: usize| is_temporal(&file, feature_indices[index]);
            let make_copy_builders = || {
                copied_names
                    .iter()
                    .map(|name| ColumnBuilder::new(name, ValueType::OriginalText, &NO_MARKERS))
            };
            let mut request = make_request(&file, &caster.make_builders_with(is_typed), true)?;
            request.columns.extend(
                make_request(&file, &make_copy_builders().collect::<Vec<_>>(), true)?.columns,
            );
            let mut scan = file.source.scan(&request)?;
            let mut rows_before = 0;
            let mut next_batches = Some(scan.next_batches()?.unwrap_or_default());
            while let Some(batches) = next_batches {
                let builders =
                    caster.make_builders_with(is_typed).into_iter().chain(make_copy_builders());
                let mut table = TableBuilder::new(builders.collect());
                table.append(batches);
                let row_count = table.row_count;
                let copied = table
                    .columns
                    .split_off(names.len())
                    .into_iter()
                    .map(make_copied_column)
                    .collect();
                let table = caster.cast(table, &file, |error| {
                    let row = error.row;
                    error.into_error(&file.path, rows_before + row, scan.find_line(row))
                })?;
                consume(table, copied)?;
                rows_before += row_count;
                next_batches = scan.next_batches()?;
            }
        }
        Ok([warnings, caster.into_warnings()].concat())
    }

    /// Reads a model's features and its target.
    ///
    /// # Errors
    /// As [`Reader::read_features`], or if a label is not one of the model's classes.
    pub fn read_dataset_with_schema(&self, schema: &Schema) -> Result<ReadResult<Dataset>, Error> {
        let target = &schema.target;
        let mut names = get_feature_names(schema);
        names.push(&target.name);
        let markers = self.merge_markers(schema)?;
        let files = Files::open(
            self,
            Expected { names: &names, schema: Some(schema), is_stream: false },
            false,
        )?;
        let mut caster = SchemaCaster::new(self, schema, &markers);
        let target_markers = match target.classes {
            Some(_) => markers.for_classes(&target.name),
            None => markers.for_numeric_target(&target.name),
        };
        let target_type = if target.classes.is_some() {
            ValueType::OriginalText
        } else {
            ValueType::NumberOrBoolean
        };
        let mut builders = caster.make_builders(&files.all)?;
        builders.push(ColumnBuilder::new(&target.name, target_type, &target_markers));
        builders.extend(WeightsAndGroups::make_builders(self));
        let mut table = files.read(builders)?;

        let locate = |error| files.locate(error);
        let mut warnings = files.collect_warnings();
        let weights_and_groups =
            WeightsAndGroups::new(table.columns.split_off(names.len()), table.row_count)
                .map_err(locate)?;
        let target_column = table.columns.remove(schema.features.len());
        let labels = match (target_column.storage, &target.classes) {
            (Storage::Text(dictionary), Some(classes)) => labels::match_classes(
                dictionary,
                &target.name,
                classes,
                &target_markers,
                self,
                &files,
            ),
            (storage, _) => {
                labels::make_numbers(storage, &target.name, table.row_count).map(|mut values| {
                    labels::remove_outlying_markers(
                        &mut values,
                        &target.name,
                        &markers,
                        &mut warnings,
                    );
                    crate::Labels::Regression(values)
                })
            }
        };
        let labels = labels.map_err(locate)?;
        table.skipped.trailing = 0;
        let features = caster.cast(table, files.first(), locate)?;
        warnings.extend(caster.into_warnings());
        let data = weights_and_groups.make_dataset(
            &files,
            features,
            &target.name,
            labels,
            &mut warnings,
        )?;
        Ok(ReadResult { data, warnings })
    }

    /// Returns the model's markers and this reader's.
    fn merge_markers(&self, schema: &Schema) -> Result<Markers, Error> {
        let mut names = get_feature_names(schema);
        names.push(&schema.target.name);
        if let Some(column) = Markers::new(&self.missing, &names).unknown_columns.first() {
            let expected = "a column that the model uses";
            return Err(InvalidParameter::new("missing", column, expected).into());
        }
        Ok(Markers::new(schema.text_format.missing_markers.iter().chain(&self.missing), &names))
    }
}

fn make_copied_column(builder: ColumnBuilder) -> Column {
    let Storage::Text(dictionary) = builder.storage else {
        unreachable!("copied columns are read as text")
    };
    let (entries, codes) = dictionary.into_entries();
    let names = entries.iter().map(|entry| entry.original().to_owned()).collect();
    Column { name: builder.name.to_owned(), values: ColumnData::Categories { names, codes } }
}
