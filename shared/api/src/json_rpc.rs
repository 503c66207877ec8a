//! The envelope that A2A's JSON-RPC binding and MCP share. What is inside is as each protocol says.

use postern_domain::object_schemas;
use serde_json::Value;

object_schemas! {
    JsonRpcRequest { "jsonrpc": String, "method": String; "id": Value, "params": Value }
    JsonRpcError { "code": i32, "message": String; "data": Value }
    /// It has a `result` or an `error`.
    JsonRpcResponse { "jsonrpc": String; "id": Value, "result": Value, "error": JsonRpcError }
}
