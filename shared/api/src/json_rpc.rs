//! Schemas for the JSON-RPC envelope that A2A and MCP share. Each protocol defines its own `params` and `result`.

use postern_domain::object_schemas;
use serde_json::Value;

object_schemas! {
    JsonRpcRequest { "jsonrpc": String, "method": String; "id": Value, "params": Value }
    JsonRpcError { "code": i32, "message": String; "data": Value }
    /// A JSON-RPC response, which has either a `result` or an `error`.
    JsonRpcResponse { "jsonrpc": String; "id": Value, "result": Value, "error": JsonRpcError }
}
