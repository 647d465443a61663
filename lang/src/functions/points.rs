//! Defines the spatial functions.

use chronicle_engine::{Crs, Point};

use super::registry::{Definition, define};
use super::{argument_error, float_text, type_error};
use crate::{Map, Result, Value};

/// The radius in metres of the sphere on which geographic distances are measured, as in Neo4j.
const EARTH_RADIUS: f64 = 6_378_140.0;

pub(super) const ALL: &[Definition] = &[
    define(
        "point(input :: MAP | POINT) :: POINT",
        "A point from x, y and z, or from longitude, latitude and height.",
        |args, _| match args.map(0) {
            Some(map) => Ok(point_from_map(map)?.into()),
            None => Ok(args[0].clone()),
        },
    ),
    define(
        "point.distance(from :: POINT, to :: POINT) :: FLOAT",
        "The distance between two points of one system, in metres if it is geographic.",
        |args, _| Ok(of_one_system(&args).map(|[from, to]| distance(from, to)).into()),
    ),
    define(
        "point.withinBBox(point :: POINT, lowerLeft :: POINT, upperRight :: POINT) :: BOOLEAN",
        "Whether a point lies in a box, or on its border.",
        |args, _| Ok(of_one_system(&args).map(is_within).into()),
    ),
];

/// Makes a point from its components. Returns `None` if one of them is null. Other keys are
/// ignored, so that the map may be all the properties of a node.
pub(crate) fn point_from_map(map: &Map) -> Result<Option<Point>> {
    let get =
        |name: &str| map.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|it| it.1);
    let (is_geographic, [x, y]) = match ["x", "y", "longitude", "latitude"].map(get) {
        [Some(x), Some(y), ..] => (false, [x, y]),
        [.., Some(x), Some(y)] => (true, [x, y]),
        _ => return Err(argument_error("a point needs x and y, or longitude and latitude")),
    };
    let given: Vec<_> = [x, y].into_iter().chain(get("z").or(get("height"))).collect();
    let (name, srid) = (get("crs"), get("srid"));
    if given.iter().copied().chain(name).chain(srid).any(Value::is_null) {
        return Ok(None);
    }
    let coordinate = |value: &Value| {
        value.as_float().ok_or_else(|| {
            type_error(format!("a coordinate must be a number, not {}", value.type_name()))
                .with_hint("convert it with toFloat()")
        })
    };
    let coordinates = given.into_iter().map(coordinate).collect::<Result<Vec<_>>>()?;
    let crs = system(name, srid)?.unwrap_or(match (is_geographic, coordinates.len()) {
        (true, 2) => Crs::Wgs84,
        (true, _) => Crs::Wgs84_3d,
        (false, 2) => Crs::Cartesian,
        (false, _) => Crs::Cartesian3d,
    });
    let problem = if is_geographic && !crs.is_geographic() {
        format!("a point in {} has x and y, not longitude and latitude", crs.name())
    } else if coordinates.len() != crs.dimensions() {
        format!("a point in {} has {} coordinates", crs.name(), crs.dimensions())
    } else if let Some(point) = Point::new(crs, &coordinates) {
        return Ok(Some(point));
    } else if coordinates.iter().all(|coordinate| coordinate.is_finite()) {
        format!("a latitude must be from -90 to 90, not {}", float_text(coordinates[1]))
    } else {
        "a coordinate must be finite".into()
    };
    Err(argument_error(problem))
}

fn system(name: Option<&Value>, srid: Option<&Value>) -> Result<Option<Crs>> {
    let by_name = name.map(|name| {
        let found = name.as_str().and_then(|name| {
            Crs::from_name(name).or(name.eq_ignore_ascii_case("wgs-84-2d").then_some(Crs::Wgs84))
        });
        found.ok_or("`crs` must be 'cartesian', 'cartesian-3d', 'wgs-84' or 'wgs-84-3d'")
    });
    let by_srid = srid.map(|srid| {
        srid.as_int().and_then(Crs::from_srid).ok_or("`srid` must be 7203, 9157, 4326 or 4979")
    });
    match [by_name, by_srid].map(|found| found.transpose().map_err(argument_error)) {
        [Ok(Some(a)), Ok(Some(b))] if a != b => {
            Err(argument_error("`crs` and `srid` name different systems"))
        }
        [by_name, by_srid] => Ok(by_name?.or(by_srid?)),
    }
}

/// Returns the values as points, unless their systems differ.
fn of_one_system<const N: usize>(values: &[Value]) -> Option<[&Point; N]> {
    let crs = values.first()?.as_point()?.crs();
    let points = values.iter().filter_map(Value::as_point).filter(|point| point.crs() == crs);
    points.collect::<Vec<_>>().try_into().ok()
}

fn distance(from: &Point, to: &Point) -> f64 {
    let (a, b) = (from.coordinates(), to.coordinates());
    if !from.crs().is_geographic() {
        return a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt();
    }
    // The haversine formula gives the arc at the mean height of the two points.
    let haversine = |at: usize| ((b[at].to_radians() - a[at].to_radians()) / 2.0).sin().powi(2);
    let cosines = a[1].to_radians().cos() * b[1].to_radians().cos();
    let chord = (haversine(1) + cosines * haversine(0)).clamp(0.0, 1.0);
    let angle = 2.0 * chord.sqrt().atan2((1.0 - chord).sqrt());
    let [start, end] = [a, b].map(|point| point.get(2).copied().unwrap_or(0.0));
    ((EARTH_RADIUS + start.midpoint(end)) * angle).hypot(end - start)
}

fn is_within(points: [&Point; 3]) -> bool {
    let [point, low, high] = points.map(Point::coordinates);
    (0..point.len()).all(|at| {
        let crosses_the_antimeridian =
            at == 0 && points[0].crs().is_geographic() && low[0] > high[0];
        if crosses_the_antimeridian {
            point[0] >= low[0] || point[0] <= high[0]
        } else {
            (low[at]..=high[at]).contains(&point[at])
        }
    })
}

/// Formats a point as `toString` does, such as `point({x: 1.0, y: 2.0, crs: 'cartesian'})`.
pub(super) fn text(point: &Point) -> String {
    let named = ["x", "y", "z"].iter().zip(point.coordinates());
    let parts: Vec<_> = named.map(|(name, it)| format!("{name}: {}", float_text(*it))).collect();
    format!("point({{{}, crs: '{}'}})", parts.join(", "), point.crs().name())
}
