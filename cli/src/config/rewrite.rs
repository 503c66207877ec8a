//! Writes a changed setting into an agent's file. Comments and layout stay, and so does every `${NAME}`.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use postern_domain::agent::edit::in_toml::{self, is_free_form, is_unset};
use serde_json::Value;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike};

/// The variables that stand where a value would have to change.
type Variables = BTreeSet<String>;

/// Changes the setting at `path`, which reads as `old` in `text`, to `new`. A flow is named in `path` by its id.
pub fn rewrite(text: &str, path: &[String], old: &Value, new: &Value) -> Result<(String, Variables)> {
    let (mut document, mut held): (DocumentMut, _) = (text.parse()?, Variables::new());
    match path {
        [flows, id] if flows == "flows" => set_flow(document.as_table_mut(), id, new, &mut held),
        [flows, id, inner @ ..] if flows == "flows" => {
            let flow = flows_in(&mut document).into_iter().find(|flow| has_id(*flow, id));
            set_at(flow.with_context(|| format!("the file has no flow `{id}`"))?, inner, (old, new), &mut held);
        }
        _ => set_at(document.as_table_mut(), path, (old, new), &mut held),
    }
    let written = document.to_string();
    Ok((if text.contains("\r\n") { written.replace("\r\n", "\n").replace('\n', "\r\n") } else { written }, held))
}

fn has_id(table: &dyn TableLike, id: &str) -> bool {
    table.get("id").and_then(Item::as_str) == Some(id)
}

fn flows_in(root: &mut Table) -> Vec<&mut dyn TableLike> {
    match root.get_mut("flows") {
        Some(Item::ArrayOfTables(tables)) => tables.iter_mut().map(|table| table as &mut dyn TableLike).collect(),
        Some(Item::Value(toml_edit::Value::Array(items))) => {
            items.iter_mut().filter_map(|item| Some(item.as_inline_table_mut()? as &mut dyn TableLike)).collect()
        }
        _ => Vec::new(),
    }
}

/// Adds or removes a whole flow.
fn set_flow(root: &mut Table, id: &str, new: &Value, held: &mut Variables) {
    let place = flows_in(root).iter().position(|flow| has_id(*flow, id));
    let flows = root.entry("flows").or_insert_with(|| ArrayOfTables::new().into());
    if place.and_then(|place| flows.get(place)).is_some_and(|flow| holds_variables(flow, held)) {
        return;
    }
    let added = (!new.is_null()).then(|| in_toml::table(new));
    if let Some(tables) = flows.as_array_of_tables_mut() {
        _ = place.map(|place| tables.remove(place));
        // New flows go to the end of the file, where they split no table.
        tables.extend(added.map(|flow| placed(flow, isize::MAX)));
    } else if let Some(items) = flows.as_array_mut() {
        _ = place.map(|place| items.remove(place));
        items.extend(added.map(Table::into_inline_table));
    }
}

fn set_at(table: &mut dyn TableLike, path: &[String], values: (&Value, &Value), held: &mut Variables) {
    match path {
        [name] => set(table, name, values, held),
        [name, inner @ ..] => {
            let parent = table.entry(name).or_insert_with(|| InlineTable::new().into());
            let Some(parent) = parent.as_table_like_mut() else { return };
            match inner {
                [own_name] if is_free_form(name) => set_exactly(parent, own_name, values, held),
                _ => set_at(parent, inner, values, held),
            }
        }
        [] => {}
    }
}

/// Sets one of Postern's settings, or leaves it out if it is empty.
fn set(table: &mut dyn TableLike, name: &str, (old, new): (&Value, &Value), held: &mut Variables) {
    if old != new {
        let tidy = |value: &Value| match value {
            _ if is_unset(name, value) => Value::Null,
            _ if is_free_form(name) => value.clone(),
            _ => in_toml::sparse(value),
        };
        set_exactly(table, name, (&tidy(old), &tidy(new)), held);
    }
}

fn set_exactly(table: &mut dyn TableLike, name: &str, (old, new): (&Value, &Value), held: &mut Variables) {
    match table.get_mut(name) {
        _ if old == new => {}
        Some(item) if !new.is_null() => update(item, old, new, held),
        Some(item) if holds_variables(item, held) => {}
        Some(_) => _ = table.remove(name),
        None if new.is_null() => {}
        None => _ = table.insert(name, Item::Value(in_toml::inline(new))),
    }
}

fn update(item: &mut Item, old: &Value, new: &Value, held: &mut Variables) {
    if let Some((table, (was, now))) = item.as_table_like_mut().zip(old.as_object().zip(new.as_object())) {
        let names: BTreeSet<_> = was.keys().chain(now.keys()).collect();
        for name in names {
            set_exactly(table, name, (&old[name], &new[name]), held);
        }
        // An entry that is added or removed would leave its neighbour's spacing behind.
        item.as_inline_table_mut().filter(|_| !was.keys().eq(now.keys())).map(InlineTable::fmt);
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
        let (member, was) = members.iter().zip(old).find(|(_, was)| is_same(was, now))?;
        let mut member = member.clone();
        if was != now {
            update(&mut member, was, now, held);
        }
        Some(member)
    };
    if let Some(tables) = list.as_array_of_tables_mut() {
        let position = tables.iter().find_map(Table::position).unwrap_or(isize::MAX);
        let table = |now| kept(now).and_then(|it| it.into_table().ok()).unwrap_or_else(|| in_toml::table(now));
        *tables = new.iter().map(table).map(|table| placed(table, position)).collect();
    } else if let Some(items) = list.as_array_mut() {
        let value = |now| kept(now).and_then(|it| it.into_value().ok()).unwrap_or_else(|| in_toml::inline(now));
        respace(items, new.iter().map(value).collect());
    }
}

/// Lays the new members out as the old ones were: on one line, or each on its own.
fn respace(items: &mut Array, members: Vec<toml_edit::Value>) {
    let prefix = |value: &toml_edit::Value| Some(value.decor().prefix()?.as_str()?.to_owned());
    let indent = items.iter().filter_map(prefix).find_map(|prefix| Some(prefix.rsplit_once('\n')?.1.to_owned()));
    items.clear();
    for mut member in members {
        if let Some(indent) = indent.as_ref().filter(|_| prefix(&member).is_none()) {
            member.decor_mut().set_prefix(format!("\n{indent}"));
        }
        items.push_formatted(member);
    }
    if indent.is_none() {
        items.fmt();
    }
}

/// Tables with the same position are written in their own order.
fn placed(mut table: Table, position: isize) -> Table {
    table.set_position(Some(position));
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(inner) => *inner = placed(inner.clone(), position),
            Item::ArrayOfTables(inner) => *inner = inner.iter().map(|it| placed(it.clone(), position)).collect(),
            Item::Value(_) | Item::None => {}
        }
    }
    table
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
