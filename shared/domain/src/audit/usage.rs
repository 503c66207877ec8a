//! Counts what each contact was told in each hour.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Noted, Told};
use crate::base::dates::rounded_down;
use crate::base::ids::ContactId;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub contact: ContactId,
    pub hour: Timestamp,
    /// Every entry below this index of the tree is counted, so one that is indexed again is not counted twice.
    pub through: u64,
    pub counts: Vec<Count>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Count(pub Told, pub u64);

impl Usage {
    pub fn hour_of(time: Timestamp) -> Timestamp {
        rounded_down(time, SignedDuration::from_hours(1))
    }

    /// Sorts the replies among `entries` by contact and hour, each with an empty count to add them to.
    pub fn grouped(entries: &[Noted]) -> Vec<(Self, Vec<(u64, Told)>)> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for Noted { line, told, .. } in entries {
            if let Some((contact, told)) = line.contact.clone().zip(told.clone()) {
                groups.entry((contact, Self::hour_of(line.rank.0))).or_default().push((line.rank.1, told));
            }
        }
        let empty = |(contact, hour)| Self { contact, hour, through: 0, counts: Vec::new() };
        groups.into_iter().map(|(key, replies)| (empty(key), replies)).collect()
    }

    /// Adds `replies`, which come in the order of their indexes.
    pub fn add(&mut self, replies: &[(u64, Told)]) {
        for (index, told) in replies {
            if *index < self.through {
                continue;
            }
            match self.counts.iter_mut().find(|Count(counted, _)| counted == told) {
                Some(Count(_, count)) => *count += 1,
                None => self.counts.push(Count(told.clone(), 1)),
            }
            self.through = index + 1;
        }
    }
}
