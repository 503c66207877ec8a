//! Two partners, `acme` and `globex`, in front of one API that checks nothing itself.

use postern_tests::{Call, Caller, Script};
use serde_json::{Value, json};

use crate::shop::Shop;

const API: &str = r"
openapi: 3.0.3
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List orders
      parameters: [{ name: customer_id, in: query, schema: { type: string } }]
  /orders/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
    get: { operationId: getOrder, summary: Get an order }
  /orders/{id}/refund:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
    post:
      operationId: refundOrder
      summary: Refund an order
      requestBody:
        content:
          application/json:
            schema: { type: object, required: [amount], properties: { amount: { type: number }, id: { type: integer } } }
  /search: { post: { operationId: searchOrders, summary: Search everything } }
";

pub const RULES: &str = r#"
owners = ["ada", "finance"]
rate_per_minute = 10000
tiers.trusted.tools = ["listOrders", "getOrder", "refundOrder", "goodwill"]
contacts.acme = { tier = "trusted", attributes = { customer_id = "C-acme", refund_limit = 50 } }
contacts.globex = { tier = "trusted", attributes = { customer_id = "C-globex", refund_limit = 50 } }

[[rules]]
tools = ["*Order*"]
hide = ["unit_cost", "lines.*.unit_cost"]

[[rules]]
tools = ["listOrders"]
bind = { customer_id = "contact.customer_id" }

[[rules]]
tools = ["getOrder"]
require = "result.customer_id == contact.customer_id"

[[rules]]
tools = ["refundOrder"]
lookup = { order = { tool = "getOrder", arguments = { id = "args.id" } } }
require = "order.customer_id == contact.customer_id"
approve = "args.amount <= contact.refund_limit"
approve_per_day = 10

[[flows]]
id = "goodwill"
description = "Grant a goodwill gesture"
inputs = { id = "integer", amount = "number" }
reply = "That was for {{order}}."
steps = [
  { id = "order", tools = ["getOrder"], arguments = { id = "{{input.id}}" } },
  { id = "refund", tools = ["refundOrder"], arguments = { id = "{{input.id}}", amount = "{{input.amount}}" }, when = "input.amount >= 5" },
]
"#;

pub const HIDDEN: &str = "c0st-price";

/// Orders 1 to 6 exist. The odd ones are acme's.
pub fn owner_of(order: u8) -> Option<&'static str> {
    (1..=6).contains(&order).then_some(if order % 2 == 1 { "acme" } else { "globex" })
}

fn row(order: u8) -> Option<Value> {
    let (owner, lines) = (owner_of(order)?, json!([{"sku": "mug", "unit_cost": HIDDEN}]));
    Some(
        json!({"id": order, "customer_id": format!("C-{owner}"), "address": format!("{owner}-street"), "unit_cost": HIDDEN, "lines": lines}),
    )
}

pub fn order_in(call: &Call) -> Option<u8> {
    call.line.split('/').nth(2)?.parse().ok()
}

/// A refund of 13 is refused, with the whole row as the reason.
pub fn serve(call: &Call) -> Script {
    let Some(order) = order_in(call) else {
        let wanted = call.line.split_once("customer_id=").map(|(_, customer)| customer);
        let rows = (1..=6).filter_map(row).filter(|row| wanted.is_none_or(|wanted| row["customer_id"] == wanted));
        return Script::Reply(200, rows.collect::<Value>().to_string());
    };
    let status = if call.body.contains("13") { 422 } else { 200 };
    row(order).map_or(Script::Reply(404, "No such order".to_owned()), |row| Script::Reply(status, row.to_string()))
}

pub struct Partners {
    pub shop: Shop,
    pub acme: Caller,
    pub globex: Caller,
}

impl Partners {
    pub async fn open(rules: &str) -> Self {
        let shop = Shop::open("", None).await;
        shop.write("config/agents/orders.yaml", API);
        shop.api.script(serve);
        shop.apply("ada", &format!("{}errors = 'show'", shop.config(rules))).await;
        let acme = shop.caller_with("--agent ada --name acme --scope a2a,mcp:*,confirm").await;
        let globex = shop.caller_with("--agent ada --name globex --scope a2a,mcp:*,confirm").await;
        Self { shop, acme, globex }
    }

    /// The writes since the last time this was asked.
    pub fn take_writes(&self) -> Vec<String> {
        self.shop.api.take_lines().into_iter().filter(|line| line.starts_with("POST")).collect()
    }
}
