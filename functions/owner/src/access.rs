//! The owner API for who may do what: people, contacts, keys, grants and secrets.

use axum::Json;
use postern_api::ListQuery;
use postern_api::access::{
    AdminKeyView, ContactView, Invitation, IssuedAdminKey, IssuedKey, KeyView, Me, NewAdminKey, NewAttributes,
    NewInvitation, NewKey, NewSecret, NewTier, SecretView, SignInSettings,
};
use postern_api::oauth::{GrantView, InviteView, IssuedInvite, NewInvite, NewScopes};
use postern_domain::access::Erasure;
use postern_domain::base::ids::{AdminKeyId, AgentId, ContactId, KeyId, SecretName};
use postern_domain::base::page::Page;
use postern_domain::base::search::Search;
use postern_http::Reply;
use postern_http::extract::{Id, Query, ReadingAdmin, Sent, Shared, SignIn, Theirs, WritingAdmin};
use postern_http::routes::{Routes, Section};
use postern_service::access::sign_in::{self, Allowance};
use postern_service::access::{admin_keys, invitations};
use postern_service::config::secrets;
use postern_service::console::views;
use postern_service::contacts::{self, erasure, grants, invites};

use crate::lists::{ContactsQuery, OfContactQuery};

pub fn routes(routes: &mut impl Routes) {
    routes.section(Section { tag: "owners", prefix: "/api/owner/v1", warns: true });
    routes.get("/sign-in", "The issuer and the client to sign in with", get_sign_in);
    routes.get("/me", "Who is signed in", get_me);
    routes.get("/agents/{agent}/contacts", "List contacts", list_contacts);
    routes.get("/contacts/{contact}", "Read a contact", get_contact);
    routes.put("/contacts/{contact}/tier", "Set a tier", set_tier);
    routes.post("/contacts/{contact}/attributes", "Change a contact's attributes", set_attributes);
    routes.post("/contacts/{contact}/erasure", "Start to erase what a contact sent and was told", start_erasure);
    routes.get("/contacts/{contact}/erasure", "See whether an erasure has ended", get_erasure);
    routes.get("/agents/{agent}/keys", "List keys", list_keys);
    routes.post("/agents/{agent}/keys", "Make a key", create_key);
    routes.delete("/keys/{key}", "Revoke a key", revoke_key);
    routes.post("/agents/{agent}/invitations", "Make a one-time code for the consent page", invite_contact);
    routes.get("/agents/{agent}/invitations", "List the codes that have not expired", list_invites);
    routes.delete("/invitation-codes/{invitation}", "Withdraw a code that has not been used", withdraw_invite);
    routes.get("/agents/{agent}/grants", "List OAuth grants", list_grants);
    routes.put("/grants/{grant}/scopes", "Set a grant's scopes", set_grant_scopes);
    routes.delete("/grants/{grant}", "End a grant", end_grant);
    routes.section(Section { tag: "admins", prefix: "/api/owner/v1", warns: true });
    routes.get("/admin-keys", "List admin keys", list_admin_keys);
    routes.post("/admin-keys", "Make an admin key", create_admin_key);
    routes.delete("/admin-keys/{key}", "Revoke an admin key", revoke_admin_key);
    routes.post("/invitations", "Invite a person", invite);
    routes.get("/secrets", "List the secrets' names", list_secrets);
    routes.put("/secrets/{name}", "Seal a secret", set_secret);
}

async fn get_sign_in(app: Shared) -> Reply<SignInSettings> {
    let issuer = sign_in::issuer(&app)?;
    Ok(Json(SignInSettings { issuer: issuer.url.clone(), client_id: issuer.parties.first().cloned() }))
}

async fn get_me(app: Shared, SignIn(person): SignIn) -> Reply<Me> {
    Ok(Json(views::me(&app, &sign_in::admit(&app, &person, Allowance::Calls).await?).await?))
}

async fn list_contacts(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Query(query): Query<ContactsQuery>,
) -> Reply<Page<ContactView>> {
    Ok(Json(contacts::list(&app, &admin, &agent, &Search::read(query.q.as_deref())?, query.list.cursor()).await?))
}

async fn get_contact(app: Shared, Theirs(admin, contact): Theirs<ContactId>) -> Reply<ContactView> {
    Ok(Json(contacts::get(&app, &admin, &contact).await?))
}

async fn set_tier(
    app: Shared,
    Theirs(admin, contact): Theirs<ContactId>,
    Sent(new): Sent<NewTier>,
) -> Reply<ContactView> {
    Ok(Json(contacts::set_tier(&app, &admin.writing()?, &contact, new.tier).await?))
}

async fn set_attributes(
    app: Shared,
    Theirs(admin, contact): Theirs<ContactId>,
    Sent(new): Sent<NewAttributes>,
) -> Reply<ContactView> {
    Ok(Json(contacts::set_attributes(&app, &admin.writing()?, &contact, &new).await?))
}

async fn list_keys(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Query(query): Query<OfContactQuery>,
) -> Reply<Page<KeyView>> {
    Ok(Json(contacts::keys(&app, &admin, (&agent, query.contact(&agent)?.as_ref()), query.list.cursor()).await?))
}

async fn create_key(app: Shared, Theirs(admin, agent): Theirs<AgentId>, Sent(new): Sent<NewKey>) -> Reply<IssuedKey> {
    Ok(Json(contacts::create_key(&app, &admin.writing()?, &agent, &new).await?))
}

async fn revoke_key(app: Shared, Theirs(admin, key): Theirs<KeyId>) -> Reply<KeyView> {
    Ok(Json(contacts::revoke_key(&app, &admin.writing()?, &key).await?))
}

async fn start_erasure(app: Shared, Theirs(admin, contact): Theirs<ContactId>) -> Reply<Erasure> {
    Ok(Json(erasure::start(&app, &admin.writing()?, &contact).await?))
}

async fn get_erasure(app: Shared, Theirs(admin, contact): Theirs<ContactId>) -> Reply<Erasure> {
    Ok(Json(erasure::get(&app, &admin, &contact).await?))
}

async fn invite_contact(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Sent(new): Sent<NewInvite>,
) -> Reply<IssuedInvite> {
    Ok(Json(invites::create(&app, &admin.writing()?, &agent, &new).await?))
}

async fn list_invites(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Query(query): Query<OfContactQuery>,
) -> Reply<Page<InviteView>> {
    Ok(Json(invites::list(&app, &admin, (&agent, query.contact(&agent)?.as_ref()), query.list.cursor()).await?))
}

async fn withdraw_invite(app: Shared, Theirs(admin, invitation): Theirs<KeyId>) -> Reply<InviteView> {
    Ok(Json(invites::withdraw(&app, &admin.writing()?, &invitation).await?))
}

async fn list_grants(
    app: Shared,
    Theirs(admin, agent): Theirs<AgentId>,
    Query(query): Query<OfContactQuery>,
) -> Reply<Page<GrantView>> {
    Ok(Json(grants::list(&app, &admin, (&agent, query.contact(&agent)?.as_ref()), query.list.cursor()).await?))
}

async fn set_grant_scopes(
    app: Shared,
    Theirs(admin, grant): Theirs<KeyId>,
    Sent(new): Sent<NewScopes>,
) -> Reply<GrantView> {
    Ok(Json(grants::set_scopes(&app, &admin.writing()?, &grant, &new).await?))
}

async fn end_grant(app: Shared, Theirs(admin, grant): Theirs<KeyId>) -> Reply<GrantView> {
    Ok(Json(grants::end(&app, &admin.writing()?, &grant).await?))
}

async fn list_admin_keys(
    app: Shared,
    ReadingAdmin(admin): ReadingAdmin,
    Query(list): Query<ListQuery>,
) -> Reply<Page<AdminKeyView>> {
    Ok(Json(admin_keys::list(&app, &admin, list.cursor()).await?))
}

async fn create_admin_key(
    app: Shared,
    WritingAdmin(owner): WritingAdmin,
    Sent(new): Sent<NewAdminKey>,
) -> Reply<IssuedAdminKey> {
    Ok(Json(admin_keys::create(&app, &owner, &new).await?))
}

async fn revoke_admin_key(
    app: Shared,
    WritingAdmin(owner): WritingAdmin,
    Id(key): Id<AdminKeyId>,
) -> Reply<AdminKeyView> {
    Ok(Json(admin_keys::revoke(&app, &owner, &key).await?))
}

async fn invite(app: Shared, WritingAdmin(owner): WritingAdmin, Sent(new): Sent<NewInvitation>) -> Reply<Invitation> {
    Ok(Json(invitations::invite(&app, &owner, &new).await?))
}

async fn list_secrets(
    app: Shared,
    ReadingAdmin(admin): ReadingAdmin,
    Query(list): Query<ListQuery>,
) -> Reply<Page<SecretView>> {
    Ok(Json(secrets::list(&app, &admin, list.cursor()).await?))
}

async fn set_secret(
    app: Shared,
    WritingAdmin(owner): WritingAdmin,
    Id(name): Id<SecretName>,
    Sent(new): Sent<NewSecret>,
) -> Reply<SecretView> {
    Ok(Json(secrets::set(&app, &owner, &name, &new).await?))
}
