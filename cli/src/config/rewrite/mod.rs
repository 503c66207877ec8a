//! Writes a changed setting into an agent's file. Comments and layout stay, and so does every `${NAME}`.

mod layout;

use std::collections::BTreeSet;

use anyhow::Result;
use postern_domain::agent::edit::in_toml::{self, is_free_form, is_unset};
use postern_domain::agent::edit::{Change, Settings};
use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike};

use layout::placed;

/// The variables that stand where a value would have to change.
type Variables = BTreeSet<String>;

/// Makes `change` in `text`, which reads as `own`.
pub fn rewrite(text: &str, own: &Settings, Change { path, was, now }: &Change) -> Result<(String, Variables)> {
    let (mut document, mut held): (DocumentMut, _) = (text.parse()?, Variables::new());
    match &path[..] {
        [flows, id, inner @ ..] if flows == "flows" => match own.place_of_flow(id) {
            None => add_flow(&mut document, now),
            Some(place) if inner.is_empty() => remove_flow(&mut document, place, &mut held),
            Some(place) => set_at(&mut document["flows"][place], inner, (was, now), &mut held),
        },
        _ => set_at(document.as_item_mut(), path, (was, now), &mut held),
    }
    let (written, is_crlf) = (document.to_string(), text.split('\n').next().is_some_and(|line| line.ends_with('\r')));
    Ok((if is_crlf { written.replace("\r\n", "\n").replace('\n', "\r\n") } else { written }, held))
}

fn add_flow(document: &mut DocumentMut, flow: &Value) {
    match document.entry("flows").or_insert_with(|| ArrayOfTables::new().into()) {
        // It goes to the end of the file, where it splits no table.
        Item::ArrayOfTables(tables) => tables.push(placed(in_toml::table(flow), isize::MAX)),
        Item::Value(toml_edit::Value::Array(items)) => items.push(in_toml::table(flow).into_inline_table()),
        _ => {}
    }
}

fn remove_flow(document: &mut DocumentMut, place: usize, held: &mut Variables) {
    if holds_variables(&document["flows"][place], held) {
        return;
    }
    match &mut document["flows"] {
        Item::ArrayOfTables(tables) => {
            let removed = tables.remove(place);
            layout::keep_heading(document, &removed);
        }
        Item::Value(toml_edit::Value::Array(items)) => _ = items.remove(place),
        _ => {}
    }
}

fn set_at(item: &mut Item, path: &[String], values @ (was, now): (&Value, &Value), held: &mut Variables) {
    let Some(table) = item.as_table_like_mut() else { return };
    let size = table.len();
    match path {
        [name] => {
            let tidy = |value: &Value| if is_free_form(name) { value.clone() } else { in_toml::sparse(value) };
            // An empty list that is written out stays so, with its comments.
            if table.contains_key(name) || !is_unset(name, now) {
                set(table, name, (&tidy(was), &tidy(now)), held);
            }
        }
        [name, inner @ ..] => {
            set_at(table.entry(name).or_insert_with(|| InlineTable::new().into()), inner, values, held);
        }
        [] => {}
    }
    respace_if_resized(item, size);
}

/// An entry that is added to or removed from an inline table would leave its neighbour's spacing behind.
fn respace_if_resized(item: &mut Item, size: usize) {
    if let Some(table) = item.as_inline_table_mut().filter(|table| table.len() != size) {
        table.fmt();
    }
}

fn set(table: &mut dyn TableLike, name: &str, (old, new): (&Value, &Value), held: &mut Variables) {
    match table.get_mut(name) {
        _ if old == new => {}
        Some(item) if !new.is_null() => update(item, old, new, held),
        Some(item) if holds_variables(item, held) => {}
        Some(_) => layout::remove_key(table, name),
        None if new.is_null() => {}
        None => _ = table.insert(name, Item::Value(in_toml::inline(new))),
    }
}

fn update(item: &mut Item, old: &Value, new: &Value, held: &mut Variables) {
    if let Some((table, (was, now))) = item.as_table_like_mut().zip(old.as_object().zip(new.as_object())) {
        let (size, names) = (table.len(), was.keys().chain(now.keys()).collect::<BTreeSet<_>>());
        for name in names {
            set(table, name, (&old[name], &new[name]), held);
        }
        respace_if_resized(item, size);
    } else if let Some((was, now)) = old.as_array().zip(new.as_array()).filter(|_| is_list(item)) {
        update_list(item, was, now, held);
    } else if !holds_variables(item, held) {
        let mut value = in_toml::inline(new);
        if let Some(old) = item.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *item = Item::Value(value);
    }
}

fn is_list(item: &Item) -> bool {
    item.is_array() || item.is_array_of_tables()
}

/// A member that stays keeps its comments, wherever it moves to. A step stays if its id does.
fn update_list(list: &mut Item, old: &[Value], new: &[Value], held: &mut Variables) {
    let is_same = |one: &Value, other: &Value| one == other || (one["id"].is_string() && one["id"] == other["id"]);
    let members: Vec<_> = (0..).map_while(|at: usize| list.get(at).cloned()).collect();
    let removed = members.iter().zip(old).filter(|(_, was)| !new.iter().any(|now| is_same(was, now)));
    if removed.fold(false, |is_held, (member, _)| holds_variables(member, held) || is_held) {
        return;
    }
    let mut kept = |now: &Value| {
        let place = old.iter().position(|was| is_same(was, now))?;
        let mut member = members.get(place)?.clone();
        if old[place] != *now {
            update(&mut member, &old[place], now, held);
        }
        Some((place, member))
    };
    if let Some(tables) = list.as_array_of_tables_mut() {
        let position = tables.iter().find_map(Table::position).unwrap_or(isize::MAX);
        let table = |now| kept(now).and_then(|(_, it)| it.into_table().ok()).unwrap_or_else(|| in_toml::table(now));
        *tables = new.iter().map(table).map(|table| placed(table, position)).collect();
    } else if let Some(items) = list.as_array_mut() {
        let member = |now| {
            let kept = kept(now).and_then(|(place, it)| Some((Some(place), it.into_value().ok()?)));
            kept.unwrap_or_else(|| (None, in_toml::inline(now)))
        };
        layout::refill(items, new.iter().map(member).collect());
    }
}

/// Adds the names of the variables in `item` to `held`, and returns whether it has any.
fn holds_variables(item: &Item, held: &mut Variables) -> bool {
    let inner: Vec<_> = match item.as_table_like() {
        Some(table) => table.iter().map(|(_, item)| item).collect(),
        None => (0..).map_while(|at: usize| item.get(at)).collect(),
    };
    let names = item.as_str().unwrap_or_default().split("${").skip(1).filter_map(|rest| rest.split_once('}'));
    let names: Vec<_> = names.map(|(name, _)| name.split(":-").next().unwrap_or(name).to_owned()).collect();
    let has_own = !names.is_empty();
    held.extend(names);
    inner.into_iter().fold(has_own, |has_any, item| holds_variables(item, held) || has_any)
}
