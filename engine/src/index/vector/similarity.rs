//! Says which vectors can be compared, and scores them as Neo4j does.
//!
//! The index itself knows only squared distances. For the cosine it scales every vector to length
//! one, which makes the nearest vector the most similar one.

use super::{Similarity, VectorOptions};

pub const MAX_DIMENSIONS: usize = 4096;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl VectorOptions {
    /// Says why an index cannot hold or search for a vector, or returns `None` if it can.
    pub fn fault_of(&self, vector: &[f64]) -> Option<String> {
        let length = vector.len();
        if let Some(wanted) = self.dimensions.filter(|wanted| *wanted != length) {
            Some(format!("the vector has {length} dimensions, but the index has {wanted}"))
        } else if !(1..=MAX_DIMENSIONS).contains(&length) {
            Some(format!("a vector has 1 to {MAX_DIMENSIONS} dimensions, not {length}"))
        } else if !vector.iter().all(|number| (*number as f32).is_finite()) {
            Some("a vector holds only numbers that are finite as 32-bit floats".into())
        } else if self.similarity == Similarity::Cosine && vector.iter().all(|it| *it as f32 == 0.0)
        {
            Some("a vector of zeros has no cosine similarity".into())
        } else {
            None
        }
    }
}

impl Similarity {
    /// Returns the point by whose distances a vector is compared.
    pub(super) fn point(self, vector: &[f64]) -> Vec<f32> {
        let scale = match self {
            Self::Cosine => dot(vector, vector).sqrt().recip(),
            Self::Euclidean => 1.0,
        };
        vector.iter().map(|number| (number * scale) as f32).collect()
    }

    pub(super) fn score(self, a: &[f64], b: &[f64]) -> f64 {
        match self {
            Self::Cosine => {
                let cosine = dot(a, b) / (dot(a, a) * dot(b, b)).sqrt();
                ((1.0 + cosine) / 2.0).clamp(0.0, 1.0)
            }
            Self::Euclidean => self.score_at(a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()),
        }
    }

    /// Returns the score of two points at this squared distance.
    pub(super) fn score_at(self, squared: f64) -> f64 {
        let score = match self {
            Self::Cosine => 1.0 - squared / 4.0,
            Self::Euclidean => 1.0 / (1.0 + squared),
        };
        score.max(0.0)
    }

    /// Returns the distance of two points that have this score.
    pub(super) fn distance_at(self, score: f64) -> f64 {
        match self {
            Self::Cosine => (4.0 * (1.0 - score)).sqrt(),
            Self::Euclidean => (1.0 / score - 1.0).sqrt(),
        }
    }
}
