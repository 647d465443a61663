//! Tests a model's patches in combination with every other operation on a history.

use fastrand::Rng;

use super::property::{records, seeds, step};
use super::*;
use crate::history::patches;
use crate::history::{Error, PATCH_LABELS, Patch, PatchOutcome, Pattern, PromptSources, Selection};

/// Returns a `PromptSources` that lists the whole history.
fn shown(history: &History) -> PromptSources {
    let lines = scoped(history, &Scope::default(), |_| false);
    let nodes = || lines.iter().filter(|line| !line.contains(' '));
    let numbers = |label| nodes().filter_map(|it| it.strip_prefix(label)?.parse().ok()).collect();
    let is_entity = |id: &&String| id.contains(':') && !id.starts_with("session");
    PromptSources {
        epoch: history.epoch().unwrap(),
        session: None,
        frames: numbers("frame#"),
        utterances: numbers("utterance#"),
        entities: nodes().filter(is_entity).cloned().collect(),
    }
}

fn apply(history: &History, patches: Vec<Patch>) -> Vec<PatchOutcome> {
    history.patch(&shown(history), patches, &PRIVACY).unwrap()
}

fn any_patch(random: &mut Rng, ids: &[String]) -> Patch {
    let mut pick = |wanted: &dyn Fn(&str) -> bool| {
        let ids: Vec<_> = ids.iter().filter(|id| wanted(id)).collect();
        random.choice(ids).cloned().unwrap_or_default()
    };
    let is_named = |id: &str| PATCH_LABELS.iter().any(|label| id.starts_with(label));
    let (id, other, task) = (pick(&is_named), pick(&is_named), pick(&|id| id.starts_with("task")));
    let label = random.choice(PATCH_LABELS).unwrap().into();
    let text: String =
        random.choice(["tax rounding", "nothing much", "Maya Chen", "export.ts"]).unwrap().into();
    match random.u8(..10) {
        0 => Patch::AddEntity { label, name: text },
        1 => Patch::RetypeNode { id, label },
        2 => Patch::RenameNode { id, name: text },
        3 => Patch::MergeNodes { from: id, into: other },
        4 => Patch::AddTrait { id, key: label, value: text },
        5 => Patch::SetActivity { task, activity: text },
        6 => Patch::DropNode { id },
        _ => Patch::AddRelation {
            from: id,
            relation: "uses".into(),
            to: other,
            confidence: 0.5,
            quote: text,
        },
    }
}

fn patch_at_random(history: &History, random: &mut Rng) -> String {
    let ids = shown(history).entities;
    let verdicts = apply(history, (0..8).map(|_| any_patch(random, &ids)).collect());
    format!(
        "{:?}",
        verdicts.iter().filter(|it| matches!(it, PatchOutcome::Accepted(..))).collect::<Vec<_>>()
    )
}

#[test]
fn a_patched_graph_equals_a_full_build() {
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let history = history(&records(&mut random));
        let (mut sessions, mut story) = (Vec::new(), format!("seed {seed}"));
        for _ in 0..16 {
            let done = match random.u8(..8) {
                0..=2 => Ok(patch_at_random(&history, &mut random)),
                3 => {
                    let all = patches(&history.store().snapshot().unwrap()).unwrap();
                    let number = random.choice(all).map_or(0, |(number, _)| number);
                    history.undo_patch(number).map(|patch| format!("undo {patch:?}"))
                }
                _ => step(&history, &mut random, &mut sessions),
            };
            match done {
                Ok(done) => story += &format!("\n{done}"),
                Err(Error::NoEntity(_) | Error::NoEdit(_) | Error::Refused(_)) => continue,
                Err(error) => panic!("{story}\n{error}"),
            }
            assert_is_the_fold(&history, &story);
        }
        assert!(story.contains("Accepted"), "{story}");
    }
}

#[test]
fn a_reset_restores_the_graph() {
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let history = history(&(0..3).flat_map(|_| records(&mut random)).collect::<Vec<_>>());
        let before = everything(&history);
        let story: String = (0..4).map(|_| patch_at_random(&history, &mut random)).collect();
        assert_ne!(everything(&history), before);
        history.reset_patches(None).unwrap();
        assert_same(&everything(&history), &before, &format!("seed {seed}: {story}"));
        let graph = history.store().snapshot().unwrap();
        for table in ["patches", "patched", "runs"] {
            assert_eq!(graph.side_prefix(table, &[]).unwrap(), []);
        }
    }
}

fn chat() -> History {
    history(&[frame(
        0,
        60,
        "Slack",
        "Maya Chen (DM) - Slack",
        "Customer: Acme\nI look after Acme now",
    )])
}

#[test]
fn a_users_edit_of_a_retyped_entity_outlives_a_reset() {
    let history = chat();
    apply(
        &history,
        vec![Patch::RetypeNode { id: "customer:acme".into(), label: "project".into() }],
    );
    history.rename("project:acme", &masked("Acme Ltd")).unwrap();
    let own = history.store().write(|tx| {
        let (node, key) = (crate::history::find(tx, "project:acme")?[0], tx.name("own"));
        Ok::<_, Error>(tx.set_properties(node.into(), &[(key, 1.into())])?)
    });
    own.unwrap();
    history.reset_patches(None).unwrap();
    let names = scoped(&history, &Scope::default(), |key| key == "name" || key == "own");
    assert!(names.contains("customer:acme name=Acme Ltd own=1"), "{names:?}");
    assert!(!names.iter().any(|line| line.contains("project:")), "{names:?}");
}

#[test]
fn a_quote_expires_with_its_frame_and_its_relation_stays() {
    let history = chat();
    let (from, to) = ("person:maya-chen".into(), "customer:acme".into());
    let (relation, quote) = ("works_on".into(), "I look after Acme".into());
    apply(&history, vec![Patch::AddRelation { from, relation, to, confidence: 1.0, quote }]);
    history.cache_reply(history.epoch().unwrap(), "a", "I look after".into(), &PRIVACY).unwrap();
    let quotes = || scoped(&history, &Scope::default(), |key| key == "quote");
    assert!(
        quotes().contains("person:maya-chen -works_on-> customer:acme quote=I look after Acme")
    );
    history.expire(at(100).as_millisecond()).unwrap();
    assert!(quotes().contains("person:maya-chen -works_on-> customer:acme"));
    assert_eq!(history.reply("a").unwrap(), None);
}

#[test]
fn text_that_only_a_model_wrote_can_be_forgotten() {
    let history = chat();
    let (before, stale) = (everything(&history), shown(&history));
    let patch =
        Patch::AddTrait { id: "person:maya-chen".into(), key: "pet".into(), value: "zebu".into() };
    apply(&history, vec![patch.clone()]);
    let selection = Selection { matching: Pattern::new("zebu"), ..Selection::default() };
    assert_eq!(history.preview(&selection).unwrap().annotations, 1);
    history.forget(&selection, |_| Ok(())).unwrap();
    history.build(false, None).unwrap();
    assert_same(&everything(&history), &before, "");
    assert!(matches!(history.patch(&stale, vec![patch], &PRIVACY), Err(Error::Outdated)));
}
