//! Scores how well a request's words match the words that describe each tool.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::names::Names;
use super::words::{GET, SEARCH, Token, is_alike, is_change, stems};
use crate::tools::Tool;

/// A tool's vocabulary, worked out once for each config.
#[derive(Debug)]
pub struct Profile {
    /// The stems of the tool's name, without the verbs that every read shares, such as `get` and `list`.
    name: Vec<String>,
    /// The stems of the tool's summary, or else of the first sentence of its description.
    purpose: Vec<String>,
    /// Those of its purpose that come before any detail: `song`, in "Retrieves a list of songs that match…".
    subject: Vec<String>,
    things: Vec<String>,
    /// The stem of what the tool does.
    pub verb: String,
    weights: HashMap<String, f64>,
    /// The words of the tool's name before stemming, so that `order` and `orders` still differ.
    spelled: Vec<String>,
}

impl Profile {
    pub fn of(tool: &Tool) -> Self {
        let distinct = |text: &str| {
            stems(text).into_iter().filter(|stem| stem != GET).collect::<BTreeSet<_>>().into_iter().collect()
        };
        let Names { name, context, subject, verb } = Names::of(tool);
        let purpose = if tool.purpose() == tool.id { &name } else { tool.purpose() };
        let mut weights = HashMap::new();
        let mut weigh = |text: &str, weight: f64| {
            for stem in stems(text) {
                let best = weights.entry(stem).or_insert(weight);
                *best = best.max(weight);
            }
        };
        weigh(&name, 3.0);
        weigh(&subject, 2.5);
        weigh(purpose, 2.0);
        weigh(&context, 1.5);
        weigh(&tool.description, 1.0);
        for (name, schema) in tool.arguments() {
            weigh(name, 1.5);
            weigh(schema["description"].as_str().unwrap_or_default(), 0.5);
            for choice in tool.resolve(schema)["enum"].as_array().into_iter().flatten() {
                weigh(choice.as_str().unwrap_or_default(), 0.9);
            }
        }
        Self {
            name: distinct(&name),
            purpose: distinct(purpose),
            subject: distinct(&subject),
            things: [&name, &subject].into_iter().filter_map(|text| stems(text).pop()).collect(),
            verb,
            weights,
            spelled: name.split(' ').map(str::to_owned).collect(),
        }
    }

    pub fn weight(&self, stem: &str) -> f64 {
        let shortened = || if self.name.iter().chain(&self.purpose).any(|own| is_alike(own, stem)) { 1.5 } else { 0.0 };
        self.weights.get(stem).copied().unwrap_or_else(shortened)
    }

    /// A score multiplier that separates tools with the same stems: "my order" is `getOrder`, "my orders" `listOrders`.
    pub fn wording(&self, tokens: &[Token]) -> f64 {
        // "Every invoice" is "invoices".
        let is_every = |at: usize| at > 0 && tokens[at - 1].is("every each");
        let is_said = |word: &str| {
            tokens.iter().enumerate().any(|(at, token)| {
                Some(token.lower.as_str()) == if is_every(at) { word.strip_suffix('s') } else { Some(word) }
            })
        };
        let other_number = |word: &String| word.strip_suffix('s').map_or_else(|| format!("{word}s"), str::to_owned);
        let differs = self.spelled.last().is_some_and(|noun| !is_said(noun) && is_said(&other_number(noun)));
        let is_one_thing = tokens.windows(2).any(|pair| {
            pair[0].is("my our this that")
                && self.spelled.last().and_then(|noun| noun.strip_suffix('s')) == Some(&pair[1].lower)
        });
        let verbatim = share(self.spelled.iter().filter(|word| is_said(word)).count(), self.spelled.len());
        (1.0 + 0.2 * verbatim)
            * match (differs, is_one_thing) {
                (true, true) => 0.4,
                (true, false) => 0.7,
                (false, _) => 1.0,
            }
    }

    pub fn is_named(&self, stem: &str) -> bool {
        self.name.iter().any(|own| is_alike(own, stem))
    }

    /// Whether the request has the last word of the tool's name or of its subject: `note`, for "Add order note".
    pub fn is_thing_among(&self, request: &BTreeSet<&str>) -> bool {
        self.things.iter().any(|own| request.iter().any(|stem| is_alike(own, stem)))
    }

    pub fn is_coded_as(&self, prefix: &str) -> bool {
        self.name.iter().any(|own| !is_change(own) && own.starts_with(prefix))
    }

    /// Whether this word is what the tool is for, and not a detail that its summary goes on to mention.
    pub fn is_subject(&self, stem: &str) -> bool {
        self.name.iter().chain(&self.subject).any(|own| is_alike(own, stem))
    }

    /// Whether the tool's id or summary has this word.
    pub fn is_about(&self, stem: &str) -> bool {
        self.name.iter().chain(&self.purpose).any(|own| is_alike(own, stem))
    }

    /// The share of the tool's name, of its purpose and of its subject that the request mentions. Each is from 0 to 1.
    /// Verbs do not count: whether the request asks for what the tool does is a question of its own.
    fn said(&self, request: &BTreeSet<&str>) -> [f64; 3] {
        [&self.name, &self.purpose, &self.subject].map(|own| {
            let is_verb = |stem: &&String| *stem == SEARCH || ["creat", "updat"].contains(&stem.as_str());
            let counted: Vec<_> = own.iter().filter(|stem| !is_verb(stem) || request.contains(stem.as_str())).collect();
            share(counted.iter().filter(|own| request.iter().any(|stem| is_alike(own, stem))).count(), counted.len())
        })
    }

    pub fn coverage(&self, request: &BTreeSet<&str>) -> f64 {
        self.said(request).into_iter().fold(0.0, f64::max)
    }

    /// Scales a score by how much of the tool was asked for. A tool that is about more, such as an issue's comments,
    /// must lose to the plain one.
    pub fn focus(&self, request: &BTreeSet<&str>) -> f64 {
        let [name, purpose, subject] = self.said(request);
        0.4 + name * name + purpose.max(0.8 * subject).powi(2)
    }
}

pub fn share(part: usize, whole: usize) -> f64 {
    let count = |n: usize| f64::from(u32::try_from(n).unwrap_or(u32::MAX));
    count(part) / count(whole.max(1))
}

/// Scores each profile against the request's stems. A word counts for more if fewer tools have it.
pub fn scores(profiles: &[&Profile], request: &BTreeMap<&str, f64>) -> Vec<f64> {
    let mut scores = vec![0.0; profiles.len()];
    for (stem, stress) in request {
        let weights: Vec<f64> = profiles.iter().map(|profile| profile.weight(stem)).collect();
        let rarity = (1.0 + share(profiles.len(), weights.iter().filter(|weight| **weight >= 1.0).count())).ln();
        // Rarity is capped, or in a large API one rare word would outweigh all the others.
        let rarity = if *stem == GET { rarity / 4.0 } else { rarity.min(2.0) };
        scores.iter_mut().zip(weights).for_each(|(score, weight)| *score += weight * rarity * stress);
    }
    scores
}
