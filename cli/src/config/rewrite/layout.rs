//! Keeps comments where their writer put them. `toml_edit` gives each to whatever follows it, so they would otherwise
//! move or go with the wrong thing.

use toml_edit::{Array, Decor, DocumentMut, Item, RawString, Table, TableLike, Value};

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

fn prepend(decor: &mut Decor, comments: &str) {
    decor.set_prefix(format!("{comments}{}", text(decor.prefix())));
}

fn each_table(table: &mut Table, visit: &mut impl FnMut(&mut Table)) {
    visit(table);
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(inner) => each_table(inner, visit),
            Item::ArrayOfTables(all) => all.iter_mut().for_each(|inner| each_table(inner, visit)),
            Item::Value(_) | Item::None => {}
        }
    }
}

/// Tables with the same position are written in their own order.
pub fn placed(mut table: Table, position: isize) -> Table {
    each_table(&mut table, &mut |table| table.set_position(Some(position)));
    table
}

/// Hands on the comments that a blank line sets apart from a removed table, since those are about more than it.
pub fn keep_heading(document: &mut DocumentMut, removed: &Table) {
    let above = text(removed.decor().prefix()).replace('\r', "");
    let Some((heading, _)) = above.rsplit_once("\n\n").filter(|(heading, _)| heading.contains('#')) else { return };
    let (heading, mut later) = (format!("{heading}\n"), Vec::new());
    each_table(document, &mut |table| later.extend(table.position().filter(|at| Some(*at) > removed.position())));
    match later.into_iter().min() {
        Some(next) => each_table(document, &mut |table| {
            if table.position() == Some(next) {
                prepend(table.decor_mut(), &heading);
            }
        }),
        None => document.set_trailing(format!("{heading}{}", text(Some(document.trailing())))),
    }
}

/// Removes a key. The comments above it go to the next key, or else below the one before.
pub fn remove_key(table: &mut dyn TableLike, name: &str) {
    let comments = table.key(name).map(|key| text(key.leaf_decor().prefix()).to_owned()).unwrap_or_default();
    let place = table.iter().take_while(|(key, _)| *key != name).filter(|(_, item)| item.is_value()).count();
    table.remove(name);
    let mut values: Vec<_> = table.iter_mut().filter(|(_, item)| item.is_value() && comments.contains('#')).collect();
    if let Some((next, _)) = values.get_mut(place) {
        prepend(next.leaf_decor_mut(), &comments);
    } else if let Some(last) = values.last_mut().and_then(|(_, item)| item.as_value_mut()) {
        let below = format!("{}\n{}", text(last.decor().suffix()), comments.trim_end());
        last.decor_mut().set_suffix(below);
    }
}

/// Gives an array new members, each with its old place if it had one. They are laid out as the old ones were.
pub fn refill(items: &mut Array, members: Vec<(Option<usize>, Value)>) {
    // What stands before each member, and after the last. Its first line is a comment on what came before.
    let suffixes = std::iter::once("").chain(items.iter().map(|item| text(item.decor().suffix())));
    let prefixes = items.iter().map(|item| text(item.decor().prefix())).chain([text(Some(items.trailing()))]);
    let gaps: Vec<_> = suffixes.zip(prefixes).map(|(suffix, prefix)| format!("{suffix}{prefix}")).collect();
    let gaps: Vec<_> = gaps.iter().map(|gap| gap.split_at(gap.find(['\r', '\n']).unwrap_or(0))).collect();
    let (end, indents) = (gaps[items.len()].1, &gaps[..items.len()]);
    let Some(indent) = indents.iter().find_map(|(_, above)| above.rfind('\n').map(|at| &above[at..])) else {
        items.clear();
        items.extend(members.into_iter().map(|(_, member)| member));
        return items.fmt();
    };
    items.clear();
    let mut beside = gaps[0].0;
    for (place, mut member) in members {
        let above = place.map(|place| gaps[place].1).filter(|above| beside.is_empty() || above.contains('\n'));
        *member.decor_mut() = Decor::new(format!("{beside}{}", above.unwrap_or(indent)), "");
        items.push_formatted(member);
        beside = place.map_or("", |place| gaps[place + 1].0);
    }
    items.set_trailing(format!("{beside}{}", if end.contains('\n') { end } else { "\n" }));
    items.set_trailing_comma(!items.is_empty());
}
