//! Finds the tree operators of a graph, and the effect of the operators around them.
//!
//! The graph is interpreted abstractly: each tensor gets a [`Value`] that says what it represents.

use std::collections::HashMap;
use std::range::Range;

use tree_model::{Link, Precision};

use super::proto::{DOUBLE, FLOAT, GraphProto, INT32, INT64, NodeProto};
use crate::error::{Error, Result, UnsupportedKind};

/// The arithmetic after the tree operators: `factor × link(score / divisor)`. Only [`Link::Exp`]
/// can have a factor other than 1.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct PostTransform {
    pub divisor: f64,
    pub link: Link,
    pub factor: f64,
}

impl PostTransform {
    pub const IDENTITY: Self = Self { divisor: 1.0, link: Link::Identity, factor: 1.0 };
}

/// The transformed sum of the scores of consecutive tree operators.
#[derive(Clone, Copy, PartialEq)]
struct Scores {
    /// The indices of those operators among all tree operators.
    operators: Range<usize>,
    transform: PostTransform,
}

/// What a tensor represents.
#[derive(Clone, Copy, PartialEq)]
enum Value {
    /// The feature matrix. `is_rounded` says whether it has been f32 at some point.
    Features {
        element_type: i64,
        is_rounded: bool,
    },
    Labels,
    Scores(Scores),
    /// The value of a constant, if it is a single float.
    Constant(Option<f64>),
}

/// The precisions in which the tree operators compute.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Precisions {
    pub features: Precision,
    pub scores: Precision,
}

/// A graph that is reduced to a sum of tree operators and a transformation.
pub(super) struct TreeGraph<'a> {
    /// The operators whose scores are added. There is at least one.
    pub operators: Vec<&'a NodeProto>,
    /// `None` if the input's shape does not give it.
    pub feature_count: Option<usize>,
    pub precisions: Precisions,
    pub transform: PostTransform,
}

#[derive(Default)]
struct Interpreter<'a> {
    values: HashMap<&'a str, Value>,
    tree_operators: Vec<&'a NodeProto>,
    precisions: Option<Precisions>,
}

pub(super) fn analyze_graph(graph: &GraphProto) -> Result<TreeGraph<'_>> {
    let mut interpreter = Interpreter::default();
    for tensor in &graph.initializer {
        interpreter.values.insert(&tensor.name, make_constant(tensor.to_floats()));
    }
    let inputs = graph.input.iter().filter(|input| !interpreter.values.contains_key(&*input.name));
    let inputs: Vec<_> = inputs.collect();
    let [input] = inputs[..] else {
        return Err(UnsupportedKind::Operator.to_error(format!(
            "a graph with {} inputs; convert the model for one tensor of floats",
            inputs.len()
        )));
    };
    let element_type = input.get_element_type();
    let features = Value::Features { element_type, is_rounded: element_type == FLOAT };
    interpreter.values.insert(&input.name, features);
    for operator in &graph.node {
        let outputs = interpreter.evaluate_operator(operator)?;
        interpreter.values.extend(operator.output.iter().map(String::as_str).zip(outputs));
    }

    let Interpreter { values, tree_operators, precisions } = interpreter;
    let mut precisions = precisions
        .ok_or_else(|| UnsupportedKind::Estimator.to_error("a graph that has no trees"))?;
    let mut outputs = graph.output.iter().filter_map(|output| match values.get(&*output.name) {
        Some(&Value::Scores(scores)) => Some(scores),
        _ => None,
    });
    let scores = outputs.next().unwrap_or(Scores::from_operator(0));
    let sums_all_operators = scores.operators == Range::from(0..tree_operators.len());
    if !sums_all_operators || outputs.any(|other| other != scores) {
        return Err(UnsupportedKind::OutputCount.to_error("a graph with several different outputs"));
    }
    if tree_operators.len() > 1 {
        // A converter splits an ensemble in order to add the parts as doubles.
        precisions.scores = Precision::F64;
    }
    let feature_count = input.get_column_count();
    Ok(TreeGraph {
        operators: tree_operators,
        feature_count,
        precisions,
        transform: scores.transform,
    })
}

fn make_constant(elements: Result<Vec<f64>>) -> Value {
    Value::Constant(if let Ok(&[element]) = elements.as_deref() { Some(element) } else { None })
}

impl<'a> Interpreter<'a> {
    /// Returns the values of the operator's outputs.
    fn evaluate_operator(&mut self, operator: &'a NodeProto) -> Result<Vec<Value>> {
        let op_type = operator.op_type.as_str();
        let inputs = operator.input.iter().map(|name| self.values.get(name.as_str()).copied());
        let inputs: Vec<Value> = inputs.collect::<Option<_>>().ok_or_else(|| {
            Error::malformed(format!("no earlier operator produces an input of {op_type}"))
        })?;
        let output = match (op_type, &inputs[..]) {
            _ if !["", "ai.onnx", "ai.onnx.ml"].contains(&operator.domain.as_str()) => None,
            (
                "TreeEnsembleClassifier" | "TreeEnsembleRegressor" | "TreeEnsemble",
                &[Value::Features { element_type, is_rounded }],
            ) if is_numeric(element_type) => {
                return self.add_tree_operator(operator, element_type == DOUBLE, is_rounded);
            }
            ("Constant", []) => Some(make_constant(operator.get_floats("value"))),
            ("Sum" | "Add", inputs) => add_scores(inputs).map(Value::Scores),
            (_, inputs) => convert_value(operator, inputs)
                .or_else(|| transform_scores(operator, inputs).map(Value::Scores)),
        };
        let position = if self.tree_operators.is_empty() { "" } else { " after the trees" };
        let make_error =
            || UnsupportedKind::Operator.to_error(format!("the operator {op_type}{position}"));
        Ok(vec![output.ok_or_else(make_error)?])
    }

    fn add_tree_operator(
        &mut self,
        operator: &'a NodeProto,
        is_double: bool,
        is_rounded: bool,
    ) -> Result<Vec<Value>> {
        let precisions = Precisions {
            features: if is_double && !is_rounded { Precision::F64 } else { Precision::F32 },
            scores: if is_double { Precision::F64 } else { Precision::F32 },
        };
        if *self.precisions.get_or_insert(precisions) != precisions {
            let description = "tree operators whose inputs differ in type";
            return Err(UnsupportedKind::Operator.to_error(description));
        }
        let scores = Value::Scores(Scores::from_operator(self.tree_operators.len()));
        self.tree_operators.push(operator);
        Ok(if operator.is_classifier() { vec![Value::Labels, scores] } else { vec![scores] })
    }
}

fn is_numeric(element_type: i64) -> bool {
    matches!(element_type, FLOAT | DOUBLE | INT32 | INT64)
}

impl Scores {
    fn from_operator(index: usize) -> Self {
        Self { operators: (index..index + 1).into(), transform: PostTransform::IDENTITY }
    }

    fn with_link(mut self, link: Link) -> Option<Self> {
        let previous = std::mem::replace(&mut self.transform.link, link);
        (previous == Link::Identity).then_some(self)
    }

    fn multiply(mut self, factor: f64) -> Option<Self> {
        match self.transform.link {
            Link::Identity => self.transform.divisor /= factor,
            Link::Exp => self.transform.factor *= factor,
            _ => return None,
        }
        Some(self)
    }
}

/// Returns the sum of `operands`, if they are the untransformed scores of consecutive operators.
fn add_scores(operands: &[Value]) -> Option<Scores> {
    let get_operators = |operand: &Value| match *operand {
        Value::Scores(scores) if scores.transform == PostTransform::IDENTITY => {
            Some(scores.operators)
        }
        _ => None,
    };
    let mut ranges: Vec<Range<usize>> =
        operands.iter().map(get_operators).collect::<Option<_>>()?;
    ranges.sort_by_key(|range| range.start);
    let are_consecutive = ranges.array_windows().all(|[first, second]| first.end == second.start);
    let operators = (ranges.first()?.start..ranges.last()?.end).into();
    are_consecutive.then_some(Scores { operators, transform: PostTransform::IDENTITY })
}

/// Returns the output of an operator that changes only the type or the shape of its input.
fn convert_value(operator: &NodeProto, inputs: &[Value]) -> Option<Value> {
    use Value::{Constant, Features, Labels, Scores};
    match (operator.op_type.as_str(), operator.get_int("to"), inputs) {
        ("Identity", _, &[value])
        | ("ZipMap", _, &[value @ Scores(_)])
        | ("Cast", Some(FLOAT | DOUBLE), &[value @ Scores(_)])
        | ("Cast", Some(INT64), &[value @ Labels])
        | (
            "Reshape" | "Flatten" | "Squeeze",
            _,
            &[value @ (Labels | Scores(_))] | &[value @ (Labels | Scores(_)), Constant(_)],
        ) => Some(value),
        ("Cast", Some(to @ (FLOAT | DOUBLE)), &[Features { element_type, is_rounded }])
            if is_numeric(element_type) =>
        {
            Some(Features { element_type: to, is_rounded: is_rounded || to == FLOAT })
        }
        _ => None,
    }
}

/// Returns the output of an operator that applies a link function or a positive factor to scores.
fn transform_scores(operator: &NodeProto, inputs: &[Value]) -> Option<Scores> {
    use Value::{Constant, Scores};
    let is_last_axis = operator.get_int("axis").is_none_or(|axis| matches!(axis, 1 | -1));
    match (operator.op_type.as_str(), inputs) {
        ("Exp", &[Scores(scores)]) => scores.with_link(Link::Exp),
        ("Sigmoid", &[Scores(scores)]) => scores.with_link(Link::Sigmoid),
        ("Softmax", &[Scores(scores)]) if is_last_axis => scores.with_link(Link::Softmax),
        (
            "Mul",
            &[Scores(scores), Constant(Some(factor))] | &[Constant(Some(factor)), Scores(scores)],
        ) if factor > 0.0 => scores.multiply(factor),
        ("Div", &[Scores(scores), Constant(Some(divisor))]) if divisor > 0.0 => {
            scores.multiply(1.0 / divisor)
        }
        _ => None,
    }
}
