//! Chooses controls for a result by its shape: rows, a series, or plain fields.

use serde_json::{Map, Value};

use super::{Control, Labelled};
use crate::base::text::{as_words, excerpt, identifier};

/// These limits cut only what is displayed. The whole result is always in the task's artifact.
const MAX_ROWS: usize = 500;
const MAX_COLUMNS: usize = 12;
const MAX_FIELDS: usize = 50;
const MAX_LISTS: usize = 4;
const MAX_POINTS: usize = 60;
const MAX_CELL_CHARS: usize = 300;
const MAX_TEXT_CHARS: usize = 20_000;

pub fn of(result: &Value) -> Vec<Control> {
    match result {
        Value::Array(items) => of_list("Result", items),
        Value::Object(fields) => {
            let (lists, plain): (Vec<_>, Vec<_>) =
                fields.iter().partition(|(_, value)| value[0].is_object() || value[1].is_number());
            let details = plain.iter().take(MAX_FIELDS).map(|(name, value)| field(name, value)).collect();
            let details = (!plain.is_empty()).then_some(Control::Details { fields: details });
            let lists =
                lists.into_iter().take(MAX_LISTS).filter_map(|(name, list)| Some(of_list(name, list.as_array()?)));
            by_period(fields).into_iter().chain(details).chain(lists.flatten()).collect()
        }
        other => vec![Control::Details { fields: vec![field("Result", other)] }],
    }
}

fn field(name: &str, value: &Value) -> Labelled {
    Labelled { label: excerpt(name, MAX_CELL_CHARS), value: excerpt(&as_words(value), MAX_TEXT_CHARS) }
}

fn cell(value: &Value) -> String {
    excerpt(&as_words(value), MAX_CELL_CHARS)
}

fn of_list(title: &str, items: &[Value]) -> Vec<Control> {
    let title = excerpt(title, MAX_CELL_CHARS);
    let shown = &items[..items.len().min(MAX_ROWS)];
    let mut names: Vec<&String> = Vec::new();
    for name in shown.iter().filter_map(Value::as_object).flat_map(Map::keys) {
        if names.len() < MAX_ROWS && !names.contains(&name) {
            names.push(name);
        }
    }
    // Parsing loses the API's own order of fields, so put the columns that identify a row first.
    names.sort_by_key(|name| {
        ["id", "name", "title"].iter().position(|first| name.eq_ignore_ascii_case(first)).unwrap_or(usize::MAX)
    });
    names.truncate(MAX_COLUMNS);
    let (columns, rows) = if names.is_empty() || !shown.iter().all(Value::is_object) {
        (vec![title.clone()], shown.iter().map(|item| vec![cell(item)]).collect())
    } else {
        let row = |item: &Value| names.iter().map(|name| cell(&item[name])).collect();
        (names.iter().map(|name| excerpt(name, MAX_CELL_CHARS)).collect(), shown.iter().map(row).collect())
    };
    let chart = series(&title, items, &names);
    chart.into_iter().chain([Control::Table { title, columns, rows, more: items.len() - shown.len() }]).collect()
}

/// Charts a list of bare numbers, or of rows with one label and one quantity. A field whose name ends in `id`, `year`
/// or `number` is not a quantity.
fn series(title: &str, items: &[Value], names: &[&String]) -> Option<Control> {
    let is_quantity = |name: &str| {
        items[0][name].is_number() && !matches!(identifier(name).rsplit('_').next(), Some("id" | "year" | "number"))
    };
    match *names {
        [] => chart(title, (1..).zip(items).map(|(place, item): (u32, _)| (place.to_string(), item))),
        [one, other] if is_quantity(one) != is_quantity(other) => {
            let (label, quantity) = if is_quantity(one) { (other, one) } else { (one, other) };
            chart(quantity, items.iter().map(|item| (cell(&item[label]), &item[quantity])))
        }
        _ => None,
    }
}

/// Charts an object whose keys look like periods, as in `{"2027-01": 4, "2027-02": 9}`.
fn by_period(fields: &Map<String, Value>) -> Option<Control> {
    let is_dated = fields.keys().all(|name| name.starts_with(|c: char| c.is_ascii_digit()));
    chart("Result", fields.iter().filter(|_| is_dated).map(|(name, value)| (excerpt(name, MAX_CELL_CHARS), value)))
}

fn chart<'a>(title: &str, points: impl Iterator<Item = (String, &'a Value)>) -> Option<Control> {
    let points: Vec<_> = points
        .take(MAX_POINTS + 1)
        .map(|(label, value)| Some(Labelled { label, value: value.as_f64()? }))
        .collect::<Option<_>>()?;
    (2..=MAX_POINTS).contains(&points.len()).then(|| Control::Chart { title: excerpt(title, MAX_CELL_CHARS), points })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn the_shape_chooses_the_control() {
        for (result, expected) in [
            (json!([{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]), "table"),
            (json!([{"year": 2026, "sales": 1}, {"year": 2027, "sales": 2}]), "chart table"),
            (json!({"total": 2, "days": [3, 4]}), "details chart table"),
            (json!({"2027-01": 4, "2027-02": 9}), "chart details"),
            (json!({"id": 7, "quantity": 2}), "details"),
            (json!([]), "table"),
            (json!([{"a": 1}, "b"]), "table"),
        ] {
            let kinds: Vec<_> =
                super::of(&result).iter().map(|control| json!(control)["type"].as_str().unwrap().to_owned()).collect();
            assert_eq!(kinds.join(" "), expected, "{result}");
        }
    }
}
