//! Runs a linear layer in 8-bit integers. Weights have one scale for each output, and inputs have
//! a scale and a zero point for each token.
//!
//! May use: `checkpoint`, `fields`, `error`.

use std::sync::Once;

use rten_gemm::{
    GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix, QuantParams,
};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::{ExtendInit, MinMax, Quantize};

use crate::checkpoint::Checkpoint;
use crate::error::{Error, Result};
use crate::fields::{Reader, Writer};

/// Without VNNI, x86 adds two products of an input and a weight in 16 bits, which larger weights
/// would overflow. All processors use this limit, so that one prepared file serves them all.
const LARGEST_WEIGHT: i8 = 64;

/// Appends the values as signed bytes of at most `largest`, and returns the value of one step.
pub fn quantize(values: &[f32], largest: i8, bytes: &mut Vec<u8>) -> f32 {
    let peak = values.iter().fold(f32::MIN_POSITIVE, |peak, value| peak.max(value.abs()));
    let scale = peak / f32::from(largest);
    bytes.extend(values.iter().map(|value| ((value / scale).round() as i8).cast_unsigned()));
    scale
}

/// Keeps matrix products on the calling thread. `rten-gemm` hands them to rayon's global pool
/// unless that has only one thread, which then sleeps.
fn stay_on_this_thread() {
    static ONCE: Once = Once::new();
    // This fails if the program has set up the pool itself, and its choice then stands.
    ONCE.call_once(|| drop(rayon::ThreadPoolBuilder::new().num_threads(1).build_global()));
}

pub struct Linear {
    inputs: usize,
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
    biases: Vec<f32>,
}

impl Linear {
    /// Writes one layer whose outputs are those of all the named layers, side by side.
    pub fn prepare(checkpoint: &Checkpoint, names: &[String], body: &mut Writer) -> Result<()> {
        let (mut weights, mut scales, mut biases) = (Vec::new(), Vec::new(), Vec::new());
        for name in names {
            for row in checkpoint.rows(&format!("{name}.weight"))? {
                scales.push(quantize(&row?, LARGEST_WEIGHT, &mut weights));
            }
            biases.extend(checkpoint.values(&format!("{name}.bias"))?);
        }
        body.floats(&scales);
        body.floats(&biases);
        body.bytes(&weights);
        Ok(())
    }

    pub fn read(body: &mut Reader, inputs: usize) -> Result<Linear> {
        stay_on_this_thread();
        let scales = Some(body.floats()?).filter(|it| !it.is_empty()).ok_or(Error::MALFORMED)?;
        let biases = body.exactly(scales.len())?;
        let weights: Vec<i8> = body.bytes()?.iter().map(|byte| byte.cast_signed()).collect();
        let weights =
            Matrix::from_slice_with_strides([inputs, scales.len()], &weights, [1, inputs])
                .map_err(|_| Error::MALFORMED)?;
        let weights = GemmExecutor::<u8, i8, i32>::new().prepack_b(weights);
        Ok(Linear { inputs, weights, scales, biases })
    }

    pub fn outputs(&self) -> usize {
        self.scales.len()
    }

    /// Takes one row of inputs for each token, and returns one row of outputs for each.
    pub fn apply(&self, rows: &[f32]) -> Result<Vec<f32>> {
        let mut bytes = Vec::with_capacity(rows.len());
        let (mut steps, mut zero_points) = (Vec::new(), Vec::new());
        for row in rows.chunks_exact(self.inputs) {
            let (low, high) = MinMax::new(row).dispatch();
            let (low, high) = (low.min(0.0), high.max(f32::EPSILON));
            let step = (high - low) / f32::from(u8::MAX);
            let zero_point = (-low / step).round() as u8;
            bytes.extend_init(|free| {
                Quantize::new(row, &mut free[..row.len()], step.recip(), zero_point).dispatch()
            });
            steps.push(step);
            zero_points.push(zero_point);
        }
        let bytes = Matrix::try_from_data([steps.len(), self.inputs], &bytes[..])
            .map_err(|_| Error::MALFORMED)?;
        let a_quant = Some(QuantParams { zero_point: &zero_points });
        let mut sums = Box::new_uninit_slice(steps.len() * self.outputs());
        let sums = GemmExecutor::<u8, i8, i32>::new()
            .gemm_uninit(
                &mut sums,
                GemmInputA::Unpacked(bytes),
                GemmInputB::Packed(&self.weights),
                GemmUninitOptions { a_quant, ..GemmUninitOptions::default() },
            )
            .map_err(|_| Error::MALFORMED)?;
        let mut outputs = Vec::with_capacity(sums.len());
        for (sums, step) in sums.chunks_exact(self.outputs()).zip(steps) {
            let terms = sums.iter().zip(&self.scales).zip(&self.biases);
            outputs.extend(terms.map(|((sum, scale), bias)| *sum as f32 * step * scale + bias));
        }
        Ok(outputs)
    }
}
