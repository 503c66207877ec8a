//! The consent page. It has no script, and the template escapes every value.

use maud::{DOCTYPE, Markup, html};
use postern_domain::base::public_url::PublicUrl;
use postern_domain::base::text::excerpt;
use postern_domain::oauth::{Client, Parameters};
use postern_service::a2a::knocks::{MAX_KNOCK_CHARS, MAX_NAME_CHARS};
use postern_service::oauth::Failure;
use postern_service::oauth::consent::Asked;
use url::{Position, Url};

/// What each of the page's forms shares.
pub struct Form<'a> {
    pub action: String,
    pub ticket: String,
    /// What the person last sent, so that a refusal does not lose their words.
    pub typed: &'a Parameters,
}

impl Form<'_> {
    fn around(&self, way: &str, fields: &Markup) -> Markup {
        html! {
            form method="post" action=(self.action) class=(way) {
                input type="hidden" name="ticket" value=(self.ticket);
                input type="hidden" name="way" value=(way);
                (fields)
            }
        }
    }
}

pub fn consent(
    url: &PublicUrl,
    Asked { agent, request }: &Asked,
    form: &Form<'_>,
    failure: Option<&Failure>,
) -> String {
    let (config, client) = (&agent.config, &request.client);
    let typed = |name, most| form.typed.get(name).map(|text| excerpt(text, most));
    let enter = html! {
        label for="secret" { "Invitation code or key" }
        input id="secret" name="secret" required autocomplete="off" autocapitalize="none" spellcheck="false";
        p { "A key that may confirm changes lets the app confirm them too." }
        button { "Connect" }
    };
    let knock = html! {
        h2 { "No code? Ask to be let in" }
        p { "Your app is connected now, and works from the moment that the owner approves." }
        label for="name" { "Your name" }
        input id="name" name="name" required maxlength=(MAX_NAME_CHARS) autocomplete="name" value=[typed("name", MAX_NAME_CHARS)];
        label for="message" { "What you need" }
        textarea id="message" name="message" rows="3" maxlength=(MAX_KNOCK_CHARS) { (typed("message", MAX_KNOCK_CHARS).unwrap_or_default()) }
        button { "Ask the owner" }
    };
    let body = html! {
        h1 { "Connect " bdi { (client.name) } " to " bdi { (config.name) } "?" }
        p { "It will send requests in your name, and read their answers. Go on only if you began this yourself." }
        dl {
            dt { "The app" }
            dd {
                bdi { (client.name) }
                @match Client::document_url(&client.id) {
                    Some(document) => { ", as described at " strong { (host(&document)) } }
                    None => ", by its own account",
                }
            }
            dt { "You return to" }
            dd {
                strong { (request.redirect[..Position::AfterPort]) } (request.redirect[Position::AfterPort..Position::AfterPath])
                @if request.is_to_device() { br; "That is a program on this device." }
            }
        }
        @if let Some(failure) = failure { p role="alert" { (sentence(failure)) } }
        (form.around("enter", &enter))
        @for issuer in config.issuers.iter().filter(|issuer| issuer.client_id.is_some()) {
            (form.around("sign-in", &html! {
                input type="hidden" name="issuer" value=(issuer.id());
                button { "Sign in at " (Url::parse(issuer.id()).as_ref().map(host).unwrap_or_default()) }
            }))
        }
        @if config.knock { (form.around("knock", &knock)) }
        (form.around("cancel", &html! { button { "Cancel" } }))
    };
    document(url, &format!("Connect to {}", config.name), &body)
}

/// The page for a request that cannot be answered, not even by sending the person back.
pub fn dead_end(url: &PublicUrl, failure: &Failure) -> String {
    document(url, "Cannot connect", &html! { h1 { "Your app cannot connect" } p role="alert" { (sentence(failure)) } })
}

fn host(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

fn sentence(failure: &Failure) -> String {
    let text = failure.to_string();
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

fn document(url: &PublicUrl, title: &str, body: &Markup) -> String {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="stylesheet" href={ (url.path()) "/oauth/consent.css" };
            }
            body { main { (body) } }
        }
    }
    .into_string()
}
