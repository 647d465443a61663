//! Defines how points are represented, ordered and printed.

use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter};
use std::hash::{Hash, Hasher};

use ordered_float::OrderedFloat;

use crate::Value;

/// A coordinate reference system. The systems are in the order of their SRIDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Crs {
    /// Longitude and latitude, in degrees.
    Wgs84 = 4326,
    /// Longitude and latitude in degrees, and height in metres.
    Wgs84_3d = 4979,
    Cartesian = 7203,
    Cartesian3d = 9157,
}

impl Crs {
    const ALL: [Self; 4] = [Self::Wgs84, Self::Wgs84_3d, Self::Cartesian, Self::Cartesian3d];

    pub fn from_srid(srid: i64) -> Option<Self> {
        Self::ALL.into_iter().find(|crs| crs.srid() == srid)
    }

    /// Finds a system by its name, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|crs| crs.name().eq_ignore_ascii_case(name))
    }

    pub fn srid(self) -> i64 {
        self as i64
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Wgs84 => "wgs-84",
            Self::Wgs84_3d => "wgs-84-3d",
            Self::Cartesian => "cartesian",
            Self::Cartesian3d => "cartesian-3d",
        }
    }

    pub fn dimensions(self) -> usize {
        if matches!(self, Self::Wgs84 | Self::Cartesian) { 2 } else { 3 }
    }

    pub fn is_geographic(self) -> bool {
        matches!(self, Self::Wgs84 | Self::Wgs84_3d)
    }
}

/// A position in two or three dimensions. Points are ordered by their system, and then by each
/// coordinate in turn.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    crs: Crs,
    /// The last one is zero in a system of two dimensions.
    coordinates: [f64; 3],
}

impl Point {
    /// Makes a point from x, y and perhaps z. In a geographic system, those are the longitude, the
    /// latitude and the height, and the longitude is wrapped into the range from -180 to 180.
    ///
    /// Returns `None` if the system has another number of dimensions, if a coordinate is not
    /// finite, or if a latitude lies beyond a pole.
    pub fn new(crs: Crs, coordinates: &[f64]) -> Option<Self> {
        if coordinates.len() != crs.dimensions() || !coordinates.iter().all(|it| it.is_finite()) {
            return None;
        }
        let (mut x, y, z) = (coordinates[0], coordinates[1], *coordinates.get(2).unwrap_or(&0.0));
        if crs.is_geographic() && y.abs() > 90.0 {
            return None;
        } else if crs.is_geographic() && x.abs() > 180.0 {
            x = (x + 180.0).rem_euclid(360.0) - 180.0;
        }
        Some(Self { crs, coordinates: [x, y, z] })
    }

    pub fn crs(&self) -> Crs {
        self.crs
    }

    /// Returns x, y and, in three dimensions, z.
    pub fn coordinates(&self) -> &[f64] {
        &self.coordinates[..self.crs.dimensions()]
    }

    /// Returns a component by its name in Cypher, in any case: `x`, `y`, `z`, `longitude`,
    /// `latitude`, `height`, `crs` or `srid`. Returns `None` if the point has no such component.
    pub fn field(&self, key: &str) -> Option<Value> {
        let place = |names: [&str; 3]| names.iter().position(|it| it.eq_ignore_ascii_case(key));
        if key.eq_ignore_ascii_case("crs") {
            return Some(self.crs.name().into());
        } else if key.eq_ignore_ascii_case("srid") {
            return Some(self.crs.srid().into());
        }
        let geographic =
            place(["longitude", "latitude", "height"]).filter(|_| self.crs.is_geographic());
        let at = place(["x", "y", "z"]).or(geographic)?;
        self.coordinates().get(at).map(|coordinate| (*coordinate).into())
    }

    fn key(&self) -> (Crs, [OrderedFloat<f64>; 3]) {
        (self.crs, self.coordinates.map(OrderedFloat))
    }
}

/// Writes the Cypher expression that makes the point, such as `point({srid:7203, x:1.0, y:2.5})`.
impl Display for Point {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "point({{srid:{}", self.crs.srid())?;
        for (name, coordinate) in ["x", "y", "z"].iter().zip(self.coordinates()) {
            write!(f, ", {name}:{coordinate:?}")?;
        }
        f.write_str("})")
    }
}

impl Ord for Point {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for Point {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Point {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Point {}

impl Hash for Point {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
