//! An OpenAPI document, as far as the calls of its tools. Their arguments are the document's own `x-arguments`.

use postern_domain::access::{Tier, Tiers};
use postern_domain::agent::Catalog;
use postern_domain::base::json;
use postern_domain::router::Route;
use postern_domain::tools::Api;
use postern_domain::tools::openapi::{self, Document};
use serde_json::{Value, json};
use url::Url;

const BASE_URL: &str = "https://api.test/v1";

pub(crate) fn import(text: &str) -> Option<Catalog> {
    library_of(&openapi::parse(text).ok()?)
}

fn library_of(root: &Value) -> Option<Catalog> {
    let api: Api = json::read(&json!({"openapi": "", "base_url": BASE_URL})).unwrap();
    let document = Document::new(root).ok()?;
    let operations = document.operations(&api).into_iter().flatten();
    Some(Catalog::new(operations.flat_map(|operation| document.tool(&operation, &api, 0)).collect(), Vec::new()))
}

pub fn check(input: &[u8]) -> Option<()> {
    let root = openapi::parse(str::from_utf8(input).ok()?).ok()?;
    let catalog = library_of(&root)?;
    assert_eq!(Catalog::from_stored(&catalog.compile()).unwrap().tools, catalog.tools, "it is not stored whole");

    let (toolbox, mut called) = (catalog.toolbox(&Tiers::default().of(Tier::Trusted)), None);
    for tool in &catalog.tools {
        toolbox.route(&format!("{} 7 \"a\"", tool.purpose()));
        let mut arguments = root["x-arguments"].as_object()?.clone();
        arguments.retain(|name, _| tool.arguments().any(|(own, _)| own == name));
        if let Route::Ready(tool, decision) = toolbox.explicit(&tool.id, arguments) {
            let call = tool.http_call(&decision.arguments).unwrap().unwrap();
            assert_eq!(Url::parse(&call.url).unwrap().host_str(), Some("api.test"), "the call leaves the API");
            assert!(call.headers.iter().all(|(_, value)| !value.contains(['\r', '\n'])), "a header has two lines");
            called = Some(());
        }
    }
    called
}
