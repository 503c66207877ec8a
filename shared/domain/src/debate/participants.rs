//! Who argues in a debate, and whose turn it is.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::invalid::{Invalid, at_most, filled};
use crate::base::json;
use crate::base::text::fold;
use crate::peer_tasks::Peers;

const MAX_PARTICIPANTS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, JsonSchema)]
#[schemars(rename = "DebateRole")]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Proposer,
    Critic,
    Judge,
    /// Takes whichever side it finds right.
    Independent,
}

/// A speaker in a debate: either the model, optionally in a persona, or a peer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Participant {
    pub name: String,
    pub role: Role,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persona: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    name: Option<String>,
    role: Option<String>,
    persona: Option<String>,
    peer: Option<String>,
}

impl Participant {
    pub fn usual() -> Vec<Self> {
        let persona = |role: Role| Self { name: role.to_string(), role, persona: None, peer: None };
        [Role::Proposer, Role::Critic, Role::Judge].map(persona).into()
    }

    pub fn read_all(written: &[Value], peers: &Peers) -> Result<Vec<Self>, Invalid> {
        let mut all: Vec<Self> = Vec::new();
        for (index, written) in written.iter().take(MAX_PARTICIPANTS).enumerate() {
            let at = format!("participants.{index}");
            let next = Self::read(written, peers).map_err(|fault| fault.under(&at))?;
            if all.iter().any(|other| fold(&other.name) == fold(&next.name)) {
                return Err(Invalid::new(at, "has another's name", "give each its own `name`"));
            }
            all.push(next);
        }
        let judges = all.iter().filter(|participant| participant.role == Role::Judge).count();
        if written.len() > MAX_PARTICIPANTS || judges > 1 || judges == all.len() {
            let remedy = format!("give 1 to {MAX_PARTICIPANTS}, with at most one judge and someone to argue");
            return Err(Invalid::new("participants", "could not hold a debate", remedy));
        }
        Ok(all)
    }

    /// Reads one participant from an object or a bare string. A string names a role or, failing that, a peer.
    fn read(written: &Value, peers: &Peers) -> Result<Self, Invalid> {
        let role_of = |word: &str| fold(word).parse::<Role>().ok();
        let Written { name, role, persona, peer } = match written {
            Value::String(word) if role_of(word).is_some() => {
                Written { role: Some(word.clone()), ..Written::default() }
            }
            Value::String(word) => Written { peer: Some(word.clone()), ..Written::default() },
            fields => json::read(fields)?,
        };
        let peer = peer.map(|peer| peers.named("peer", &peer).map(|peer| peer.name.clone())).transpose()?;
        let no_role = || Invalid::new("role", "is not a role", "use `proposer`, `critic`, `judge` or `independent`");
        let role = role.map(|role| role_of(&role).ok_or_else(no_role)).transpose()?;
        let role = role.or_else(|| role_of(name.as_deref()?)).unwrap_or(Role::Independent);
        let name = name.or_else(|| peer.clone()).unwrap_or_else(|| role.to_string());
        filled(100, "name", &name)?;
        at_most(2000, "persona", persona.as_deref().unwrap_or_default())?;
        Ok(Self { name: name.trim().to_owned(), role, persona, peer })
    }
}

/// Picks the speaker for `turn`, counted from 1. The debaters speak in order, then the judge, and the round repeats.
/// The judge also takes the final turn, if every debater has spoken by then.
pub(super) fn speaker(participants: &[Participant], turn: usize, limit: usize) -> Option<&Participant> {
    let (judge, debaters): (Vec<_>, Vec<_>) =
        participants.iter().partition(|participant| participant.role == Role::Judge);
    let seat = turn.checked_sub(1)?.checked_rem(participants.len())?;
    match debaters.get(seat) {
        _ if turn == limit && turn > debaters.len() && !judge.is_empty() => judge.first().copied(),
        // The judge takes the final turn, so a debater takes this one, or the judge would speak twice in a row.
        None if turn + 1 == limit => debaters.first().copied(),
        next => next.or(judge.first()).copied(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_judge_closes_a_debate_of_any_length_in_which_all_have_spoken() {
        let usual = Participant::usual();
        let order =
            |limit| (1..=limit).map(|turn| &speaker(&usual, turn, limit).unwrap().name[..1]).collect::<String>();
        assert_eq!([1, 2, 3, 4, 5, 6].map(order), ["p", "pc", "pcj", "pcpj", "pcjpj", "pcjpcj"]);
    }
}
