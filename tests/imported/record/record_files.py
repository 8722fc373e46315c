"""Records what a user would do: fit a model, save it and some rows, and run `treec predict`.

The arguments are a directory, a prefix for its subdirectories, and a number of random cases; 0
makes the fixtures. Each case is a subdirectory with a model, data files, `commands.txt`, and
`expected.csv`, the library's own predictions, which each `predict` command must print.
"""

import importlib.util
import sys
import warnings
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets, ensemble, tree

import treec_export
import user_data
from common import Rng, choose
from user_data import CATEGORY_COLUMNS, TRAIN_ROW_COUNT

SKLEARN_FAMILIES = ["DecisionTree", "RandomForest", "ExtraTrees", "HistGradientBoosting"]


@dataclass
class Case:
    rng: Rng
    directory: Path
    is_fixture: bool

    @property
    def test_row_count(self) -> int:
        return 30 if self.is_fixture else 200

    @property
    def tree_count(self) -> int:
        return 2 if self.is_fixture else int(choose(self.rng, 1, 5, 15))

    def make_frames(
        self, columns: list[str], *, has_nan: bool = True
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The training rows and the test rows."""
        row_count = TRAIN_ROW_COUNT + self.test_row_count
        frame = user_data.make_frame(self.rng, columns, row_count, has_nan=has_nan)
        return frame[:TRAIN_ROW_COUNT].copy(), frame[TRAIN_ROW_COUNT:].copy()

    def save_frame(self, frame: pd.DataFrame) -> list[str]:
        """Returns the names of the files. Each has the index too, as pandas writes it."""
        frame.to_csv(self.directory / "data.csv", lineterminator="\n")
        if not importlib.util.find_spec("pyarrow"):
            return ["data.csv"]
        frame.to_parquet(self.directory / "data.parquet")
        return ["data.csv", "data.parquet"]

    def save_expected(self, model: Any, rows: Any, commands: list[str]) -> None:
        expected = pd.DataFrame({"prediction": np.ravel(model.predict(rows))})
        if hasattr(model, "predict_proba"):
            expected = expected.join(pd.DataFrame(model.predict_proba(rows)))
            commands = [line + " --proba" * line.startswith("predict") for line in commands]
        expected.to_csv(self.directory / "expected.csv", index=False, lineterminator="\n")
        (self.directory / "commands.txt").write_text("".join(f"{line}\n" for line in commands))


def get_task(class_count: int) -> str:
    return "Classifier" if class_count else "Regressor"


def make_estimator(case: Case, library: str, class_count: int, **options: Any) -> Any:
    """`library` is `xgboost`, `lightgbm`, or one of SKLEARN_FAMILIES."""
    task = get_task(class_count)
    options = {"n_estimators": case.tree_count, "max_depth": 4 if case.is_fixture else 6} | options
    if library == "xgboost":
        import xgboost

        family = options.pop("family", "XGB")
        return getattr(xgboost, family + task)(n_jobs=1, **options)
    if library == "lightgbm":
        import lightgbm

        small_groups = {"min_child_samples": 4, "min_data_per_group": 4, "cat_smooth": 1}
        return getattr(lightgbm, f"LGBM{task}")(n_jobs=1, verbose=-1, **small_groups, **options)
    model = getattr(tree if library == "DecisionTree" else ensemble, library + task)(random_state=0)
    options["max_iter"] = options["n_estimators"]
    return model.set_params(**{key: options[key] for key in options if key in model.get_params()})


def save_model(case: Case, model: Any, extension: str | None = None) -> str:
    """Returns the name of the file."""
    library = type(model).__module__.split(".")[0]
    if library == "xgboost":
        file_name = f"model.{extension or choose(case.rng, 'json', 'ubj')}"
        model.save_model(case.directory / file_name)
    elif library == "lightgbm":
        file_name = "model.txt"
        getattr(model, "booster_", model).save_model(case.directory / file_name)
    else:
        file_name = "model.json"
        treec_export.export(model, case.directory / file_name)
    return file_name


def record_xgboost_frame(
    case: Case,
    columns: list[str] | None = None,
    missing: float | None = None,
    extension: str | None = None,
) -> None:
    import xgboost

    rng = case.rng
    # XGBoost takes no floats, booleans or objects as categories, and unsigned codes only since 3.4.
    excluded = ["dose", "consent", "region"] + ["port"] * (xgboost.__version__ < "3.4")
    category_names = [name for name in CATEGORY_COLUMNS if name not in excluded]
    train, test = case.make_frames(columns or user_data.choose_columns(rng, category_names))
    missing = choose(rng, np.nan, np.nan, -999, 0) if missing is None else missing
    class_count = choose(rng, 0, 2) if case.is_fixture else choose(rng, 0, 2, 3)
    target = user_data.make_target(rng, train, class_count)
    for frame in (train, test):
        frame["age"] = frame["age"].mask(rng.random(len(frame)) < 0.15, missing)
    model = make_estimator(case, "xgboost", class_count, enable_categorical=True, missing=missing)
    model_name = save_model(case, model.fit(train, target), extension)
    data_names = case.save_frame(test)
    commands = []
    if not np.isnan(missing):
        commands = [f"import {model_name} -o imported.json --missing {missing} --data data.csv"]
        model_name = "imported.json"
    case.save_expected(model, test, commands + [f"predict {model_name} {n}" for n in data_names])


def record_old_xgboost_frame(case: Case) -> None:
    """Before 2.0, a wrapper saves its classes and `missing`. Before 1.6, flags are booleans."""
    rng = case.rng
    train, test = case.make_frames(user_data.choose_columns(rng, []))
    target = np.array(["no", "yes"])[user_data.make_target(rng, train, 2)]
    for frame in (train, test):
        frame["age"] = frame["age"].mask(rng.random(len(frame)) < 0.15, -999)
    family = "XGBRF" if case.is_fixture else choose(rng, "XGB", "XGBRF")
    model = make_estimator(case, "xgboost", 2, family=family, missing=-999, verbosity=0)
    model_name = save_model(case, model.fit(train, target), "json")
    case.save_expected(model, test, [f"predict {model_name} {n}" for n in case.save_frame(test)])


def record_lightgbm_frame(case: Case, columns: list[str] | None = None) -> None:
    rng = case.rng
    category_names = [name for name in CATEGORY_COLUMNS if name != "region"]
    train, test = case.make_frames(columns or user_data.choose_columns(rng, category_names))
    class_count = choose(rng, 0, 2) if case.is_fixture else choose(rng, 0, 2, 3)
    options = choose(rng, {}, {}, {"zero_as_missing": True}, {"use_missing": False})
    model = make_estimator(case, "lightgbm", class_count, **options)
    # With a list, the other columns of categories are numeric, and these integers are categorical.
    listed = [name for name in train if name in ("children", "city", "stars")]
    categorical = "auto" if columns else choose(rng, "auto", "auto", listed)
    target = user_data.make_target(rng, train, class_count)
    model_name = save_model(case, model.fit(train, target, categorical_feature=categorical))
    test = user_data.add_unseen_categories(test)
    data_names = case.save_frame(test)
    commands = [f"predict {model_name} {name}" for name in data_names]
    commands += [f"import {model_name} -o imported.json --data {data_names[-1]}"]
    case.save_expected(model, test, [*commands, "predict imported.json data.csv"])


def record_lightgbm_codes(case: Case) -> None:
    """A column of sparse integer codes, which are their own categories."""
    rng = case.rng
    train, test = case.make_frames(["age"])
    codes = [3, 700, 9410, 2134] if case.is_fixture else [3, 700, 94107, 3_000_000]
    train["zip"] = rng.choice(codes, len(train))
    test["zip"] = rng.choice([*codes, 0, 1, 701, -1], len(test))
    model = make_estimator(case, "lightgbm", 0, n_estimators=1)
    model.fit(train, user_data.make_target(rng, train, 0), categorical_feature=["zip"])
    model_name = save_model(case, model)
    case.save_expected(model, test, [f"predict {model_name} {n}" for n in case.save_frame(test)])


def record_sklearn_frame(
    case: Case, family: str | None = None, columns: list[str] | None = None
) -> None:
    rng = case.rng
    family = family or choose(rng, *SKLEARN_FAMILIES)
    # With NaN among them, scikit-learn's encoder makes these categories floats or objects.
    category_names = [name for name in CATEGORY_COLUMNS if name != "account"]
    train, test = case.make_frames(columns or user_data.choose_columns(rng, category_names))
    class_count = choose(rng, 0, 2)
    target = user_data.make_target(rng, train, class_count)
    if class_count:
        target = np.array(choose(rng, [" <=50K", " >50K"], [False, True], ["NA", "x"]))[target]
    categorical = [name for name in train if name in CATEGORY_COLUMNS] or None
    model = make_estimator(
        case, family, class_count, categorical_features=categorical, min_samples_leaf=4
    )
    model_name = save_model(case, model.fit(train, target))
    test = user_data.add_unseen_categories(test)
    case.save_expected(model, test, [f"predict {model_name} {n}" for n in case.save_frame(test)])


def record_array(case: Case, library: str | None = None) -> None:
    """A model of a NumPy array, whose features have no names, and a file with no header."""
    library = library or choose(case.rng, "xgboost", "lightgbm", *SKLEARN_FAMILIES)
    train, test = case.make_frames(["age", " hours per week", "is_member"])
    target = user_data.make_target(case.rng, train, 0)
    model = make_estimator(case, library, 0).fit(train.to_numpy(float), target)
    test.to_csv(case.directory / "data.csv", index=False, header=False, lineterminator="\n")
    commands = [f"predict {save_model(case, model)} data.csv --no-header"]
    case.save_expected(model, test.to_numpy(float), commands)


def record_catboost_frame(case: Case) -> None:
    """CatBoost's own predictions, for its ONNX export. That has no names and no categories."""
    import catboost

    rng = case.rng
    train, test = case.make_frames(user_data.choose_columns(rng, []))
    class_count = 2 if case.is_fixture else choose(rng, 0, 2, 3)
    options = {"nan_mode": choose(rng, "Min", "Max")}
    if class_count == 2:
        has_bias = {"boost_from_average": True}
        variants: list[dict[str, Any]] = [{}, has_bias, {"loss_function": "MultiClass"}]
        options |= has_bias if case.is_fixture else choose(rng, *variants)
    target = user_data.make_target(rng, train, class_count)
    if class_count:
        # Unequal classes make the bias differ from 0.
        target[:40] = 0
        target = np.array(choose(rng, ["a", "b", "c"], [3, 7, 42]))[target]
    model = getattr(catboost, f"CatBoost{get_task(class_count)}")(
        iterations=case.tree_count,
        depth=3,
        thread_count=1,
        verbose=0,
        allow_writing_files=False,
        **options,
    )
    model.fit(train, target).save_model(str(case.directory / "model.onnx"), format="onnx")
    test.to_csv(case.directory / "data.csv", index=False, lineterminator="\n")
    commands = [
        "import model.onnx -o imported.json --data data.csv",
        "predict imported.json data.csv",
    ]
    case.save_expected(model, test, commands)


def record_sparse(case: Case, library: str | None = None, zero_based: bool | None = None) -> None:
    """An svmlight file, which scikit-learn's loader reads."""
    rng = case.rng
    library = library or choose(rng, "xgboost", "lightgbm", "DecisionTree", "RandomForest")
    zero_based = choose(rng, True, False) if zero_based is None else zero_based
    train = user_data.make_sparse_matrix(rng, TRAIN_ROW_COUNT)
    class_count = choose(rng, 0, 2)
    target = user_data.make_target(rng, pd.DataFrame(train.toarray()), class_count)
    model = make_estimator(case, library, class_count).fit(train, target)
    test = train[: case.test_row_count]
    path = str(case.directory / "data.svm")
    datasets.dump_svmlight_file(test, target[: test.shape[0]], path, zero_based=zero_based)
    case.save_expected(model, test, [f"predict {save_model(case, model)} data.svm"])


def record_native_sparse(case: Case, library: str | None = None) -> None:
    """A one-based svmlight file, which the library's own loader reads with an empty column 0."""
    rng = case.rng
    matrix = user_data.make_sparse_matrix(rng, 60 if case.is_fixture else TRAIN_ROW_COUNT)
    target = user_data.make_target(rng, pd.DataFrame(matrix.toarray()), 0).round(2)
    path = str(case.directory / "data.svm")
    datasets.dump_svmlight_file(matrix, target, path, zero_based=False)
    rows: Any = path
    model: Any
    if (library or choose(rng, "xgboost", "lightgbm")) == "xgboost":
        import xgboost

        rows = xgboost.DMatrix(f"{path}?format=libsvm")
        model = xgboost.train({"max_depth": 3, "nthread": 1}, rows, case.tree_count)
    else:
        import lightgbm

        options = {"verbose": -1, "min_data_in_leaf": 4, "num_threads": 1}
        model = lightgbm.train(options, lightgbm.Dataset(path), case.tree_count)
    case.save_expected(model, rows, [f"predict {save_model(case, model)} data.svm"])


Recipe = Callable[[Case], None]


def list_recipes(prefix: str) -> tuple[dict[str, Recipe], list[Recipe]]:
    """The fixtures by name, and the recipes of random cases, for the environment of `prefix`."""
    text_columns = ["age", "work class ", "city", "size", "is_member"]
    xgboost_recipe = partial(record_xgboost_frame, missing=np.nan)
    if prefix == "xgboost-1.5_":
        return {"forest": record_old_xgboost_frame}, [record_old_xgboost_frame]
    if prefix == "xgboost-3.3_":
        truncated = partial(xgboost_recipe, columns=["age", "city"])
        zero = partial(record_xgboost_frame, columns=["age", "size"], missing=0)
        return {"truncated_names": truncated, "zero": zero}, [record_xgboost_frame]
    code_columns = ["age", "port", "account", "zip", "city"]
    codes = partial(xgboost_recipe, columns=code_columns, extension="ubj")
    if prefix == "xgboost-3.4_":
        return {"codes": codes}, [record_xgboost_frame]
    ordered_columns = ["children", "rpm", "is_member", "size", "work class ", "stars", "age"]
    fixtures: dict[str, Recipe] = {
        "xgboost_names": partial(xgboost_recipe, columns=text_columns, extension="json"),
        "xgboost_codes": codes,
        "xgboost_marker": partial(record_xgboost_frame, columns=["age", "size"], missing=-999),
        "xgboost_zero": partial(record_xgboost_frame, columns=["age", "size"], missing=0),
        "xgboost_sparse": partial(record_sparse, library="xgboost", zero_based=True),
        "xgboost_loader": partial(record_native_sparse, library="xgboost"),
        "lightgbm_ordered": partial(record_lightgbm_frame, columns=ordered_columns),
        "lightgbm_codes": record_lightgbm_codes,
        "lightgbm_sparse": partial(record_sparse, library="lightgbm", zero_based=False),
        "sklearn_forest": partial(
            record_sklearn_frame, family="RandomForest", columns=[*text_columns, "consent"]
        ),
        "sklearn_none": partial(
            record_sklearn_frame, family="HistGradientBoosting", columns=["age", "region"]
        ),
        "sklearn_sparse": partial(record_sparse, library="DecisionTree", zero_based=False),
        "sklearn_array": partial(record_array, library="DecisionTree"),
        "catboost_bias": record_catboost_frame,
    }
    frame_recipes: list[Recipe] = [
        record_xgboost_frame,
        record_lightgbm_frame,
        record_sklearn_frame,
    ]
    other_recipes: list[Recipe] = [
        record_sparse,
        record_sparse,
        record_native_sparse,
        record_array,
        record_catboost_frame,
        record_lightgbm_codes,
    ]
    return fixtures, frame_recipes * 3 + other_recipes


def main(output_directory: str, prefix: str, case_count: str) -> None:
    warnings.simplefilter("ignore")
    fixtures, recipes = list_recipes(prefix)
    random_cases = {
        f"{index:03}": recipes[index % len(recipes)] for index in range(int(case_count))
    }
    for name, recipe in (random_cases or fixtures).items():
        directory = Path(output_directory, prefix + name)
        directory.mkdir(parents=True)
        rng = np.random.default_rng(zlib.crc32(directory.name.encode()))
        recipe(Case(rng, directory, is_fixture=not random_cases))


if __name__ == "__main__":
    main(*sys.argv[1:])
