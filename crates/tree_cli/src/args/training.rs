//! What `train` and `tune` share: resolving options with `--like`, reading the data, and saving the model.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use tree_budget::BudgetOptions;
use tree_config::{Options, Overrides};
use tree_data::{Dataset, Reader, ReaderOptions};
use tree_model::Model;
use tree_train::Cart;

use super::options::{OptionArgs, Training, TrainingReading};
use crate::console::Console;
use crate::error::Result;
use crate::load::{load_model, open_files};
use crate::paths::check_output;
use crate::summary::comparison::Comparison;
use crate::summary::dataset::format_dataset;
use crate::summary::interface_diff::{format_interface_changes, list_interface_changes};
use crate::summary::model_json::ModelJson;
use crate::summary::training::format_training_result;

#[derive(Args)]
#[group(skip)]
pub struct TrainingArgs {
    /// CSV, Parquet, Arrow, xlsx, ARFF or svmlight files; - is standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The column to predict; without a header, its number from 1
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// Keep this model's options, feature order, and class and category indices
    #[arg(long, value_name = "OLD_MODEL")]
    pub like: Option<PathBuf>,
    /// With --like, replace a better model even by one that is no better than the baseline
    #[arg(long, requires = "like")]
    force: bool,
    #[command(flatten)]
    reading: OptionArgs<TrainingReading>,
    #[command(flatten)]
    pub training: OptionArgs<Training>,
}

/// The options of one run: those of the `--like` model, with those that were given.
pub struct TrainingJob<'a> {
    arguments: &'a TrainingArgs,
    earlier_model: Option<Model>,
    given_reader_options: ReaderOptions,
    reader_options: ReaderOptions,
    pub cart: Cart,
    pub budget: BudgetOptions,
}

/// The JSON result of saving a trained model.
#[derive(Serialize)]
pub struct SavedJson {
    #[serde(flatten)]
    model: ModelJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    interface_changes: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    earlier_score: Option<f64>,
}

fn parse_recorded<O: Options>(model: Option<&Model>) -> Result<O> {
    Ok(model.map(O::from_model).transpose()?.unwrap_or_default())
}

impl TrainingArgs {
    /// The `--like` model does not count as an input, since retraining may replace it.
    pub fn check_output(&self, output: &Path, validation_path: Option<&PathBuf>) -> Result<()> {
        check_output(output, self.data.iter().chain(validation_path))
    }

    /// Applies the given options to those of the `--like` model, if there is one.
    pub fn resolve(
        &self,
        cart: &Overrides<Cart>,
        budget: &Overrides<BudgetOptions>,
        console: &mut Console,
    ) -> Result<TrainingJob<'_>> {
        let reading = self.reading.parse_overrides()?;
        let earlier_model = self.like.as_ref().map(|path| load_model(path, console)).transpose()?;
        let earlier = earlier_model.as_ref();
        if earlier.and_then(Model::training).is_some_and(|training| training.score.is_none()) {
            console.warn(
                "the earlier model was changed by `treec prune` or `quantize`, which training does not repeat",
            );
        }
        let earlier_cart = budget.values.remove_searched_options(&parse_recorded(earlier)?);
        Ok(TrainingJob {
            arguments: self,
            reader_options: ReaderOptions::inherit(&parse_recorded(earlier)?, &reading),
            given_reader_options: reading.values,
            cart: Cart::inherit(&earlier_cart, cart),
            budget: budget.apply_to(&parse_recorded(earlier)?),
            earlier_model,
        })
    }
}

impl TrainingJob<'_> {
    fn configure_reader(&self, reader: Reader, options: &ReaderOptions) -> Result<Reader> {
        let reader = reader.with_inherited_options(options, &self.given_reader_options)?;
        let reader = self.cart.list_categorical_columns().fold(reader, Reader::categorical);
        Ok(self.cart.group_column().into_iter().fold(reader, Reader::group))
    }

    /// Reads the training set, and prints its summary. With a `bin_count`, a large set is stored as bins.
    pub fn read_data(&self, bin_count: Option<usize>, console: &mut Console) -> Result<Dataset> {
        let earlier_schema = self.earlier_model.as_ref().map(Model::schema);
        let reader =
            self.configure_reader(open_files(&self.arguments.data), &self.reader_options)?;
        let reader = earlier_schema.into_iter().fold(reader, Reader::like);
        let reader = bin_count.into_iter().fold(reader, Reader::max_bins);
        let target = self.arguments.target.as_ref().or(earlier_schema.map(|it| &it.target.name));
        let result = reader.dataset(target.map_or("", String::as_str), self.reader_options.task)?;
        if !console.is_json {
            console.print(&format_dataset(&result.data))?;
        }
        Ok(console.take_data(result))
    }

    /// Reads validation rows with the schema of `training_data`.
    pub fn read_validation_data(
        &self,
        path: &Path,
        training_data: &Dataset,
        console: &mut Console,
    ) -> Result<Dataset> {
        let mut options = self.reader_options.clone();
        // The schema has the markers.
        options.missing.clear();
        let reader = self.configure_reader(Reader::new(path), &options)?;
        Ok(console.take_data(reader.read_dataset_with_schema(&training_data.schema())?))
    }

    /// Saves `model` with the reader's and the budget's options, and returns its summary as text and JSON.
    pub fn save(&self, model: Model, output: &Path) -> Result<(String, SavedJson)> {
        let mut training = model.training().cloned();
        if let Some(training) = &mut training {
            training.options.extend(self.reader_options.to_model_record());
            training.options.extend(self.budget.to_record());
        }
        let model = model.with_training(training);
        let earlier = self.earlier_model.as_ref();
        let comparison = earlier.and_then(|earlier| Comparison::new(earlier, &model));
        if let Some(comparison) = comparison.as_ref().filter(|_| !self.arguments.force) {
            comparison.check_replacement(output)?;
        }
        model.save(output)?;

        let interface_changes = earlier.map(|earlier| list_interface_changes(earlier, &model));
        let sections = [
            comparison.as_ref().map(Comparison::describe),
            interface_changes.as_deref().map(format_interface_changes),
            Some(format_training_result(&model, &self.cart, &self.budget, output)),
        ];
        let sections: Vec<String> = sections.into_iter().flatten().collect();
        let json = SavedJson {
            model: ModelJson::new(&model),
            interface_changes,
            earlier_score: comparison.map(|comparison| comparison.earlier.score),
        };
        Ok((format!("\n{}", sections.join("\n\n")), json))
    }
}
