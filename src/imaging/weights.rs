//! The trained weights, which `training/` makes.

use half::f16;
use nalgebra::{DMatrix, DVector};
use safetensors::SafeTensors;

/// An embedded safetensors file of f16, with PyTorch's names and layouts.
pub(crate) struct Weights(SafeTensors<'static>);

/// The file `weights/NAME.safetensors`.
macro_rules! weights {
    ($name:literal) => {
        $crate::imaging::Weights::new(include_bytes!(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/weights/",
            $name,
            ".safetensors"
        )))
    };
}
pub(crate) use weights;

impl Weights {
    pub fn new(file: &'static [u8]) -> Self {
        Self(SafeTensors::deserialize(file).expect("the embedded file is valid"))
    }

    /// A tensor's shape, and its values with the last axis innermost.
    pub fn tensor(&self, name: &str) -> (Vec<usize>, Vec<f32>) {
        let tensor = self.0.tensor(name).expect(name);
        let values = tensor.data().as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes));
        (tensor.shape().into(), values.map(f16::to_f32).collect())
    }

    /// The weights of a linear layer, with one output to a row.
    pub fn matrix(&self, layer: &str) -> DMatrix<f32> {
        let (shape, values) = self.tensor(&format!("{layer}.weight"));
        DMatrix::from_row_slice(shape[0], shape[1], &values)
    }

    pub fn linear(&self, layer: &str) -> Linear {
        Linear { matrix: self.matrix(layer), bias: self.tensor(&format!("{layer}.bias")).1.into() }
    }
}

/// A linear layer with a bias.
pub(crate) struct Linear {
    matrix: DMatrix<f32>,
    bias: DVector<f32>,
}

impl Linear {
    /// Each column is one input.
    pub fn apply(&self, inputs: &DMatrix<f32>) -> DMatrix<f32> {
        let mut outputs = &self.matrix * inputs;
        for output in outputs.as_mut_slice().chunks_exact_mut(self.bias.len()) {
            output.iter_mut().zip(self.bias.as_slice()).for_each(|(value, bias)| *value += bias);
        }
        outputs
    }

    pub fn rectified(&self, inputs: &DMatrix<f32>) -> DMatrix<f32> {
        rectified(self.apply(inputs))
    }
}

/// With negative values set to 0.
pub(crate) fn rectified(mut values: DMatrix<f32>) -> DMatrix<f32> {
    values.as_mut_slice().iter_mut().for_each(|value| *value = value.max(0.0));
    values
}
