//! Guesses which name a misspelt one was meant to be.

pub(crate) fn did_you_mean<'c>(
    wrong: &str,
    candidates: impl IntoIterator<Item = &'c str>,
) -> Option<String> {
    let (lower, length) = (wrong.to_lowercase(), wrong.chars().count());
    let allowed = if length > 64 { 0 } else { length / 3 };
    let near = candidates
        .into_iter()
        .filter(|c| *c != wrong && c.chars().count().abs_diff(length) <= allowed);
    let distances = near.map(|c| (strsim::osa_distance(&lower, &c.to_lowercase()), c));
    let (_, best) = distances.filter(|(distance, _)| *distance <= allowed).min()?;
    Some(format!("did you mean `{best}`?"))
}
