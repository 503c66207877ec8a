//! Parses one TOML config file. It fills in each `${NAME}`, and keeps each field's position for error messages.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use postern_domain::agent::config::AgentConfig;
use postern_domain::agent::edit::in_toml::may_be_thousands;
use postern_domain::base::invalid::Invalid;
use postern_domain::base::json;
use postern_domain::peer_tasks::Peers;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use toml::de::{DeTable, DeValue};

use super::fault::{Fault, Faults};
use super::{Agent, Vars, catalog};
use crate::files::read_text;

pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

/// Turns TOML into JSON, keeping each field's place by its dotted path.
struct Reader<'a> {
    vars: &'a Vars,
    spans: HashMap<String, Range<usize>>,
    /// The paths of the fields that held a variable, whose text may therefore stand for a number or a boolean.
    filled: Vec<String>,
    /// The names of the variables that were met.
    used: &'a mut BTreeSet<String>,
    faults: Vec<Invalid>,
}

impl Source {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        Ok(Self { path: path.to_owned(), text: read_text(path)? })
    }

    /// Parses and checks an agent's file. If `peers` is `None`, the peers that it names are not checked.
    pub fn agent(
        &self,
        vars: &Vars,
        lists: &super::McpLists,
        used: &mut BTreeSet<String>,
        peers: Option<&Peers>,
    ) -> Result<Agent, Vec<Fault>> {
        self.parse(vars, used, |config: AgentConfig| {
            none_of(config.faults())?;
            none_of(peers.map(|peers| config.peer_faults(peers)).unwrap_or_default())?;
            let agent =
                catalog::build(config, self.path.parent().unwrap_or(&self.path), lists).map_err(|fault| vec![fault])?;
            let Agent { config, catalog, skipped, is_whole, .. } = &agent;
            let with_cause = |fault: Invalid| match skipped
                .iter()
                .find(|left| fault.problem.contains(&format!("`{}`", left.operation)))
            {
                Some(left) => Invalid { remedy: format!("it was not imported, as {}", left.reason), ..fault },
                None => fault,
            };
            // A name that fits no tool may be an MCP server's, which `apply` will know.
            let is_sure = |fault: &Invalid| {
                *is_whole || !["no tool", "not a tool"].iter().any(|words| fault.problem.contains(words))
            };
            none_of(config.catalog_faults(catalog).into_iter().filter(is_sure).map(with_cause).collect())?;
            Ok(agent)
        })
    }

    /// Parses an agent's file, and reads none of the files that it names.
    pub fn config(&self, vars: &Vars) -> Result<AgentConfig, Faults> {
        self.parse(vars, &mut BTreeSet::new(), Ok).map_err(Faults)
    }

    pub fn peers(&self, vars: &Vars, used: &mut BTreeSet<String>) -> Result<Peers, Vec<Fault>> {
        self.parse(vars, used, |peers: Peers| none_of(peers.faults()).map(|()| peers))
    }

    fn parse<T: DeserializeOwned, U>(
        &self,
        vars: &Vars,
        used: &mut BTreeSet<String>,
        check: impl FnOnce(T) -> Result<U, Vec<Invalid>>,
    ) -> Result<U, Vec<Fault>> {
        let table = DeTable::parse(&self.text).map_err(|error| vec![self.syntax_fault(&error)])?;
        let mut reader = Reader { vars, used, spans: HashMap::new(), filled: Vec::new(), faults: Vec::new() };
        let fields = reader.table("", table.get_ref());
        reader.typed(fields).and_then(check).map_err(|faults| {
            faults
                .into_iter()
                .map(|fault| Fault::new(&self.path, &self.text, reader.span(&fault.field), fault))
                .collect()
        })
    }

    fn syntax_fault(&self, error: &toml::de::Error) -> Fault {
        let span = error.span().unwrap_or_default();
        let line = self.text.get(span.start..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        let remedy = if line.trim_start_matches('$').starts_with('{') && self.text.contains("${") {
            r#"put a variable in quotes, as in "${NAME}""#
        } else if line.starts_with('\u{a0}') || self.text.replace("\r\n", "").contains('\r') {
            "use ordinary spaces, and LF or CRLF line ends"
        } else if error.message().contains("escape") {
            r"write a path with `/`, or put text that has a `\` in single quotes"
        } else if ["true", "false"].iter().any(|word| line.to_lowercase().starts_with(word)) {
            "write `true` or `false` in small letters"
        } else {
            "mend the TOML: text takes straight quotes, and numbers take no commas"
        };
        Fault::new(&self.path, &self.text, span, Invalid::new("", error.message(), remedy))
    }
}

fn none_of(faults: Vec<Invalid>) -> Result<(), Vec<Invalid>> {
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

impl Reader<'_> {
    fn typed<T: DeserializeOwned>(&mut self, mut fields: Value) -> Result<T, Vec<Invalid>> {
        none_of(std::mem::take(&mut self.faults))?;
        loop {
            match json::read(&fields) {
                Ok(typed) => return Ok(typed),
                Err(fault) => self.unquote(&mut fields, &fault.field).ok_or_else(|| vec![fault])?,
            }
        }
    }

    /// Turns a field that was filled from a variable, and so is text, into a number or a boolean: `"30"` becomes `30`.
    /// Returns `None` if the field held no variable, or its text is neither.
    fn unquote(&self, fields: &mut Value, field: &str) -> Option<()> {
        self.filled.iter().find(|filled| *filled == field)?;
        let value = fields.pointer_mut(&format!("/{}", field.replace('.', "/")))?;
        *value = value.as_str()?.parse().ok().filter(|bare: &Value| bare.is_number() || bare.is_boolean())?;
        Some(())
    }

    /// The place of `field` or, if it is missing, of the nearest table around it.
    fn span(&self, field: &str) -> Range<usize> {
        let mut outwards = std::iter::successors(Some(field), |path| path.rsplit_once('.').map(|(parent, _)| parent));
        outwards.find_map(|path| self.spans.get(path).cloned()).unwrap_or_default()
    }

    fn table(&mut self, path: &str, table: &DeTable<'_>) -> Value {
        let mut fields = Map::new();
        for (key, value) in table {
            let name = key.get_ref().to_string();
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            fields.insert(name, self.value(&path, key.span(), value.get_ref()));
        }
        fields.into()
    }

    fn value(&mut self, path: &str, span: Range<usize>, value: &DeValue<'_>) -> Value {
        self.spans.insert(path.to_owned(), span);
        let number = match value {
            DeValue::String(text) => return self.fill(path, text).into(),
            DeValue::Boolean(flag) => return (*flag).into(),
            DeValue::Datetime(date) => return date.to_string().into(),
            DeValue::Table(table) => return self.table(path, table),
            DeValue::Array(items) => {
                let items = items.iter().enumerate();
                return items
                    .map(|(index, item)| self.value(&format!("{path}.{index}"), item.span(), item.get_ref()))
                    .collect();
            }
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok().map(Value::from),
            DeValue::Float(number) if may_be_thousands(number.as_str()) => {
                let remedy = "write thousands with no mark, and a fraction with more or fewer than three digits";
                self.faults.push(Invalid::new(path, "could be thousands, or a fraction", remedy));
                return Value::Null;
            }
            DeValue::Float(number) => {
                number.as_str().parse().ok().and_then(serde_json::Number::from_f64).map(Value::from)
            }
        };
        number.unwrap_or_else(|| {
            self.faults.push(Invalid::new(path, "is out of range", "use an ordinary number"));
            Value::Null
        })
    }

    fn fill(&mut self, path: &str, mut text: &str) -> String {
        let mut filled = String::new();
        while let Some((before, (name, after))) = text.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?)))
        {
            filled.push_str(before);
            let (name, fallback) =
                name.split_once(":-").map_or((name, None), |(name, fallback)| (name, Some(fallback)));
            self.used.insert(name.to_owned());
            match self.vars.get(name).map(String::as_str).or(fallback) {
                Some(value) => filled.push_str(value),
                None => self.faults.push(Invalid::new(
                    path,
                    format!("`${{{name}}}` has no value"),
                    format!("pass `--var {name}=VALUE`"),
                )),
            }
            self.filled.push(path.to_owned());
            text = after;
        }
        filled + text
    }
}
