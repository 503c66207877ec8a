//! Chooses controls for a result by its shape: rows, a series, or plain fields.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::{Control, Labelled};
use crate::base::text::{as_words, excerpt, identifier};

const MAX_POINTS: usize = 60;
const MAX_LABEL_CHARS: usize = 300;
const MAX_TEXT_CHARS: usize = 20_000;
/// How many objects deep a field may be, and still get a label or a column of its own.
const MAX_DEPTH: usize = 4;

/// How much of a result is displayed. The whole of it is always in the task's artifact.
#[derive(Clone, Copy)]
pub struct Room {
    rows: usize,
    columns: usize,
    /// For all the tables together.
    cells: usize,
    cell_chars: usize,
    fields: usize,
    lists: usize,
}

impl Room {
    pub const CHAT: Self = Self { rows: 500, columns: 12, cells: 24_000, cell_chars: 300, fields: 50, lists: 4 };
    pub const PAGE: Self =
        Self { rows: 5000, columns: 100, cells: 100_000, cell_chars: MAX_TEXT_CHARS, fields: 1000, lists: 50 };
}

/// A value, with the dotted path of the fields that lead to it.
type Named<'a> = (String, &'a Value);

struct Layout {
    room: Room,
    columns_left_out: usize,
}

pub fn of(result: &Value, room: Room) -> Vec<Control> {
    let named =
        result.as_object().map_or_else(|| vec![("Result".to_owned(), result)], |fields| flat(fields, MAX_DEPTH));
    let is_list = |value: &Value| {
        let items = value.as_array().map_or(&[][..], Vec::as_slice);
        items.iter().any(Value::is_object) || items.iter().skip(1).any(Value::is_number) || result.is_array()
    };
    let (lists, plain): (Vec<_>, Vec<_>) = named.iter().partition(|(_, value)| is_list(value));
    let field = |(name, value): &&Named<'_>| Labelled { label: name.clone(), value: words(value, MAX_TEXT_CHARS) };
    let mut controls: Vec<_> = by_period(&plain).into_iter().collect();
    controls.extend(
        (!plain.is_empty()).then(|| Control::Details { fields: plain.iter().take(room.fields).map(field).collect() }),
    );
    let mut layout = Layout { room, columns_left_out: 0 };
    for (title, list) in lists.iter().take(room.lists) {
        controls.extend(layout.list(title, list.as_array().map_or(&[], Vec::as_slice)));
    }
    controls.extend(left_out([
        (plain.len().saturating_sub(room.fields), "field"),
        (lists.len().saturating_sub(room.lists), "list"),
        (layout.columns_left_out, "column"),
    ]));
    controls
}

fn flat(fields: &Map<String, Value>, depth: usize) -> Vec<Named<'_>> {
    let mut named = Vec::new();
    for (name, value) in fields {
        match value.as_object().filter(|inner| depth > 1 && !inner.is_empty()) {
            Some(inner) => {
                let path = |rest| excerpt(&format!("{}.{rest}", excerpt(name, MAX_LABEL_CHARS)), MAX_LABEL_CHARS);
                named.extend(flat(inner, depth - 1).into_iter().map(|(rest, value)| (path(rest), value)));
            }
            None => named.push((excerpt(name, MAX_LABEL_CHARS), value)),
        }
    }
    named
}

/// A list of plain values reads as a sentence does.
fn words(value: &Value, limit: usize) -> String {
    let plain = value.as_array().filter(|items| items.iter().all(|item| !item.is_object() && !item.is_array()));
    let joined = plain.map(|items| items.iter().map(as_words).collect::<Vec<_>>().join(", "));
    excerpt(&joined.unwrap_or_else(|| as_words(value)), limit)
}

fn left_out(counts: [(usize, &str); 3]) -> Option<Control> {
    let counted = |(count, noun): (usize, &str)| format!("{count} more {noun}{}", if count == 1 { "" } else { "s" });
    let lines: Vec<_> = counts.into_iter().filter(|(count, _)| *count > 0).map(counted).collect();
    let value = format!("{}. The whole result has them.", lines.join(", "));
    (!lines.is_empty()).then(|| Control::Details { fields: vec![Labelled { label: "Not shown".to_owned(), value }] })
}

fn cell<'a>(row: &[Named<'a>], column: &str) -> &'a Value {
    row.iter().find(|(name, _)| name == column).map_or(&Value::Null, |(_, value)| value)
}

impl Layout {
    fn list(&mut self, title: &str, items: &[Value]) -> Vec<Control> {
        let shown = &items[..items.len().min(self.room.rows)];
        let has_fields = shown.iter().any(|item| item.as_object().is_some_and(|fields| !fields.is_empty()))
            && shown.iter().all(|item| item.is_object() || item.is_null());
        let rows = shown.iter().map(|item| match item.as_object() {
            Some(fields) if has_fields => flat(fields, MAX_DEPTH),
            None if has_fields => Vec::new(),
            _ => vec![(title.to_owned(), item)],
        });
        let rows: Vec<_> = rows.collect();
        let mut seen = BTreeSet::new();
        let mut columns: Vec<_> =
            rows.iter().flatten().map(|(name, _)| name.clone()).filter(|name| seen.insert(name.clone())).collect();
        columns.extend(columns.is_empty().then(|| title.to_owned()));
        // Parsing loses the API's own order of fields, so put the columns that identify a row first.
        columns.sort_by_key(|name| {
            ["id", "name", "title"].iter().position(|first| name.eq_ignore_ascii_case(first)).unwrap_or(usize::MAX)
        });
        self.columns_left_out += columns.len().saturating_sub(self.room.columns);
        columns.truncate(self.room.columns);

        let chart = if has_fields {
            series(&rows, &columns)
        } else {
            chart(title, (1..).zip(items).map(|(place, item): (u32, _)| (place.to_string(), item)))
        };
        let cells =
            |row: &Vec<_>| columns.iter().map(|column| words(cell(row, column), self.room.cell_chars)).collect();
        let rows: Vec<_> = rows.iter().take(self.room.cells / columns.len()).map(cells).collect();
        self.room.cells -= rows.len() * columns.len();
        let more = items.len() - rows.len();
        chart.into_iter().chain([Control::Table { title: title.to_owned(), columns, rows, more }]).collect()
    }
}

/// Charts rows that have one label and one quantity. A field whose name ends in `id`, `year` or `number` is not a
/// quantity.
fn series(rows: &[Vec<Named<'_>>], columns: &[String]) -> Option<Control> {
    let is_quantity = |name: &str| {
        rows.iter().any(|row| cell(row, name).is_number())
            && !matches!(identifier(name).rsplit('_').next(), Some("id" | "year" | "number"))
    };
    let (label, quantity) = match columns {
        [one, other] if is_quantity(one) && !is_quantity(other) => (other, one),
        [one, other] if is_quantity(other) && !is_quantity(one) => (one, other),
        _ => return None,
    };
    chart(quantity, rows.iter().map(|row| (words(cell(row, label), MAX_LABEL_CHARS), cell(row, quantity))))
}

/// Charts fields whose names look like periods, as in `{"2027-01": 4, "2027-02": 9}`.
fn by_period(fields: &[&Named<'_>]) -> Option<Control> {
    let period = |path: &str| path.rsplit_once('.').filter(|_| !is_dated(path)).map_or(path, |(_, it)| it).to_owned();
    let points: Vec<_> = fields.iter().map(|(path, value)| (period(path), *value)).collect();
    points.iter().all(|(period, _)| is_dated(period)).then(|| chart("Result", points.into_iter()))?
}

fn is_dated(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_digit())
}

/// A point with no value is left out.
fn chart<'a>(title: &str, points: impl Iterator<Item = (String, &'a Value)>) -> Option<Control> {
    let points: Vec<_> = points
        .filter(|(_, value)| !value.is_null())
        .take(MAX_POINTS + 1)
        .map(|(label, value)| Some(Labelled { label, value: value.as_f64()? }))
        .collect::<Option<_>>()?;
    (2..=MAX_POINTS).contains(&points.len()).then(|| Control::Chart { title: title.to_owned(), points })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_shape_chooses_the_control() {
        for (result, expected) in [
            (json!([{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]), "table"),
            (json!([{"year": 2026, "sales": 1}, {"year": 2027, "sales": 2}]), "chart table"),
            (json!({"total": 2, "days": [3, 4]}), "details chart table"),
            (json!({"2027-01": 4, "2027-02": 9}), "chart details"),
            (json!({"id": 7, "quantity": 2}), "details"),
            (json!([]), "table"),
            (json!({"data": {"items": [{"id": 1}], "total": 1}}), "details table"),
            (json!([{"day": "a", "n": null}, {"day": "b", "n": 2}, {"day": "c", "n": 3}]), "chart table"),
            (json!({"sales": {"2027-01": 4, "2027-02": null, "2027-03": 9}}), "chart details"),
            (json!([{"a": 1}, "b"]), "table"),
        ] {
            let kinds: Vec<_> = of(&result, Room::CHAT)
                .iter()
                .map(|control| json!(control)["type"].as_str().unwrap().to_owned())
                .collect();
            assert_eq!(kinds.join(" "), expected, "{result}");
        }
    }

    #[test]
    fn what_does_not_fit_is_counted() {
        let row: Value = (0..14).map(|column| (format!("c{column}"), column)).collect();
        let lists = (0..6).map(|list| (format!("l{list}"), json!([row])));
        let result: Value = lists.chain((0..51).map(|field| (format!("f{field}"), json!("x")))).collect();
        let last = |room| json!(of(&result, room).pop());
        let counted = "1 more field, 2 more lists, 8 more columns. The whole result has them.";
        assert_eq!(last(Room::CHAT)["fields"][0]["value"], counted);
        assert_eq!(last(Room::PAGE)["columns"].as_array().unwrap().len(), 14);
    }
}
