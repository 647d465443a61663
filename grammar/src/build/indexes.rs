//! Builds the definitions of indexes and constraints.

use super::cursor::Node;
use super::statements::refuse_repeats;
use super::{Builder, name, types};
use crate::ast::{IndexDefinition, IndexKind, Labels, Link, Name};
use crate::error::{Result, SyntaxError, quote};
use crate::rules::Rule;

/// Lists the part of a statement that shows its kind. A statement with none makes a range index.
const KINDS: [(Rule, IndexKind); 9] = [
    (Rule::TEXT, IndexKind::Text),
    (Rule::FULLTEXT, IndexKind::FullText),
    (Rule::VECTOR, IndexKind::Vector),
    (Rule::POINT, IndexKind::Point),
    (Rule::LOOKUP, IndexKind::Lookup),
    (Rule::UNIQUE, IndexKind::Unique),
    (Rule::KEY, IndexKind::Key),
    (Rule::NULL, IndexKind::NotNull),
    (Rule::type_union, IndexKind::Typed),
];

impl Builder {
    pub(super) fn index(&mut self, node: &Node) -> Result<IndexDefinition> {
        let kind = KINDS.iter().find(|(rule, _)| node.has(*rule));
        let kind = kind.map_or(IndexKind::Range, |(_, kind)| *kind);
        let chain = node.get(Rule::chain)?;
        let (subject, labels, on_relationships) = self.indexed(&chain)?;
        match (kind, labels.len()) {
            (IndexKind::Lookup, 0) => {
                check_lookup(&node.get(Rule::lookup_key)?, &subject, on_relationships)?
            }
            (IndexKind::Lookup, _) => return Err(chain.error("a lookup index names no label")),
            (_, 0) => return Err(not_a_subject(&chain)),
            (IndexKind::FullText, _) | (_, 1) => {}
            _ => return Err(chain.error("only a full-text index covers several labels")),
        }
        let (other, this) = match on_relationships {
            true => (node.find(Rule::NODE), "relationships"),
            false => (node.find(Rule::REL).or(node.find(Rule::RELATIONSHIP)), "nodes"),
        };
        if let Some(other) = other {
            return Err(other.error(format!("this constraint is for {this}")));
        }
        let takes_one = matches!(kind, IndexKind::NotNull | IndexKind::Typed | IndexKind::Point);
        if let Some(second) = node.all(Rule::key).nth(1).filter(|_| takes_one) {
            return Err(second.error("this kind of index or constraint takes one property"));
        }
        let properties = self.each(node, Rule::key, |_, key| {
            check_owner(key, &subject)?;
            Ok(name(&key.get(Rule::name)?))
        })?;
        refuse_repeats(&properties)?;
        let options = node.find(Rule::options).map(|options| self.properties(&options));
        Ok(IndexDefinition {
            kind,
            name: node.find(Rule::name).as_ref().map(name),
            name_parameter: self.properties(node)?,
            if_not_exists: node.has(Rule::if_not_exists),
            on_relationships,
            labels,
            properties,
            property_type: node.find(Rule::type_union).as_ref().map(types::union).transpose()?,
            options: options.transpose()?.flatten(),
        })
    }

    /// Returns the variable and the labels of `(n:A|B)` or `()-[r:A|B]-()`. The flag is true for
    /// the relationship form.
    fn indexed(&mut self, chain: &Node) -> Result<(Name, Vec<Name>, bool)> {
        let invalid = || not_a_subject(chain);
        let mut pattern = self.pattern(chain)?;
        let start = pattern.start;
        let (variable, labels, extra, on_relationships) = match pattern.steps.pop() {
            None => (start.variable, start.labels, start.properties.or(start.filter), false),
            Some((Link::Relationship(r), end))
                if pattern.steps.is_empty()
                    && r.length.is_none()
                    && start.labels.is_none()
                    && end.labels.is_none() =>
            {
                (r.variable, r.types, r.properties.or(r.filter), true)
            }
            Some(_) => return Err(invalid()),
        };
        let options = match labels {
            _ if extra.is_some() || !pattern.filters.is_empty() => return Err(invalid()),
            Some(Labels::Or(options)) => options,
            one => Vec::from_iter(one),
        };
        let names = options.into_iter().map(|label| match label {
            Labels::Name(name) => Ok(name),
            _ => Err(invalid()),
        });
        Ok((variable.ok_or_else(invalid)?, names.collect::<Result<_>>()?, on_relationships))
    }
}

fn not_a_subject(chain: &Node) -> SyntaxError {
    chain.error("expected `(n:Label)` or `()-[r:TYPE]-()`")
}

fn check_owner(key: &Node, subject: &Name) -> Result<()> {
    let owner = key.get(Rule::variable)?;
    if name(&owner) == *subject {
        return Ok(());
    }
    Err(owner
        .error(format!("unknown variable {}", quote(owner.text())))
        .hint(format!("did you mean {}?", quote(&subject.text))))
}

fn check_lookup(key: &Node, subject: &Name, on_relationships: bool) -> Result<()> {
    let function = if on_relationships { "type" } else { "labels" };
    if !key.get(Rule::name)?.text().eq_ignore_ascii_case(function) {
        let wanted = format!("{function}({})", subject.text);
        return Err(key.error(format!("expected {}", quote(&wanted))));
    }
    check_owner(key, subject)
}
