//! Connects the query language to a history. It registers the `scope` view, the hook that records
//! edits made through Cypher, and the procedures and functions that need the history's own data.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use chronicle_capture::history::{self, History, Op, Scope, ShareGraph};
use chronicle_lang::arguments::{Fields, count, invalid, string};
use chronicle_lang::{Context, Database, Error, ErrorKind, Result, Value, time};

pub fn register(db: &mut Database, history: &History) -> Result<()> {
    db.register_view_with_context("scope", |context, arguments| match arguments {
        [] | [Value::Null] => Ok(None),
        [map @ Value::Map(_)] => {
            let (scope, check) = (scope(map)?, || check(context));
            match share(context)? {
                Some(share) => share.scope(&scope, &check),
                None => history::scope(context.snapshot(), &scope, &check),
            }
            .map_err(failure)
        }
        _ => Err(invalid("scope takes one map, such as {session: 3} or {from: $a, to: $b}")),
    });
    db.protect_indexes(history::needs_index);
    db.on_change(|tx, changes| history::on_change(tx, changes).map_err(failure));
    db.register_procedure(
        "history.find(id :: STRING) :: (node)",
        "The entities that a full, short or merged-away id may mean",
        |graph, arguments| {
            let (id, mut rows) = (string(&arguments[0]), Vec::new());
            let found = match share(graph)? {
                Some(share) => share.find_entities(id),
                None => history::find(graph.snapshot(), id).map_err(failure)?,
            };
            for node in found {
                graph.check()?;
                rows.extend(graph.contains(node)?.then(|| vec![node.into()]));
            }
            Ok(rows)
        },
    )?;
    db.register_procedure(
        "history.passages(evidence :: NODE) :: (passage)",
        "The passages that a frame or an utterance showed",
        |graph, arguments| {
            let (Some(evidence), mut rows) = (arguments[0].as_node(), Vec::new()) else {
                return Ok(Vec::new());
            };
            let passages = match share(graph)? {
                Some(share) => share.passages_in(evidence),
                None => history::passages_in(graph.snapshot(), evidence),
            };
            for node in passages.map_err(failure)? {
                graph.check()?;
                rows.extend(graph.contains(node)?.then(|| vec![node.into()]));
            }
            Ok(rows)
        },
    )?;
    db.register_procedure(
        "history.edits() :: (id, text, author, change)",
        "The edits in force; the author is `user` or `model`",
        |graph, _| {
            let (edits, patches) = match share(graph)? {
                Some(share) => (share.edits().to_vec(), Vec::new()),
                None => (
                    history::edits(graph.snapshot()).map_err(failure)?,
                    history::patches(graph.snapshot()).map_err(failure)?,
                ),
            };
            let mut all = BTreeMap::new();
            for edit in edits {
                graph.check()?;
                all.insert(edit.id, (edit.to_string(), "user", change(&edit.op)));
            }
            for (id, patch) in patches {
                graph.check()?;
                let change = all.remove(&id).map_or(Value::Null, |(.., change)| change);
                all.insert(id, (patch.to_string(), "model", change));
            }
            let row = |(id, (text, author, change)): (u64, (String, &str, Value))| {
                vec![count(id as usize), text.into(), author.into(), change]
            };
            Ok(all.into_iter().map(row).collect())
        },
    )?;
    db.register_procedure(
        "history.extracted_name(id :: STRING) :: (name)",
        "The name that a full id had before any edit; a profile that hides anything gets no row",
        |graph, arguments| {
            graph.check()?;
            let name = match share(graph)? {
                Some(_) => None,
                None => history::extracted_name(graph.snapshot(), string(&arguments[0]))
                    .map_err(failure)?,
            };
            Ok(name.into_iter().map(|name| vec![name.into()]).collect())
        },
    )?;
    db.register_procedure(
        "history.similar(threshold :: FLOAT = 0.85) :: (one, other, similarity)",
        "Pairs of entities whose names are at least this alike, from 0 to 1",
        |graph, arguments| {
            let threshold = arguments[0].as_float().unwrap_or(1.0);
            let pairs = history::similar(&**graph, threshold, &|| check(graph));
            let pairs = pairs.map_err(failure)?.into_iter();
            Ok(pairs
                .map(|(one, other, alike)| vec![one.into(), other.into(), alike.into()])
                .collect())
        },
    )?;
    let half_life = HalfLife { history: history.clone(), known: Mutex::default() };
    db.register_function(
        "decayed(heat :: FLOAT, now :: ZONED DATETIME) :: FLOAT",
        move |arguments| {
            let Some((heat, now)) = arguments[0].as_float().zip(time::timestamp(&arguments[1]))
            else {
                return Ok(Value::Null);
            };
            Ok(history::decayed(heat, now.as_millisecond(), half_life.hours()?).into())
        },
    )
}

/// Describes an edit that a user can make, with all that it takes to make it again.
fn change(op: &Op) -> Value {
    let (kind, entity, to) = match op {
        Op::Merge { from, into } => ("merge", from, Some(into)),
        Op::Rename { id, name } => ("rename", id, Some(name)),
        Op::Drop { id } => ("remove", id, None),
        Op::Separate { id } => ("separate", id, None),
        _ => return Value::Null,
    };
    let to = to.map(|to| Value::from(&**to));
    Value::map([("kind", kind.into()), ("entity", Value::from(&**entity)), ("to", to.into())])
}

/// Caches the stored half-life briefly. `decayed` runs once for each row, and reading the store
/// each time would cost more than the query. The cache expires because another process may change
/// the value.
struct HalfLife {
    history: History,
    known: Mutex<Option<(Instant, Option<f64>)>>,
}

impl HalfLife {
    fn hours(&self) -> Result<Option<f64>> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, hours)) =
            known.filter(|(read, _)| read.elapsed() < Duration::from_millis(20))
        {
            return Ok(hours);
        }
        let hours = history::half_life_hours(&self.history.store().snapshot()?).map_err(failure)?;
        *known = Some((Instant::now(), hours));
        Ok(hours)
    }
}

/// Returns the share that a profile limits the query to. A procedure must then read nothing else.
fn share<'c>(context: &'c Context) -> Result<Option<&'c ShareGraph>> {
    let Some(subgraph) = context.subgraph() else { return Ok(None) };
    let share = (subgraph as &dyn Any).downcast_ref();
    share.map(Some).ok_or_else(|| invalid("this graph is not part of a history"))
}

/// Stops a long read of the history once its query is cancelled or out of time.
pub(super) fn check(context: &Context) -> history::Result<()> {
    context.check().map_err(|error| history::Error::Interrupted(error.into()))
}

pub fn failure(error: history::Error) -> Error {
    match error {
        history::Error::Store(error) => error.into(),
        history::Error::Refused(why) => Error::new(ErrorKind::ConstraintVerificationFailed, why),
        history::Error::Interrupted(why) => {
            why.downcast().map_or_else(|other| invalid(other.to_string()), |error| *error)
        }
        other => invalid(other.to_string()),
    }
}

fn scope(map: &Value) -> Result<Scope> {
    let fields = Fields::only(map, &["session", "from", "to", "sources"])?;
    let id = |value: &Value| u64::try_from(value.as_int()?).ok();
    let sessions =
        fields.get("session", "a session's id or a list of them", |value| match value {
            Value::List(ids) if !ids.is_empty() => ids.iter().map(id).collect(),
            one => Some(vec![id(one)?]),
        })?;
    let now = time::now();
    let moment = |key, bound| {
        fields.get(key, "a datetime, a date, or words such as '2h ago'", |value| match value {
            Value::Str(text) => time::moment(text, bound, &now),
            Value::Temporal(local) => {
                time::timestamp(value).or_else(|| time::moment(&local.to_string(), bound, &now))
            }
            _ => None,
        })
    };
    Ok(Scope {
        sessions: distinct(sessions.unwrap_or_default()),
        from: moment("from", time::Bound::Start)?,
        to: moment("to", time::Bound::End)?,
        sources: fields.get("sources", "a list of ids such as 'screen:41'", |value| {
            value
                .as_list()?
                .iter()
                .map(|id| id.as_str().map(String::from))
                .collect::<Option<_>>()
                .map(distinct)
        })?,
    })
}

/// Drops repeats, each of which would cost as much as the first.
fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    use chronicle_capture::home::Home;
    use chronicle_lang::Options;

    use super::*;
    use crate::app::Core;

    /// Returns Cypher for arguments that give a procedure or function of the server work to do, or
    /// `None` if its cost is constant.
    fn arguments_for(name: &str) -> Option<&'static str> {
        Some(match name {
            "decayed" => return None,
            "history.find" | "history.extracted_name" => "'person:maya-chen'",
            "history.passages" => "frame",
            "history.edits" | "history.average_vector" => "",
            "meaning.embed" => "'refund'",
            "history.similar" => "0.5",
            _ => {
                panic!("`{name}` needs arguments here, to show that it stops when it is cancelled")
            }
        })
    }

    #[test]
    fn every_procedure_that_the_server_adds_checks_whether_it_must_stop() -> Result<()> {
        let folder = tempfile::tempdir().unwrap();
        let core = Core::open(&Home::at(folder.path())).unwrap();
        core.demo().unwrap();
        core.history.merge("person:sam-rivera", "person:maya-chen").unwrap();
        let (mut db, cancel) = (core.db().clone(), Arc::new(AtomicBool::new(false)));
        let names = |db: &Database| {
            let all = "CALL db.procedures() YIELD name RETURN name \
                       UNION CALL db.functions() YIELD name RETURN name";
            db.query(all, &Default::default()).map(|found| found.rows.concat())
        };
        let (plain, mut added) = (names(&Database::in_memory()?)?, names(&db)?);
        let is_query = |name: &Value| crate::app::QUERIES.iter().any(|it| it.0 == string(name));
        added.retain(|name| !plain.contains(name) && !is_query(name));
        assert!(added.len() >= 5, "{added:?}");

        let flag = Arc::clone(&cancel);
        let probe = move |context: &Context, arguments: &[Value]| {
            flag.store(true, Ordering::Relaxed);
            // The flag is read once in so many checks. This leaves the body's first check to read it.
            let until_read = || (0..).take_while(|_| context.check().is_ok()).count();
            let (_, unread) = (until_read(), until_read());
            (0..unread).try_for_each(|_| context.check())?;
            let (name, given) = (string(&arguments[0]), arguments[1].as_list().unwrap());
            let outcome = context.call_unchecked(name, given).unwrap();
            Err(invalid(format!("the body gave {:?}", outcome.map_err(|error| error.kind()))))
        };
        db.register_procedure("probe(name, arguments) :: (nothing)", "", probe)?;
        for name in added.iter().map(string) {
            let Some(arguments) = arguments_for(name) else { continue };
            cancel.store(false, Ordering::Relaxed);
            let query = format!(
                "MATCH (p:passage), (frame:frame {{id: p.frame}}) WITH frame LIMIT 1 \
                 CALL probe('{name}', [{arguments}]) YIELD nothing RETURN nothing"
            );
            let options = Options { cancel: Some(cancel.clone()), ..Options::default() };
            let error = db.query_with(&query, &Default::default(), &options).unwrap_err();
            assert!(error.message().contains("gave Err(Cancelled)"), "{name}: {error}");
        }
        Ok(())
    }

    #[test]
    fn a_cancelled_query_stops_inside_a_scope_and_inside_a_search_for_similar_names() {
        let folder = tempfile::tempdir().unwrap();
        let core = Core::open(&Home::at(folder.path())).unwrap();
        core.demo().unwrap();
        let (mut db, cancel) = (core.db().clone(), Arc::new(AtomicBool::new(false)));
        let flag = Arc::clone(&cancel);
        // The query is cancelled only once this procedure runs, so nothing else can notice first.
        let body = move |context: &Context, _: &[Value]| {
            flag.store(true, Ordering::Relaxed);
            let session = Scope { sessions: vec![1], ..Scope::default() };
            let errors = [
                history::scope(context.snapshot(), &session, &|| check(context)).err(),
                history::similar(&**context, 0.5, &|| check(context)).err(),
            ];
            let cancelled = (0..).find_map(|_| context.check().err()).unwrap();
            assert_eq!(errors.map(|it| failure(it.unwrap()).kind()), [cancelled.kind(); 2]);
            Err(invalid("both stopped"))
        };
        db.register_procedure("probe() :: (nothing)", "", body).unwrap();
        let options = Options { cancel: Some(cancel), ..Options::default() };
        let error = db.query_with("CALL probe()", &Default::default(), &options).unwrap_err();
        assert!(error.message().contains("both stopped"), "{error}");
    }
}
