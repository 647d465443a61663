//! Checks that estimated frames never count time twice, in whichever order frames arrive.

use fastrand::Rng;

use super::property::seeds;
use super::*;
use crate::history::Selection;
use crate::sources::import::{self, Input};

/// One thing that reaches the history.
#[derive(Clone, Debug)]
enum Arrival {
    File(String),
    /// A frame with its start and duration. A live one is stored without length, and then grows.
    Recorded(i64, i64, bool),
}

fn arrivals(random: &mut Rng) -> Vec<Arrival> {
    let mut times = |count: usize| {
        let mut now = START + 3000;
        let step = |_| {
            now += random.choice([0, 1, 7, 40, 200, 700]).unwrap();
            now
        };
        (0..count).map(step).collect::<Vec<i64>>()
    };
    let takeout = |times: &[i64], micros: i64| {
        let visit = |time: &i64| {
            let (url, time) = (format!("https://kilns.example/{}", time % 3), time * 1_000_000);
            serde_json::json!({"url": url, "title": "Kilns", "time_usec": time + micros})
        };
        serde_json::json!({"Browser History": Vec::from_iter(times.iter().map(visit))}).to_string()
    };
    let zsh =
        |times: &[i64]| times.iter().map(|it| format!(": {it}:0;make {}\n", it % 3)).collect();
    let (visits, commands) = (times(10), times(10));
    let files = [takeout(&visits, 0), takeout(&times(10), 0), zsh(&commands), zsh(&commands[..5])];
    let mut arrivals = Vec::from(files.map(Arrival::File));
    arrivals.push(Arrival::File(takeout(&visits[3..], 400)));
    for pair in times(8).chunks(2) {
        arrivals.push(Arrival::Recorded(pair[0] - START, pair[1] - pair[0], random.bool()));
    }
    arrivals
}

fn arrive(history: &History, arrival: &Arrival) {
    match *arrival {
        Arrival::File(ref text) => {
            let content = Box::new(text.as_bytes());
            let input = Input { content, path: None, start: None, with_forgotten: false };
            import::any(history, input, &PRIVACY, |_| {}).unwrap();
        }
        Arrival::Recorded(start, secs, false) => {
            history.append(&redacted(&[frame(start, secs, "Code", "a.rs", "")]), None).unwrap();
        }
        Arrival::Recorded(start, secs, true) => {
            let (id, first) = (session(history, &[]), [frame(start, 0, "Code", "a.rs", "")]);
            let frame = history.append(&redacted(&first), Some(id)).unwrap().last_frame.unwrap();
            history.lengthen(frame, secs as f64).unwrap();
        }
    }
}

/// Returns the start, the end and the source of each frame that has a length, in time order.
fn spans(history: &History) -> Vec<(i64, i64, String)> {
    let (graph, mut frames) = (history.store().snapshot().unwrap(), Vec::new());
    graph.scan(graph.catalog().find("frame"), NodeId(0), usize::MAX, &mut frames).unwrap();
    let span = |frame: NodeId| {
        let get = |key| graph.get(frame.into(), key).unwrap();
        let start = get("ts").as_temporal().unwrap().epoch_millis().unwrap();
        let millis = (get("secs").as_float().unwrap() * 1000.0).round() as i64;
        (start, start + millis, show(&get("source")))
    };
    let mut spans: Vec<_> = frames.into_iter().map(span).filter(|it| it.1 > it.0).collect();
    spans.sort();
    spans
}

#[test]
fn no_time_counts_twice_and_the_order_of_arrival_changes_no_frame() {
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let (mut arrivals, mut results) = (arrivals(&mut random), Vec::new());
        for _ in 0..2 {
            random.shuffle(&mut arrivals);
            let (history, story) = (history(&[]), format!("seed {seed}: {arrivals:?}"));
            for arrival in &arrivals {
                arrive(&history, arrival);
                assert!(spans(&history).array_windows().all(|[a, b]| a.1 <= b.0), "{story}");
            }
            assert_is_the_fold(&history, &story);
            results.push(spans(&history));
        }
        assert_eq!(results[0], results[1], "seed {seed}");
        let recorded = results[0].iter().filter(|it| it.2 == "import").map(|it| it.1 - it.0);
        let given = arrivals
            .iter()
            .map(|it| if let Arrival::Recorded(_, secs, _) = it { *secs } else { 0 });
        assert_eq!(recorded.sum::<i64>(), 1000 * given.sum::<i64>(), "seed {seed}");
    }
}

#[test]
fn importing_again_changes_nothing_even_after_forgetting() {
    for seed in seeds() {
        let (history, mut random) = (history(&[]), Rng::with_seed(seed));
        let mut files = arrivals(&mut random);
        files.iter().for_each(|arrival| arrive(&history, arrival));
        files.retain(|arrival| matches!(arrival, Arrival::File(_)));
        let before = everything(&history);
        files.iter().for_each(|arrival| arrive(&history, arrival));
        assert_same(&everything(&history), &before, &format!("seed {seed}"));

        for _ in 0..3 {
            let from = random.i64(3000..4500);
            let (from, to) = (Some(at(from)), Some(at(from + random.i64(1..300))));
            history.forget(&Selection { from, to, ..Selection::default() }, |_| Ok(())).unwrap();
        }
        let nodes = || scoped(&history, &Scope::default(), |_| false);
        let frames = || Vec::from_iter(nodes().into_iter().filter(|it| it.starts_with("frame#")));
        let left = frames();
        files.iter().for_each(|arrival| arrive(&history, arrival));
        assert_eq!(frames(), left, "seed {seed}");
    }
}

#[test]
fn a_visit_adds_nothing_to_a_frame_that_read_the_screen() {
    let Record::Frame(seen) = frame(0, 60, "xterm", "xterm", "$ make") else { unreachable!() };
    let history =
        history(&[Record::Frame(Frame { source: crate::record::TextSource::Ocr, ..seen })]);
    let before = everything(&history);
    arrive(&history, &Arrival::File(format!(": {}:0;make all\n", START + 5)));
    assert_same(&everything(&history), &before, "");
}
