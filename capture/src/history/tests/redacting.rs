//! Checks that applying new rules to any history leaves a sound one that holds none of what they
//! forbid.

use fastrand::Rng;

use super::property::{seeds, step};
use super::*;
use crate::home::settings::Settings;

#[test]
fn a_redacted_history_is_the_fold_of_evidence_that_the_rules_allow() {
    for seed in seeds() {
        let (history, mut random) = (History::in_memory().unwrap(), Rng::with_seed(seed));
        let mut sessions = Vec::new();
        (0..16).for_each(|_| _ = step(&history, &mut random, &mut sessions));
        if seed % 2 == 1 {
            history.expire(at(random.i64(0..9000)).as_millisecond()).unwrap();
        }
        let word = random.choice(["acme", "maya", "tax", "export"]).unwrap();
        let rules = Rules::new(&Settings {
            mask_patterns: vec![format!("(?i){word}")],
            excluded_apps: vec!["Excel".into()],
            ..Settings::default()
        })
        .unwrap();
        let frames = || {
            everything(&history)
                .iter()
                .filter(|it| it.contains(" app=Code") && it.starts_with("frame#"))
                .count()
        };
        let (review, before) = (history.review(&rules).unwrap(), frames());
        let preview = history.preview_redaction(&review).unwrap();
        assert_eq!(history.redact(&review, |_| Ok(())).unwrap(), preview);

        let story = format!("seed {seed}, {word}");
        for line in everything(&history).iter().map(|line| line.to_lowercase()) {
            assert!(!line.contains(word) && !line.contains("excel"), "{story}: {line}");
        }
        assert_eq!(frames(), before);
        let again = history.preview_redaction(&history.review(&rules).unwrap()).unwrap();
        assert_eq!(again, Default::default(), "{story}");
        assert_eq!(history.build(false, None).unwrap().changed, 0, "{story}");
        history.verify().unwrap();
    }
}
