import tempfile
import unittest
from pathlib import Path

from imports import problems

BACK = {"b.rs": "use crate::a::A;"}
WEB = "functions/owner/web"
WEB_BACK = {"b/x.js": 'import { y } from "../a/y.js";'}


def check(files: dict[str, str], under: str = "cli/src") -> list[str]:
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            file = Path(root, under, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        return list(problems(Path(root)))


class Cycles(unittest.TestCase):
    def test_a_cycle_is_shown_with_a_place_for_each_edge(self) -> None:
        files = {"a/mod.rs": "/* \n */ use crate::{\n    c::{self, C},\n    b::{x::{X as Y}},\n};", "c.rs": "", **BACK}
        shown = "cli/src has a cycle: a -> b -> a\n  a -> b: cli/src/a/mod.rs:4\n  b -> a: cli/src/b.rs:1"
        self.assertEqual(check(files), [shown])

    def test_a_long_cycle_is_shown_once(self) -> None:
        self.assertEqual(len(check({"a.rs": "use crate::c;", "c.rs": "use crate::b::*;", **BACK})), 1)

    def test_each_way_to_name_a_module(self) -> None:
        for name, text in [
            ("a.rs", "fn f<'x>(c: &'x str) { g('\"', crate::b::f::<u8>(), \"\") }"),
            ("a.rs", "// a/*\nuse super::b;"),
            ("a/mod.rs", "use super::b::B;"),
            ("a/x.rs", "use super::super::b::B;"),
            ("a.rs", "mod inner { use super::super::b::B; }"),
            ("a.rs", "#[cfg(test)]\nmod tests { fn f() { '{'; } }\nuse crate::b::B;"),
        ]:
            with self.subTest(text):
                self.assertEqual(len(check({name: text, **BACK})), 1)

    def test_what_is_not_an_import(self) -> None:
        for text in [
            "/// [`crate::b::B`]",
            "/* /* */ crate::b::B */",
            'const S: &str = "\\" crate::b::B";',
            'const S: &str = r#"" crate::b::B"#;',
            "#[cfg(test)]\nmod tests { fn f() {} use crate::b::B; }",
            "mod inner { use super::b::B; }",
            "use other::b::B; pub(crate) struct A;",
        ]:
            with self.subTest(text):
                self.assertEqual(check({"a.rs": text, **BACK}), [])

    def test_a_name_is_followed_through_lib_rs(self) -> None:
        files = {"a.rs": "use crate::Name;", "b.rs": "use crate::a::A;\npub struct Name;"}
        for export in ["pub use b::Name;", "pub use self::b::{\n    B as Name,\n};", "pub use crate::b::*;"]:
            with self.subTest(export):
                self.assertEqual(len(check({"lib.rs": export, **files})), 1)
        self.assertEqual(check({"lib.rs": "use b::B;\npub struct Name(b::Name);", **files}), [])

    def test_below_the_top_only_folders_count(self) -> None:
        self.assertEqual(check({"a/x.rs": "use super::y::Y;", "a/y.rs": "use super::x::X;"}), [])
        files = {"a/mod.rs": "pub use y::Y;", "a/x/f.rs": "use crate::a::Y;", "a/y/mod.rs": "use super::x::X;"}
        self.assertIn("a::x -> a::y -> a::x", check(files)[0])


class WebCycles(unittest.TestCase):
    def test_a_cycle_is_shown_with_a_place_for_each_edge(self) -> None:
        files = {"a/main.js": 'import "./y.js";\nconst load = () => import("../b/x.js");', **WEB_BACK}
        shown = f"{WEB} has a cycle: a -> b -> a\n  a -> b: {WEB}/a/main.js:2\n  b -> a: {WEB}/b/x.js:1"
        self.assertEqual(check(files, WEB), [shown])

    def test_each_way_to_import(self) -> None:
        for text in [
            'import {\n  x,\n} from "../b/x.js";',
            "import '../b/x.js';",
            'export * from "./../b/x.js";',
            "await import(`../b/${name}.js`);",
            '/** @import { X } from "../b/x.js" */',
        ]:
            with self.subTest(text):
                self.assertEqual(len(check({"a/y.js": text, **WEB_BACK}, WEB)), 1)

    def test_what_is_not_an_import(self) -> None:
        for text in ['  // import "../b/x.js";', 'fetch("../b/x.js");', 'import "b/x.js";', 'import "./b/x.js";']:
            with self.subTest(text):
                self.assertEqual(check({"a/y.js": text, **WEB_BACK}, WEB), [])

    def test_a_loose_file_at_the_top_is_a_node(self) -> None:
        self.assertEqual(check({"a.js": 'import "./b/x.js";', **WEB_BACK}, WEB), [])
        files = {"wire.d.ts": 'import type { Y } from "./a/y.js";', "a/y.js": '/** @import { W } from "../wire.js" */'}
        self.assertIn("a -> wire.js -> a", check(files, WEB)[0])

    def test_below_the_top_only_folders_count(self) -> None:
        self.assertEqual(check({"a/x.js": 'import "./y.js";', "a/y.js": 'import "./x.js";'}, WEB), [])
        files = {"a/x/f.js": 'import "../y/f.js";', "a/y/f.js": 'import "../x/f.js";'}
        self.assertIn("a/x -> a/y -> a/x", check(files, WEB)[0])


class Layout(unittest.TestCase):
    def test_the_domain_has_no_loose_file(self) -> None:
        self.assertEqual(check({"lib.rs": "", "a/mod.rs": ""}, "shared/domain/src"), [])
        self.assertIn("a.rs is loose", check({"lib.rs": "", "a.rs": ""}, "shared/domain/src")[0])

    def test_the_ledger_stands_alone(self) -> None:
        for text, count in [
            ('[package]\nname = "postern-ledger"\n[dependencies]\nserde = "1"', 0),
            ("[dependencies]\npostern-domain.workspace = true", 1),
            ("[target.'cfg(unix)'.dev-dependencies]\nrules = { package = 'postern-domain' }", 1),
        ]:
            with self.subTest(text):
                self.assertEqual(len(check({"Cargo.toml": text}, "shared/ledger")), count)
