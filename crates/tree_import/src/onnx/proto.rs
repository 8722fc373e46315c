//! The protobuf messages of `onnx.proto`, reduced to the fields that are read.

use prost::Message;
use prost::bytes::Bytes;

use crate::error::{Error, Result, UnsupportedKind};

// The values of `TensorProto.DataType`.
pub(super) const FLOAT: i64 = 1;
const UINT8: i64 = 2;
pub(super) const INT32: i64 = 6;
pub(super) const INT64: i64 = 7;
pub(super) const DOUBLE: i64 = 11;

#[derive(Message)]
pub(super) struct ModelProto {
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(message, tag = "7")]
    pub graph: Option<GraphProto>,
}

#[derive(Message)]
pub(super) struct GraphProto {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<NodeProto>,
    #[prost(message, repeated, tag = "5")]
    pub initializer: Vec<TensorProto>,
    #[prost(message, repeated, tag = "11")]
    pub input: Vec<ValueInfoProto>,
    #[prost(message, repeated, tag = "12")]
    pub output: Vec<ValueInfoProto>,
}

/// One operator of the graph, as opposed to a node of a tree.
#[derive(Message)]
pub(super) struct NodeProto {
    #[prost(string, repeated, tag = "1")]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub output: Vec<String>,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    attribute: Vec<AttributeProto>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Message)]
struct AttributeProto {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, tag = "3")]
    i: i64,
    #[prost(bytes = "bytes", tag = "4")]
    s: Bytes,
    #[prost(message, tag = "5")]
    t: Option<TensorProto>,
    #[prost(float, repeated, tag = "7")]
    floats: Vec<f32>,
    #[prost(int64, repeated, tag = "8")]
    ints: Vec<i64>,
    #[prost(bytes = "bytes", repeated, tag = "9")]
    strings: Vec<Bytes>,
}

#[derive(Message)]
pub(super) struct TensorProto {
    #[prost(int64, tag = "2")]
    data_type: i64,
    #[prost(float, repeated, tag = "4")]
    float_data: Vec<f32>,
    #[prost(int32, repeated, tag = "5")]
    int32_data: Vec<i32>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes = "bytes", tag = "9")]
    raw_data: Bytes,
    #[prost(double, repeated, tag = "10")]
    double_data: Vec<f64>,
    /// 0 unless the data is in an external file.
    #[prost(int32, tag = "14")]
    data_location: i32,
}

#[derive(Message)]
pub(super) struct ValueInfoProto {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, tag = "2")]
    r#type: Option<TypeProto>,
}

#[derive(Message)]
struct TypeProto {
    #[prost(message, tag = "1")]
    tensor_type: Option<TypeProtoTensor>,
}

#[derive(Message)]
struct TypeProtoTensor {
    #[prost(int64, tag = "1")]
    elem_type: i64,
    #[prost(message, tag = "2")]
    shape: Option<TensorShapeProto>,
}

#[derive(Message)]
struct TensorShapeProto {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, tag = "1")]
    dim_value: i64,
}

impl ValueInfoProto {
    fn get_tensor_type(&self) -> Option<&TypeProtoTensor> {
        self.r#type.as_ref()?.tensor_type.as_ref()
    }

    /// Returns the element type, or 0 (`UNDEFINED`) if the value is not a tensor.
    pub fn get_element_type(&self) -> i64 {
        self.get_tensor_type().map_or(0, |tensor| tensor.elem_type)
    }

    /// Returns the size of the last dimension, if it is fixed.
    pub fn get_column_count(&self) -> Option<usize> {
        let dimension = self.get_tensor_type()?.shape.as_ref()?.dim.last()?;
        usize::try_from(dimension.dim_value).ok().filter(|&size| size > 0)
    }
}

impl TensorProto {
    /// Returns the elements, which are either in `raw_data` or in the field for their type.
    pub fn to_floats(&self) -> Result<Vec<f64>> {
        let raw_data = &self.raw_data;
        match self.data_type {
            _ if self.data_location != 0 => {
                Err(UnsupportedKind::Operator.to_error("a tensor in another file"))
            }
            FLOAT => {
                let raw = raw_data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
                Ok(raw.chain(self.float_data.iter().copied()).map(f64::from).collect())
            }
            DOUBLE => {
                let raw = raw_data.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
                Ok(raw.chain(self.double_data.iter().copied()).collect())
            }
            UINT8 => {
                let raw = raw_data.iter().copied().map(i32::from);
                Ok(raw.chain(self.int32_data.iter().copied()).map(f64::from).collect())
            }
            data_type => {
                let description = format!("a tensor of the element type {data_type}");
                Err(UnsupportedKind::Operator.to_error(description))
            }
        }
    }
}

/// The accessors for attributes. A list attribute that is absent is empty.
impl NodeProto {
    fn find_attribute(&self, name: &str) -> Option<&AttributeProto> {
        self.attribute.iter().find(|attribute| attribute.name == name)
    }

    pub fn is_classifier(&self) -> bool {
        self.op_type == "TreeEnsembleClassifier"
    }

    pub fn get_int(&self, name: &str) -> Option<i64> {
        self.find_attribute(name).map(|attribute| attribute.i)
    }

    pub fn get_string(&self, name: &str) -> Option<&str> {
        self.find_attribute(name).map(|attribute| str::from_utf8(&attribute.s).unwrap_or_default())
    }

    pub fn get_ints(&self, name: &str) -> &[i64] {
        self.find_attribute(name).map_or(&[], |attribute| &attribute.ints)
    }

    pub fn get_strings(&self, name: &str) -> Result<Vec<&str>> {
        let strings =
            self.find_attribute(name).into_iter().flat_map(|attribute| &attribute.strings);
        strings.map(|bytes| str::from_utf8(bytes).map_err(Error::malformed)).collect()
    }

    /// Returns a list of floats or a tensor, whose name may have the suffix `_as_tensor`.
    pub fn get_floats(&self, name: &str) -> Result<Vec<f64>> {
        match self.find_attribute(&format!("{name}_as_tensor")).or(self.find_attribute(name)) {
            None => Ok(Vec::new()),
            Some(AttributeProto { t: Some(tensor), .. }) => tensor.to_floats(),
            Some(attribute) => Ok(attribute.floats.iter().copied().map(f64::from).collect()),
        }
    }
}
