//! Metrics, as log lines in AWS's embedded metric format.

use std::sync::LazyLock;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::env::optional;

/// The variable that names the stack under which metrics are filed.
pub const METRICS: &str = "POSTERN_METRICS";

static STACK: LazyLock<Option<String>> = LazyLock::new(|| optional(METRICS));

/// Writes one metric for each field of `values`, an object of numbers. Writes nothing if [`METRICS`] is unset.
pub fn emit(unit: &str, mut values: Value) {
    let Some(stack) = &*STACK else { return };
    let metrics: Value =
        values.as_object().into_iter().flatten().map(|(name, _)| json!({"Name": name, "Unit": unit})).collect();
    let directive = json!({"Namespace": "Postern", "Dimensions": [["Stack"]], "Metrics": metrics});
    values["_aws"] = json!({"Timestamp": Timestamp::now().as_millisecond(), "CloudWatchMetrics": [directive]});
    values["Stack"] = json!(stack);
    println!("{values}");
}
