//! Callers who bring a token from the team's own sign-in, or sign in there on the consent page.

use postern_domain::access::oidc::challenge;
use postern_tests::{Assistant, Caller, RsaKey, Upstream, claims};
use serde_json::{Value, json};

use super::{grants, refusal, status_with};
use crate::shop::Shop;

const RULE: &str = "[[rules]]\ntools = ['searchOrders']\nbind = { q = 'contact.customer_id' }";

struct Team {
    shop: Shop,
    issuer: Upstream,
    key: RsaKey,
}

impl Team {
    async fn open() -> Self {
        let (issuer, key) = (Upstream::start().await, RsaKey::new("one"));
        key.publish_at(&issuer);
        let entry = "audience = 'door'\nclient_id = 'page'\ntier = 'trusted'\nattributes.customer_id = 'claims.org_id'";
        let shop = Shop::open(&format!("[[issuers]]\nurl = '{}'\n{entry}\n{RULE}", issuer.url), None).await;
        Self { shop, issuer, key }
    }

    fn config(&self) -> String {
        std::fs::read_to_string(self.shop.folder.path().join("config/agents/ada.toml")).unwrap()
    }

    fn token(&self, given: Value) -> String {
        self.key.sign(&claims(&self.shop, &self.issuer, given))
    }

    fn user(&self, given: Value) -> Caller {
        self.shop.holder_of(&self.token(given))
    }
}

#[tokio::test]
async fn each_subject_is_a_contact_whose_attributes_follow_its_claims() {
    let team = Team::open().await;
    for (subject, org) in
        [("u1", json!("acme")), ("u2", json!("globex")), ("u1", json!("initech")), ("u1", Value::Null)]
    {
        team.user(json!({"aud": "door", "sub": subject, "org_id": org})).mcp("searchOrders", json!({})).await;
        let expected = org.as_str().map(|org| format!("POST /orders/search?q={org}"));
        assert_eq!(team.shop.api.take_lines().pop(), expected);
    }
    let [one, two] = ["u1", "u2"].map(|subject| team.user(json!({"aud": ["other", "door"], "sub": subject})));
    let task = one.call("getOrder", json!({"id": 7})).await;
    assert_eq!((one.reread(&task).await["id"].clone(), two.reread(&task).await), (task["id"].clone(), Value::Null));

    let contacts = team.shop.json("contact list --agent ada").await;
    assert_eq!(contacts.as_array().unwrap().len(), 2);
    let blocked = contacts.as_array().unwrap().iter().find(|contact| contact["name"] == "u1").unwrap();
    team.shop.json(&format!("contact trust {} blocked", blocked["id"].as_str().unwrap())).await;
    assert_eq!((one.get("/a2a/p/ada/tasks").await.status, two.get("/a2a/p/ada/tasks").await.status), (403, 200));
}

#[tokio::test]
async fn a_token_that_is_stale_forged_or_for_another_party_is_refused_and_none_is_a_persons() {
    let team = Team::open().await;
    let good = json!({"aud": "door"});
    for token in [
        team.token(json!({})),
        team.token(json!({"aud": "page"})),
        team.token(json!({"aud": "other", "azp": "door"})),
        team.token(json!({"aud": "door", "exp": 1})),
        team.token(json!({"aud": "door", "iss": "https://other.example"})),
        RsaKey::new("one").sign(&claims(&team.shop, &team.issuer, good.clone())),
        team.shop.person("ada").key,
    ] {
        assert_eq!(team.shop.holder_of(&token).get("/a2a/p/ada/tasks").await.status, 401, "{token}");
    }
    assert_eq!(team.shop.json("contact list --agent ada").await, json!([]));
    team.shop.apply("bo", crate::ADA).await;
    for path in ["/a2a/p/bo/tasks", "/api/a2a/debates/none", "/api/owner/v1/agents"] {
        assert_eq!(team.user(good.clone()).get(path).await.status, 401, "{path}");
    }
}

#[tokio::test]
async fn an_attribute_that_the_config_no_longer_sets_leaves_the_contact() {
    let team = Team::open().await;
    let user = team.user(json!({"aud": "door", "org_id": "acme"}));
    user.mcp("searchOrders", json!({})).await;
    team.shop.apply("ada", &team.config().replace("attributes.customer_id", "attributes.other")).await;
    user.mcp("searchOrders", json!({})).await;
    assert_eq!(team.shop.api.take_lines(), ["POST /orders/search?q=acme"]);
}

#[tokio::test]
async fn a_declared_contact_does_not_adopt_a_subject_of_the_same_name() {
    let team = Team::open().await;
    let user = team.user(json!({"aud": "door", "sub": "acme", "org_id": "own"}));
    user.mcp("searchOrders", json!({})).await;
    let config = team.config();
    team.shop
        .apply("ada", &format!("contacts.acme = {{ tier = 'trusted', attributes.customer_id = 'C' }}\n{config}"))
        .await;
    user.mcp("searchOrders", json!({})).await;
    assert_eq!(team.shop.api.take_lines(), ["POST /orders/search?q=own"; 2]);
}

#[tokio::test]
async fn signing_in_on_the_consent_page_connects_the_subjects_contact_while_the_issuer_is_listed() {
    let team @ Team { shop, issuer, key } = &Team::open().await;
    let assistant = Assistant::new(shop).await;
    let left = assistant.open().await.submit(&[("way", "sign-in"), ("issuer", &issuer.url)]).await;
    let back = |state: &str| format!("{}?code=c&state={state}", left.sent("redirect_uri"));
    key.publish_with(issuer, &team.token(json!({"aud": "door", "org_id": "acme"})));
    assert_eq!(left.visit(&back(&left.sent("state"))).await.status, 401, "the token is not for the page");
    key.publish_with(issuer, &team.token(json!({"aud": "page", "org_id": "acme"})));
    assert_eq!(left.visit(&back("anothers")).await.status, 401);
    assert_eq!(assistant.open().await.visit(&back(&left.sent("state"))).await.status, 401, "another browser");

    let tokens = assistant.finish(&left.visit(&back(&left.sent("state"))).await).await;

    let exchange = issuer.take_calls().into_iter().find(|call| call.line == "POST /token").unwrap().body;
    let verifier = exchange.split('&').find_map(|field| field.strip_prefix("code_verifier=")).unwrap();
    assert_eq!(challenge(verifier), left.sent("code_challenge"));
    shop.holder_of(tokens.text("access_token")).mcp("searchOrders", json!({})).await;
    assert_eq!(shop.api.take_lines(), ["POST /orders/search?q=acme"]);
    assert_eq!(grants(shop).await[0]["via"], "sign_in");
    let holder = shop.holder_of(tokens.text("access_token"));
    let task = holder.mcp("getOrder", json!({"id": 7})).await;
    let link = holder.post_json("/api/a2a/v1/links", json!({"taskId": task["taskId"]})).await;
    let visitor = shop.holder_of(link.text("url").rsplit('#').next().unwrap());
    assert_eq!(visitor.get("/api/a2a/v1/page").await.status, 200);
    shop.write("config/agents/ada.toml", shop.config(""));
    let plan = shop.json("apply config --dry-run").await.to_string();
    shop.json("apply config").await;
    assert!(plan.contains(&format!("Tokens from `{}` no longer work.", issuer.url)), "{plan}");
    assert_ne!(visitor.get("/api/a2a/v1/page").await.status, 200);
    assert_eq!(status_with(shop, &tokens).await, 401);
    assert_eq!(refusal(&assistant.refresh(&tokens).await), "400 invalid_grant");
}
