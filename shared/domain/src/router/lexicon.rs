//! What everyday words suggest in the terms that APIs use. A suggestion counts only for a tool that has its word.

use super::words::{Token, is_in, stem, stems};

/// What an API calls a thing, and the words by which people mean it.
const WORDS: &[(&str, &str)] = &[
    (
        "tracking shipment",
        "arrive arrival eta carrier courier truck parcel package transit whereabouts dispatched shipped delivered",
    ),
    ("stock inventory", "stock inventory availability available left remaining restock"),
    (
        "product item",
        "product item sku catalog catalogue range carry sell offer price cost specs size dimensions weigh weight",
    ),
    ("customer account", "customer account client balance"),
    ("invoice", "bill owe outstanding"),
    ("note comment", "note comment remark memo instruction"),
    ("shipping", "delivery ship deliver"),
    ("quantity", "qty x unit case box pack piece pallet carton bag bottle"),
    ("update address", "redirect reroute"),
    ("update", "fix correct mistyped"),
    ("create", "put attach write record log added"),
    ("search", "find look carry sell"),
    ("refund", "reimburse repay"),
    ("cancel", "scrap kill withdraw revoke"),
    ("create order", "buy purchase reorder"),
    ("payment", "pay transfer"),
    ("ticket issue", "ticket complaint bug"),
    ("event meeting", "event meeting appointment"),
    ("book reserve", "book reserve reservation"),
    ("event", "concert gig"),
    ("movie", "film cinema watch"),
    ("music song track", "music song track album listen hear"),
    ("attraction", "sightseeing visit"),
    ("restaurant", "eat dine dinner lunch"),
    ("flight", "fly plane"),
    ("ride", "taxi cab"),
    ("service provider", "housekeeper cleaner plumber stylist therapist dentist"),
    ("weather", "forecast temperature rain"),
    ("hotel house", "accommodation lodging"),
    ("kids children", "kid child children"),
    ("cast starring actor", "star feature actor actress acted"),
    ("director directed", "director directed"),
];

/// The same for phrases. `..` stands for up to five other words, and `#` for a number.
const PHRASES: &[(&str, &str)] = &[
    (
        "tracking shipment",
        "where is, where ' s, where are, where .. is, when will, get here, getting here, delivery date, on its way, show up",
    ),
    ("stock inventory", "how many, on hand, sold out"),
    ("product item price", "how much"),
    ("product item", "you got, you have, you stock, you guys have, me about, info on, details on"),
    ("customer account", "credit limit, payment terms"),
    ("refund", "money back, # back, # dollars back, credit us, credit me, credit #, # credit"),
    ("cancel", "call off, call .. off"),
    (
        "create order",
        "order #, # x, put .. down, put in, send us #, send me #, send #, ship us #, ship #, supply #, need #, needs #, want #, wants #, like #, take #, get #, get us #",
    ),
    (
        "update address",
        "go to, sent to, shipped to, delivered to, send .. to, ship .. to, deliver .. to, new address, new .. address",
    ),
    ("create", "leave a, put a, attach a, open a, raise a, file a, issue a"),
];

/// Phrases that do not mean what their words do, each after a plain word that does. "No rush" negates nothing.
const IDIOMS: &[(&str, &str)] = &[
    (
        "please",
        "go ahead and, one quick, no rush, no hurry, no worries, no problem, if you don't mind, would you mind, when you get a chance",
    ),
    ("under", "no more than, not more than, not exceeding, not over, at most, up to"),
    ("don't", "hold off on, hold off"),
    (
        "thanks",
        "have a good day, have a good weekend, have a great day, have a great weekend, have a nice day, have a nice weekend, hope you're well, hope all is well",
    ),
    ("po", "purchase order"),
    ("orders", "order history, purchase history"),
    (
        "show",
        "pull up, pull out, pull the, pull my, pull our, pull all, any update, an update, any updates, status update, any news, any word",
    ),
];

/// Other ways to say a choice that many APIs have.
const CHOICES: &[(&str, &str)] = &[("overdue", "past due, late"), ("unpaid", "outstanding, owe, owing")];

/// `choice` itself, and then the other ways to say it.
pub fn ways_to_say(choice: &str) -> impl Iterator<Item = &str> {
    let others = CHOICES.iter().filter(move |(own, _)| choice.eq_ignore_ascii_case(own));
    [choice].into_iter().chain(others.flat_map(|(_, others)| others.split(", ")))
}

/// Words that shape a sentence, and ask for nothing that a tool would have to account for.
const SMALL_TALK: &str = "able actually again ahead already another anything appreciate around asap available away back best both \
    called copy currently current detail details else enough even ever everything exactly fine full further going good got \
    great guys happening help her here him his hoping ideally info information instead interested kind least let little love \
    maybe may might more most must myself named now number numbers off once one ones only option options out per perhaps possible \
    preferably prefer pls plz put quick quickly rather really remind right same say saying says she he something sometime \
    soon sorry still such sure take thing things through too trying try under use very via way well whether wish wondering \
    wanted wants needs needed needing having come came go went today all many get send leave titled down also \
    additionally include includes including next told heard feel fancy mood nice suitable placed since less cheaper recent latest every each behalf writing ask asked requesting request run report levels across against whatever issued mentions read description particulars wondered";

pub fn is_small_talk(token: &Token) -> bool {
    token.is(SMALL_TALK)
}

pub fn relate(tokens: &mut [Token]) {
    for at in 0..tokens.len() {
        for (plain, idioms) in IDIOMS {
            let pattern = |idiom: &str| matched(&tokens[at..], &idiom.split(' ').collect::<Vec<_>>());
            for place in idioms.split(", ").find_map(pattern).unwrap_or_default() {
                (tokens[at + place].lower, tokens[at + place].stems) = ((*plain).to_owned(), stems(plain));
            }
        }
        let token = &tokens[at];
        let is_word = |words: &str| is_in(words, &token.lower) || (token.stems.len() == 1 && stems_like(words, token));
        let by_word = WORDS.iter().filter(|(_, words)| !token.is_quoted && is_word(words));
        let mut related: Vec<_> = by_word.flat_map(|(terms, _)| stems(terms)).map(|stem| (at, stem)).collect();
        for (terms, phrases) in PHRASES {
            let pattern = |phrase: &str| matched(&tokens[at..], &phrase.split(' ').collect::<Vec<_>>());
            let places = phrases.split(", ").find_map(pattern).unwrap_or_default();
            related
                .extend(places.iter().flat_map(|place| stems(terms).into_iter().map(move |stem| (at + place, stem))));
        }
        for (at, stem) in related {
            tokens[at].related.push(stem);
        }
    }
}

/// Whether the token is a form of one of `words`. A past form, such as `shipped`, stands only for itself.
fn stems_like(words: &str, token: &Token) -> bool {
    let is_near = |word: &&str| !word.ends_with("ed") && word.get(..2) == token.lower.get(..2);
    words.split(' ').filter(is_near).any(|word| stem(word) == token.stems[0])
}

/// Where a pattern's own words are, if `tokens` begin with it.
fn matched(tokens: &[Token], pattern: &[&str]) -> Option<Vec<usize>> {
    let Some((word, rest)) = pattern.split_first() else { return Some(Vec::new()) };
    let after = |skipped: usize| Some(matched(tokens.get(skipped..)?, rest)?.into_iter().map(move |at| at + skipped));
    match *word {
        ".." => (1..=5)
            .take_while(|gap| tokens.get(gap - 1).is_some_and(Token::is_word))
            .find_map(after)
            .map(Iterator::collect),
        "#" => tokens.first().filter(|token| is_count(token)).and_then(|_| after(1)).map(Iterator::collect),
        word => tokens
            .first()
            .filter(|token| token.is(word))
            .and_then(|_| after(1))
            .map(|rest| [0].into_iter().chain(rest).collect()),
    }
}

/// Whether a token could be a count or a price. A longer bare number is more often an id.
fn is_count(token: &Token) -> bool {
    let is_price = token.text.starts_with(['$', '€', '£']);
    is_price
        || (token.text.len() <= 3 && token.text.chars().all(|c| c.is_ascii_digit()))
        || token.is("two three four five six ten twelve")
}
