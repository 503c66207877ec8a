//! Matches and documents the paths of the HTTP+JSON binding, since axum's router cannot match `{id}:cancel`.

use postern_domain::a2a::{Operation, Version, schemas};
use postern_http::openapi::{self, Scheme};
use postern_http::routes::Method::{self, Delete, Get, Post};
use postern_http::routes::{Routes, Section};
use serde_json::{Map, Value};

/// The binding's routes, relative to the agent's URL. The first that matches is taken.
const ROUTES: [(Method, &str, Operation, &str); 12] = [
    (Post, "/message:send", Operation::SendMessage, "Send a message"),
    (Post, "/message:stream", Operation::SendStreamingMessage, "Send a message, and stream its task"),
    (Get, "/extendedAgentCard", Operation::GetExtendedAgentCard, "The card, with the skills of the caller's tier"),
    (Get, "/tasks", Operation::ListTasks, "List the caller's tasks"),
    (Post, "/tasks/{id}:cancel", Operation::CancelTask, "Cancel a task"),
    // Both methods are served: A2A's proto file says GET, but its specification and official clients say POST.
    (Post, "/tasks/{id}:subscribe", Operation::SubscribeToTask, "Stream a task until it ends"),
    (Get, "/tasks/{id}:subscribe", Operation::SubscribeToTask, "The same, as the proto file has it"),
    (Get, "/tasks/{id}", Operation::GetTask, "Read a task"),
    (Post, "/tasks/{taskId}/pushNotificationConfigs", Operation::CreateTaskPushNotificationConfig, "Add a webhook"),
    (
        Get,
        "/tasks/{taskId}/pushNotificationConfigs",
        Operation::ListTaskPushNotificationConfigs,
        "List a task's webhooks",
    ),
    (Get, "/tasks/{taskId}/pushNotificationConfigs/{id}", Operation::GetTaskPushNotificationConfig, "Read a webhook"),
    (
        Delete,
        "/tasks/{taskId}/pushNotificationConfigs/{id}",
        Operation::DeleteTaskPushNotificationConfig,
        "Remove a webhook",
    ),
];

/// A matched route: its operation, its A2A version, and the parameters taken from its path.
pub struct Route<'a> {
    pub operation: Operation,
    pub version: Version,
    pub fields: Vec<(&'static str, &'a str)>,
}

/// Finds the route for a method and a path. The path may begin with a tenant, or with `v1`, which means A2A 0.3.
pub fn route<'a>(method: &str, path: &[&'a str]) -> Option<Route<'a>> {
    plain_route(method, path).or_else(|| match path {
        ["v1", "card"] if method == "GET" => {
            Some(Route { version: Version::V03, ..plain_route(method, &["extendedAgentCard"])? })
        }
        ["v1", rest @ ..] => Some(Route { version: Version::V03, ..plain_route(method, rest)? }),
        [tenant, rest @ ..] => plain_route(method, rest).map(|mut route| {
            route.fields.push(("tenant", tenant));
            route
        }),
        [] => None,
    })
}

fn plain_route<'a>(method: &str, path: &[&'a str]) -> Option<Route<'a>> {
    ROUTES.iter().filter(|(own, ..)| own.as_str() == method).find_map(|(_, template, operation, _)| {
        Some(Route { operation: *operation, version: Version::V1, fields: fields_in(path, template)? })
    })
}

/// The value of each `{name}` in `template`, if `path` fits it.
fn fields_in<'a>(path: &[&'a str], template: &'static str) -> Option<Vec<(&'static str, &'a str)>> {
    let (patterns, mut fields): (Vec<_>, _) = (template.split('/').skip(1).collect(), Vec::new());
    for (pattern, segment) in patterns.iter().zip(path) {
        match pattern.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
            Some((name, verb)) => fields.push((name, segment.strip_suffix(verb)?)),
            None if pattern == segment => {}
            None => return None,
        }
    }
    (patterns.len() == path.len()).then_some(fields)
}

pub fn describe(routes: &mut impl Routes) {
    routes.section(Section { tag: "a2a", prefix: "/a2a/p/{agent}", warns: false });
    for (method, path, operation, summary) in ROUTES {
        let by_get = if method == Get && operation.streams() { "ByGet" } else { "" };
        routes.describe(method, path, summary, &format!("{operation:?}{by_get}"), |described| {
            bodies(operation, described);
        });
    }
}

fn bodies(operation: Operation, described: &mut openapi::Operation<'_>) {
    described.security(&[Scheme::ContactKey]);
    described.fails_with::<schemas::A2aError>();
    match operation {
        Operation::SendMessage | Operation::SendStreamingMessage => described.takes::<schemas::SendMessageRequest>(),
        Operation::CreateTaskPushNotificationConfig => described.takes::<schemas::TaskPushNotificationConfig>(),
        Operation::GetTask => described.query::<schemas::TaskQuery>(),
        Operation::ListTasks => described.query::<schemas::ListTasksQuery>(),
        Operation::ListTaskPushNotificationConfigs => described.query::<schemas::ListConfigsQuery>(),
        _ => {}
    }
    match operation {
        Operation::SendMessage => described.gives::<schemas::SendMessageResponse>(),
        Operation::SendStreamingMessage | Operation::SubscribeToTask => described.streams(),
        Operation::GetTask | Operation::CancelTask => described.gives::<schemas::Task>(),
        Operation::ListTasks => described.gives::<schemas::ListTasksResponse>(),
        Operation::CreateTaskPushNotificationConfig | Operation::GetTaskPushNotificationConfig => {
            described.gives::<schemas::TaskPushNotificationConfig>();
        }
        Operation::ListTaskPushNotificationConfigs => described.gives::<schemas::ListConfigsResponse>(),
        Operation::DeleteTaskPushNotificationConfig => described.gives::<Map<String, Value>>(),
        Operation::GetExtendedAgentCard => described.gives::<schemas::AgentCard>(),
    }
}
