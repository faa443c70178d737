//! Keeps the tables of docs/language.md true, by asking the compiler about every name in them.

mod support;

use std::collections::BTreeSet;
use std::fs;

use support::{ANYWARP, command, finish, repository};
use tempfile::TempDir;

fn read(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

fn quoted(text: &str) -> Vec<String> {
    text.split('`').skip(1).step_by(2).map(String::from).collect()
}

/// Names, which must be declared once these headers are included.
struct Row {
    headers: Vec<String>,
    names: Vec<String>,
}

/// The first two columns of the first table under a heading.
fn table(manual: &str, heading: &str) -> Vec<Row> {
    let manual = read(manual);
    let lines = manual.split_once(&format!("\n{heading}\n")).unwrap().1.lines();
    let rows = lines.skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|')).skip(2);
    let cells = rows.map(|row| row.split('|').map(quoted).collect::<Vec<_>>());
    let rows: Vec<Row> = cells.map(|cells| Row { headers: cells[1].clone(), names: cells[2].clone() }).collect();
    assert!(rows.len() > 3, "no table under {heading}");
    rows
}

fn names(rows: &[Row]) -> BTreeSet<String> {
    rows.iter().flat_map(|row| row.names.clone()).collect()
}

/// The names that are neither declared, built in, nor macros. A macro that renames is followed.
fn undeclared(file: &str, rows: &[Row]) -> BTreeSet<String> {
    let renames = read("include/anywarp/hip/names.h");
    let mut source = String::new();
    for Row { headers, names } in rows {
        source.extend(headers.iter().map(|header| format!("#include <{header}>\n")));
        for name in names {
            let is_plain = !name.contains("::") && !renames.contains(&format!("#define {name} "));
            let condition = if is_plain { format!("!defined({name}) && !__has_builtin({name})") } else { "1".into() };
            source += &format!("#if {condition}\n#line 1 \"@{name}\"\nnamespace probe {{ using ::{name}; }}\n#endif\n");
        }
        source += "#line 1 \"a header\"\n";
    }
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join(file), source).unwrap();
    let flags = ["cc", "-fsyntax-only", "-Xcompiler=-ferror-limit=0,-fno-spell-checking", file];
    let finished = finish(command(ANYWARP).current_dir(&directory).args(flags));
    assert_eq!((finished.status, &*finished.stdout), (Some(1), ""), "each table has names that must fail");
    let places = finished.stderr.lines().filter_map(|line| Some(line.split_once("error: ")?.0));
    places.map(|place| place.trim_start_matches('@').split(":1:").next().unwrap().into()).collect()
}

#[test]
fn cuda_has_the_names_that_are_listed_and_lacks_those_under_limits() {
    let (mut rows, limits) = (table("docs/language.md", "## CUDA"), table("docs/language.md", "## Limits"));
    let lacking = names(&limits);
    rows.extend(limits);
    assert_eq!(undeclared("names.cu", &rows), lacking);
}

#[test]
fn hip_has_the_names_that_are_listed_and_a_twin_of_each_runtime_call() {
    let manual = read("docs/language.md");
    let exceptions = manual.split_once("has a twin, except").unwrap().1.split_once('.').unwrap().0;
    let twins = |names: Vec<String>| -> Vec<String> { names.iter().map(|name| format!("hip{name}")).collect() };
    let calls = twins(Vec::from_iter(names(&table("docs/runtime.md", "## Calls"))));
    let renames = read("include/anywarp/hip/names.h");
    let renamed = renames.lines().filter_map(|line| Some(line.strip_prefix("#define ")?.split_once(' ')?.0.into()));

    let mut rows = table("docs/language.md", "## HIP");
    rows.push(Row { headers: Vec::new(), names: calls.into_iter().chain(renamed).collect() });
    assert_eq!(undeclared("names.hip", &rows), BTreeSet::from_iter(twins(quoted(exceptions))));
}
