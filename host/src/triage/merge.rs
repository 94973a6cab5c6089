//! Makes one finding of those whose edits are identical, or whose lines overlap under one title.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::model::{Category, Finding, Rating};

/// A title without its letter case, punctuation and markup.
pub fn normalised(title: &str) -> String {
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Each group takes the place of its first member.
pub fn merge(findings: &mut Vec<Finding>) {
    let mut groups = Groups((0..findings.len()).collect());
    join_identical_edits(findings, &mut groups);
    join_overlapping_titles(findings, &mut groups);
    let (firsts, others): (Vec<_>, Vec<_>) = (0..findings.len()).partition(|&index| groups.root(index) == index);
    let mut is_other = (0..).map(|index| others.binary_search(&index).is_ok());
    let mut duplicates: HashMap<usize, Vec<Finding>> = HashMap::new();
    for (finding, &index) in findings.extract_if(.., |_| is_other.next() == Some(true)).zip(&others) {
        duplicates.entry(groups.root(index)).or_default().push(finding);
    }
    for (finding, index) in findings.iter_mut().zip(firsts) {
        combine(finding, duplicates.remove(&index).unwrap_or_default());
    }
}

/// Findings merge only if this is equal. An unknown app's words must not pass under another's trust or approval.
fn circle(finding: &Finding) -> Option<&str> {
    (!finding.is_trusted).then(|| finding.bot())
}

fn join_identical_edits(findings: &[Finding], groups: &mut Groups) {
    let mut first_with_edit = HashMap::with_capacity(findings.len());
    for (index, finding) in findings.iter().enumerate() {
        if let (Some(anchor), Some(lines), Some(suggestion)) = (&finding.anchor, finding.lines(), finding.suggestion())
        {
            // The same numbers in another commit are other lines.
            let commit = if anchor.current.is_some() { &anchor.current_commit } else { &finding.commit };
            let edit = (circle(finding), &anchor.path, anchor.on_old_side, commit, lines, suggestion);
            groups.join(*first_with_edit.entry(edit).or_insert(index), index);
        }
    }
}

fn join_overlapping_titles(findings: &[Finding], groups: &mut Groups) {
    let mut titled: Vec<_> = (findings.par_iter().enumerate())
        .filter(|(_, finding)| finding.is_titled)
        .filter_map(|(index, finding)| {
            Some(((circle(finding), finding.path()?, normalised(&finding.title)), finding.lines()?, index))
        })
        .filter(|((.., title), ..)| !title.is_empty())
        .collect();
    titled.par_sort_unstable();
    for alike in titled.chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
        let (mut overlapping, mut furthest) = (Vec::<Vec<_>>::new(), 0);
        for &(_, lines, index) in alike {
            match overlapping.last_mut().filter(|_| lines.start <= furthest) {
                Some(members) => members.push(index),
                None => overlapping.push(vec![index]),
            }
            furthest = furthest.max(lines.end);
        }
        overlapping.iter().for_each(|members| join_under_one_title(findings, members, groups));
    }
}

/// A bot that opens two threads on one commit, and says different things in them, means two problems.
/// Their title is then too general to go by, and only equal words and edits are joined.
fn join_under_one_title(findings: &[Finding], members: &[usize], groups: &mut Groups) {
    let content = |index: usize| (&findings[index].text, &findings[index].suggestions, &findings[index].diffs);
    let mut said = HashMap::new();
    let is_general = members.iter().filter(|&&index| findings[index].sources[0].is_inline).any(|&index| {
        let review = (findings[index].bot(), &findings[index].commit);
        *said.entry(review).or_insert(content(index)) != content(index)
    });
    let mut first = HashMap::new();
    for &index in members {
        groups.join(*first.entry(is_general.then(|| content(index))).or_insert(index), index);
    }
}

/// The member that is best placed to be fixed speaks for all, with the gravest rating among them.
/// It keeps the concerns of all, so that no guardrail is lost.
fn combine(combined: &mut Finding, mut others: Vec<Finding>) {
    let fitness = |finding: &Finding| {
        let source = &finding.sources[0];
        let is_open = !source.addressed && source.thread.as_ref().is_none_or(|thread| !thread.resolved);
        (is_open, finding.suggestion().is_some(), !finding.diffs.is_empty(), source.is_inline, source.created_at)
    };
    for other in &mut others {
        if fitness(other) > fitness(combined) {
            std::mem::swap(combined, other);
        }
    }
    for other in others {
        combined.other_concerns.insert(combined.concern());
        combined.other_concerns.extend(other.concerns());
        combined.is_rating_in_doubt |= other.is_rating_in_doubt;
        combined.rating = gravest(combined.rating, other.rating);
        if other.commit == combined.commit {
            combined.also_at.extend(other.also_at);
        }
        combined.sources.extend(other.sources);
    }
    combined.also_at.sort_unstable();
    combined.also_at.dedup();
    combined.sources.sort_by_cached_key(|source| (source.created_at, source.comment_id.clone(), source.id.clone()));
}

fn gravest(own: Rating, other: Rating) -> Rating {
    // Of two categories with the same risk, `logic` says the least.
    let weight = |rating: Rating| (rating.risk, rating.category != Category::Logic);
    let riskier = if weight(other) > weight(own) { other } else { own };
    Rating { severity: own.severity.max(other.severity), ease: own.ease, ..riskier }
}

/// Disjoint sets, each known by its least member.
struct Groups(Vec<usize>);

impl Groups {
    fn root(&mut self, mut index: usize) -> usize {
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
