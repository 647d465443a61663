//! Runs the layers of a BERT model over the word vectors of one text. A matrix here is a flat list
//! with one row for each token.
//!
//! May use: `tokenizer`, `linear`, `checkpoint`, `fields`, `error`.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquare, SumSquareSub};

use crate::checkpoint::Checkpoint;
use crate::error::{Error, Result};
use crate::fields::{Reader, Writer};
use crate::linear::Linear;
use crate::tokenizer::MAX_TOKENS;

const NORM_EPSILON: f32 = 1e-12;

/// Holds what the shapes of a model's tensors do not say.
#[derive(Debug)]
pub struct Architecture {
    pub layers: usize,
    pub heads: usize,
    /// The first token takes this row of the table of positions: 0 in BERT, and 2 in RoBERTa.
    pub first_position: usize,
    pub pooling: Pooling,
}

/// Says how the vectors of the tokens become that of the text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pooling {
    FirstToken,
    Mean,
}

pub struct Bert {
    heads: usize,
    pools_first_token: bool,
    norm: Norm,
    /// Each row includes the vector of the token type, which is the same for all tokens.
    positions: Vec<f32>,
    layers: Vec<Layer>,
}

impl Bert {
    pub fn prepare(
        checkpoint: &Checkpoint,
        architecture: &Architecture,
        body: &mut Writer,
    ) -> Result<()> {
        body.number(architecture.heads);
        body.number(usize::from(architecture.pooling == Pooling::FirstToken));
        Norm::prepare(checkpoint, "embeddings", body)?;
        let types = checkpoint.values("embeddings.token_type_embeddings.weight")?;
        let rows = checkpoint.rows("embeddings.position_embeddings.weight")?;
        let mut positions = Vec::new();
        for (index, row) in rows.enumerate().take(architecture.first_position + MAX_TOKENS) {
            if index >= architecture.first_position {
                positions.extend(row?.iter().zip(&types).map(|(position, kind)| position + kind));
            }
        }
        body.floats(&positions);
        body.number(architecture.layers);
        (0..architecture.layers).try_for_each(|index| Layer::prepare(checkpoint, index, body))
    }

    pub fn read(body: &mut Reader) -> Result<Bert> {
        let (heads, pooling): (usize, u8) = (body.number()?, body.number()?);
        let norm = Norm::read(body)?;
        let width = norm.gains.len();
        if width == 0 || !width.is_multiple_of(heads) {
            return Err(Error::MALFORMED);
        }
        let positions = body.exactly(MAX_TOKENS * width)?;
        let count: usize = body.number()?;
        let layers = (0..count).map(|_| Layer::read(body, width)).collect::<Result<_>>()?;
        Ok(Bert { heads, pools_first_token: pooling == 1, norm, positions, layers })
    }

    pub fn width(&self) -> usize {
        self.norm.gains.len()
    }

    /// Takes the word vectors of at least two tokens, and returns the text's vector of length 1.
    pub fn run(&self, mut rows: Vec<f32>) -> Result<Vec<f32>> {
        let width = self.width();
        let tokens = rows.len() / width;
        self.norm.add_and_apply(&mut rows, &self.positions);
        for (index, layer) in self.layers.iter().enumerate() {
            // One row would be enough, but `rten-gemm` multiplies a single row on another thread.
            let is_pooled_next = self.pools_first_token && index + 1 == self.layers.len();
            rows = layer.apply(&rows, self.heads, if is_pooled_next { 2 } else { tokens })?;
        }
        let mut vector = vec![0.0; width];
        for row in rows.chunks_exact(width).take(if self.pools_first_token { 1 } else { tokens }) {
            add(&mut vector, row);
        }
        let length = SumSquare::new(&vector).dispatch().sqrt();
        if !length.is_normal() {
            return Err(Error::MALFORMED);
        }
        Ok(vector.into_iter().map(|value| value / length).collect())
    }
}

struct Layer {
    /// Its outputs are the queries, the keys and the values.
    attention_input: Linear,
    attention_output: Linear,
    attention_norm: Norm,
    intermediate: Linear,
    output: Linear,
    output_norm: Norm,
}

impl Layer {
    fn prepare(checkpoint: &Checkpoint, index: usize, body: &mut Writer) -> Result<()> {
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        let inputs = ["attention.self.query", "attention.self.key", "attention.self.value"];
        Linear::prepare(checkpoint, &inputs.map(name), body)?;
        Linear::prepare(checkpoint, &[name("attention.output.dense")], body)?;
        Norm::prepare(checkpoint, &name("attention.output"), body)?;
        Linear::prepare(checkpoint, &[name("intermediate.dense")], body)?;
        Linear::prepare(checkpoint, &[name("output.dense")], body)?;
        Norm::prepare(checkpoint, &name("output"), body)
    }

    fn read(body: &mut Reader, width: usize) -> Result<Layer> {
        let attention_input = Linear::read(body, width)?;
        let (attention_output, attention_norm) = (Linear::read(body, width)?, Norm::read(body)?);
        let intermediate = Linear::read(body, width)?;
        let (output, output_norm) =
            (Linear::read(body, intermediate.outputs())?, Norm::read(body)?);
        let norms = [attention_norm.gains.len(), output_norm.gains.len()];
        let outputs = [attention_input.outputs(), attention_output.outputs(), output.outputs()];
        if norms != [width; 2] || outputs != [3 * width, width, width] {
            return Err(Error::MALFORMED);
        }
        Ok(Layer {
            attention_input,
            attention_output,
            attention_norm,
            intermediate,
            output,
            output_norm,
        })
    }

    /// Returns the new rows of the first `wanted` tokens.
    fn apply(&self, rows: &[f32], heads: usize, wanted: usize) -> Result<Vec<f32>> {
        let width = self.output.outputs();
        let attended = attend(&self.attention_input.apply(rows)?, width, heads, wanted)?;
        let mut attended = self.attention_output.apply(&attended)?;
        self.attention_norm.add_and_apply(&mut attended, rows);
        let mut wide = self.intermediate.apply(&attended)?;
        Gelu {}.map_mut(&mut wide);
        let mut output = self.output.apply(&wide)?;
        self.output_norm.add_and_apply(&mut output, &attended);
        Ok(output)
    }
}

/// Lets the first `wanted` tokens attend to all tokens. Each row of `input` holds a token's query,
/// key and value.
fn attend(input: &[f32], width: usize, heads: usize, wanted: usize) -> Result<Vec<f32>> {
    let (stride, size) = (3 * width, width / heads);
    let tokens = input.len() / stride;
    let gemm = GemmExecutor::<f32>::new();
    let multiply = |product: &mut [f32], a: Result<Matrix>, b: Result<Matrix>, alpha| {
        let options = GemmOptions { alpha, ..GemmOptions::default() };
        gemm.gemm(product, GemmInputA::Unpacked(a?), GemmInputB::Unpacked(b?), options)
            .map_err(|_| Error::MALFORMED)
    };
    let (mut scores, mut mixed) = (vec![0.0; wanted * tokens], vec![0.0; wanted * size]);
    let mut output = vec![0.0; wanted * width];
    for head in (0..width).step_by(size) {
        let queries = matrix(&input[head..], [wanted, size], [stride, 1]);
        let keys = matrix(&input[width + head..], [size, tokens], [1, stride]);
        multiply(&mut scores, queries, keys, (size as f32).sqrt().recip())?;
        for row in scores.chunks_exact_mut(tokens) {
            Softmax::new_mut(row).dispatch();
        }
        let values = matrix(&input[2 * width + head..], [tokens, size], [stride, 1]);
        multiply(&mut mixed, matrix(&scores, [wanted, tokens], [tokens, 1]), values, 1.0)?;
        for (row, part) in output.chunks_exact_mut(width).zip(mixed.chunks_exact(size)) {
            row[head..head + size].copy_from_slice(part);
        }
    }
    Ok(output)
}

fn matrix(values: &[f32], shape: [usize; 2], strides: [usize; 2]) -> Result<Matrix<'_>> {
    Matrix::from_slice_with_strides(shape, values, strides).map_err(|_| Error::MALFORMED)
}

fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// Holds the parameters of a layer normalisation.
struct Norm {
    gains: Vec<f32>,
    biases: Vec<f32>,
}

impl Norm {
    fn prepare(checkpoint: &Checkpoint, owner: &str, body: &mut Writer) -> Result<()> {
        for part in ["weight", "bias"] {
            body.floats(&checkpoint.values(&format!("{owner}.LayerNorm.{part}"))?);
        }
        Ok(())
    }

    fn read(body: &mut Reader) -> Result<Norm> {
        let gains = body.floats()?;
        Ok(Norm { biases: body.exactly(gains.len())?, gains })
    }

    /// Adds `residual` to the rows, and normalises each.
    fn add_and_apply(&self, rows: &mut [f32], residual: &[f32]) {
        add(rows, residual);
        let width = self.gains.len();
        for row in rows.chunks_exact_mut(width) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + NORM_EPSILON).sqrt().recip(),
                element_scale: Some(&self.gains),
                bias: 0.0,
                element_bias: Some(&self.biases),
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}
