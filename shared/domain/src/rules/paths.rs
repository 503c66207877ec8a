//! Takes fields out of a result, by dotted paths in which `*` is any field or item.
//!
//! A path also passes through a list without naming it, so one rule covers a row and a list of such rows.

use serde_json::Value;

type Path<'a> = &'a [&'a str];

fn steps(paths: &[String]) -> Vec<Vec<&str>> {
    paths.iter().map(|path| path.split('.').collect()).collect()
}

pub(super) fn hide(value: &mut Value, paths: &[String]) {
    filter(value, &steps(paths).iter().map(Vec::as_slice).collect::<Vec<_>>(), false);
}

pub(super) fn show(value: &mut Value, paths: &[String]) {
    filter(value, &steps(paths).iter().map(Vec::as_slice).collect::<Vec<_>>(), true);
}

/// Keeps only what `paths` lead to, or with `keeps_listed` false, all but that.
fn filter(value: &mut Value, paths: &[Path<'_>], keeps_listed: bool) {
    let is_kept = |member: &mut Value, within: Vec<Path<'_>>| {
        if within.iter().any(|rest| rest.is_empty()) {
            return keeps_listed;
        }
        if within.is_empty() || !(member.is_object() || member.is_array()) {
            return !keeps_listed;
        }
        filter(member, &within, keeps_listed);
        true
    };
    match value {
        Value::Object(fields) => fields.retain(|name, field| {
            is_kept(
                field,
                paths.iter().filter(|path| path[0] == "*" || path[0] == name).map(|path| &path[1..]).collect(),
            )
        }),
        Value::Array(items) => {
            let mut indexes = 0_usize..;
            items.retain_mut(|item| {
                let index = indexes.next();
                let within = paths.iter().copied().filter_map(|path| match path[0].parse().ok() {
                    None if path[0] == "*" => Some(&path[1..]),
                    None => Some(path),
                    stated => (stated == index).then(|| &path[1..]),
                });
                // A `*` may instead be meant for the fields of each row. To hide, it is read both ways.
                let of_rows = paths.iter().copied().filter(|path| !keeps_listed && path[0] == "*");
                is_kept(item, within.chain(of_rows).collect())
            });
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn paths_pass_through_lists_and_show_keeps_nothing_else() {
        let order = json!({"id": 7, "cost": 1, "note": "n", "lines": [{"sku": "a", "cost": 2}, "free text"]});
        let paths = |paths: &[&str]| paths.iter().map(ToString::to_string).collect::<Vec<_>>();
        let (mut hidden, mut shown) = (json!([order]), json!([order]));
        super::hide(&mut hidden, &paths(&["cost", "lines.*.cost", "note.deeper"]));
        assert_eq!(hidden, json!([{"id": 7, "note": "n", "lines": [{"sku": "a"}, "free text"]}]));
        let mut nested = json!([{"item": {"cost": 3}}]);
        super::hide(&mut nested, &paths(&["*.cost"]));
        assert_eq!(nested, json!([{"item": {}}]));
        super::show(&mut shown, &paths(&["id", "lines.sku", "note.deeper"]));
        assert_eq!(shown, json!([{"id": 7, "lines": [{"sku": "a"}]}]));
    }
}
