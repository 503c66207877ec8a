//! Encodes controls as A2UI 0.9 messages. Only A2UI's basic catalog is used, so that any renderer can show them.

use a2a::Part;
use serde_json::{Map, Value, json};

use super::{Control, Field, Labelled, Surface};
use crate::a2a::extensions::A2UI_CATALOG;
use crate::agent::config::AgentConfig;

const MEDIA_TYPE: &str = "application/json+a2ui";
const VERSION: &str = "v0.9";
/// Tables are kept short, because each cell is a component of its own and the basic catalog has no paging.
const MAX_ROWS: usize = 50;
const LONGEST_BAR: u8 = 16;

pub fn part(surface: &Surface, config: &AgentConfig, words: &str, controls: &[Control]) -> Part {
    let mut page = Page::default();
    let mut children = vec![page.text(words)];
    children.extend(controls.iter().map(|control| page.control(control)));
    page.components.push(json!({"id": "root", "component": "Column", "children": children}));

    let theme = [
        ("agentDisplayName", Some(&config.name)),
        ("primaryColor", config.brand.color.as_ref()),
        ("iconUrl", config.brand.logo.as_ref()),
    ];
    let theme: Value = theme.into_iter().filter_map(|(name, value)| Some((name, value?.as_str()))).collect();
    let id = surface.to_string();
    let messages = json!([
        {"version": VERSION, "createSurface": {"surfaceId": id, "catalogId": A2UI_CATALOG, "theme": theme}},
        {"version": VERSION, "updateDataModel": {"surfaceId": id, "path": "/", "value": page.model}},
        {"version": VERSION, "updateComponents": {"surfaceId": id, "components": page.components}},
    ]);
    let metadata = Some([("mimeType".to_owned(), json!(MEDIA_TYPE))].into());
    Part { metadata, ..Part::data(messages).with_media_type(MEDIA_TYPE) }
}

/// Collects the components of one surface. Each method adds some, and returns the ids of the outermost ones.
#[derive(Default)]
struct Page {
    components: Vec<Value>,
    model: Map<String, Value>,
}

impl Page {
    fn add(&mut self, mut component: Value) -> String {
        let id = format!("c{}", self.components.len());
        component["id"] = json!(id);
        self.components.push(component);
        id
    }

    fn text(&mut self, text: &str) -> String {
        self.add(plain(text))
    }

    fn heading(&mut self, text: &str) -> String {
        self.add(json!({"component": "Text", "text": text, "variant": "h4"}))
    }

    fn row<'a>(&mut self, cells: impl IntoIterator<Item = &'a String>, is_header: bool) -> String {
        let cell = |text: &String| {
            let cell =
                if is_header { json!({"component": "Text", "text": text, "variant": "h5"}) } else { plain(text) };
            let cell = self.add(cell);
            self.add(json!({"component": "Column", "children": [cell], "weight": 1}))
        };
        let children: Vec<_> = cells.into_iter().map(cell).collect();
        self.add(json!({"component": "Row", "children": children}))
    }

    fn fields(&mut self, fields: &[Labelled]) -> Vec<String> {
        fields.iter().map(|field| self.row([&field.label, &field.value], false)).collect()
    }

    fn button(&mut self, label: &str, name: &str, context: &Value) -> String {
        let child = self.text(label);
        self.add(
            json!({"component": "Button", "child": child, "action": {"event": {"name": name, "context": context}}}),
        )
    }

    fn control(&mut self, control: &Control) -> String {
        let children = match control {
            Control::Table { title, columns, rows, more } => {
                let mut children = vec![self.heading(title), self.row(columns, true)];
                children.extend(rows.iter().take(MAX_ROWS).map(|row| self.row(row, false)));
                let more = more + rows.len().saturating_sub(MAX_ROWS);
                children.extend((more > 0).then(|| self.text(&format!("{more} more rows are in the result."))));
                children
            }
            Control::Chart { title, points } => self.chart(title, points),
            Control::Details { fields } => self.fields(fields),
            Control::Choice { options } => options
                .iter()
                .map(|option| self.button(&option.label, "choose", &json!({"value": option.value})))
                .collect(),
            Control::Form { fields, .. } => self.form(fields),
            Control::Confirmation { skill, arguments, why, evidence, .. } => {
                let mut children = [vec![self.heading(skill)], self.fields(arguments), vec![self.text(why)]].concat();
                children.extend(
                    evidence.iter().map(|quote| self.text(&format!("{} is from “{}”", quote.label, quote.value))),
                );
                children
            }
        };
        let child = self.add(json!({"component": "Column", "children": children}));
        self.add(json!({"component": "Card", "child": child}))
    }

    /// A2UI's basic catalog has no chart, so the bars are drawn in text.
    fn chart(&mut self, title: &str, points: &[Labelled<f64>]) -> Vec<String> {
        let unit = points.iter().map(|point| point.value.abs()).fold(0.0, f64::max) / f64::from(LONGEST_BAR);
        let mut children = vec![self.heading(title)];
        for Labelled { label, value } in points {
            let length = (0..LONGEST_BAR).filter(|block| value.abs() > (f64::from(*block) + 0.5) * unit).count();
            let bar = if *value < 0.0 { "░" } else { "█" }.repeat(length);
            children.push(self.row([label, &format!("{bar} {value}")], false));
        }
        children
    }

    fn form(&mut self, fields: &[Field]) -> Vec<String> {
        let (mut children, mut context) = (Vec::new(), Map::new());
        for Field { name, label, r#type, options, .. } in fields {
            let key = format!("f{}", self.model.len());
            let value = json!({"path": format!("/{key}")});
            let options: Vec<_> = options.iter().map(|option| json!({"label": option, "value": option})).collect();
            self.model.insert(key, if options.is_empty() { json!("") } else { json!([]) });
            children.push(self.add(match *r#type {
                _ if !options.is_empty() => {
                    json!({"component": "ChoicePicker", "label": label, "options": options, "value": value})
                }
                "date" => json!({"component": "DateTimeInput", "label": label, "enableDate": true, "value": value}),
                "number" => json!({"component": "TextField", "label": label, "variant": "number", "value": value}),
                _ => json!({"component": "TextField", "label": label, "value": value}),
            }));
            context.insert(name.clone(), value);
        }
        children.push(self.button("Send", "submit", &context.into()));
        children
    }
}

/// Makes a text component that is shown literally. Renderers read the `body` variant as Markdown, so text that could be
/// taken for markup uses `caption` instead.
fn plain(text: &str) -> Value {
    let starts_a_list =
        text.trim_start().trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['-', '+', '.', ')']);
    let is_inert = !starts_a_list && !text.contains(|c| "\\`*_[]<>#~|&=@/\n".contains(c));
    json!({"component": "Text", "text": text, "variant": if is_inert { "body" } else { "caption" }})
}
