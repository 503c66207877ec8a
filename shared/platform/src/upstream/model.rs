//! Asks a model: Bedrock Converse, or any OpenAI-compatible endpoint.

use std::sync::OnceLock;
use std::time::Duration;

use aws_sdk_bedrockruntime::types::{
    ContentBlock, ConversationRole, InferenceConfiguration, Message, StopReason, SystemContentBlock,
};
use aws_types::SdkConfig;
use postern_domain::base::advice::{Length, Prompt, Unsure};
use postern_domain::base::ids::SecretName;
use postern_domain::base::public_url::PublicUrl;
use postern_domain::tools::{Auth, HttpCall};
use serde_json::{Value, json};

use crate::upstream::http::{Outbound, Unanswered, post};

const ATTEMPTS: u32 = 3;
const FAILED: Unsure = Unsure("the model could not be reached, or answered with an error");

pub struct Model {
    provider: Provider,
    /// The time limit for one question, including retries.
    timeout: Duration,
    /// The time limit for a debate turn. It is separate because speeches are slow and the debate's function streams.
    debate_timeout: Duration,
    /// The most tokens that the model may write, where the deployment sets it. Reasoning counts towards them.
    max_tokens: Option<i32>,
}

pub enum Provider {
    Bedrock { model: String, aws: Box<SdkConfig>, client: OnceLock<aws_sdk_bedrockruntime::Client> },
    OpenAi { model: String, url: PublicUrl, secret: Option<SecretName> },
}

struct Completion {
    text: String,
    /// Whether the model stopped because it reached the limit on tokens.
    is_cut: bool,
    input_tokens: Option<i64>,
    output_tokens: Option<i64>,
}

impl Provider {
    pub fn bedrock(model: &str, aws: SdkConfig) -> Self {
        Self::Bedrock { model: model.to_owned(), aws: Box::new(aws), client: OnceLock::new() }
    }
}

impl Model {
    pub fn new(provider: Provider, timeout: Duration) -> Self {
        Self { provider, timeout, debate_timeout: timeout, max_tokens: None }
    }

    pub fn with_max_tokens(self, max_tokens: Option<i32>) -> Self {
        Self { max_tokens, ..self }
    }

    pub fn with_debate_timeout(self, debate_timeout: Duration) -> Self {
        Self { debate_timeout, ..self }
    }

    /// The stored secret that holds the endpoint's API key.
    pub fn secret(&self) -> Option<&SecretName> {
        match &self.provider {
            Provider::OpenAi { secret, .. } => secret.as_ref(),
            Provider::Bedrock { .. } => None,
        }
    }

    pub fn is_on_loopback(&self) -> bool {
        match &self.provider {
            Provider::Bedrock { aws, .. } => aws.endpoint_url().is_some_and(crate::upstream::http::is_loopback),
            Provider::OpenAi { url, .. } => crate::upstream::http::is_loopback(&url.to_string()),
        }
    }

    pub async fn ask(&self, prompt: &Prompt, outbound: &Outbound, auth: Option<&Auth>) -> Result<String, Unsure> {
        let timeout = if prompt.length == Length::Speech { self.debate_timeout } else { self.timeout };
        let tokens = self.max_tokens.unwrap_or(if prompt.length == Length::Speech { 512 } else { 1024 });
        let asked = async {
            match &self.provider {
                Provider::Bedrock { model, aws, client } => {
                    converse(client.get_or_init(|| bedrock_client(aws)), model, prompt, tokens).await
                }
                Provider::OpenAi { model, url, .. } => {
                    Self::chat(outbound, &chat_call(model, url, auth, prompt, tokens), timeout).await
                }
            }
        };
        tokio::time::timeout(timeout, asked)
            .await
            .unwrap_or(Err(Unsure("the model did not answer in time (POSTERN_MODEL_TIMEOUT_MS)")))
            .and_then(|Completion { text, is_cut, input_tokens, output_tokens }| {
                tracing::info!(purpose = prompt.purpose, input_tokens, output_tokens, "asked the model");
                match text {
                    _ if is_cut => Err(Unsure("the model ran out of tokens (POSTERN_MODEL_MAX_TOKENS)")),
                    text if text.trim().is_empty() => Err(Unsure("the model's reply was empty")),
                    text => Ok(text),
                }
            })
            .inspect_err(|unsure| tracing::warn!(purpose = prompt.purpose, %unsure, "the model failed"))
    }

    async fn chat(outbound: &Outbound, call: &HttpCall, timeout: Duration) -> Result<Completion, Unsure> {
        for attempt in 0..ATTEMPTS {
            tokio::time::sleep(Duration::from_millis(100) * attempt).await;
            match outbound.send(call.clone(), timeout * 2).await {
                Ok(response) if response.status == 200 => {
                    let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
                    return Ok(Completion {
                        text: body["choices"][0]["message"]["content"].as_str().unwrap_or_default().to_owned(),
                        is_cut: body["choices"][0]["finish_reason"] == "length",
                        input_tokens: body["usage"]["prompt_tokens"].as_i64(),
                        output_tokens: body["usage"]["completion_tokens"].as_i64(),
                    });
                }
                Ok(response) => {
                    tracing::warn!(status = response.status, "the model's endpoint refused");
                    if !matches!(response.status, 408 | 429 | 500..) {
                        break;
                    }
                }
                Err(Unanswered::NotSent | Unanswered::BrokeOff) => {}
                Err(_) => break,
            }
        }
        Err(FAILED)
    }
}

fn chat_call(model: &str, url: &PublicUrl, auth: Option<&Auth>, prompt: &Prompt, tokens: i32) -> HttpCall {
    let messages = json!([{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]);
    let Prompt { purpose, schema, .. } = prompt;
    let format = |schema| {
        format!(r#","response_format":{{"type":"json_schema","json_schema":{{"name":"{purpose}","schema":{schema}}}}}"#)
    };
    let format = schema.as_ref().map(format).unwrap_or_default();
    let model = json!(model);
    let body = format!(r#"{{"model":{model},"messages":{messages},"max_completion_tokens":{tokens}{format}}}"#);
    post(&format!("{url}/chat/completions"), "application/json", body).with_auth(auth)
}

/// Builds a Bedrock client without the shared time limit per attempt, which is sized for DynamoDB.
fn bedrock_client(aws: &SdkConfig) -> aws_sdk_bedrockruntime::Client {
    use aws_sdk_bedrockruntime::config::{Builder, retry::RetryConfig, timeout::TimeoutConfig};
    let retries = RetryConfig::standard().with_max_attempts(ATTEMPTS).with_initial_backoff(Duration::from_millis(100));
    aws_sdk_bedrockruntime::Client::from_conf(
        Builder::from(aws).timeout_config(TimeoutConfig::disabled()).retry_config(retries).build(),
    )
}

/// Asks Bedrock. Support for structured output varies by model, so any schema is given only in the system prompt.
async fn converse(
    client: &aws_sdk_bedrockruntime::Client,
    model: &str,
    prompt: &Prompt,
    tokens: i32,
) -> Result<Completion, Unsure> {
    use aws_sdk_bedrockruntime::error::ProvideErrorMetadata;
    let message = Message::builder().role(ConversationRole::User).content(ContentBlock::Text(prompt.user.clone()));
    let request = client
        .converse()
        .model_id(model)
        .system(SystemContentBlock::Text(prompt.system.clone()))
        .messages(message.build().map_err(|_| FAILED)?)
        .inference_config(InferenceConfiguration::builder().max_tokens(tokens).build());
    // Log only the error code: Bedrock's message can quote the prompt, which can hold the owner's private bar.
    let output = request
        .send()
        .await
        .inspect_err(|error| tracing::warn!(code = error.code(), "Bedrock refused"))
        .map_err(|_| FAILED)?;
    let blocks = output.output().and_then(|output| output.as_message().ok()).map(Message::content).unwrap_or_default();
    Ok(Completion {
        text: blocks.iter().filter_map(|block| block.as_text().ok()).cloned().collect(),
        is_cut: *output.stop_reason() == StopReason::MaxTokens,
        input_tokens: output.usage().map(|usage| usage.input_tokens.into()),
        output_tokens: output.usage().map(|usage| usage.output_tokens.into()),
    })
}
