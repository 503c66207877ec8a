//! `postern schema`: prints the JSON Schema of a config file.

use anyhow::Result;
use postern_domain::agent::config::AgentConfig;
use postern_domain::peer_tasks::Peers;
use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::json;

use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_enum, default_value = "agent")]
    file: File,
}

#[derive(Clone, clap::ValueEnum)]
enum File {
    Agent,
    Peers,
}

pub fn run(Args { file }: &Args) -> Result<()> {
    // Draft 7 is the version of JSON Schema that TOML editors read.
    let generator = SchemaSettings::draft07().with_transform(RecursiveTransform(take_variables)).into_generator();
    let schema = match file {
        File::Agent => generator.into_root_schema_for::<AgentConfig>(),
        File::Peers => generator.into_root_schema_for::<Peers>(),
    };
    Ok(Output { json: true }.either(&schema, "")?)
}

/// Lets a number or a boolean also be a string with a variable in it, such as `"${NAME}"`.
fn take_variables(schema: &mut Schema) {
    if let Some(kind @ ("integer" | "number" | "boolean")) = schema.get("type").and_then(|kind| kind.as_str()) {
        let kinds = json!([kind, "string"]);
        schema.insert("type".to_owned(), kinds);
        schema.insert("pattern".to_owned(), json!(r"\$\{"));
    }
}
