//! Answers "what can you do?" with the caller's skills.

use serde_json::{Value, json};

use super::sentence::Sentence;
use super::words::{Role, Token};
use super::{MAX_CHARS, Route, Toolbox};
use crate::base::text::excerpt;

const MAX_LISTED: usize = 40;
const MAX_PURPOSE_CHARS: usize = 120;
const ABILITIES: &str = "skills capabilities tools abilities commands functions features help";
const DOING: &str = "do ask offer handle support assist";
const AROUND: &str = "what whats ' s which how can could do does are is i we you your me us my our this agent with for to of \
    the all a some here else please list show tell about have available able kind kinds sort things need";

fn asks_for_skills(sentence: &Sentence) -> bool {
    let words: Vec<&Token> =
        sentence.tokens.iter().filter(|token| token.is_word() && token.role != Role::Courtesy).collect();
    let has = |list| words.iter().any(|word| word.is(list));
    // The first `do` of "what do you have?" is only grammar.
    let asks_what_is_done = has("what") && words.iter().skip(2).any(|word| word.is(DOING));
    (has(ABILITIES) || asks_what_is_done)
        && words.iter().all(|word| word.is(ABILITIES) || word.is(DOING) || word.is(AROUND))
}

impl Toolbox<'_> {
    /// The answer in words and as data, if `words` only ask what the agent can do, and no tool of its own is for that. `kinds` are the
    /// kinds of proposal that it takes.
    pub fn overview(&self, words: &str, kinds: &[String]) -> Option<(String, Value)> {
        let is_asked = words.len() <= MAX_CHARS && asks_for_skills(&Sentence::new(words));
        if !is_asked || matches!(self.route(words), Route::Ready(..)) || (self.tools.is_empty() && kinds.is_empty()) {
            return None;
        }
        let listed: Vec<_> =
            self.tools().take(MAX_LISTED).map(|tool| (&tool.id, excerpt(tool.purpose(), MAX_PURPOSE_CHARS))).collect();
        let more = self.tools.len() - listed.len();
        let mut lines = vec!["You can ask for these, in your own words or by name:".to_owned()];
        lines.extend(listed.iter().map(|(id, purpose)| format!("- `{id}`: {purpose}")));
        lines.extend((more > 0).then(|| format!("- {more} more, which the extended card lists")));
        lines.extend(kinds.iter().map(|kind| format!("- `represent`: make a proposal of the kind `{kind}`")));
        let skills: Value = listed.iter().map(|(id, purpose)| json!({"id": id, "description": purpose})).collect();
        Some((lines.join("\n"), json!({"skills": skills, "more": more, "proposals": kinds})))
    }
}
