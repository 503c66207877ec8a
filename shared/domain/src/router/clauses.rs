//! Splits a message into clauses, and tells what is asked for from its greetings, reasons, refusals and background.

use super::words::{GET, Role, SEARCH, Token, is_change};

const GREETINGS: &str = "hi hello hey dear morning afternoon evening greetings";
const THANKS: &str = "thanks thank thx cheers regards best sincerely appreciate appreciated sorry apologies";
const AROUND_THANKS: &str = "good many much so very you a lot it in advance kind warm all team there folks guys again for the \
    your help hassle trouble bother and wishes million bunch";
const SUBJECTS: &str = "i i'm i'd i've i'll we we're we'd we've we'll it they they're our my she he there";
const ASKING: &str =
    "can could would will do does did is are was were has have what whats when where which who why how any";
const WANTING: &str = "need needs want wants like checking looking love wish interested trying wondering wondered requesting please kindly";
const FINITE: &str = "is are was were has have had came went got does did doesn't didn't isn't wasn't won't";

pub fn mark(tokens: &mut [Token]) {
    let starts: Vec<_> = (0..tokens.len()).filter(|at| *at == 0 || starts_clause(tokens, *at)).collect();
    let ends = starts.iter().skip(1).copied().chain([tokens.len()]);
    let (mut roles, mut has_signed_off) = (Vec::new(), false);
    for (start, end) in starts.iter().copied().zip(ends) {
        let (clause, follows_courtesy) = (&tokens[start..end], matches!(roles.last(), Some((_, Role::Courtesy))));
        let words = || clause.iter().filter(|token| token.is_word());
        let is_name = words().all(|word| (word.is_capitalised() && !word.has_digit()) || word.is("of and the at from"));
        let is_dashed =
            start > 1 && end == tokens.len() && tokens[start - 1].is("- – —") && tokens[start - 2].is(". ? !");
        let role = if is_name && (is_dashed || (follows_courtesy && has_signed_off)) {
            Role::Courtesy
        } else {
            role_of(clause)
        };
        has_signed_off |= role == Role::Courtesy && !roles.is_empty() && words().any(|word| word.is(THANKS));
        roles.push((start..end, role));
    }
    // "Never mind" takes back all that came before it.
    let retraction =
        tokens.windows(2).rposition(|pair| (pair[0].is("never") && pair[1].is("mind")) || pair[0].is("nevermind"));
    for (_, role) in
        roles.iter_mut().filter(|(run, role)| retraction.is_some_and(|at| run.start <= at) && *role != Role::Courtesy)
    {
        *role = Role::Refusal;
    }
    // With no plain request, as in "order 7 status", the background is the request.
    let is_plain = roles.iter().any(|(_, role)| matches!(role, Role::Request | Role::Refusal));
    for (clause, (run, role)) in roles.into_iter().enumerate() {
        for token in &mut tokens[run] {
            (token.clause, token.role) = (clause, if role == Role::Aside && !is_plain { Role::Request } else { role });
            if role == Role::Courtesy {
                (token.stems, token.related) = Default::default();
            }
        }
    }
}

fn starts_clause(tokens: &[Token], at: usize) -> bool {
    let (before, token) = (&tokens[at - 1], &tokens[at]);
    let next_is = |words| tokens.get(at + 1).is_some_and(|next| next.is(words));
    if !token.is_word() {
        return false;
    }
    if token.opens_line
        || before.is(". ? ! ; – —")
        || (before.is("-") && at > 1 && tokens[at - 2].is(". ? !"))
        || token.is("because")
        || (token.is("since as but so and") && next_is(SUBJECTS))
        || (token.is("so") && next_is("please can could"))
        || (token.is("and") && next_is("need want would wanted wondered"))
        || (token.is("since as") && !next_is("a an of") && tokens[at..].iter().take(5).any(|later| later.is(FINITE)))
        || (token.is("due") && next_is("to") && tokens[..at].iter().any(is_changing))
    {
        return !(before.is("but so and") || token.is("as") && before.is("soon long"));
    }
    if before.is(GREETINGS) && (at == 1 || tokens[at - 2].is("good")) {
        return !(token.is(AROUND_THANKS)
            || (token.is_capitalised() && (next_is(", ! .") || next_is("team") || before.is("dear"))));
    }
    if !before.is(", -") {
        return false;
    }
    let phrase = |tokens: &mut dyn Iterator<Item = &Token>| {
        tokens.take_while(|token| !token.is(", . ? ! ;")).cloned().collect::<Vec<_>>()
    };
    let (left, right) = (phrase(&mut tokens[..at - 1].iter().rev()), phrase(&mut tokens[at..].iter()));
    let has_verb = right
        .iter()
        .any(|token| token.is(FINITE) || (token.lower.ends_with("ed") && !token.is_capitalised() && right.len() > 2));
    left.iter().any(|token| token.is(GREETINGS) || token.is(THANKS))
        || token.is(SUBJECTS)
        || token.is(ASKING)
        || token.is(THANKS)
        || token.is("but just only don't dont")
        || (token.is_capitalised() && is_verb(token) && !token.is("new"))
        || (token.is("please") && right.len() > 1)
        || (left.len() > 2 && (before.is("-") || has_verb) && !token.is("which that who and or with in including"))
}

fn role_of(clause: &[Token]) -> Role {
    let words: Vec<_> = clause.iter().filter(|token| token.is_word()).collect();
    let is_polite = |word: &&Token| word.is(GREETINGS) || word.is(THANKS);
    let is_bare = |word: &&Token| {
        is_polite(word) || word.is(AROUND_THANKS) || (word.is_capitalised() && !word.has_digit() && !is_verb(word))
    };
    if words.iter().take(2).any(is_polite) && words.iter().all(is_bare) {
        return Role::Courtesy;
    }
    let opens_reason = words.first().is_some_and(|word| word.is("because since as due"))
        || words.iter().find(|word| !word.is("the")).is_some_and(|word| word.is("reason"));
    if opens_reason && words.len() > 2 && words[0].start > 0 {
        return Role::Reason;
    }
    let words: Vec<_> =
        words.into_iter().skip_while(|word| word.is("but and so just also then actually now")).collect();
    let opening = words.iter().position(|word| !word.is("please do i i'm we we're")).unwrap_or_default();
    let is_refused = |(at, word): (usize, &&Token)| {
        let is_wish = |later: &&Token| {
            later.is("need want needing ordering buying bother") || (is_changing(later) && !later.lower.ends_with("ed"))
        };
        let opens = at == opening
            && words.len() > 2
            && (word.is("don't dont not never") || (word.is("no") && words.iter().any(|later| later.is("yet"))));
        word.is_negation()
            && !word.is("without except unless")
            && at < 4
            && (opens || words[at + 1..].iter().take(3).any(is_wish))
    };
    if words.iter().enumerate().any(is_refused) {
        return Role::Refusal;
    }
    let asks = clause.iter().any(|token| token.is("?"))
        || words.first().is_some_and(|word| word.is(ASKING) || is_verb(word))
        || words.iter().take(5).any(|word| word.is(WANTING));
    if asks { Role::Request } else { Role::Aside }
}

fn is_changing(word: &Token) -> bool {
    word.senses().any(|stem| is_change(stem))
}

/// Whether a word could open an order, as in "find…" or "cancel…".
fn is_verb(word: &Token) -> bool {
    let is_form = word.lower.ends_with("ing") || word.lower.ends_with("ed");
    !is_form && !word.is_quoted && (is_changing(word) || word.stems.iter().any(|stem| stem == GET || stem == SEARCH))
}
