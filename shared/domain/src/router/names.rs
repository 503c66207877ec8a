//! Reads what a tool is called. A generated id says it twice, or not at all, so the path and the method are read too.

use super::words::{GET, SEARCH, is_change, is_in, stem, stems};
use crate::base::text::identifier;
use crate::tools::{Effect, Tool};

/// Words that generators put in ids.
const NOISE: &str = "api controller using handler endpoint route v by id one all";
/// Words at which a purpose turns from its subject to the details.
const DETAILS: &str = "based by for in with within that from to on at using given and or as which such";

pub struct Names {
    /// The tool's own name, as words in lower case.
    pub name: String,
    /// The rest of its id, such as a service's name.
    pub context: String,
    pub subject: String,
    pub verb: String,
}

impl Names {
    pub fn of(tool: &Tool) -> Self {
        let (method, url) = tool.target.operation().map_or(("", ""), |it| (it.method.as_str(), it.url.as_str()));
        let steps: Vec<_> = url.split('/').skip(3).collect();
        let own = without_route(&tool.id, &steps, method);
        // `Movies_1_FindMovies` and `orders.Api.get_order` name a service first.
        let cut = own.rfind(['.', '/']).or_else(|| {
            own.rfind('_')
                .filter(|at| own[at + 1..].contains(char::is_uppercase) && own[at + 1..].contains(char::is_lowercase))
        });
        let (context, last) = own.split_at(cut.unwrap_or(0));
        let mut name = words(last);
        if name.iter().all(|word| stems(word).iter().all(|stem| stem == GET || stem == SEARCH || is_generic_verb(stem)))
        {
            let resource = steps.iter().rev().find(|step| !step.contains('{') && step.contains(char::is_alphabetic));
            name.extend(
                Some(words(context))
                    .filter(|words| !words.is_empty())
                    .or_else(|| resource.map(|step| words(step)))
                    .unwrap_or_default(),
            );
        }
        // In `reactions/list-for-issue`, the service is what is listed.
        if name.get(1).is_some_and(|word| word == "for") {
            name.splice(1..1, words(context));
        }
        let purpose = identifier(if tool.purpose() == tool.id { "" } else { tool.purpose() });
        let purpose: Vec<_> = purpose
            .split('_')
            .skip_while(|word| is_in("this function endpoint tool will allows a user to", word))
            .collect();
        let details = purpose.iter().skip(2).position(|word| is_in(DETAILS, word)).map_or(purpose.len(), |at| at + 2);
        let subject: Vec<_> = purpose.iter().take(details).skip(1).copied().collect();
        let opening = [name.first().map(String::as_str), purpose.first().copied()].map(|word| word.map(stem));
        let is_known = |verb: &String| verb == GET || verb == SEARCH || is_change(verb);
        let named = name.iter().map(|word| stem(word)).rfind(|verb| tool.effect == Effect::Act && is_change(verb));
        let verb = named.or_else(|| opening.iter().flatten().find(|verb| is_known(verb)).cloned());
        let verb = verb.or_else(|| opening.into_iter().flatten().next()).unwrap_or_default();
        Self { name: name.join(" "), context: words(context).join(" "), subject: subject.join(" "), verb }
    }
}

fn is_generic_verb(stem: &str) -> bool {
    is_in("creat updat delet", stem)
}

fn words(text: &str) -> Vec<String> {
    let name = identifier(text);
    let each = name.split('_').map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()));
    each.filter(|word| !word.is_empty() && !is_in(NOISE, word)).map(str::to_owned).collect()
}

/// An id without the route that its generator added, or with the route put into words if it has nothing else.
fn without_route(id: &str, steps: &[&str], method: &str) -> String {
    let lower = method.to_lowercase();
    // FastAPI: `read_item` at `GET /items/{item_id}` is `read_item_items__item_id__get`.
    let endings = (0..steps.len())
        .map(|from| format!("_{}_{lower}", steps[from..].join("_").replace(|c: char| !c.is_alphanumeric(), "_")));
    if let Some(own) = endings.into_iter().find_map(|ending| id.strip_suffix(&ending)) {
        return own.replacen("read_", "get_", 1);
    }
    // Springfox: `getOrderUsingGET_1`.
    if let Some((own, _)) = id.split_once(&format!("Using{method}")).filter(|_| !method.is_empty()) {
        return own.to_owned();
    }
    // An operation with no id: `post_orders_by_id_cancel`.
    let fixed: Vec<_> = steps.iter().filter(|step| !step.contains('{')).map(|step| identifier(step)).collect();
    let is_route = id
        .strip_prefix(&format!("{lower}_"))
        .is_some_and(|rest| fixed.iter().any(|step| !step.is_empty() && rest.starts_with(step.as_str())));
    let verb = match method {
        "POST" => "create",
        "PUT" | "PATCH" => "update",
        _ => &lower,
    };
    if is_route && fixed.last().is_some_and(|last| id.contains(last.as_str())) && (id.contains("_by_") || verb != lower)
    {
        let own: Vec<_> = fixed.iter().filter(|step| id.contains(step.as_str())).map(String::as_str).collect();
        return format!("{verb}_{}", own.join("_"));
    }
    id.to_owned()
}
