//! The agent that the request tests share: `ada`, in front of a small orders API.

use std::ops::Deref;

use postern_platform::upstream::model::Model;
use postern_tests::{App, Caller, Script, Upstream};
use serde_json::Value;

pub const TOKEN: &str = "s3cr3t-t0ken";
pub const NO_CALLS: [&str; 0] = [];

/// What an upstream does, whatever it is asked.
pub type Scene = fn() -> Script;

const ORDERS: &str = r##"
openapi: 3.0.3
paths:
  /orders/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get: { operationId: getOrder, summary: Get an order }
  /orders/{id}/refund:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: refundOrder
      summary: Refund an order
      requestBody:
        content:
          application/json:
            schema: { type: object, required: [amount], properties: { amount: { type: number, minimum: 1 } } }
  /orders/search:
    post:
      operationId: searchOrders
      summary: Search orders
      parameters: [{ name: q, in: query, required: true, schema: { type: string } }]
  /sales/report: { get: { operationId: getSalesReport, summary: Get the sales report } }
  /stock/report: { get: { operationId: getStockReport, summary: Get the stock report } }
components:
  parameters:
    Id: { name: id, in: path, required: true, description: The order's number., schema: { type: integer } }
"##;

pub struct Shop {
    app: App,
    pub api: Upstream,
}

impl Deref for Shop {
    type Target = App;

    fn deref(&self) -> &App {
        &self.app
    }
}

impl Shop {
    /// `more` is TOML that comes before the `[[apis]]` table.
    pub async fn open(more: &str, model: Option<Model>) -> Self {
        let shop = Self { app: App::start(model).await, api: Upstream::start().await };
        shop.write("config/agents/orders.yaml", ORDERS);
        shop.write(
            "config/agents/faq.md",
            "# Returns\n\nUnused pieces can be returned\nwithin 30 days.\n\n# Care\n\nWash by hand.\n",
        );
        shop.set_secret("orders-token", &format!("Bearer {TOKEN}")).await;
        shop.apply("ada", &shop.config(more)).await;
        shop
    }

    pub fn config(&self, more: &str) -> String {
        let api = format!("openapi = 'orders.yaml'\nbase_url = '{}'\nread = ['searchOrders']", self.api.url);
        let credential = "credential = { header = 'Authorization', secret = 'orders-token' }";
        format!("name = 'Shop'\nenabled = true\n{more}\n[[apis]]\n{api}\n{credential}\n")
    }

    pub async fn trusted(&self) -> Caller {
        self.caller_with("--agent ada --name Trusted --tier trusted").await
    }
}

pub fn id(task: &Value) -> &str {
    task["id"].as_str().unwrap()
}

pub fn said(task: &Value) -> &str {
    task["status"]["message"]["parts"][0]["text"].as_str().unwrap()
}

/// The first part of a task's artifact.
pub fn result(task: &Value) -> &Value {
    &task["artifacts"][0]["parts"][0]
}
